"""X25519 on all four partitions, against OpenSSL and RFC 7748. test_binary_curves.py has the other curves."""

import json
import random
from dataclasses import replace

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from eccsoc import DeviceError, InvalidPublicKey, Lab, Node
from eccsoc.design_file.loader import load_design
from eccsoc.device.base import SIMULATOR_TIMEOUT
from eccsoc.gateware.design import PARTITIONS
from eccsoc.gateware.errors import DesignError
from eccsoc.gateware.presets import PRESETS, get_preset
from eccsoc.protocol.wire import MessageType
from eccsoc.soc.firmware_build.driver import DRIVER_DIRECTORY
from eccsoc.soc.simulator.process import Simulator
from eccsoc.vectors.kat import find_mismatch
from eccsoc.vectors.parser import read_cases

from ...hardware_faults import HardwareFault

P = 2**255 - 19
ORDER_8 = 325606250916557431795983626356110631294008115727848805560023387167927233504
SMALL = "x25519-small"
SLOW = pytest.mark.slow


def mark_slow_partitions(partitions):
    """Each partition needs its own simulator, so the quick tests build only that of `point`."""
    return [pytest.param(name, marks=() if name == "point" else SLOW) for name in partitions]


@pytest.fixture(scope="module", params=["native", *mark_slow_partitions(PARTITIONS)])
def lab(request, open_lab):
    with open_lab(SMALL, request.param) as lab:
        yield lab


def encode(number):
    return number.to_bytes(32, "little")


def compute_reference(private, peer):
    return X25519PrivateKey.from_private_bytes(private).exchange(X25519PublicKey.from_public_bytes(peer))


def test_rfc_7748_vectors_pass(lab, vectors):
    assert [find_mismatch(lab, case) for case in read_cases(vectors / "rfc7748.txt")] == [None] * 3


def test_exchange_with_edge_keys_and_points(lab):
    for scalar, u in (0, P - 2), (2**256 - 1, P + 9), (2**256 // 3, 2**256 - 1):
        with lab.load_key(encode(scalar)) as key:
            assert key.exchange(encode(u)) == compute_reference(encode(scalar), encode(u))


def test_generated_keys_differ_and_match_reference(lab):
    peer_private_key = random.Random(0).randbytes(32)
    with lab.generate_key() as first, lab.generate_key() as second:
        public = first.public_key()
        assert public != second.public_key()
        assert first.exchange(compute_reference(peer_private_key, encode(9))) == compute_reference(
            peer_private_key, public
        )


def test_low_order_points_and_empty_slots_are_rejected(lab):
    with lab.load_key(bytes(range(32))) as key:
        for u in 0, P + 1, ORDER_8:
            with pytest.raises(InvalidPublicKey, match="low order"):
                key.exchange(encode(u))
    with pytest.raises(DeviceError, match="empty"):
        lab._link.request(MessageType.PUBLIC_KEY, b"\0")


@pytest.mark.parametrize("partition", mark_slow_partitions(PARTITIONS[:3]))
def test_cycles_are_independent_of_key_and_point(partition):
    """The first run warms the caches. The second key swaps at no bit, and the third at every bit."""
    timings = []
    with Lab.simulated(SMALL, partition=partition) as lab:
        assert lab.info.partition == partition
        for scalar, u in (1, 9), (2**256 - 1, 9), (2**256 // 3, P - 2):
            with lab.load_key(encode(scalar)) as key:
                assert key.exchange(encode(u)) == compute_reference(encode(scalar), encode(u))
                timings.append(lab.last_timing)
    _, first, second = timings
    assert first.accelerator == second.accelerator
    assert abs(first.cpu - second.cpu) < 250
    assert first.cpu <= 2_800_000


@pytest.mark.parametrize("partition", mark_slow_partitions(PARTITIONS[:3]))
def test_bench_runs_both_apps(eccsoc, partition):
    (figures,) = json.loads(eccsoc("bench", SMALL, "--partition", partition.upper(), "--json").stdout)
    assert figures["partition"] == partition
    assert (figures["ecdh_cycles"] is None) == (partition != "point")
    # A handshake has four point multiplications, and at most 80,000 cycles of hashing and protocol.
    exchange_cycles = figures["cpu_ecdh_cycles"]
    assert 3 * exchange_cycles < figures["handshake_cycles"] < 4 * exchange_cycles + 80_000


@SLOW
@pytest.mark.parametrize("partition", ["field", "point"])
def test_node_handshake_on_binary_curve(partition):
    with Node.simulated("k233", partition=partition) as node, node.connect() as channel:
        assert channel.request(b"ping") == b"ping"


@pytest.mark.slow
@pytest.mark.parametrize("partition", ["field", "point"])
def test_hardware_fault_disables_key_generation(partition):
    for fault, cause in (
        (HardwareFault.STUCK_ENTROPY_SOURCE, "noise source"),
        (HardwareFault.STUCK_DATA_LINE, "self-test"),
    ):
        with Simulator(load_design(SMALL, partition), "lab", instrument=fault) as simulator:
            with Lab.open(simulator.port, timeout=SIMULATOR_TIMEOUT) as lab:
                with pytest.raises(DeviceError, match=cause):
                    lab.generate_key()


def test_invalid_partition_is_rejected(eccsoc, lab_port):
    with pytest.raises(DesignError, match="partition"):
        Lab.simulated(partition="fields")
    assert "'software', 'field'" in eccsoc("sim", "--partition", "fields", status=2).stderr
    assert "dedicated" in eccsoc("bench", "--port", lab_port, "--partition", "field", status=1).stderr


def create_narrow_design(name):
    """Return the preset `name` with a narrow multiplier, which compiles quickly."""
    return replace(get_preset(name), digit=16, karatsuba_depth=0)


@SLOW
@pytest.mark.parametrize(
    "design",
    [get_preset("x25519"), get_preset("nguyen2023"), create_narrow_design("li2019-163")],
    ids=["bus-adders", "montgomery-in-block-ram", "flip-flops"],
)
def test_field_partition_passes_self_test_on_other_back_ends(design):
    with Lab.simulated(design, partition="field") as lab:
        assert lab.info.self_test_passed


@SLOW
@pytest.mark.parametrize("name", PRESETS)
def test_field_driver_compiles_for_preset(compile_driver, name):
    assert compile_driver(
        load_design(name, "field"), "-c", "-O0", DRIVER_DIRECTORY / "partitions/field.c"
    ).exists()
