"""A message that the application has queued is delivered once, or stays queued for its recipient."""

import random
from contextlib import suppress

import pytest

from eccsoc import Error, LinkError
from eccsoc.protocol.fingerprints import fingerprint
from eccsoc.protocol.frames import Decoder, Frame
from eccsoc.protocol.wire import MAX_OUTBOX_MESSAGES, REPLY_FLAG, ErrorCode, MessageType

HOUR_S = 3600


def queue_messages(channel, *messages):
    assert {channel.request(b"s" + message) for message in messages} == {b"\1"}


def receive_all(channel):
    messages = []
    with suppress(TimeoutError):
        while True:
            messages.append(channel.receive(0))
    return messages


def press_button(serial_link):
    """Make the application queue `pressed`."""
    serial_link.set_buttons(2), serial_link.set_buttons(0)


def pair_other_host(serial_link):
    other_host = serial_link.create_host()
    serial_link.set_buttons(1)
    other_channel = other_host.pair()
    serial_link.set_buttons(0)
    return other_host, other_channel


@pytest.mark.parametrize("new_session", [False, True])
def test_lost_fetch_reply_keeps_message(serial_link, host, channel, new_session):
    queue_messages(channel, b"one", b"two")
    serial_link.drop_next(MessageType.FETCH + REPLY_FLAG, drop_count=1000)
    with pytest.raises(LinkError):
        channel.receive()
    serial_link.to_host = bytes
    assert receive_all(serial_link.create_host(host.pairings).connect() if new_session else channel) == [
        b"one",
        b"two",
    ]


@pytest.mark.parametrize("frame_type", [MessageType.ACKNOWLEDGE, MessageType.ACKNOWLEDGE + REPLY_FLAG])
def test_lost_acknowledgement_delivers_once(serial_link, host, channel, frame_type):
    queue_messages(channel, b"one", b"two")
    serial_link.drop_next(frame_type, drop_count=1000)
    assert channel.receive() == b"one"
    serial_link.to_node = serial_link.to_host = bytes
    assert receive_all(host.connect()) == [b"two"]


def test_forged_unknown_type_does_not_select_receive(serial_link, channel):
    def reject_fetch(data):
        (frame,) = Decoder().feed(data)
        error = Frame(MessageType.ERROR, frame.nonce, bytes([ErrorCode.UNKNOWN_TYPE, MessageType.FETCH, 1]))
        return error.encode() if frame.type == MessageType.FETCH + REPLY_FLAG else data

    queue_messages(channel, b"one")
    serial_link.to_host = reject_fetch
    with pytest.raises(Error):
        channel.receive(0)
    assert MessageType.RECEIVE not in serial_link.sent_types


def test_receive_request_removes_message(serial_link, host, channel):
    queue_messages(channel, b"one", b"two")
    channel._supports_fetch = False
    serial_link.drop_next(MessageType.RECEIVE + REPLY_FLAG, drop_count=1000)
    with pytest.raises(LinkError):
        channel.receive()
    serial_link.to_host = bytes
    serial_link.sleep(HOUR_S)
    assert channel.receive() == b"one"
    assert receive_all(serial_link.create_host(host.pairings).connect()) == [b"two"]


def test_messages_wait_for_their_recipient(serial_link, host, channel):
    queue_messages(channel, b"first 1")
    other_host, other_channel = pair_other_host(serial_link)
    queue_messages(other_channel, b"other 1", b"other 2")
    queue_messages(host.connect(), b"first 2")
    assert receive_all(other_host.connect()) == [b"other 1", b"other 2"]
    assert receive_all(host.connect()) == [b"first 1", b"first 2"]


@pytest.mark.parametrize(
    "messages", [[bytes(4095), b"x"], [b"x"] * MAX_OUTBOX_MESSAGES], ids=["bytes", "count"]
)
def test_full_queue_of_absent_peer_does_not_block_connected_peer(serial_link, host, channel, messages):
    queue_messages(channel, *messages)
    other_host, other_channel = pair_other_host(serial_link)
    for _ in range(2):
        queue_messages(other_channel, bytes(256))
        assert receive_all(other_channel) == [bytes(256)]
    other_channel.close()
    press_button(serial_link)
    assert receive_all(other_host.connect()) == []
    assert receive_all(host.connect()) == messages


def test_revocation_discards_only_that_peers_messages(serial_link, host, channel):
    queue_messages(channel, b"revoked")
    _, other_channel = pair_other_host(serial_link)
    queue_messages(other_channel, b"other")
    other_channel.revoke(fingerprint(channel.host_key))
    other_channel.allow(fingerprint(channel.host_key))
    assert receive_all(other_channel) == [b"other"]
    assert receive_all(host.connect()) == []


