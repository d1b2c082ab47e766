"""The host's `Node` and the node's firmware under corruption, resets, disconnections and floods."""

import random

import pytest

from eccsoc import HandshakeError, LinkError, OutcomeUnknown
from eccsoc.protocol.frames import Decoder, Frame, split_message
from eccsoc.protocol.wire import MAX_NONCE, REPLY_FLAG, ErrorCode, MessageType


@pytest.mark.parametrize("count", [300, pytest.param(10_000, marks=pytest.mark.slow)])
def test_requests_survive_byte_corruption(connect_device, line_noise, count):
    serial_link, rng, corruptor = connect_device(), random.Random(1), line_noise
    serial_link.to_node = serial_link.to_host = corruptor
    host = serial_link.create_host()
    channel, max_duration_s = host.pair(), 0
    for number in range(count):
        message = rng.randbytes(4096 if number % 100 == 0 else rng.randrange(rng.choice([64, 512, 4096])))
        start_s = serial_link.monotonic()
        assert channel.request(message) == message
        max_duration_s = max(max_duration_s, serial_link.monotonic() - start_s)
    assert host.session().exchanges == count
    assert len(corruptor.error_counts) == 4
    assert corruptor.error_counts.total() == pytest.approx(corruptor.byte_count / 1000, rel=0.1)
    print(
        f"{corruptor.error_counts.total()} of {corruptor.byte_count} bytes; "
        f"{serial_link.monotonic():.0f} s; at most {max_duration_s:.2f} s"
    )


@pytest.mark.parametrize("is_executed", [False, True])
def test_interrupted_request_is_reported_and_not_retransmitted(connect_device, is_executed):
    serial_link = connect_device("scripted_node")
    channel = serial_link.create_host().pair()

    def reset_node_once(data):
        serial_link.to_node = serial_link.to_host = bytes
        serial_link.reset()
        return b""

    setattr(serial_link, "to_host" if is_executed else "to_node", reset_node_once)
    with pytest.raises(OutcomeUnknown, match="may or may not"):
        channel.request(b"count")
    assert channel.request(b"count") == b"\1"


def test_reset_between_requests_loses_none(connect_device):
    serial_link = connect_device("scripted_node")
    channel = serial_link.create_host().pair()
    for _ in range(2):
        assert channel.request(b"count") == b"\1"
        serial_link.reset()


def test_reset_restarts_handshake(connect_device):
    serial_link = connect_device()
    host = serial_link.create_host()
    host.pair()

    def reset_node_once(data):
        serial_link.to_host = bytes
        serial_link.reset()
        return data

    serial_link.to_host = reset_node_once
    assert host.connect().request(b"again") == b"again"


def test_truncated_message_does_not_block_next_host(connect_device):
    serial_link = connect_device()
    host = serial_link.create_host()
    old_channel = host.pair()
    serial_link.write(
        b"".join(frame.encode() for frame in split_message(MessageType.DATA, 1, bytes(1000)))[:700]
    )
    assert serial_link.create_host(host.pairings).connect().request(bytes(2000)) == bytes(2000)
    with pytest.raises(OutcomeUnknown):
        old_channel.request(b"its session is gone")
    assert old_channel.request(b"and now renewed") == b"and now renewed"


@pytest.mark.parametrize("direction, count", [("to_node", b"\1"), ("to_host", b"\2")])
def test_timeout_keeps_session(connect_device, direction, count):
    serial_link = connect_device("scripted_node")
    channel = serial_link.create_host().pair()
    handshake_hash, start_s = channel.handshake_hash, serial_link.monotonic()
    setattr(serial_link, direction, lambda data: b"")
    with pytest.raises(OutcomeUnknown, match="no answer"):
        channel.request(b"count")
    assert 7 <= serial_link.monotonic() - start_s < 7.1
    with pytest.raises(LinkError) as unsent:
        channel.request(b"count")
    assert not isinstance(unsent.value, OutcomeUnknown)
    setattr(serial_link, direction, bytes)
    assert (channel.request(b"count"), channel.handshake_hash) == (count, handshake_hash)


def test_port_reopens_after_disconnection(connect_device):
    serial_link = connect_device("scripted_node")
    channel = serial_link.create_host().pair()
    serial_link.disconnect()
    with pytest.raises(LinkError, match="no such port") as unsent:
        channel.request(b"count")
    assert not isinstance(unsent.value, OutcomeUnknown)
    for _ in range(2):
        serial_link.is_connected = True
        serial_link.reset()
        assert channel.request(b"count") == b"\1"
        serial_link.disconnect()


