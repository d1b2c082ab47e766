"""X25519 through the UART, the firmware and the RTL."""

import random
import threading

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from eccsoc import DeviceError, InvalidKey, InvalidPublicKey, Lab
from eccsoc.device.base import SIMULATOR_TIMEOUT
from eccsoc.protocol.wire import MessageType

P = 2**255 - 19
A = 486662
KEY = bytes(range(32))
ORDER_8 = (
    0x00B8495F16056286FDB1329CEB8D09DA6AC49FF1FAE35616AEB8413B7C7AEBE0,
    0x57119FD0DD4E22D8868E1C58C45C44045BEF839C55B1D0B1248C50A3BC959C5F,
)
LOW_ORDER = [u | top_bit for u in (0, 1, P - 1, P, P + 1, *ORDER_8) for top_bit in (0, 1 << 255)]


def encode(u):
    return u.to_bytes(32, "little")


def compute_reference(private, peer):
    return X25519PrivateKey.from_private_bytes(private).exchange(X25519PublicKey.from_public_bytes(peer))


def compute_x25519(lab, private, peer):
    with lab.load_key(private) as key:
        return key.exchange(peer)


def iterate(lab, count):
    k = u = encode(9)
    for _ in range(count):
        k, u = compute_x25519(lab, k, u), k
    return k.hex()


def test_rfc_7748_diffie_hellman(lab):
    alice = lab.load_key(bytes.fromhex("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a"))
    bob = lab.load_key(bytes.fromhex("5dab087e624a8a4b79e17f8b83800ee66f3bb1292618b6fd1c2f8b27ff88e0eb"))
    assert alice.public_key().hex() == "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a"
    assert bob.public_key().hex() == "de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f"
    secret = bytes.fromhex("4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742")
    assert alice.exchange(bob.public_key()) == bob.exchange(alice.public_key(), cofactor=True) == secret


def test_rfc_7748_one_iteration(lab):
    assert iterate(lab, 1) == "422c8e7a6227d7bca1350b3e2bb7279f7897b87bb6854b783c60e80311ae3079"


@pytest.mark.slow
def test_rfc_7748_1000_iterations(lab):
    assert iterate(lab, 1000) == "684cf59ba83309552800ef566f2f4d3c1c3887c49360e3875f2eb94d99532c51"


def test_random_and_extreme_keys_match_reference_in_constant_cycles(lab):
    rng = random.Random(7748)
    keys = [bytes(32), b"\xff" * 32, b"\x55" * 32, encode(8), *(rng.randbytes(32) for _ in range(16))]
    timings = set()
    for private in keys:
        peer = rng.randbytes(32)
        with lab.load_key(private) as key:
            assert key.public_key() == compute_reference(private, encode(9))
            public_key_timing = lab.last_timing
            assert key.exchange(peer) == compute_reference(private, peer)
            timings.add((public_key_timing.accelerator, lab.last_cycles, lab.last_timing.ladder))
    ((_, ecdh, ladder),) = timings
    assert 0 < ladder < ecdh <= 10_400


