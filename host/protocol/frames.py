"""Frame encoding, fragmentation and reassembly, as docs/protocol.md defines them."""

import math
import struct
import zlib
from dataclasses import dataclass

from cobs import cobs

from ..errors import DeviceError
from .wire import FRAGMENT_BYTES, MORE_FLAG, PROTOCOL_VERSION

_HEADER = struct.Struct("<BBIB")
_CRC = struct.Struct("<I")
#: COBS adds one byte to a frame of fewer than 255 bytes.
_MAX_ENCODED_BYTES = 1 + _HEADER.size + FRAGMENT_BYTES + _CRC.size
#: The COBS byte, two zero delimiters, the header and the CRC.
_FRAME_OVERHEAD_BYTES = 3 + _HEADER.size + _CRC.size


@dataclass(frozen=True, repr=False)
class Frame:
    """Fragment number `index` of a message. `more` is true for all but the last."""

    type: int
    nonce: int
    payload: bytes = b""
    index: int = 0
    more: bool = False

    def encode(self) -> bytes:
        """Return the frame's bytes on the wire, with both delimiters."""
        fragment_byte = self.index | MORE_FLAG if self.more else self.index
        body = _HEADER.pack(PROTOCOL_VERSION, self.type, self.nonce, fragment_byte) + self.payload
        return b"\0" + cobs.encode(body + _CRC.pack(zlib.crc32(body))) + b"\0"


def split_message(message_type: int, nonce: int, message: bytes) -> list[Frame]:
    """Return the frames that carry `message`. An empty message takes one frame."""
    offsets = range(0, len(message) or 1, FRAGMENT_BYTES)
    return [
        Frame(message_type, nonce, message[offset : offset + FRAGMENT_BYTES], index, offset != offsets[-1])
        for index, offset in enumerate(offsets)
    ]


def count_wire_bytes(message: bytes) -> int:
    """Return the total encoded length of the frames that carry `message`."""
    frame_count = max(1, math.ceil(len(message) / FRAGMENT_BYTES))
    return len(message) + _FRAME_OVERHEAD_BYTES * frame_count


class Reassembler:
    """Reassembles one message from its fragments, which may arrive in any order."""

    def __init__(self) -> None:
        #: The payloads so far, by fragment index.
        self.received: dict[int, bytes] = {}
        self._fragment_count: int | None = None

    def add(self, frame: Frame) -> bytes | None:
        """Store `frame`. Return the message if it is now complete, and otherwise None."""
        self.received[frame.index] = frame.payload
        if not frame.more:
            self._fragment_count = frame.index + 1
        if self._fragment_count is None:
            return None
        indices = range(self._fragment_count)
        if any(index not in self.received for index in indices):
            return None
        return b"".join(self.received[index] for index in indices)


class Decoder:
    """Decodes a byte stream into frames."""

    def __init__(self) -> None:
        self._partial_frame = b""
        self._has_valid_frame = False

    def feed(self, data: bytes) -> list[Frame | None]:
        """Return the frames that `data` completes, with None for each corrupt one.

        Raise `DeviceError` if the stream's first intact frame has another protocol version.
        """
        *encoded_frames, remainder = (self._partial_frame + data).split(b"\0")
        self._partial_frame = remainder[: _MAX_ENCODED_BYTES + 1]
        return [self._decode(encoded_frame) for encoded_frame in encoded_frames if encoded_frame]

    def _decode(self, encoded_frame: bytes) -> Frame | None:
        try:
            frame = _decode_frame(encoded_frame)
        except DeviceError:
            # After a frame of this protocol version, one of another version counts as corrupt.
            if self._has_valid_frame:
                return None
            raise
        self._has_valid_frame |= frame is not None
        return frame


def _decode_frame(encoded_frame: bytes) -> Frame | None:
    """Return the frame in `encoded_frame`, or None if its length, COBS encoding or CRC is invalid."""
    if not _HEADER.size + _CRC.size < len(encoded_frame) <= _MAX_ENCODED_BYTES:
        return None
    try:
        frame = cobs.decode(encoded_frame)
    except cobs.DecodeError:
        return None
    body = frame[: -_CRC.size]
    if body + _CRC.pack(zlib.crc32(body)) != frame:
        return None
    version, message_type, nonce, fragment_byte = _HEADER.unpack_from(body)
    if version != PROTOCOL_VERSION:
        raise DeviceError(
            f"the device uses protocol version {version} and this eccsoc uses {PROTOCOL_VERSION}; "
            "build its firmware with this eccsoc"
        )
    index, has_more = fragment_byte & ~MORE_FLAG, bool(fragment_byte & MORE_FLAG)
    return Frame(message_type, nonce, body[_HEADER.size :], index, has_more)
