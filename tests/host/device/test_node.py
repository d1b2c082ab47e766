"""Noise between the `noiseprotocol` package and the simulated node, with and without line faults."""

import dataclasses
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from eccsoc import DeviceError, HandshakeError, InvalidKey, InvalidPublicKey, Node
from eccsoc.device.base import SIMULATOR_TIMEOUT
from eccsoc.protocol.frames import Decoder
from eccsoc.protocol.wire import REPLY_FLAG, MessageType

LONG_MESSAGE = random.Random(0).randbytes(700)


@pytest.fixture
def proxied_node(serial_proxy, paired_node):
    with Node.open(serial_proxy.port, timeout=SIMULATOR_TIMEOUT, home=paired_node.home) as node:
        yield node


def create_fault_filter(message_type, mutate, *, index=0, times=1):
    """Return a proxy filter that applies `mutate` to fragment `index` of the first `times` such messages.

    Its `remaining_count` attribute counts down.
    """

    def filter_frame(wire):
        (frame,) = Decoder().feed(wire)
        if (frame.type, frame.index) != (message_type, index) or not filter_frame.remaining_count:
            return wire
        filter_frame.remaining_count -= 1
        return mutate(frame)

    filter_frame.remaining_count = times
    return filter_frame


def drop_frame(frame):
    return b""


def corrupt_frame(frame):
    return frame.encode()[:5] + frame.encode()[6:]


def duplicate_frame(frame):
    return frame.encode() * 2


def forge_frame(frame):
    """Return the frame with a modified payload and a valid CRC."""
    return dataclasses.replace(frame, payload=bytes([frame.payload[0] ^ 1]) + frame.payload[1:]).encode()


def inject_fault(serial_proxy, message_type, mutate, **options):
    filter_frame = create_fault_filter(message_type, mutate, **options)
    setattr(serial_proxy, "to_host" if message_type >= REPLY_FLAG else "to_device", filter_frame)
    return filter_frame


def test_connect_with_node_as_responder(node):
    with node.connect() as channel:
        assert channel.request(b"hello") == b"hello"
        assert b"hello" not in b"".join(channel.last_ciphertexts)
        session = node.session()
    assert (session.role, session.exchanges) == ("responder", 1)
    assert session.handshake_hash == channel.handshake_hash
    assert session.handshake_cycles == sum(session.cpu_cycles)
    assert len(set(session.accelerator_cycles[1:])) == 1
    with pytest.raises(HandshakeError, match="closed"):
        channel.request(b"")


def test_accept_with_node_as_initiator(node):
    identity = node.connect().node_key
    with node.accept() as responder:
        assert responder.serve(bytes.upper) == b"hello"
        session = node.session()
    assert (session.role, session.exchanges, node.session().role) == ("initiator", 1, None)
    assert session.handshake_hash == responder.handshake_hash
    assert responder.node_key == identity


def test_handshakes_use_distinct_ephemeral_keys(node):
    assert len({node.connect().handshake[1][:32] for _ in range(3)}) == 3


def test_request_size_boundaries(node):
    with node.connect() as channel:
        for size in 0, 224, 225, 4096:
            message = random.Random(size).randbytes(size)
            assert channel.request(message) == message
        with pytest.raises(ValueError, match="at most 4,096 bytes"):
            channel.request(bytes(4097))


def test_channel_is_thread_safe(node):
    messages = [bytes([number]) for number in range(8)]
    with node.connect() as channel, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(channel.request, messages)) == messages


@pytest.mark.parametrize("mutate", [drop_frame, corrupt_frame, duplicate_frame])
@pytest.mark.parametrize("direction", [0, REPLY_FLAG], ids=["request", "reply"])
@pytest.mark.parametrize(
    "message_type",
    [MessageType.HELLO, MessageType.FINISH, MessageType.DATA],
    ids=lambda message_type: message_type.name,
)
def test_request_executes_once_after_frame_fault(serial_proxy, proxied_node, message_type, direction, mutate):
    fault = inject_fault(serial_proxy, message_type + direction, mutate)
    assert proxied_node.connect().request(b"once") == b"once"
    assert proxied_node.session().exchanges == 1
    assert not fault.remaining_count


