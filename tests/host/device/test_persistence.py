"""A node's identity and pairings across power cycles, in the simulated SoC with the flash model."""

import lzma
import shutil
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from eccsoc import DeviceError, Lab, LinkError, Node
from eccsoc.device.pairings import Pairings
from eccsoc.gateware.presets import DEFAULT_PRESET, get_preset
from eccsoc.gateware.secure_flash.partition_table import BASE_ADDRESS, FLASH_BYTES, KEY, SECTOR_BYTES
from eccsoc.protocol.fingerprints import fingerprint
from eccsoc.protocol.link import SIMULATOR_RETRY_INTERVAL, Link
from eccsoc.protocol.port import open_port
from eccsoc.soc.clocks import BAUD
from eccsoc.soc.simulator.flash_image import IMAGE_FILE_NAME
from eccsoc.soc.simulator.process import Simulator

from ...hardware_faults import HardwareFault

SAMPLES = Path(__file__).parent / "samples"
DEDICATED = get_preset(DEFAULT_PRESET)
SOFTWARE = replace(DEDICATED, partition="software")
#: The samples' nodes are paired with this host, and with OTHER_PEER.
HOST_KEY = bytes(range(32))
OTHER_PEER = "0123 4567 89ab cdef 0123 4567 89ab cdef"


def compute_fingerprint(private_key):
    return fingerprint(X25519PrivateKey.from_private_bytes(private_key).public_key().public_bytes_raw())


HOST = compute_fingerprint(HOST_KEY)


@pytest.fixture
def image(tmp_path):
    yield tmp_path / IMAGE_FILE_NAME
    for path in tmp_path.iterdir():
        path.unlink()


@contextmanager
def boot_node(image, design=DEDICATED, **options):
    """Boot a node from the flash `image`, and yield it with a host that has HOST_KEY and no pairings."""
    with Simulator(design, "node", state=image.parent, **options) as simulator:
        with Node(Link(open_port(simulator.port, BAUD), 180, SIMULATOR_RETRY_INTERVAL)) as node:
            node.simulator, node.pairings = simulator, Pairings()
            node.pairings.get_identity(node.info.noise_protocol, lambda: HOST_KEY)
            yield node


def restore_sample(image, sample="flash-1-dedicated"):
    image.write_bytes(contents := lzma.decompress((SAMPLES / f"{sample}.xz").read_bytes()))
    return contents


def read_stored_fingerprint(image):
    with image.open("rb") as file:
        file.seek(KEY.address)
        return compute_fingerprint(file.read(32))