def test_edge_points_match_reference_in_constant_cycles(lab):
    twist = [u for u in range(2, 12) if pow(u**3 + A * u**2 + u, (P - 1) // 2, P) == P - 1]
    assert twist
    points = [*twist, P - 2, P + 2, P + 9, 2**255 - 1, 2**255 + 9, 2**256 - 1, 2**254, 2**17 - 1, 2**238 - 1]
    cycles = set()
    with lab.load_key(KEY) as key:
        for peer in map(encode, points):
            assert key.exchange(peer) == compute_reference(KEY, peer)
            cycles.add(lab.last_cycles)
    assert len(cycles) == 1


@pytest.mark.parametrize("byte_index", [0, -1])
def test_exchange_keeps_zero_bytes(lab, byte_index):
    peer = next(peer for peer in map(encode, range(2, 9999)) if compute_reference(KEY, peer)[byte_index] == 0)
    assert compute_x25519(lab, KEY, peer) == compute_reference(KEY, peer)


@pytest.mark.parametrize("u", LOW_ORDER, ids=lambda u: f"{u:#x}"[:10])
def test_exchange_rejects_low_order_point_and_recovers(lab, u):
    with pytest.raises(ValueError):
        compute_reference(KEY, encode(u))
    with lab.load_key(KEY) as key:
        with pytest.raises(InvalidPublicKey, match="low order"):
            key.exchange(encode(u))
        assert lab.last_cycles is None
        assert key.exchange(encode(9)) == compute_reference(KEY, encode(9))


def test_generated_keys_differ_and_match_reference(lab):
    with lab.generate_key() as first, lab.generate_key() as second:
        assert first.public_key() != second.public_key()
        assert first.exchange(compute_reference(KEY, encode(9))) == compute_reference(KEY, first.public_key())


@pytest.mark.parametrize("size", [0, 31, 33])
def test_wrong_key_length_is_rejected(lab, size):
    with pytest.raises(InvalidKey, match=f"32 bytes long, not {size}"):
        lab.load_key(bytes(size))
    with pytest.raises(InvalidPublicKey, match=f"32 bytes long, not {size}"):
        lab.load_key(KEY).exchange(bytes(size))


def test_load_key_rejects_32_hex_digits(lab):
    with pytest.raises(InvalidKey, match="16 bytes long"):
        lab.load_key("00" * 16)


def test_slot_exhaustion_and_reuse(lab):
    keys = [lab.load_key(encode(8 * slot)) for slot in range(lab.info.key_slots)]
    with pytest.raises(DeviceError, match="slots are in use"):
        lab.generate_key()
    keys[0].wipe()
    successor = lab.load_key(KEY)
    with pytest.raises(InvalidKey, match="wiped"):
        keys[0].public_key()
    keys[0].wipe()
    assert successor.public_key() == compute_reference(KEY, encode(9))
    assert keys[1].public_key() == compute_reference(encode(8), encode(9))
    del successor
    assert lab.load_key(KEY).public_key() == compute_reference(KEY, encode(9))


def test_close_wipes_slots(lab_port):
    with Lab.open(lab_port, timeout=SIMULATOR_TIMEOUT) as lab:
        key = lab.load_key(KEY)
        assert repr(key) == "<Key in slot 0>"
    with Lab.open(lab_port, timeout=SIMULATOR_TIMEOUT) as lab, pytest.raises(DeviceError, match="empty"):
        lab._link.request(MessageType.PUBLIC_KEY, b"\0")


def test_open_rejects_wrong_app(node_port):
    with pytest.raises(DeviceError, match="runs the node app, and this needs lab"):
        Lab.open(node_port, timeout=SIMULATOR_TIMEOUT)


def test_rejected_call_clears_last_cycles(lab):
    wiped = lab.generate_key()
    wiped.wipe()
    with lab.generate_key() as key:
        for rejected_call in lambda: key.exchange(bytes(5)), lambda: lab.load_key(bytes(5)), wiped.public_key:
            key.public_key()
            with pytest.raises(InvalidKey):
                rejected_call()
            assert lab.last_cycles is None


def test_noise_samples_rejects_invalid_count(lab):
    with pytest.raises(ValueError, match="not -1"):
        lab.noise_samples(-1)
    with pytest.raises(TypeError, match="float"):
        lab.noise_samples(1e6)


def test_constructor_error_names_factory_methods():
    with pytest.raises(TypeError, match=r"Lab\.simulated\(design\) or Lab\.open\(port\)"):
        Lab("x25519")


@pytest.mark.parametrize("operation", ["exchange", "public_key", "wipe"])
def test_key_operation_excludes_slot_reuse(operation, lab, monkeypatch):
    """Another thread wipes the key and refills its slot just after the operation has found the key live."""
    key, other_private, replacements = lab.load_key(KEY), KEY[::-1], []
    is_live = type(key)._is_live

    def replace_key():
        key.wipe()
        replacements.append(lab.load_key(other_private))

    def preempt_after_check(self):
        result = is_live(self)
        monkeypatch.undo()
        thread.start()
        thread.join(timeout=0.5)
        return result

    thread = threading.Thread(target=replace_key)
    monkeypatch.setattr(type(key), "_is_live", preempt_after_check)
    result = key.exchange(encode(9)) if operation == "exchange" else getattr(key, operation)()
    thread.join()
    assert result == (None if operation == "wipe" else compute_reference(KEY, encode(9)))
    assert replacements[0].public_key() == compute_reference(other_private, encode(9))
