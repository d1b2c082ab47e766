"""The link on a line with a finite baud rate, which a pseudo-terminal does not model."""

import random
from collections import deque

import pytest

from eccsoc import load_design
from eccsoc.device import base
from eccsoc.protocol import link
from eccsoc.protocol.frames import Decoder, Reassembler, split_message
from eccsoc.protocol.wire import REPLY_FLAG, MessageType


class FakeEchoPort:
    """A fake port with a virtual clock. Its device echoes the message each time that it is complete."""

    port, is_open, in_waiting = "wire", True, 0

    def __init__(self, baudrate, busy_until=0):
        self.baudrate = baudrate
        self.frames = []
        self._now = self._transmit_end_time = 0
        self._reply_end_time = busy_until
        self._reassembler = Reassembler()
        self._arrivals = deque()

    def monotonic(self):
        return self._now

    def write(self, data):
        self._transmit_end_time = max(self._transmit_end_time, self._now) + 10 * len(data) / self.baudrate
        for frame in Decoder().feed(data):
            self.frames.append(frame)
            if frame.type == MessageType.DATA and (message := self._reassembler.add(frame)) is not None:
                for fragment in split_message(frame.type + REPLY_FLAG, frame.nonce, message):
                    wire = fragment.encode()
                    self._reply_end_time = (
                        max(self._reply_end_time, self._transmit_end_time) + 10 * len(wire) / self.baudrate
                    )
                    self._arrivals.append((self._reply_end_time, wire))

    def read(self, _):
        if self._arrivals and self._arrivals[0][0] <= self._now:
            return self._arrivals.popleft()[1]
        self._now += 0.001
        return b""


@pytest.mark.parametrize("baud", [9600, 115_200, 1_000_000])
def test_longest_message_is_not_retransmitted(baud, monkeypatch):
    wire, message = FakeEchoPort(baud), random.Random(0).randbytes(4112)
    monkeypatch.setattr(link, "time", wire)
    assert link.Link(wire, base.BOARD_TIMEOUT).request(MessageType.DATA, message, 1) == message
    assert wire.frames == split_message(MessageType.DATA, 1, message)


@pytest.mark.parametrize("busy_seconds, request_count", [(9, 1), (25, 3)])
def test_simulator_link_retry_interval(busy_seconds, request_count, monkeypatch):
    wire = FakeEchoPort(1_000_000, busy_until=busy_seconds)
    monkeypatch.setattr(link, "time", wire)
    monkeypatch.setattr(base, "open_port", lambda *_: wire)
    assert base.open_simulator_link("wire", load_design("x25519")).request(MessageType.DATA, b"a", 1) == b"a"
    assert len(wire.frames) == request_count