def test_nonces_are_unique_and_exhaustion_rekeys(connect_device):
    serial_link, encrypted_frames = connect_device(), {}
    channel = serial_link.create_host().pair()

    def check_nonces(data):
        for frame in Decoder().feed(data):
            if frame.type & ~REPLY_FLAG in (MessageType.DATA, MessageType.PING):
                name = channel.handshake_hash, frame.type >= REPLY_FLAG, frame.nonce
                assert encrypted_frames.setdefault(name, frame) == frame
        return data if rng.random() < 0.4 else b""

    rng, channel._nonce = random.Random(5), MAX_NONCE - 20
    serial_link.to_node = serial_link.to_host = check_nonces
    failure_count = 0
    for number in range(60):
        try:
            assert channel.request(bytes([number])) == bytes([number])
        except LinkError:
            failure_count += 1
    assert 0 < failure_count < 40
    assert len({handshake_hash for handshake_hash, _, _ in encrypted_frames}) == 2


def test_replayed_session_is_rejected(connect_device):
    serial_link, recorded = connect_device("scripted_node"), []
    host = serial_link.create_host()
    serial_link.to_node = lambda data: recorded.append(data) or data
    channel = host.pair()
    channel.request(b"count"), channel.request(b"count")
    serial_link.to_node = bytes
    serial_link.write(b"".join(recorded))
    assert channel.request(b"count") == b"\3"
    state = host.state()
    assert (state.replays, state.forgeries) == (1, 1)
    serial_link.reset()
    serial_link.write(b"".join(recorded))
    assert host.connect().request(b"count") == b"\1"


def create_hello(rng, observed_frames):
    return Frame(MessageType.HELLO, rng.getrandbits(32), rng.randbytes(32)).encode()


def create_connect(rng, observed_frames):
    return Frame(MessageType.CONNECT, rng.getrandbits(32)).encode()


def create_random_bytes(rng, observed_frames):
    return rng.randbytes(rng.randrange(600))


def create_random_frame(rng, observed_frames):
    message_type = rng.choice(
        [
            message_type
            for message_type in MessageType
            if message_type not in (MessageType.DATA, MessageType.STATE)
        ]
    )
    size, index, more = rng.choice([(rng.randrange(241), 0, False), (240, 1, True), (9, 2, False)])
    return Frame(message_type, rng.getrandbits(32), rng.randbytes(size), index, more).encode()


def replay_hello(rng, observed_frames):
    return rng.choice([frame for frame in observed_frames if frame.type == MessageType.HELLO]).encode()


@pytest.mark.parametrize(
    "create_flood_bytes",
    [create_hello, create_connect, create_random_bytes, create_random_frame, replay_hello],
)
def test_flood_does_not_disturb_peer(connect_device, create_flood_bytes):
    serial_link, rng, observed_frames = (
        connect_device(),
        random.Random(3),
        Decoder().feed(create_hello(random.Random(0), [])),
    )
    host = serial_link.create_host()

    def flood(data):
        frames = Decoder().feed(data)
        flooded = b"".join(
            b"".join(create_flood_bytes(rng, observed_frames) for _ in range(5)) + frame.encode()
            for frame in frames
        )
        observed_frames.extend(frames)
        return flooded

    serial_link.to_node = flood
    for run_handshake in host.pair, host.connect, host.connect:
        channel = run_handshake()
        handshake_hash = channel.handshake_hash
        for message in b"short", bytes(1000):
            assert channel.request(message) == message
        assert (host.session().handshake_hash, host.session().exchanges) == (handshake_hash, 2)


def test_unrelated_replies_do_not_delay_retransmission(connect_device):
    serial_link = connect_device()
    channel = serial_link.create_host().pair()
    serial_link.drop_next(MessageType.DATA)
    serial_link.idle_bytes = Frame(MessageType.HELLO + REPLY_FLAG, 99, bytes(96)).encode()
    assert channel.request(b"heard") == b"heard"


@pytest.mark.parametrize(
    "forgery",
    [
        Frame(MessageType.ERROR, 1, bytes([ErrorCode.REPLAY, MessageType.DATA, 0])),
        Frame(MessageType.DATA + REPLY_FLAG, 1, bytes(20)),
    ],
    ids=["error", "reply"],
)
def test_one_forged_reply_does_not_fail_request(connect_device, forgery):
    serial_link = connect_device("scripted_node")
    channel = serial_link.create_host().pair()

    def forge(data):
        serial_link.to_host = bytes
        return forgery.encode() + data

    serial_link.to_host = forge
    assert channel.request(b"count") == b"\1"


def test_ticket_reservation_expires(connect_device):
    serial_link = connect_device()
    ticket, key = serial_link.create_host().state().ticket, bytes([9]) * 32
    assert len(serial_link.app.request(MessageType.HELLO, key, ticket)) == 96
    assert (
        serial_link.app.request(MessageType.HELLO, key)
        == serial_link.app.request(MessageType.CONNECT)
        == ErrorCode.BUSY
    )
    serial_link.sleep(5.1)
    assert len(serial_link.app.request(MessageType.HELLO, key)) == 96


def test_later_handshake_closes_channel(connect_device):
    host = connect_device().create_host()
    channel = host.pair()
    host.connect()
    with pytest.raises(HandshakeError, match="later handshake"):
        channel.request(b"")
