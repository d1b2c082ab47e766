"""The application's unsolicited messages and its log, as the host's `Channel` receives them."""

import random

import pytest

from eccsoc import OutcomeUnknown
from eccsoc.device.channel import LOG_GAP
from eccsoc.protocol.frames import Decoder
from eccsoc.protocol.wire import MAX_OUTBOX_MESSAGES, MessageType


def test_messages_arrive_in_order_and_encrypted(serial_link, channel):
    rng = random.Random(1)
    for sizes in [1, 2, 4093], [9] * MAX_OUTBOX_MESSAGES, [4096]:
        messages = [b"S" + rng.randbytes(size - 1) for size in sizes]
        assert {channel.request(message) for message in messages} == {b"\1"}
        assert channel.request(b"S") == b"\0"
        assert [channel.receive() for _ in messages] == messages
    assert channel.request(b"s") == b"\0"
    assert messages[0] not in serial_link.node_output
    with pytest.raises(TimeoutError):
        channel.receive(3)


def test_log_starts_at_boot_and_marks_gaps(serial_link, host, channel):
    assert [channel.log(), channel.log()] == ["started\n", ""]
    channel.request("l25 °".encode()[:-1])
    assert channel.log() == "25 "
    channel.request(b"l\xb0C\n")
    assert channel.log() == "°C\n"
    assert host.connect().log() == "started\n25 °C\n"

    channel = host.connect()
    channel.log()
    text = "".join(f"{number}\n" for number in range(800))
    channel.request(b"l" + text.encode())
    assert channel.log() == LOG_GAP + text[-2048:]
    assert b"started" not in serial_link.node_output
    serial_link.reset()
    assert channel.log() == LOG_GAP + "started\n"


def test_reset_fails_only_non_idempotent_commands(serial_link, channel):
    def reset_node_once(data):
        serial_link.to_node = bytes
        serial_link.reset()
        return data

    serial_link.to_node = reset_node_once
    assert channel.log() == "started\n"
    serial_link.to_node = reset_node_once
    with pytest.raises(TimeoutError):
        channel.receive(3)
    serial_link.to_node = reset_node_once
    with pytest.raises(OutcomeUnknown):
        channel.allow("ab" * 16)
    serial_link.to_node = reset_node_once
    assert len(channel.peers()) == 1


def test_application_work_sends_no_notice(serial_link, channel):
    channel.log()
    with pytest.raises(TimeoutError):
        channel.receive(0)
    channel.request(b"ltext"), channel.request(b"smessage")
    assert MessageType.NOTICE not in {frame.type for frame in Decoder().feed(bytes(serial_link.node_output))}
