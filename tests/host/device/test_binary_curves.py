"""The ten binary curves through the UART, the firmware and the RTL, against OpenSSL."""

import dataclasses
import random
from contextlib import suppress
from itertools import count, islice

import pytest

from eccsoc import BuildError, DeviceError, HandshakeError, InvalidKey, InvalidPublicKey, Node
from eccsoc.gateware.commands import model
from eccsoc.gateware.commands.program import Program
from eccsoc.gateware.curves.nist import BINARY_CURVES
from eccsoc.keys.containers import parse_der
from eccsoc.protocol.sec1_dh import get_dh_function
from eccsoc.protocol.wire import MessageType
from eccsoc.vectors.kat import find_mismatch
from eccsoc.vectors.parser import read_cases

QUICK = "B-163", "K-233"
#: Every curve's software runs natively, and one curve also runs on the two coprocessor partitions.
LABS = [
    (parameters, partition) for parameters in BINARY_CURVES.values() for partition in ("dedicated", "native")
]
LABS += [
    (parameters, partition)
    for parameters in BINARY_CURVES.values()
    if parameters.name == "K-233"
    for partition in ("field", "point")
]


def pytest_generate_tests(metafunc):
    def create_case(parameters, *partition):
        is_quick = parameters.name in QUICK and not {"field", "point"} & {*partition}
        return pytest.param(
            parameters,
            *partition,
            id="-".join([parameters.name, *partition]),
            marks=() if is_quick else pytest.mark.slow,
        )

    if "lab" in metafunc.fixturenames:
        metafunc.parametrize("parameters, partition", [create_case(*pair) for pair in LABS], scope="module")
    else:
        metafunc.parametrize(
            "parameters", [create_case(parameters) for parameters in BINARY_CURVES.values()], scope="module"
        )


@pytest.fixture(scope="module")
def curve(parameters):
    return BINARY_CURVES[parameters.name]


@pytest.fixture(scope="module")
def design(curve):
    return curve.name.replace("-", "")


@pytest.fixture(scope="module")
def lab(design, partition, open_lab):
    with open_lab(design, partition) as lab:
        yield lab


def decompress(curve, x):
    return curve.encode_point(model.run_program(curve, Program.DECOMPRESS, 1, x=x, y=0).values())


def generate_small_points(curve):
    for x in count(2):
        with suppress(model.FormulaRejected):
            yield decompress(curve, x)


def test_keys_interoperate_with_openssl(lab, curve, openssl):
    openssl_key_pair = get_dh_function(curve).generate_keypair()
    scalar = int.from_bytes(parse_der(openssl_key_pair.private)[0].raw)
    with lab.generate_key() as generated, lab.load_key(scalar.to_bytes(curve.element_bytes)) as loaded:
        public = generated.public_key()
        for cofactor in False, True:
            secret = openssl.derive(curve, scalar, public, cofactor)
            assert generated.exchange(openssl_key_pair.public, cofactor=cofactor) == secret
            assert loaded.exchange(public, cofactor=cofactor) == secret


def test_nist_vectors_pass(lab, curve, vectors):
    """Runs the first few cases of each file. Tests of `eccsoc kat` run them all."""
    for name, limit in ("KAS_ECC_CDH_PrimitiveTest.txt", 2), ("KeyPair.rsp", 2), ("PKV.rsp", 12):
        cases = [case for case in read_cases(vectors / name) if case.curve == curve.name][:limit]
        assert [find_mismatch(lab, case) for case in cases] == [None] * limit


