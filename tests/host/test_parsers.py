"""For any file or device input, each parser returns a valid value or raises its own printable error."""

import base64
import json
import zlib
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from asn1crypto import keys, pem
from cobs import cobs
from hypothesis import example, given
from hypothesis import strategies as st

from eccsoc import DesignError, DeviceError, Error, HandshakeError, InvalidKey, StoreError, load_design
from eccsoc.design_file.table import FIELD_TYPES
from eccsoc.design_file.writer import format_design_file
from eccsoc.device.pairings import Pairings, StoredPairings
from eccsoc.errors import InvalidVectorFile
from eccsoc.gateware.curves.montgomery import X25519
from eccsoc.gateware.curves.nist import BINARY_CURVES
from eccsoc.gateware.presets import PRESETS
from eccsoc.keys.containers import encode_public_key_info
from eccsoc.keys.loaders import read_private_key, read_public_key
from eccsoc.protocol import link
from eccsoc.protocol.error_replies import create_error
from eccsoc.protocol.frames import Decoder, Frame
from eccsoc.protocol.handshake import X25519_PROTOCOL, NoiseSession
from eccsoc.protocol.payloads import Info, Session, State
from eccsoc.protocol.wire import FRAGMENT_BYTES, REPLY_FLAG, MessageType
from eccsoc.vectors.parser import read_cases

B163 = BINARY_CURVES["B-163"]
SECRET = bytes.fromhex("0320d1fa3d5f8a121f1582ac89ef370450efd2f0197c9d3b16154b82465edd62")
SEC1 = keys.ECPrivateKey(
    {"version": 1, "private_key": int.from_bytes(SECRET[:21]), "parameters": ("named", "sect163r2")}
).dump()
PKCS8 = bytes.fromhex("302e020100300506032b656e04220420") + SECRET
DERS = [
    SEC1,
    PKCS8,
    encode_public_key_info("x25519", bytes(32)),
    encode_public_key_info("sect163r2", b"\2" * 22),
]
KEY_TEXTS = [
    pem.armor("EC PRIVATE KEY", SEC1),
    pem.armor("PRIVATE KEY", PKCS8),
    SECRET.hex().encode(),
    base64.b64encode(SECRET),
    b"[Interface]\nPrivateKey = " + base64.b64encode(SECRET),
    f"Private-Key: (163 bit)\npriv:\n    {SECRET[:21].hex(':')}\nASN1 OID: sect163r2\n".encode(),
]
VECTORS = (
    f"COUNT = 1\nINPUT_SCALAR = {SECRET.hex()}\nINPUT_U = {'2b' * 32}\nOUTPUT_U = {'3c' * 32}\n"
    f"[B-163]\nd = {SECRET[:21].hex()}\nQx = 1\nQy = 2\n[K-163]\nQx = 3\nQy = 4\nResult = F (1)\n"
).encode()
STORE = (Path(__file__).parent / "device" / "samples" / "pairings-1.json").read_bytes()

_chunks = st.binary(max_size=3) | st.text(max_size=3).map(str.encode)
_chunks |= st.sampled_from([*" \n\r\0\x1b#:=-[]\"'0\ufeff", "0x", "9" * 5000]).map(str.encode)


@st.composite
def mutate_sample(draw, *samples):
    """Return one of `samples` with up to three byte ranges replaced."""
    data = bytearray(draw(st.sampled_from(samples)))
    for _ in range(draw(st.integers(0, 3))):
        start, chunk = draw(st.integers(0, len(data))), draw(_chunks)
        data[start : start + draw(st.sampled_from([len(chunk), 0, 1, 8, len(data)]))] = chunk
    return bytes(data)


@contextmanager
def allow_clean_error(error_class):
    """Suppress an `error_class` exception if its message is short, printable and contains no key."""
    try:
        yield
    except error_class as error:
        message = str(error)
        assert message.isprintable() and len(message) < 1000
        for form in SECRET.hex()[4:24], SECRET.hex(":")[6:36], base64.b64encode(SECRET).decode()[4:20]:
            assert form not in message.lower() and form not in message


