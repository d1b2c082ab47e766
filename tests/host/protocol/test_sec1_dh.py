import subprocess
from pathlib import Path

import pytest
from asn1crypto import keys, pem

from eccsoc import MissingTool
from eccsoc.gateware.curves.nist import BINARY_CURVES
from eccsoc.protocol.sec1_dh import get_dh_function

CURVE = BINARY_CURVES["K-233"]


@pytest.fixture
def peer(openssl):
    return openssl.derive_public_key(CURVE, 5**90)


def encode_key_pair(scalar, openssl):
    """Return the key pair as release 0.1.0 stored one that it had generated without OpenSSL."""
    fields = {"version": 1, "private_key": scalar, "parameters": ("named", CURVE.noise_name)}
    return keys.ECPrivateKey(fields | {"public_key": openssl.derive_public_key(CURVE, scalar)}).dump()


@pytest.mark.parametrize("scalar", [1, 3**140])
@pytest.mark.parametrize("container", ["sec1", "pkcs8"])
def test_dh_accepts_stored_key(container, scalar, peer, openssl):
    private = encode_key_pair(scalar, openssl)
    if container == "pkcs8":
        private = keys.PrivateKeyInfo.wrap(private, "ec").dump()
    dh = get_dh_function(CURVE)
    secret = dh.dh(dh.from_private_bytes(private).private, peer)
    assert secret == openssl.derive(CURVE, scalar, peer).rjust(dh.dhlen, b"\0")


def test_dh_keeps_key_out_of_files_and_arguments(peer, openssl, monkeypatch):
    dh, private, run, calls = get_dh_function(CURVE), encode_key_pair(3**140, openssl), subprocess.run, []

    def record_call(command, **options):
        files = list(command[command.index("-inkey") + 1].parent.iterdir())
        contents = [path.read_bytes() for path in files]
        contents += [pem.unarmor(data)[2] for data in contents if pem.detect(data)]
        calls.append((files, b"".join(contents) + str(command).encode(), options["input"].strip()))
        return run(command, **options)

    monkeypatch.setattr(subprocess, "run", record_call)
    assert dh.dh(private, peer) == dh.dh(private, peer)
    for files, exposed, passphrase in calls:
        assert not any(secret in exposed for secret in ((3**140).to_bytes(28), passphrase, b"/dev/stdin"))
        assert not any(map(Path.exists, files))
    assert len({passphrase for _, _, passphrase in calls}) == 2


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (None, "there is no openssl on PATH"),
        ("LibreSSL 3.3.6 sect233k1", "is 'LibreSSL 3.3.6'"),
        ("OpenSSL 1.1.1w sect233k1", "is 'OpenSSL 1.1.1w'"),
        ("OpenSSL 3.2.2 prime256v1", "was built without that curve"),
    ],
)
def test_unusable_openssl_is_an_error(output, cause, tmp_path, monkeypatch):
    if output:
        (tmp_path / "openssl").write_text(f"#!/bin/sh\necho {output}\n")
        (tmp_path / "openssl").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    get_dh_function.cache_clear()
    with pytest.raises(MissingTool, match=f"K-233 needs OpenSSL 3 .*{cause}.*brew install"):
        get_dh_function(CURVE)
