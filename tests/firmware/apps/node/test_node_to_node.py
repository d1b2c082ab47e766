"""Two nodes joined by their UARTs, on which anyone can write CONNECT."""

from types import SimpleNamespace

import pytest

from eccsoc.protocol.frames import Decoder, Frame
from eccsoc.protocol.wire import REPLY_FLAG, MessageType


def create_side(connect_device):
    serial_link = connect_device("scripted_node")
    host = serial_link.create_host()
    return SimpleNamespace(serial_link=serial_link, host=host, channel=host.pair())


@pytest.fixture
def sides(connect_device):
    """The initiator and the responder, each paired with the other and connected to its own host."""
    initiator, responder = create_side(connect_device), create_side(connect_device)
    initiator.channel.allow(responder.host.state().fingerprint)
    responder.channel.allow(initiator.host.state().fingerprint)
    return initiator, responder


def relay_frames(sides, data, lost_type=None):
    """Relay the initiator's output `data` to the responder, and each response back, until there is none."""
    source, target = sides
    while data := b"".join(frame.encode() for frame in Decoder().feed(data) if frame.type != lost_type):
        data = target.serial_link.app.feed(data)
        source, target = target, source


def write_connect(sides, nonce=1):
    relay_frames(sides, sides[0].serial_link.app.feed(Frame(MessageType.CONNECT, nonce).encode()))


def press_button(side):
    """Make the application of `side` queue a message, and return the node's output."""
    side.serial_link.app.buttons = 2
    output = side.serial_link.app.feed(b"", 0)
    side.serial_link.app.buttons = 0
    return output + side.serial_link.app.feed(b"", 0)


def get_request_count(side):
    """Return the number of requests that the application of `side` has received before this call."""
    return side.host.connect().request(b"count")[0] - 1


@pytest.fixture
def connected_sides(sides):
    for side in sides:
        side.channel.close()
    write_connect(sides)
    assert [side.host.session().role for side in sides] == ["initiator", "responder"]
    return sides


@pytest.mark.parametrize("message_count", [0, 2])
def test_application_receives_messages_and_no_greeting(connected_sides, message_count):
    for _ in range(message_count):
        relay_frames(connected_sides, press_button(connected_sides[0]))
    assert connected_sides[1].host.session().exchanges == 1 + message_count
    assert get_request_count(connected_sides[1]) == message_count


def test_application_receives_hello_from_a_host(sides):
    assert sides[1].channel.request(b"hello") == b"\1"
    assert get_request_count(sides[1]) == 1


def test_node_flag_is_authenticated(sides):
    for side in sides:
        side.channel.close()
    _, hello = sides[0].serial_link.app.send(Frame(MessageType.CONNECT, 1))
    payload = hello.payload[:-1] + bytes([hello.payload[-1] ^ 0x80])
    relay_frames(sides, Frame(hello.type, hello.nonce, payload).encode())
    assert [side.host.session().role for side in sides] == [None, None]


@pytest.mark.parametrize("index", [0, 1], ids=["initiator", "responder"])
def test_connect_keeps_session_with_another_peer(sides, index):
    sides[1 - index].channel.close()
    write_connect(sides)
    channel = sides[index].channel
    handshake_hash = channel.handshake_hash
    assert (channel.request(b"count"), channel.handshake_hash) == (b"\1", handshake_hash)


def test_message_with_lost_reply_reaches_application_once(connected_sides):
    relay_frames(connected_sides, press_button(connected_sides[0]), lost_type=MessageType.DATA + REPLY_FLAG)
    write_connect(connected_sides, nonce=2)
    assert connected_sides[1].host.session().exchanges == 2
    assert get_request_count(connected_sides[1]) == 1


def test_message_with_lost_reply_is_recognised_after_another_sender(connect_device, sides):
    initiator, responder = sides
    other = create_side(connect_device)
    other.channel.allow(responder.host.state().fingerprint)
    responder.channel.allow(other.host.state().fingerprint)
    for side in initiator, responder, other:
        side.channel.close()
    write_connect(sides)
    relay_frames(sides, press_button(initiator), lost_type=MessageType.DATA + REPLY_FLAG)

    responder.serial_link.sleep(3600)
    write_connect((other, responder))
    relay_frames((other, responder), press_button(other))
    responder.serial_link.sleep(3600)
    write_connect(sides, nonce=2)
    assert responder.host.session().exchanges == 2
    assert get_request_count(responder) == 2


@pytest.mark.parametrize("cause", ["idle", "reset"])
def test_initiator_renews_lost_session(connected_sides, cause):
    initiator, responder = connected_sides
    if cause == "idle":
        initiator.serial_link.sleep(3600), responder.serial_link.sleep(3600)
    else:
        initiator.serial_link.sleep(10), responder.serial_link.reset()
    relay_frames(connected_sides, press_button(initiator))
    assert get_request_count(responder) == 1


def test_accept_takes_over_from_another_host(connect_device):
    side = create_side(connect_device)
    other_host = side.serial_link.create_host()
    side.serial_link.set_buttons(1)
    other_host.pair()
    assert side.host.accept().serve(bytes) == b"hello"
