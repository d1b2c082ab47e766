"""Frames, fragments and retransmission, against the `cobs` package and zlib."""

import random
import struct
import zlib

import pytest
from cobs import cobs

from eccsoc.protocol.frames import Frame, split_message
from eccsoc.protocol.payloads import Info
from eccsoc.protocol.wire import REPLY_FLAG, ErrorCode, MessageType

INFO = Frame(MessageType.INFO, 0x01020300)
CRC_ERROR = Frame(MessageType.ERROR, 0, bytes([ErrorCode.DAMAGED, 0, 0]))
UNKNOWN_TYPE = 0x55


def encode_body(body):
    return b"\0" + cobs.encode(body + struct.pack("<I", zlib.crc32(body))) + b"\0"


def create_error_frame(frame, code, detail=0):
    return Frame(MessageType.ERROR, frame.nonce, bytes([code, frame.type, detail]))


def create_missing_frame(message_type, nonce, incomplete_type, *indices):
    return Frame(
        message_type, nonce, struct.pack("<BI", incomplete_type, sum(1 << index for index in indices))
    )


def get_info(app):
    return Info.parse(app.request(MessageType.INFO))


@pytest.mark.parametrize("name", ["node", "lab"])
def test_info(boot_app, name):
    assert get_info(boot_app(name)) == Info(
        *(name, True, True, 3, 32, 32, 80_000_000, 100_000_000, 0, 0, 0, 0),
        *("native", "x25519", "X25519", "Noise_XX_25519_ChaChaPoly_BLAKE2s"),
        exchange_cycles=0,
        self_test_cycles=0,
        partition="dedicated",
    )


def test_bytes_arrive_one_at_a_time(lab):
    request = Frame(UNKNOWN_TYPE, 0, bytes(range(240)))
    responses = [lab.send(bytes([byte])) for byte in request.encode()]
    assert responses == [[]] * 253 + [[create_error_frame(request, ErrorCode.UNKNOWN_TYPE, 2)]]


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda data, offset: data[:offset] + data[offset + 1 :],
        lambda data, offset: data[:offset] + data[offset : offset + 1] + data[offset:],
        lambda data, offset: data[:offset] + bytes([data[offset] ^ 1 << offset % 8]) + data[offset + 1 :],
        lambda data, offset: (
            data[: offset + 1] + b"\0" + data[offset + 1 :] if offset < len(data) - 2 else data[:offset]
        ),
        lambda data, offset: data[:offset],
    ],
    ids=["lost", "doubled", "flipped", "split", "truncated"],
)
def test_corruption_loses_one_frame(lab, corrupt):
    data = Frame(MessageType.LOAD, 7, bytes(range(33))).encode()
    for offset in range(1, len(data) - 1):
        *errors, reply = lab.send(corrupt(data, offset), INFO)
        assert set(errors) <= {CRC_ERROR}
        assert reply.type == MessageType.INFO + REPLY_FLAG
    assert lab.slots == {}
    assert get_info(lab).damaged_frames >= len(data) - 3


@pytest.mark.parametrize("size", [12, 252, 253, 254, 255, 506, 5000])
def test_invalid_bytes_get_one_error(lab, size):
    assert lab.send(b"\1" * size + b"\0") == [CRC_ERROR]
    assert get_info(lab).damaged_frames == 1


def test_short_frame_is_counted_without_reply(lab):
    assert lab.send(b"\0\0\xff\0" + encode_body(b"\1\1\0\0\0\0")) == []
    assert get_info(lab).damaged_frames == 2


def test_oversized_frame_is_rejected(lab):
    assert lab.send(Frame(MessageType.INFO, 1, bytes(241))) == [CRC_ERROR]


def test_frame_after_overflow_is_rejected(lab):
    assert lab.send(b"\1" * 253 + INFO.encode()[1:]) == [CRC_ERROR]


def test_other_version_is_rejected(lab):
    assert lab.send(encode_body(struct.pack("<BBIB", 2, INFO.type, INFO.nonce, 0))) == [
        create_error_frame(INFO, ErrorCode.BAD_VERSION, 1)
    ]


