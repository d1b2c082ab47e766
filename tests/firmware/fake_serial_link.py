"""A serial port and a clock that connect the host's code to a native build of the node."""

from eccsoc import LinkError, Node
from eccsoc.device.base import BOARD_TIMEOUT
from eccsoc.protocol.frames import Decoder
from eccsoc.protocol.link import Link
from eccsoc.protocol.wire import REPLY_FLAG


class FakeSerialLink:
    """A 1 Mbaud serial port to a `NativeApp`, and the simulated clock of both ends.

    `to_node` and `to_host` filter the bytes of each write.
    """

    port, baudrate = "wire", 1_000_000

    def __init__(self, start_app):
        self._start_app = start_app
        self.app = start_app()
        self.to_node = self.to_host = bytes
        self.is_open = self.is_connected = True
        #: The bytes that a read returns when the node has sent none.
        self.idle_bytes = b""
        self.sent_types, self.node_output = [], bytearray()
        self._is_handle_stale = False
        self._receive_buffer = b""
        self._now_s = 0.0

    def create_host(self, pairings=None):
        node = Node(Link(self, BOARD_TIMEOUT, reopen=self._reopen))
        node.pairings = pairings or node.pairings
        return node

    def reset(self):
        self.app = self._start_app(flash=self.app.flash)
        self._receive_buffer += self.app.output

    def disconnect(self):
        self.is_connected, self._is_handle_stale = False, True

    def set_buttons(self, buttons):
        self.app.buttons = buttons
        self._feed(b"", 0)

    def drop_next(self, message_type, drop_count=1):
        def transfer(data):
            nonlocal drop_count
            is_dropped = drop_count > 0 and any(frame.type == message_type for frame in Decoder().feed(data))
            drop_count -= is_dropped
            return b"" if is_dropped else data

        setattr(self, "to_host" if message_type >= REPLY_FLAG else "to_node", transfer)

    def monotonic(self):
        return self._now_s

    def sleep(self, seconds):
        self._feed(b"", seconds)

    @property
    def in_waiting(self):
        if self._is_handle_stale:
            raise OSError
        return len(self._receive_buffer)

    def read(self, size):
        if size and not self._receive_buffer:
            self.sleep(self.timeout)
            self._receive_buffer += self.idle_bytes
        data, self._receive_buffer = self._receive_buffer[:size], self._receive_buffer[size:]
        self._now_s += 10 * len(data) / self.baudrate
        return data

    def write(self, data):
        self.sent_types += [frame.type for frame in Decoder().feed(data)]
        self._feed(self.to_node(data), 10 * len(data) / self.baudrate)

    def close(self):
        self.is_open = False

    def _reopen(self):
        if not self.is_connected:
            raise LinkError("there is no such port")
        self.is_open, self._is_handle_stale, self._receive_buffer = True, False, b""
        return self

    def _feed(self, data, seconds):
        previous_s, self._now_s = self._now_s, self._now_s + seconds
        if output := self.app.feed(data, int(1000 * self._now_s) - int(1000 * previous_s)):
            self.node_output += output
            output = self.to_host(output)
            self._receive_buffer += output
