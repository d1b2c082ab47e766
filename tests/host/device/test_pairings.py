"""The host's pairing store."""

import codecs
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from eccsoc import StoreError, fingerprint
from eccsoc.device.pairings import StoredPairings
from eccsoc.protocol.handshake import X25519_PROTOCOL, NoiseSession

#: A file of format version 1. Every later release must read it.
SAMPLE = Path(__file__).parent / "samples" / "pairings-1.json"
BINARY_PROTOCOL = "Noise_XX_sect233k1_ChaChaPoly_BLAKE2s"
#: Alice's and Bob's public keys in RFC 7748, section 6.1.
ALICE = bytes.fromhex("8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a")
BOB = bytes.fromhex("de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f")


@pytest.fixture
def store(home):
    home.mkdir()
    shutil.copy(SAMPLE, home / "pairings.json")
    return StoredPairings()


def get_host_public_key(store, protocol):
    return NoiseSession(protocol, store.get_identity(protocol, pytest.fail), initiator=True).local_key


@pytest.mark.parametrize("save", [bytes, lambda text: codecs.BOM_UTF8 + text.replace(b"\n", b"\r\n")])
def test_version_1_file_opens(store, save):
    store.path.write_bytes(save(SAMPLE.read_bytes()))
    assert get_host_public_key(store, X25519_PROTOCOL) == ALICE
    assert len(get_host_public_key(store, BINARY_PROTOCOL)) == 61
    assert store.is_trusted(BOB) and not store.is_trusted(ALICE)
    assert store.find_last_node("usb:210319B0C665") == fingerprint(BOB)
    assert len(store.get_nodes()) == 2


def test_store_is_created_on_write_with_owner_only_access(home):
    store = StoredPairings()
    assert (store.get_nodes(), home.exists()) == ({}, False)
    assert (
        store.get_identity(X25519_PROTOCOL, lambda: b"first")
        == store.get_identity(X25519_PROTOCOL, lambda: b"second")
        == b"first"
    )
    assert {path.stat().st_mode & 0o077 for path in (home, *home.iterdir())} == {0}


def test_default_path_is_in_user_data_directory(monkeypatch, tmp_path):
    monkeypatch.setenv("ECCSOC_HOME", "")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert StoredPairings().path == tmp_path / "eccsoc" / "pairings.json"


def test_location_belongs_to_most_recent_node(store):
    store.pin(ALICE, "usb:210319B0C665")
    assert store.get_nodes()[fingerprint(BOB)] is None
    store.remove_node(fingerprint(BOB))
    store.record_location(BOB, "COM4")
    assert not store.is_trusted(BOB)


def test_concurrent_writers_lose_no_update(home):
    script = """
import os, sys
from eccsoc.device.pairings import StoredPairings
store = StoredPairings()
sys.stdin.read()
print(store.get_identity("name", lambda: os.urandom(32)).hex())
for number in range(15):
    store.pin(f"{os.getpid()} {number}".encode(), "port")
"""
    command = [sys.executable, "-c", script]
    writers = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(4)]
    for writer in writers:
        writer.stdin.close()
    assert len({writer.stdout.read() for writer in writers}) == 1
    assert [writer.wait() for writer in writers] == [0] * 4
    assert len(StoredPairings().get_nodes()) == 60


def test_write_syncs_file_then_directory(store, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append((os.fstat(fd).st_ino, store.is_trusted(ALICE))))
    store.pin(ALICE, "port")
    assert synced == [(store.path.stat().st_ino, False), (store.path.parent.stat().st_ino, True)]


def test_failed_write_preserves_file(store, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(StoreError, match="No space"):
        store.pin(ALICE, "port")
    assert store.path.read_bytes() == SAMPLE.read_bytes()
    assert {path.name for path in store.path.parent.iterdir()} <= {"pairings.json", "pairings.lock"}


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "corrupt"),
        (SAMPLE.read_text()[:200], "corrupt"),
        ("[]", "corrupt"),
        ("[" * 100_000, "corrupt"),
        ('{"version": 1, "keys": {"a": "xyz"}, "nodes": []}', "corrupt"),
        ('{"version": 1, "keys": {"a": ""}, "nodes": []}', "corrupt"),
        ('{"version": 2}', "version 2.*upgrade"),
    ],
    ids=["empty", "truncated", "list", "deep", "not hex", "no key", "newer"],
)
def test_unreadable_file_is_reported_and_preserved(store, text, cause):
    store.path.write_text(text)
    for call in (
        store.get_nodes,
        lambda: store.get_identity(X25519_PROTOCOL, bytes),
        lambda: store.pin(BOB, "port"),
    ):
        with pytest.raises(StoreError, match=cause):
            call()
    assert store.path.read_text() == text


@pytest.mark.parametrize("protocol", [X25519_PROTOCOL, BINARY_PROTOCOL])
def test_corrupt_identity_is_reported(protocol):
    with pytest.raises(StoreError, match="corrupt"):
        NoiseSession(protocol, b"short", initiator=True)