@pytest.mark.parametrize("role", ["connect", "accept"])
@pytest.mark.parametrize("is_closed", [True, False], ids=["close", "idle"])
def test_messages_are_queued_after_session_ends(serial_link, host, channel, role, is_closed):
    queue_messages(channel, b"before")
    endpoint = getattr(host, role)()
    if is_closed:
        endpoint.close()
    else:
        serial_link.sleep(HOUR_S - 1)
        assert host.session().role is not None
        serial_link.sleep(1)
    assert host.session().role is None
    assert "connected" not in serial_link.app.status_leds
    press_button(serial_link)
    assert receive_all(host.connect()) == [b"before", b"pressed"]


@pytest.mark.parametrize("notice_is_lost", [False, True])
def test_channel_reconnects_after_idle_timeout(serial_link, channel, notice_is_lost):
    serial_link.drop_next(MessageType.NOTICE, drop_count=notice_is_lost)
    serial_link.sleep(HOUR_S)
    assert channel.request(b"count") == b"\1"


def test_traffic_restarts_idle_timeout(serial_link, channel):
    handshake_hash = channel.handshake_hash
    for _ in range(3):
        serial_link.sleep(HOUR_S - 1)
        channel.log()
    assert channel.handshake_hash == handshake_hash


def test_initiator_keeps_messages_while_host_is_absent(serial_link, host, channel):
    responder = host.accept()
    assert responder.serve(bytes) == b"hello"
    serial_link.to_host = lambda data: b""
    for _ in range(3):
        press_button(serial_link)
    for _ in range(100):
        serial_link.sleep(0.3)
    serial_link.to_host = bytes
    assert responder.serve(bytes) == b"pressed"
    assert receive_all(host.connect()) == [b"pressed"] * 2


def test_initiator_keeps_message_after_forged_error(serial_link, host, channel):
    queue_messages(channel, b"one")
    responder = host.accept()
    serial_link.node_output.clear()
    responder.serve(bytes)
    (request,) = Decoder().feed(bytes(serial_link.node_output))
    serial_link.write(
        Frame(MessageType.ERROR, request.nonce, bytes([ErrorCode.NO_SESSION, MessageType.DATA, 0])).encode()
    )
    assert receive_all(host.connect()) == [b"one"]


def test_handler_exception_keeps_message(host, channel):
    queue_messages(channel, b"one")
    responder = host.accept()
    responder.serve(bytes)
    with pytest.raises(ValueError, match="int"):
        responder.serve(int)
    assert responder.serve(bytes) == b"one"


def test_initiator_renews_idle_session(serial_link, host, channel):
    responder = host.accept()
    assert responder.serve(bytes) == b"hello"
    serial_link.sleep(HOUR_S)
    assert host.session().role is None
    press_button(serial_link)
    assert responder.serve(bytes) == b"pressed"


def test_close_acknowledges_last_message(serial_link, host, channel):
    queue_messages(channel, b"one", b"two")
    with host.accept() as responder:
        responder.serve(bytes)
        serial_link.to_node = lambda data: b""
        assert responder.serve(bytes) == b"one"
        serial_link.to_node = bytes
    assert receive_all(serial_link.create_host(host.pairings).connect()) == [b"two"]


@pytest.mark.parametrize("seed", range(3))
def test_random_losses_and_sessions_deliver_each_message_once(serial_link, host, channel, seed):
    rng, received = random.Random(seed), []
    messages = [bytes([index]) * rng.randrange(1, 250) for index in range(24)]
    queue_messages(channel, *messages)
    other_host, _ = pair_other_host(serial_link)
    for _ in range(25):
        role = rng.choice(["connect", "accept", "other"])
        endpoint = other_host.connect() if role == "other" else getattr(host, role)()
        # The link fails in both directions after this many writes.
        write_count = rng.randrange(1, 9)

        def transfer(data):
            nonlocal write_count
            write_count -= 1
            return data if write_count >= 0 else b""

        serial_link.to_node = serial_link.to_host = transfer
        with suppress(Error, TimeoutError):
            while True:
                received.append(endpoint.serve(bytes) if role == "accept" else endpoint.receive(0))
        serial_link.to_node = serial_link.to_host = bytes
    assert len(received) > 10
    assert [message for message in received if message != b"hello"] + receive_all(host.connect()) == messages
