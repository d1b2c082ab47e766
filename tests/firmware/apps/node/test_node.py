"""The node in both roles, against the `noiseprotocol` package."""

import random
import re
from dataclasses import replace
from pathlib import Path

import pytest

from eccsoc.protocol.frames import Frame, split_message
from eccsoc.protocol.handshake import X25519_PROTOCOL, NoiseSession
from eccsoc.protocol.payloads import Info, Session
from eccsoc.protocol.wire import REPLY_FLAG, ErrorCode, MessageType


def flip_bit(data, offset):
    return data[:offset] + bytes([data[offset] ^ 1]) + data[offset + 1 :]


def start_handshake(node, nonce=77):
    noise = NoiseSession(X25519_PROTOCOL, initiator=True)
    noise.read(node.request(MessageType.HELLO, noise.write(), nonce))
    return noise


def connect(node):
    noise = start_handshake(node)
    assert noise.decrypt(0, node.request(MessageType.FINISH, noise.write(), 77)) == b""
    return noise


def is_echoed(node, noise, nonce, message=b"ping"):
    return (
        noise.decrypt(nonce, node.request(MessageType.DATA, noise.encrypt(nonce, message), nonce)) == message
    )


def get_session(node):
    return Session.parse(node.request(MessageType.SESSION))


def create_reply(request, payload):
    return Frame(request.type + REPLY_FLAG, request.nonce, payload)


def initiate(node):
    """Make `node` initiate. Return its HELLO, and a responder that has read it."""
    reply, hello = node.send(Frame(MessageType.CONNECT, 5))
    assert (reply, hello.type) == (Frame(MessageType.CONNECT + REPLY_FLAG, 5), MessageType.HELLO)
    noise = NoiseSession(X25519_PROTOCOL, initiator=False)
    noise.read(hello.payload)
    return hello, noise


def test_protocol_page_examples(boot_app):
    page = (Path(__file__).parents[4] / "docs/protocol.md").read_text()
    lines = [bytes.fromhex(text) for text in re.findall(r"^[<>] (\w+(?:\n  \w+)*)", page, re.MULTILINE)]
    node = boot_app("node", keys=[b"\x33" * 32, b"\x44" * 32])
    assert len(lines) == 6
    assert [node.feed(request) for request in lines[::2]] == lines[1::2]

    info, crc_error = (
        bytes.fromhex(text) for text in re.findall(r"^(?:wire|DAMAGED) +(00.*)", page, re.MULTILINE)
    )
    assert info == Frame(MessageType.INFO, 0x12345678).encode()
    assert node.feed(flip_bit(info, 5)) == crc_error


def test_echo_at_fragment_boundaries(node):
    noise = connect(node)
    sizes = [0, 1, 223, 224, 225, 464, 465, 4096]
    for nonce, size in enumerate(sizes, 1):
        assert is_echoed(node, noise, nonce, random.Random(size).randbytes(size))
    assert node.request(MessageType.DATA, noise.encrypt(20, bytes(4097)), 20) == ErrorCode.TOO_LONG
    state = get_session(node)
    assert (state.role, state.exchanges, state.handshake_hash) == ("responder", 8, noise.handshake_hash)
    assert node.status_leds == {"connected"}


def test_ephemeral_key_is_fresh_and_wiped(node):
    handshakes = []
    for _ in range(4):
        (ephemeral,) = (key for slot, key in node.slots.items() if slot != 0)
        handshakes.append(connect(node))
        assert ephemeral not in node.slots.values()
    assert len({noise.messages[1][:32] for noise in handshakes}) == 4
    assert len({noise.peer_key for noise in handshakes}) == 1


def test_data_directly_after_finish(node):
    noise = start_handshake(node)
    _, reply = node.send(
        Frame(MessageType.FINISH, 77, noise.write()), Frame(MessageType.DATA, 1, noise.encrypt(1, b"early"))
    )
    assert noise.decrypt(1, reply.payload) == b"early"


def test_retransmitted_request_executes_once(node):
    def send_twice(*frames):
        first = node.send(*frames)
        assert node.send(*frames) == node.send(frames[-1]) == first
        return first[0].payload

    noise = NoiseSession(X25519_PROTOCOL, initiator=True)
    noise.read(send_twice(Frame(MessageType.HELLO, 1, noise.write())))
    noise.decrypt(0, send_twice(Frame(MessageType.FINISH, 1, noise.write())))
    send_twice(*split_message(MessageType.DATA, 1, noise.encrypt(1, bytes(1000))))
    assert get_session(node).exchanges == 1


def test_replay_and_forgery_keep_session(node):
    assert node.request(MessageType.DATA, bytes(16), 1) == ErrorCode.NO_SESSION
    noise = connect(node)
    assert node.request(MessageType.DATA, noise.encrypt(0, b""), 0) == ErrorCode.REPLAY
    assert is_echoed(node, noise, 1) and is_echoed(node, noise, 5)
    for nonce, message in (1, b"ping"), (3, b"skipped"), (5, b"other"):
        assert node.request(MessageType.DATA, noise.encrypt(nonce, message), nonce) == ErrorCode.REPLAY
    for forged in flip_bit(noise.encrypt(9, b"ping"), 0), noise.encrypt(8, b"ping"), bytes(15), b"":
        assert node.request(MessageType.DATA, forged, 9) == ErrorCode.AUTHENTICATION
    assert is_echoed(node, noise, 6)
    assert get_session(node).exchanges == 3


