"""Requests and replies over a serial port that may lose or corrupt bytes."""

import secrets
import struct
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

import serial

from ..errors import LinkError, PortGone
from .error_replies import create_error
from .frames import Decoder, Frame, Reassembler, count_wire_bytes, split_message
from .payloads import unpack_fields
from .port import is_pseudo_terminal
from .wire import FRAGMENT_BYTES, MAX_NONCE, REPLY_FLAG, ErrorCode, MessageType, Notice

if TYPE_CHECKING:
    from ..soc.simulator.app_monitor import AppMonitor

#: Seconds before the first retry. The interval doubles up to a simulator's, since any port may be one's.
BOARD_RETRY_INTERVAL, SIMULATOR_RETRY_INTERVAL = 0.25, 1.0
#: The maximum number of retries of one request that a corrupt frame triggers ahead of the retry interval.
MAX_IMMEDIATE_RETRIES = 8
#: After a corrupt frame, a fragmented message is retried when the line has been idle for this fraction of the
#: initial retry interval.
_CORRUPTION_IDLE_FRACTION = 0.1
#: The port's read timeout, in seconds.
_READ_TIMEOUT = 0.02
#: Including the start and stop bits.
BITS_PER_BYTE = 10
#: The payload of MISSING and MISSING_REQUEST: a message type, and a bit mask of its missing fragments.
_MISSING_PAYLOAD = struct.Struct("<BI")


class Traffic(NamedTuple):
    """The number of completed requests, and their bytes in both directions, excluding retries."""

    round_trips: int = 0
    wire_bytes: int = 0


def _is_corruption_report(frame: Frame) -> bool:
    """Return whether `frame` is the device's report that it received a corrupt frame."""
    return frame.type == MessageType.ERROR and frame.payload[:1] == bytes([ErrorCode.DAMAGED])