@pytest.fixture(scope="module")
def save_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("parsers") / "pairings.json"

    def save(data):
        path.write_bytes(data)
        return path

    return save


@given(
    mutate_sample(*DERS)
    | mutate_sample(*KEY_TEXTS)
    | mutate_sample(*DERS).map(lambda der: pem.armor("PRIVATE KEY", der))
)
def test_mutated_keys(data):
    for curve, point_sizes in (X25519, {32}), (B163, {1, 22, 43}):
        # After a line break, the text cannot be a file name.
        for source in data, "\n" + data.decode(errors="surrogateescape"):
            with allow_clean_error(InvalidKey):
                assert len(read_private_key(source, curve)) == curve.element_bytes
            with allow_clean_error(InvalidKey):
                assert len(read_public_key(source, curve)) in point_sizes


@given(
    st.integers(1, B163.subgroup_order - 1),
    st.sampled_from(["", ":", " ", "\r\n", ":\n    ", ", 0x"]),
    st.sampled_from([str.lower, str.upper]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_scalar_round_trips_in_any_layout(scalar, separator, case, encoding):
    digits = [f"{byte:02x}" for byte in scalar.to_bytes(21).lstrip(b"\0")]
    text = case(separator.join(digits) if separator else f"{scalar:x}")
    assert read_private_key(text.encode(encoding), B163) == scalar.to_bytes(21)


@given(mutate_sample(VECTORS))
def test_mutated_vector_files(save_file, data):
    with allow_clean_error(InvalidVectorFile):
        for case in read_cases(save_file(data)):
            assert set(case.fields) == set(case.kind.value)
            assert case.curve.isascii() and len(case.curve) < 10
            assert all(value == "P" or int(value, 16) >= 0 for value in case.fields.values())
            assert SECRET.hex()[4:24] not in repr(case)


@given(st.lists(st.sampled_from(["\n", "\r\n", "\n\n", "\n\ufeff", " \n\t"]), min_size=12, max_size=12))
@example(["\n\ufeff"] * 12)
def test_vectors_are_independent_of_line_endings(save_file, ends):
    def read(data):
        return [(case.curve, case.fields) for case in read_cases(save_file(data))]

    lines = VECTORS.decode().splitlines()
    assert read("".join(line + end for line, end in zip(lines, ends, strict=True)).encode()) == read(VECTORS)


_values = st.recursive(
    st.booleans() | st.integers(-1, 9) | st.integers() | st.floats() | st.text(max_size=5),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(st.text(max_size=3), values, max_size=2),
    max_leaves=4,
)


@st.composite
def generate_design_file(draw):
    lines = [f'preset = "{draw(st.sampled_from(list(PRESETS)))}"']
    for key in draw(st.lists(st.sampled_from(["version", *FIELD_TYPES]), max_size=2, unique=True)):
        value = json.dumps(draw(_values), ensure_ascii=False, separators=(", ", " = "))
        lines.append(f"{key} = {value.replace('Infinity', 'inf').replace('NaN', 'nan')}")
    return "\n".join(lines).encode()


@given(
    generate_design_file() | mutate_sample(b'preset = "b163"\ndigit = 82\ncuts = ["result"]\nname = "mine"\n')
)
@example(b"curve" + b".a" * 1500 + b" = 1")
@example(b'preset = "b163"\nstorage = "' + b"x" * 5000 + b'"')
def test_mutated_design_files(save_file, data):
    with allow_clean_error(DesignError):
        design = load_design(save_file(data))
        try:
            assert load_design(save_file(format_design_file(design).encode())) == design
        except DesignError as error:
            pytest.fail(f"it does not read back: {error}")


@st.composite
def mutate_store(draw):
    """Return the sample pairing store with one value changed."""
    stored = json.loads(STORE)
    table = draw(st.sampled_from([stored, stored["keys"], *stored["nodes"]]))
    table[draw(st.sampled_from(list(table)))] = draw(_values | st.none())
    return json.dumps(stored).encode()


@given(mutate_store() | mutate_sample(STORE))
def test_mutated_pairing_store(save_file, data):
    store = StoredPairings(save_file(data).parent)
    with allow_clean_error(StoreError):
        assert all(location is None or isinstance(location, str) for location in store.get_nodes().values())
    assert store.path.read_bytes() == data


BINARY_PROTOCOL, STORED_KEY = list(json.loads(STORE)["keys"].items())[-1]


@given(mutate_sample(bytes.fromhex(STORED_KEY), SEC1, PKCS8).filter(bool))
@example(SEC1)
def test_mutated_stored_identity(key):
    with allow_clean_error(StoreError):
        assert len(NoiseSession(BINARY_PROTOCOL, key, initiator=True).local_key) == 61


def test_pairing_store_repr_contains_no_key():
    store = Pairings()
    store.get_identity(X25519_PROTOCOL, lambda: SECRET)
    assert repr(SECRET) not in repr(vars(store))


@given(st.lists(st.binary(max_size=260).map(lambda body: b"\1" + body) | st.binary(max_size=9), max_size=4))
def test_arbitrary_frames_with_valid_crc(bodies):
    decoder = Decoder()
    for body in bodies:
        wire = b"\0" + cobs.encode(body + zlib.crc32(body).to_bytes(4, "little")) + b"\0"
        with allow_clean_error(DeviceError):
            (frame,) = decoder.feed(wire)
            assert frame is None or (frame.encode() == wire and len(frame.payload) <= FRAGMENT_BYTES)


@pytest.mark.parametrize("reply", [Info, State, Session])
@given(mutate_sample(b"\1" * 200, bytes(200), b"\2\x1b\x9b" * 99) | st.binary(max_size=100))
def test_arbitrary_reply_payloads(reply, payload):
    with allow_clean_error(DeviceError):
        assert all(
            value.isprintable() for value in vars(reply.parse(payload)).values() if isinstance(value, str)
        )


@given(st.sampled_from(MessageType), st.integers(0, 20) | st.integers(0, 255), st.integers(0, 255))
def test_arbitrary_error_replies(request_type, code, detail):
    with allow_clean_error(Error):
        raise create_error(request_type, code, detail)


_frames = st.builds(
    Frame,
    st.sampled_from([*MessageType, MessageType.DATA + REPLY_FLAG, MessageType.DATA + REPLY_FLAG, 0]),
    st.sampled_from([7, 7, 8]),
    st.binary(max_size=6) | st.builds(lambda code: bytes([code, MessageType.DATA, 0]), st.integers(0, 20)),
    st.sampled_from([0, 0, 1, 2, 127]),
    st.booleans(),
)


@given(st.lists(_frames.map(Frame.encode) | st.binary(max_size=8), max_size=8), st.sampled_from([0, 500]))
def test_request_terminates_for_any_input(responses, size):
    port = SimpleNamespace(port="wire", is_open=True, in_waiting=0, baudrate=1_000_000, write=len)
    arrivals, clock = iter(responses), count(step=0.01)
    port.read = lambda _: next(arrivals, b"")
    with patch.object(link, "time", SimpleNamespace(monotonic=clock.__next__)), allow_clean_error(Error):
        assert isinstance(link.Link(port, 1).request(MessageType.DATA, bytes(size), 7), bytes)
    assert next(clock) < 1.2


@given(st.binary(max_size=100) | st.binary(min_size=96, max_size=96) | mutate_sample(bytes(96)))
def test_forged_handshake_reply_is_rejected(message):
    noise = NoiseSession(X25519_PROTOCOL, SECRET, initiator=True)
    noise.write()
    with pytest.raises(HandshakeError):
        noise.read(message)