@pytest.mark.parametrize("index", [0, 2])
@pytest.mark.parametrize("direction", [0, REPLY_FLAG], ids=["request", "reply"])
def test_lost_fragment_is_retransmitted(serial_proxy, proxied_node, direction, index):
    fault = inject_fault(serial_proxy, MessageType.DATA + direction, drop_frame, index=index)
    assert proxied_node.connect().request(LONG_MESSAGE) == LONG_MESSAGE
    assert proxied_node.session().exchanges == 1
    assert not fault.remaining_count


@pytest.mark.parametrize("mutate, filter_name", [(drop_frame, "to_device"), (duplicate_frame, "to_host")])
def test_reply_to_initiating_node_is_retransmitted(serial_proxy, proxied_node, mutate, filter_name):
    fault = create_fault_filter(MessageType.HELLO + REPLY_FLAG * (filter_name == "to_device"), mutate)
    setattr(serial_proxy, filter_name, fault)
    assert proxied_node.accept().serve(bytes) == b"hello"
    assert not fault.remaining_count


@pytest.mark.parametrize("direction", [0, REPLY_FLAG], ids=["request", "reply"])
@pytest.mark.parametrize(
    "message_type", [MessageType.HELLO, MessageType.FINISH], ids=lambda message_type: message_type.name
)
def test_connect_fails_on_tampering_and_recovers(serial_proxy, proxied_node, message_type, direction):
    fault = inject_fault(serial_proxy, message_type + direction, forge_frame, times=99)
    with pytest.raises(HandshakeError, match="not authentic"):
        proxied_node.connect()
    fault.remaining_count = 0
    assert proxied_node.connect().request(b"again") == b"again"


@pytest.mark.parametrize("direction", [0, REPLY_FLAG], ids=["request", "reply"])
def test_request_fails_on_tampering_and_recovers(serial_proxy, proxied_node, direction):
    channel = proxied_node.connect()
    fault = inject_fault(serial_proxy, MessageType.DATA + direction, forge_frame, times=99)
    with pytest.raises(HandshakeError, match="not authentic"):
        channel.request(b"first")
    fault.remaining_count = 0
    assert channel.request(b"second") == b"second"


@pytest.mark.parametrize("direction, error", [(0, InvalidPublicKey), (REPLY_FLAG, HandshakeError)])
def test_connect_rejects_low_order_ephemeral_key(serial_proxy, proxied_node, direction, error):
    def clear_ephemeral_key(frame):
        return dataclasses.replace(frame, payload=bytes(32) + frame.payload[32:]).encode()

    fault = inject_fault(serial_proxy, MessageType.HELLO + direction, clear_ephemeral_key, times=99)
    with pytest.raises(error):
        proxied_node.connect()
    fault.remaining_count = 0
    assert proxied_node.connect().request(b"again") == b"again"


def test_connect_rejects_weaker_pattern(node):
    node.info = dataclasses.replace(node.info, noise_protocol="Noise_NN_25519_ChaChaPoly_BLAKE2s")
    with pytest.raises(DeviceError, match="Noise_NN"):
        node.connect()


def test_open_tolerates_lost_requests_and_invalid_bytes(serial_proxy):
    serial_proxy.to_device = fault = create_fault_filter(MessageType.INFO, drop_frame, times=2)
    serial_proxy.to_host = lambda wire: b"\xff\xfe" + wire
    with Node.open(serial_proxy.port, timeout=SIMULATOR_TIMEOUT) as node:
        assert node.info.design == "x25519"
    assert not fault.remaining_count


def test_requests_succeed_on_noisy_line(serial_proxy, proxied_node, line_noise):
    rng, request_count = random.Random(1), 20
    serial_proxy.to_device = serial_proxy.to_host = line_noise
    with proxied_node.connect() as channel:
        for _ in range(request_count):
            message = rng.randbytes(rng.randrange(300))
            assert channel.request(message) == message
    assert proxied_node.session().exchanges == request_count
    assert line_noise.error_counts


@pytest.mark.parametrize("call", [Node.connect, Node.pair, Node.forget])
def test_invalid_expect_is_rejected(node, call):
    with pytest.raises(InvalidKey, match="not a fingerprint"):
        call(node, expect="")
    with pytest.raises(TypeError, match=r"`fingerprint\(key\)`"):
        call(node, expect=bytes(32))