def test_reply_types_get_no_response(node):
    for message_type in range(REPLY_FLAG, 256):
        assert (
            node.send(
                Frame(message_type, 0, bytes(5)),
                Frame(message_type, 1, index=99),
                encode_body(bytes([2, message_type, *bytes(5)])),
            )
            == []
        )


@pytest.mark.parametrize(
    ("frame", "code"),
    [
        (Frame(UNKNOWN_TYPE, 1, bytes(239), 0, True), ErrorCode.BAD_REQUEST),
        (Frame(UNKNOWN_TYPE, 1, b"", 1), ErrorCode.BAD_REQUEST),
        (Frame(UNKNOWN_TYPE, 1, bytes(33), 17), ErrorCode.TOO_LONG),
        (Frame(UNKNOWN_TYPE, 1, bytes(240), 17, True), ErrorCode.TOO_LONG),
        (Frame(UNKNOWN_TYPE, 1, bytes(240), 127, True), ErrorCode.TOO_LONG),
        (Frame(MessageType.MISSING, 1, bytes(4)), ErrorCode.BAD_REQUEST),
        (create_missing_frame(MessageType.MISSING, 0, 0, 1), ErrorCode.BAD_REQUEST),
    ],
)
def test_bad_fragments(lab, frame, code):
    assert lab.send(frame) == [create_error_frame(frame, code)]


def test_only_missing_request_fragments_are_requested(lab):
    frames = split_message(UNKNOWN_TYPE, 9, bytes(4112))
    delivered = [frame for frame in reversed(frames[:-1]) if frame.index not in (0, 16)]
    assert lab.send(*delivered, *delivered, frames[-1]) == [
        create_missing_frame(MessageType.MISSING_REQUEST, 9, UNKNOWN_TYPE, 0, 16)
    ]
    lab.send(INFO)
    assert lab.send(frames[16], frames[-1]) == [
        create_missing_frame(MessageType.MISSING_REQUEST, 9, UNKNOWN_TYPE, 0)
    ]
    assert lab.send(frames[0], frames[-1]) == [create_error_frame(frames[0], ErrorCode.UNKNOWN_TYPE, 2)]


def test_fragments_of_two_messages_do_not_mix(lab):
    first, second = (split_message(UNKNOWN_TYPE, nonce, bytes(300)) for nonce in (1, 2))
    assert lab.send(first[0], second[1]) == [
        create_missing_frame(MessageType.MISSING_REQUEST, 2, UNKNOWN_TYPE, 0)
    ]


def test_only_missing_reply_fragments_are_retransmitted(lab):
    reply = split_message(MessageType.SAMPLES + REPLY_FLAG, 5, bytes(range(256)) * 16)
    assert lab.send(Frame(MessageType.SAMPLES, 5, struct.pack("<H", 4096))) == reply
    assert lab.send(
        create_missing_frame(MessageType.MISSING, 5, MessageType.SAMPLES + REPLY_FLAG, 2, 9, 31)
    ) == [
        reply[2],
        reply[9],
        reply[-1],
    ]


def test_retransmitted_request_executes_once(lab):
    request = Frame(MessageType.GENERATE, 3, b"\0")
    reply, key = lab.send(request), lab.slots[1]
    assert get_info(lab).retries == 0
    assert (lab.send(request), lab.slots[1], get_info(lab).retries) == (reply, key, 1)
    # Another client may choose the same nonce.
    lab.send(Frame(MessageType.GENERATE, 3, b"\1"))
    assert set(lab.slots) == {1, 2}


@pytest.mark.parametrize("name", ["node", "lab"])
def test_random_frames_get_valid_responses(boot_app, name):
    app, rng = boot_app(name), random.Random(3)
    types = [*MessageType, *(message_type | REPLY_FLAG for message_type in MessageType), 0]
    for _ in range(3000):
        size = rng.choice([0, 1, 2, 5, 16, 32, 33, 34, 64, 96, 240, rng.randrange(241)])
        fragment = rng.choice([0, 0, 0, 0x80, 1, rng.randrange(256)])
        header = struct.pack("<BBIB", 1, rng.choice(types), rng.randrange(3), fragment)
        assert None not in app.send(encode_body(header + rng.choice([bytes, rng.randbytes])(size)))
    assert get_info(app).damaged_frames == 0