def test_failed_handshake_keeps_session_and_stored_reply(node):
    noise = connect(node)
    request = Frame(MessageType.DATA, 1, noise.encrypt(1, b"once"))
    reply = node.send(request)

    assert node.request(MessageType.HELLO, bytes(31)) == ErrorCode.BAD_REQUEST
    assert (node.request(MessageType.HELLO, bytes(32)), node.error_detail) == (
        ErrorCode.INVALID_PUBLIC_KEY,
        4,
    )
    for offset in range(64):
        message = start_handshake(node).write()
        assert node.request(MessageType.FINISH, message, 78) == ErrorCode.NO_HANDSHAKE
        assert node.request(MessageType.FINISH, message[:-1], 77) == ErrorCode.BAD_REQUEST
        assert node.request(MessageType.FINISH, flip_bit(message, offset), 77) == ErrorCode.AUTHENTICATION
        assert node.request(MessageType.FINISH, message, 77) == ErrorCode.NO_HANDSHAKE
    initiate(node)
    start_handshake(node)

    assert node.send(request) == reply
    assert is_echoed(node, noise, 2)
    assert is_echoed(node, connect(node), 1)
    assert node.request(MessageType.DATA, noise.encrypt(3, b"stale"), 3) == ErrorCode.AUTHENTICATION


def test_lossy_link_delivers_each_request_once(node):
    noise, rng = connect(node), random.Random(4)
    for nonce in range(1, 31):
        message = rng.randbytes(rng.randrange(4097))
        request = b"".join(
            frame.encode() for frame in split_message(MessageType.DATA, nonce, noise.encrypt(nonce, message))
        )
        for _ in range(20):
            frames = node.send(bytes(byte for byte in request if rng.random() > 0.001))
            if reply := b"".join(
                frame.payload for frame in frames if frame.type == MessageType.DATA + REPLY_FLAG
            ):
                break
        assert noise.decrypt(nonce, reply) == message
    assert get_session(node).exchanges == 30


def test_initiator_retransmits_each_request(node):
    hello, noise = initiate(node)
    assert node.sleep_timeout_ms == 250
    assert node.send(Frame(MessageType.CONNECT, 5)) == [Frame(MessageType.CONNECT + REPLY_FLAG, 5)]
    assert node.send() == [hello]

    message_2 = create_reply(hello, noise.write())
    assert node.send(replace(message_2, nonce=hello.nonce ^ 1)) == []
    (finish,) = node.send(message_2, message_2)
    assert node.send() == [finish]
    noise.read(finish.payload)
    assert get_session(node).role is None

    (data,) = node.send(create_reply(finish, noise.encrypt(0, b"")))
    assert (data.type, data.nonce, noise.decrypt(1, data.payload)) == (MessageType.DATA, 1, b"hello")
    assert node.send(create_reply(data, bytes(20))) == []
    assert node.send() == [data]

    first, last = split_message(MessageType.DATA + REPLY_FLAG, 1, noise.encrypt(1, bytes(300)))
    assert node.send(last) == [Frame(MessageType.MISSING, 1, bytes([last.type, 1, 0, 0, 0]))]
    assert node.send(first, last, first, last) == []
    state = get_session(node)
    assert (state.role, state.exchanges, state.handshake_hash) == ("initiator", 1, noise.handshake_hash)
    assert node.sleep_timeout_ms == 3_600_000


def test_initiator_stops_after_eight_transmissions(node):
    hello, _ = initiate(node)
    assert [node.send() for _ in range(8)] == [[hello]] * 7 + [[]]
    assert (node.sleep_timeout_ms, len(node.slots)) == (None, 2)


def test_initiator_stops_on_error_reply(node):
    hello, _ = initiate(node)
    node.send(Frame(MessageType.ERROR, 0, bytes([ErrorCode.DAMAGED, 0, 0])))
    assert node.sleep_timeout_ms > 0
    node.send(Frame(MessageType.ERROR, hello.nonce, bytes([ErrorCode.UNKNOWN_TYPE, MessageType.HELLO, 2])))
    assert node.sleep_timeout_ms is None


@pytest.mark.parametrize(
    "tamper",
    [
        lambda m: flip_bit(m, 0),
        lambda m: flip_bit(m, 40),
        lambda m: flip_bit(m, 95),
        lambda m: m[:-1],
        lambda m: bytes(96),
    ],
    ids=["ephemeral", "identity", "tag", "short", "low order"],
)
def test_initiator_drops_invalid_message_2(node, tamper):
    hello, noise = initiate(node)
    assert node.send(create_reply(hello, tamper(noise.write()))) == []
    assert (node.sleep_timeout_ms, get_session(node).role) == (None, None)
    assert is_echoed(node, connect(node), 1)


def test_initiator_rejects_forged_confirmation(node):
    hello, noise = initiate(node)
    (finish,) = node.send(create_reply(hello, noise.write()))
    assert node.send(create_reply(finish, bytes(16))) == []
    assert (node.sleep_timeout_ms, get_session(node).role) == (None, None)


@pytest.mark.parametrize(
    ("fault", "code"), [("corrupts_results", ErrorCode.SELF_TEST), ("noise_fault", ErrorCode.NO_ENTROPY)]
)
def test_failed_self_test_disables_cryptography(boot_app, fault, code):
    node = boot_app("node", **{fault: True})
    for message_type in MessageType.HELLO, MessageType.FINISH, MessageType.DATA, MessageType.CONNECT:
        assert node.request(message_type, bytes(64)) == code
    assert (node.slots, node.status_leds) == ({}, {"fault"})


def test_entropy_fault_stops_handshakes_only(node):
    noise = connect(node)
    node.noise_fault = True
    assert (
        node.request(MessageType.HELLO, noise.messages[0])
        == node.request(MessageType.CONNECT)
        == ErrorCode.NO_ENTROPY
    )
    assert "fault" in node.status_leds
    assert not Info.parse(node.request(MessageType.INFO)).noise_healthy
    assert is_echoed(node, noise, 1)