class Link:
    """Owns `port`, and waits at most `timeout` seconds for each reply.

    `retry_interval` is the time in seconds before the first retransmission. If the port is disconnected, that
    call fails, and each later one first calls `reopen`. `app_monitor` is that of the simulator behind `port`:
    time in a long handler of its app does not count towards `timeout`.
    """

    def __init__(
        self,
        port: serial.Serial,
        timeout: float,
        retry_interval: float = BOARD_RETRY_INTERVAL,
        reopen: Callable[[], serial.Serial] | None = None,
        app_monitor: "AppMonitor | None" = None,
    ) -> None:
        self.timeout = timeout
        self.app_monitor = app_monitor
        self._attach_port(port)
        self._reopen = reopen
        self._initial_retry_interval = retry_interval
        self._max_retry_interval = max(retry_interval, SIMULATOR_RETRY_INTERVAL)
        #: The seconds without a reply's frame after which `_receive_frames` ends.
        self._idle_timeout = retry_interval
        self._decoder = Decoder()
        self._receive_queue: deque[Frame | None] = deque()
        self._nonce = secrets.randbits(32)
        self._lock = threading.RLock()
        self._last_reply: list[Frame] = []
        self._has_received_bytes = False
        self._has_received_reply = False
        #: False from a timeout or a port error until the next reply, so that cleanup does not time out again.
        self.is_responsive = True
        self.traffic = Traffic()
        #: The number of notices received, by `Notice` value. They are unauthenticated, and so only hints.
        self.notices: Counter[int] = Counter()

    @property
    def port_name(self) -> str:
        return str(self._port.port)

    def extend_timeout(self, seconds: float) -> None:
        """Add `seconds` to the timeout and to the maximum retry interval.

        The interval grows because the device repeats a rejected request's computation for each retry. A
        board's initial interval is unchanged, because its line can lose a frame.
        """
        self.timeout += seconds
        self._max_retry_interval += seconds
        if self._initial_retry_interval >= SIMULATOR_RETRY_INTERVAL:
            self._initial_retry_interval += seconds

    def close(self) -> None:
        self.is_responsive = False
        self._reopen = None
        self._port.close()

    def poll(self) -> Counter[int]:
        """Read the available bytes without blocking, and return `notices`."""
        with self._lock:
            # This detects a disconnection since the last call, so that the read below reopens the port.
            with suppress(LinkError), self._handle_port_errors():
                self._port.in_waiting  # noqa: B018
            with self._handle_port_errors():
                self._read_port(self._port.in_waiting)
            self._receive_queue.clear()
            return self.notices

    def allocate_nonce(self) -> int:
        """Return the next nonce for a request outside a session."""
        with self._lock:
            self._nonce = (self._nonce + 1) & MAX_NONCE
            return self._nonce

    def request(
        self,
        message_type: MessageType,
        payload: bytes = b"",
        nonce: int | None = None,
        *,
        timeout: float | None = None,
    ) -> bytes:
        """Send `payload` as a `message_type` request, and return the reply's payload.

        An ERROR reply raises its exception. `nonce` defaults to a new one, and `timeout` to the link's.
        """
        with self._lock:
            request = split_message(message_type, self.allocate_nonce() if nonce is None else nonce, payload)
            reply = Reassembler()
            # A write returns when the bytes are queued, and at 9,600 baud their transmission takes seconds.
            transmit_time = self._get_transmit_time(payload)
            deadline = time.monotonic() + transmit_time + (self.timeout if timeout is None else timeout)
            retry_interval, immediate_retries_left = self._initial_retry_interval, MAX_IMMEDIATE_RETRIES
            self._send(request)
            while time.monotonic() < deadline:
                self._idle_timeout = retry_interval
                for frame in self._receive_frames(
                    request[-1].nonce, time.monotonic() + transmit_time, deadline
                ):
                    if frame is None or _is_corruption_report(frame):
                        if not immediate_retries_left:
                            continue
                        if len(request) == 1 and not reply.received:
                            immediate_retries_left -= 1
                            self._send(request)
                        # Further fragments may still be in transit.
                        elif self._idle_timeout == retry_interval:
                            immediate_retries_left -= 1
                            self._idle_timeout = _CORRUPTION_IDLE_FRACTION * self._initial_retry_interval
                    elif (message := self._handle_frame(frame, request, reply)) is not None:
                        byte_count = count_wire_bytes(payload) + count_wire_bytes(message)
                        self.traffic = Traffic(
                            self.traffic.round_trips + 1, self.traffic.wire_bytes + byte_count
                        )
                        return message
                if self.app_monitor and self.app_monitor.is_app_running():
                    deadline = max(deadline, time.monotonic() + self.timeout)
                self._retry_request(request, reply)
                transmit_time, retry_interval = 0, min(2 * retry_interval, self._max_retry_interval)
            raise self._record_timeout()

    def accept(self, *message_types: MessageType) -> Frame:
        """Wait for a request of one of `message_types` from the device, and return it reassembled."""
        requests: dict[tuple[int, int], Reassembler] = {}
        with self._lock:
            deadline = time.monotonic() + self.timeout
            while time.monotonic() < deadline:
                self._idle_timeout = SIMULATOR_RETRY_INTERVAL
                for frame in filter(None, self._receive_frames(None, time.monotonic(), deadline)):
                    if self._is_retry(frame):
                        self._send(self._last_reply)
                    elif self._is_rejection(frame):
                        raise create_error(MessageType.HELLO, frame.payload[0], frame.payload[2])
                    elif frame.type in message_types:
                        message = requests.setdefault((frame.type, frame.nonce), Reassembler()).add(frame)
                        if message is not None:
                            return Frame(frame.type, frame.nonce, message)
                # A simulated node's retry interval is many seconds of real time, so the host retransmits.
                self._send(self._last_reply[-1:])
        raise LinkError(
            f"the node on {self._port.port} sent no {message_types[0].name} in {self.timeout:g} s"
        )

    def reply(self, message_type: MessageType, nonce: int, payload: bytes) -> None:
        """Send `payload` as the reply to the request from `accept` that has `message_type` and `nonce`."""
        with self._lock:
            self._last_reply = split_message(message_type + REPLY_FLAG, nonce, payload)
            self._send(self._last_reply)

    def _is_retry(self, frame: Frame) -> bool:
        """Return whether `frame` requests a retransmission of the last reply."""
        if not self._last_reply or frame.more:
            return False
        last_frame = self._last_reply[-1]
        retry_types = last_frame.type - REPLY_FLAG, MessageType.MISSING
        return frame.nonce == last_frame.nonce and frame.type in retry_types

    def _is_rejection(self, frame: Frame) -> bool:
        """Return whether `frame` is the initiating node's rejection of the host's last reply."""
        prefixes = (
            bytes([ErrorCode.UNKNOWN_PEER, MessageType.HELLO]),
            bytes([ErrorCode.BUSY, MessageType.HELLO]),
        )
        is_rejection = len(frame.payload) >= 3 and frame.payload.startswith(prefixes)
        return is_rejection and any(
            (frame.type, frame.nonce) == (MessageType.ERROR, last_frame.nonce)
            for last_frame in self._last_reply
        )

    def _handle_frame(self, frame: Frame, request: list[Frame], reply: Reassembler) -> bytes | None:
        """Process `frame` while `request` is pending. Return the reply's payload once it is complete."""
        last_frame = request[-1]
        if self._is_retry(frame):
            self._send(self._last_reply)
        elif frame.nonce != last_frame.nonce:
            return None
        elif frame.type == last_frame.type + REPLY_FLAG:
            if (message := reply.add(frame)) is not None:
                return message
            if not frame.more:
                self._retry_request(request, reply)
        elif frame.type == MessageType.MISSING_REQUEST and len(frame.payload) >= _MISSING_PAYLOAD.size:
            _, missing_mask = unpack_fields("BI", frame.payload)
            self._send(
                fragment
                for fragment in request
                if missing_mask >> fragment.index & 1 or fragment is last_frame
            )
        elif frame.type == MessageType.ERROR and len(frame.payload) >= 3:
            code, rejected_type, detail = unpack_fields("3B", frame.payload)
            if rejected_type == last_frame.type:
                raise create_error(MessageType(rejected_type), code, detail)
        return None

    def _retry_request(self, request: list[Frame], reply: Reassembler) -> None:
        """Request the missing fragments of `reply`, or retransmit `request` if no fragment has arrived."""
        last_frame = request[-1]
        if reply.received:
            missing_mask = sum(1 << index for index in range(32) if index not in reply.received)
            payload = _MISSING_PAYLOAD.pack(last_frame.type + REPLY_FLAG, missing_mask)
            self._send([Frame(MessageType.MISSING, last_frame.nonce, payload)])
        else:
            # The device responds to the last fragment with its stored reply, or with MISSING_REQUEST.
            self._send([last_frame])

    def _get_transmit_time(self, message: bytes) -> float:
        """Return the seconds that the frames of `message` take at the port's baud rate."""
        return BITS_PER_BYTE * count_wire_bytes(message) / self._port.baudrate

    def _send(self, frames: Iterable[Frame]) -> None:
        with self._handle_port_errors():
            self._port.write(b"".join(frame.encode() for frame in frames))

    def _receive_frames(
        self, nonce: int | None, start_time: float, deadline: float
    ) -> Iterator[Frame | None]:
        """Yield frames, with None for a corrupt one, until `deadline` or until the line is idle.

        It is idle when no frame of a reply to `nonce` has begun for `_idle_timeout` seconds after
        `start_time`. Replies to other nonces do not count, or a stream of them would prevent any retry.
        """
        frame_time = self._get_transmit_time(bytes(FRAGMENT_BYTES))
        idle_start_time = start_time
        while time.monotonic() < min(idle_start_time + self._idle_timeout + frame_time, deadline):
            if not self._receive_queue:
                with self._handle_port_errors():
                    self._read_port(self._port.in_waiting or 1)
                continue
            frame = self._receive_queue.popleft()
            if frame and frame.type >= REPLY_FLAG:
                self.is_responsive = self._has_received_reply = True
                if frame.nonce == nonce:
                    idle_start_time = time.monotonic()
            yield frame

    def _read_port(self, size: int) -> None:
        data = self._port.read(size)
        self._has_received_bytes |= bool(data)
        for frame in self._decoder.feed(data):
            if frame and frame.type == MessageType.NOTICE:
                self.notices.update(frame.payload[:1])
            else:
                self._receive_queue.append(frame)

    def _attach_port(self, port: serial.Serial) -> None:
        port.timeout = _READ_TIMEOUT
        port.write_timeout = self.timeout
        self._port = port

    @contextmanager
    def _handle_port_errors(self) -> Iterator[None]:
        if not self._port.is_open:
            if not self._reopen:
                raise PortGone(f"{self._port.port} has been closed")
            self._attach_port(self._reopen())
            # USB also powers an Arty, so it has restarted, and sent its notice before the port was open.
            self.notices[Notice.STARTED] += 1
        try:
            yield
        except serial.SerialTimeoutException:
            raise self._record_timeout() from None
        except OSError:
            self.is_responsive = False
            if not self._reopen:
                raise PortGone(f"{self._port.port} was disconnected: the simulator stopped") from None
            # While the old port is open, Linux assigns another name to the reconnected board.
            self._port.close()
            raise LinkError(f"{self._port.port} was disconnected: check the USB cable") from None

    def _record_timeout(self) -> LinkError:
        """Mark the link unresponsive, and return the error, which names the probable cause."""
        self.is_responsive = False
        if is_pseudo_terminal(self.port_name) and (self._has_received_reply or not self._has_received_bytes):
            cause = "the simulator is still busy, or is suspended; its output shows where a slow app is"
        elif self._has_received_reply:
            cause = "it responded earlier, so check the cable and reset the board"
        elif self._has_received_bytes:
            cause = (
                f"the received bytes are not valid frames, so its baud rate is not {self._port.baudrate} "
                "(see --baud), or it runs another bitstream"
            )
        else:
            cause = (
                "load a bitstream with `eccsoc load`, use the second of the Arty's two ports, "
                f"and check that it was built for {self._port.baudrate} baud"
            )
        return LinkError(f"no answer from {self._port.port} in {self.timeout:g} s: {cause}")