def test_public_key_of_extreme_scalars(lab, curve, openssl):
    for scalar in 1, 2, curve.subgroup_order - 2, curve.subgroup_order - 1:
        with lab.load_key(scalar.to_bytes(-(-scalar.bit_length() // 8))) as key:
            assert key.public_key() == openssl.derive_public_key(curve, scalar)


def test_load_key_rejects_out_of_range_scalar(lab, curve):
    max_scalar = 256**curve.element_bytes - 1
    for scalar in 0, curve.subgroup_order, curve.subgroup_order + 1, max_scalar, max_scalar + 1:
        with pytest.raises(InvalidKey, match="out of range"):
            lab.load_key(scalar.to_bytes(curve.element_bytes + 1))
        with pytest.raises(DeviceError, match="empty"):
            lab._link.request(MessageType.PUBLIC_KEY, b"\0")


def test_exchange_with_compressed_point_keeps_leading_zeros(lab, curve, openssl):
    point = next(point for point in generate_small_points(curve) if openssl.is_valid(curve, point))
    x = point[1 : 1 + curve.element_bytes]
    with lab.load_key(b"\x01") as key:
        assert x.startswith(bytes(8))
        assert key.exchange(b"\x02" + x) == key.exchange(b"\x03" + x) == x


def test_model_sign_bit_matches_openssl(curve, parameters, openssl):
    """An exchange returns only an x-coordinate, which is the same for both signs."""
    x, y = parameters.base_x, parameters.base_y
    for point in (x, y), (x, x ^ y):
        bit = openssl.compress_point(curve, curve.encode_point(point))[0] & 1
        assert tuple(model.run_program(curve, Program.DECOMPRESS, 1, x=x, y=bit).values()) == point


def test_exchange_rejects_invalid_points(lab, curve, parameters, openssl):
    field, x, y = curve.field, parameters.base_x, parameters.base_y
    # Adding the point of order 2 turns x into sqrt(b) / x.
    shifted, power = parameters.sqrt_b, x
    for _ in range(curve.bits - 1):
        power = field.square(power)
        shifted = field.multiply(shifted, power)
    on_curve = {
        int.from_bytes(point[1 : -curve.element_bytes]) for point in islice(generate_small_points(curve), 12)
    }
    base = curve.encode_point([x, y])
    cases = [
        (curve.encode_point([x, y ^ 1]), "not on the curve"),
        (curve.encode_point([0, 0]), "not on the curve"),
        (b"\x02" + curve.encode_integer(next(n for n in count(2) if n not in on_curve)), "not on the curve"),
        (curve.encode_point([x | 1 << curve.bits, y]), "out of range"),
        (curve.encode_point([x, y | 1 << 8 * curve.element_bytes - 1]), "out of range"),
        (b"\x03" + curve.encode_integer(x | 1 << curve.bits), "out of range"),
        (b"\x00", "infinity"),
        (curve.encode_point([0, parameters.sqrt_b]), "low order"),
        (b"\x02" + curve.encode_integer(0), "low order"),
        (decompress(curve, shifted), "subgroup"),
        (b"\x02" + curve.encode_integer(shifted), "subgroup"),
        (b"\x06" + base[1:], "not a SEC 1 point"),
        (base[: -curve.element_bytes], "not a SEC 1 point"),
        (base[1:], "bytes long"),
    ]
    if curve.cofactor == 4:
        # A point of order 4, and one whose order is 4n.
        odd_trace_x = next(n for n in on_curve if (n & field.trace_mask).bit_count() % 2)
        cases += [(curve.encode_point([1, 0]), "subgroup"), (decompress(curve, odd_trace_x), "subgroup")]
    with lab.load_key(
        curve.encode_integer(scalar := random.Random(0).randrange(curve.subgroup_order))
    ) as key:
        for index, (point, reason) in enumerate(cases):
            assert not openssl.is_valid(curve, point) or point[0] in (0, 6)
            with pytest.raises(InvalidPublicKey, match=reason):
                key.exchange(point, cofactor=index % 2)
        assert key.exchange(base) == openssl.derive(curve, scalar, base)


def test_node_handshake_in_both_roles(design, curve):
    if curve.bits == 163:
        with pytest.raises(BuildError, match="80-bit"):
            Node.simulated(design)
        return
    with Node.simulated(design) as node:
        assert node.info.noise_protocol == f"Noise_XX_{curve.noise_name}_ChaChaPoly_BLAKE2s"
        for point, reason in (
            (bytes(len(curve.encode_point([0, 0]))), "SEC 1"),
            (curve.encode_point([1, 2]), "curve"),
        ):
            with pytest.raises(InvalidPublicKey, match=reason):
                node._link.request(MessageType.HELLO, point)
        with node.connect() as channel:
            assert channel.request(b"ping") == b"ping"
            assert node.session().handshake_hash == channel.handshake_hash
        with node.accept() as responder:
            assert responder.serve(lambda request: b"") == b"hello"
        node.info = dataclasses.replace(node.info, noise_protocol="Noise_XX_sect163k1_ChaChaPoly_BLAKE2s")
        with pytest.raises(DeviceError, match="sect163k1"):
            node.connect()


def test_host_dh_rejects_invalid_points(curve, openssl):
    dh = get_dh_function(curve)
    outside_subgroup = next(
        point for point in generate_small_points(curve) if not openssl.is_valid(curve, point)
    )
    for point in outside_subgroup, curve.encode_point([1, 2]), b"\x06" + dh.generate_keypair().public[1:]:
        with pytest.raises(HandshakeError, match="node's key"):
            dh.dh(dh.generate_keypair().private, dh.from_public_bytes(point).public)


def test_load_key_rejects_bytes_that_could_be_hex(lab):
    with pytest.raises(InvalidKey, match="could be a raw scalar or hex text"):
        lab.load_key(b"1234\n")
    with lab.load_key("1234\n") as from_text, lab.load_key(b"\x12\x34") as from_bytes:
        assert from_text.public_key() == from_bytes.public_key()