def test_identity_and_pairing_persist(image, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with Node.simulated(state=image.parent, home=home) as node:
        key = node.pair().node_key
    with Node.simulated(state=str(image.parent), home=home) as node, node.connect() as channel:
        assert channel.node_key == key and channel.request(b"again") == b"again"
    assert fingerprint(key) == read_stored_fingerprint(image)
    assert set(image.read_bytes()[:BASE_ADDRESS]) == {0xFF}


@pytest.mark.parametrize(
    "sample, design, node_fingerprint",
    [
        ("flash-1-dedicated", DEDICATED, "d6ef c019 12ca 7c5e c54f c7ac 8e6f 5886"),
        ("flash-2-dedicated", DEDICATED, "d6ef c019 12ca 7c5e c54f c7ac 8e6f 5886"),
        pytest.param(
            "flash-1-software", SOFTWARE, "e671 fe3a 1c0d 3826 9b0e 3bc5 bd50 94d5", marks=pytest.mark.slow
        ),
    ],
)
def test_released_flash_format_opens(image, sample, design, node_fingerprint):
    restore_sample(image, sample)
    with boot_node(image, design) as node:
        assert not node.state().pairing_open
        assert node.pair(expect=node_fingerprint).peers() == [HOST, OTHER_PEER]


def test_boot_migrates_version_1_and_restores_flipped_key_bit(image):
    expected = restore_sample(image, "flash-2-dedicated")
    identity = read_stored_fingerprint(image)
    corrupt = bytearray(expected)
    corrupt[KEY.address + 5] ^= 1
    for contents, repair_count in (restore_sample(image), 0), (corrupt, 1):
        image.write_bytes(contents)
        with boot_node(image) as node:
            state = node.state()
        assert (state.fingerprint, state.peers, state.flash_repairs) == (identity, 2, repair_count)
        assert image.read_bytes()[KEY.address :] == expected[KEY.address :]
        assert repair_count or image.read_bytes() == expected


def test_foreign_data_reported_until_erase(image):
    contents = bytearray(b"\xff" * FLASH_BYTES)
    address = KEY.address + 2 * SECTOR_BYTES - 1
    contents[address] = 0x7F
    image.write_bytes(contents)
    with boot_node(image) as node:
        assert node.state().storage == "foreign data" and image.read_bytes() == contents
        node.board.press((0, 3), seconds=10)
        assert node.pair().request(b"echo") == b"echo"
    assert image.read_bytes()[address] == 0xFF


def test_lab_does_not_modify_flash(image):
    before = restore_sample(image)
    with Lab.simulated(state=image.parent) as lab:
        lab.generate_key()
    assert image.read_bytes() == before


@pytest.mark.parametrize(
    "corrupt_addresses",
    [[KEY.address + 9, KEY.address + SECTOR_BYTES + 9], [BASE_ADDRESS + 50, BASE_ADDRESS + SECTOR_BYTES + 4]],
    ids=["key", "record"],
)
def test_corruption_reported_until_erase(image, corrupt_addresses):
    contents = bytearray(restore_sample(image, "flash-2-dedicated"))
    old_fingerprint = read_stored_fingerprint(image)
    for address in corrupt_addresses:
        contents[address] ^= 0x10
    image.write_bytes(contents)
    with boot_node(image) as node:
        assert node.state().storage == "damaged"
        with pytest.raises(DeviceError, match="damaged; hold BTN0 and BTN3"):
            node.pair()
        assert image.read_bytes() == contents
        node.board.press(0, seconds=11)
        assert node.state().storage == "damaged"
        node.board.press((0, 3), seconds=10)
        state = node.state()
    assert (state.storage, state.peers) == ("ok", 0)
    assert state.fingerprint == read_stored_fingerprint(image) != old_fingerprint


@pytest.mark.slow
@pytest.mark.parametrize(
    "sample, design, storage, original_build",
    [
        ("flash-1-dedicated", get_preset("k233"), "other curve", "X25519, dedicated"),
        ("flash-1-dedicated", SOFTWARE, "other partition", "X25519, dedicated"),
        ("flash-1-software", DEDICATED, "other partition", "X25519, software"),
    ],
)
def test_mismatched_build_is_reported_and_preserves_flash(image, sample, design, storage, original_build):
    before = restore_sample(image, sample)
    with boot_node(image, design) as node:
        state = node.state()
    assert (state.storage, state.fingerprint) == (storage, None) and original_build in state.storage_fault
    assert image.read_bytes() == before


@pytest.mark.slow
@pytest.mark.parametrize("design", [get_preset("k233"), SOFTWARE], ids=["binary", "software"])
def test_identity_persists_on_other_designs(image, design):
    fingerprints = set()
    for _ in range(2):
        with boot_node(image, design) as node:
            fingerprints.add(node.state().fingerprint)
    assert len(fingerprints) == 1 and None not in fingerprints


def test_missing_flash_is_reported(image):
    with boot_node(image, instrument=HardwareFault.MISSING_FLASH) as node:
        assert node.state().storage == "no flash"


@pytest.mark.parametrize("stride", [9, pytest.param(1, marks=pytest.mark.slow)])
def test_power_loss_in_first_boot_pairing_and_unpairing(image, stride):
    initial_image = image.with_name("start")
    initial_image.write_bytes(b"\xff" * (16 << 20))

    def sweep_power_losses(action):
        """Yield the state after a power loss in each flash write of `action`. The last run completes it."""
        for write_index in count(1, stride):
            shutil.copyfile(initial_image, image)
            try:
                with boot_node(image, power_cut=write_index) as node:
                    action(node)
            except LinkError:
                with boot_node(image) as node:
                    state = node.state()
                assert state.storage == "ok" and state.fingerprint == read_stored_fingerprint(image)
                yield state
            else:
                shutil.copyfile(image, initial_image)
                return

    booted = list(sweep_power_losses(Node.state))
    assert len(booted) == len(range(0, 85, stride)) and not any(state.peers for state in booted)
    identity = read_stored_fingerprint(image)
    for action, peers in (Node.pair, [0, 1]), (lambda node: node.pair().revoke(HOST), [1, 0]):
        states = list(sweep_power_losses(action))
        assert {state.fingerprint for state in states} == {identity}
        assert peers[1] or not any(state.pairing_open for state in states)
        # The old peer list persists up to some write, and the new one from then on.
        peer_counts = [state.peers for state in states]
        assert peer_counts[0] == peers[0] and peer_counts == sorted(peer_counts, key=peers.index)
        assert len(peer_counts) == len(range(0, 19 if peers[1] else 21, stride))
