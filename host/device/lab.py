"""The `lab` app: raw operations on the accelerator, with their cycle counts."""

import math
import operator
import threading
from contextlib import suppress
from typing import Self
from weakref import WeakValueDictionary

from ..errors import DeviceError, InvalidKey, InvalidPublicKey, LinkError
from ..files import decode_text
from ..keys.encoded_key import KeySource
from ..keys.loaders import get_raw_bytes, read_private_key, read_public_key
from ..keys.text import extract_hex_digits, is_text, normalize_text
from ..keys.writer import format_public_key
from ..protocol.error_replies import KEY_OUT_OF_RANGE
from ..protocol.link import Link
from ..protocol.payloads import Cycles, unpack_fields
from ..protocol.wire import MAX_SAMPLE_BYTES, MessageType
from .base import Device

#: The maximum number of raw entropy samples in one reply.
MAX_SAMPLES_PER_REQUEST = 8 * MAX_SAMPLE_BYTES


class Lab(Device):
    """A device that runs the `lab` app."""

    app = "lab"

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        #: The cycle counts of the last key operation other than a wipe, or None if it was rejected.
        self.last_timing: Cycles | None = None
        # The live keys by slot. The slot of a garbage-collected key is reused.
        self._keys: WeakValueDictionary[int, Key] = WeakValueDictionary()
        #: The slots that may hold a key, and must be wiped on closing.
        self._dirty_slots: set[int] = set()
        # Held from the lookup of a key's slot until the reply, so that no other key can reuse the slot.
        self._lock = threading.RLock()
        self._resources.callback(self._wipe_all_slots)

    @property
    def last_cycles(self) -> int | None:
        """The accelerator's cycle count in `last_timing`."""
        return self.last_timing.accelerator if self.last_timing else None

    def load_key(self, private_bytes: KeySource) -> "Key":
        """Load `private_bytes`, in any supported format, into a free slot. It is sent unencrypted."""
        self.last_timing = None
        size = self.info.private_key_bytes
        key = get_raw_bytes(private_bytes, range(size + 1) if self._is_sec1 else [size])
        if key is None:
            key = read_private_key(private_bytes, self.info.curve)
        elif (
            1 < len(key) < size
            and self._is_sec1
            and is_text(key)
            and extract_hex_digits(normalize_text(decode_text(key)))
        ):
            raise InvalidKey(
                f"these {len(key)} bytes could be a raw scalar or hex text; pass hex as a str, "
                f"or pad a raw scalar to {size} bytes"
            )
        if self._is_sec1:
            # Leading zeros do not change a big-endian scalar.
            key = key.lstrip(b"\0").rjust(size, b"\0")
            if len(key) > size:
                raise InvalidKey(KEY_OUT_OF_RANGE)
        if len(key) != size:
            raise InvalidKey(f"a private key on {self.info.curve} is {size} bytes long, not {len(key)}")
        return self._fill_slot(MessageType.LOAD, key)

    def generate_key(self) -> "Key":
        """Generate a private key in a free slot. It never leaves the accelerator."""
        return self._fill_slot(MessageType.GENERATE, b"")

    def noise_samples(self, count: int) -> bytes:
        """Return `count` raw entropy samples, each a byte of 0 or 1. One request reads up to 32,768."""
        if operator.index(count) < 0:
            raise ValueError(f"count must be at least 0, not {count}")
        samples = bytearray()
        while len(samples) < count:
            byte_count = 4 * math.ceil(min(count - len(samples), MAX_SAMPLES_PER_REQUEST) / 32)
            reply = self._link.request(MessageType.SAMPLES, byte_count.to_bytes(2, "little"))
            (packed,) = unpack_fields(f"{byte_count}s", reply)
            samples.extend(byte >> bit & 1 for byte in packed for bit in range(8))
        return bytes(samples[:count])

    def close(self) -> None:
        # No other thread may load a key between the wipe and the closing of the port.
        with self._lock:
            super().close()

    @property
    def _is_sec1(self) -> bool:
        return self.info.public_key_bytes == 1 + 2 * self.info.private_key_bytes

    def _decode_peer_key(self, peer_bytes: KeySource) -> bytes:
        """Return the raw public key in `peer_bytes`. Only its format and length are checked."""
        size, compressed_size = self.info.public_key_bytes, 1 + self.info.private_key_bytes
        # The one-byte encoding of infinity is passed on, so that the device reports the reason.
        sizes = [size, compressed_size, 1] if self._is_sec1 else [size]
        if (peer_key := get_raw_bytes(peer_bytes, sizes)) is None:
            return read_public_key(peer_bytes, self.info.curve)
        if len(peer_key) in sizes:
            return peer_key
        alternative = f", or {compressed_size} if compressed" if self._is_sec1 else ""
        raise InvalidPublicKey(
            f"a public key on {self.info.curve} is {size} bytes long{alternative}, not {len(peer_key)}"
        )

    def _fill_slot(self, message_type: MessageType, argument: bytes) -> "Key":
        """Run the LOAD or GENERATE command `message_type` on a free slot, and return the slot's key."""
        with self._lock:
            self.last_timing = None
            slot = next((slot for slot in range(self.info.key_slots) if slot not in self._keys), None)
            if slot is None:
                raise DeviceError(
                    f"all {self.info.key_slots} key slots are in use; wipe a key, or use `with` blocks"
                )
            self._dirty_slots.add(slot)
            self._run_command(message_type, slot, argument, 0)
            key = self._keys[slot] = Key(self, slot)
            return key

    def _run_command(self, message_type: MessageType, slot: int, argument: bytes, result_bytes: int) -> bytes:
        *cycle_counts, result = unpack_fields(
            f"3I{result_bytes}s", self._link.request(message_type, bytes([slot]) + argument)
        )
        self.last_timing = Cycles(*cycle_counts)
        return result

    def _wipe_slot(self, slot: int) -> None:
        self._keys.pop(slot, None)
        self._link.request(MessageType.WIPE, bytes([slot]))
        self._dirty_slots.discard(slot)

    def _wipe_all_slots(self) -> None:
        # A disconnected device cannot be wiped, and that error would mask the original one.
        with suppress(LinkError):
            while self._dirty_slots and self._link.is_responsive:
                self._wipe_slot(min(self._dirty_slots))
        self._keys.clear()


class Key:
    """A private key in a write-only slot. As a context manager, it wipes the slot on exit."""

    def __init__(self, lab: Lab, slot: int) -> None:
        self._lab = lab
        self._slot = slot

    def public_key(self) -> bytes:
        """Return the public key: 32 bytes on X25519, and otherwise an uncompressed SEC 1 point."""
        self._lab.last_timing = None
        return self._run_command(MessageType.PUBLIC_KEY, b"", self._lab.info.public_key_bytes)

    def public_bytes(self, format: str) -> bytes:
        """Return the public key as a file's contents. `format` is "hex", "pem", "der" or "base64"."""
        return format_public_key(self.public_key(), self._lab.info.curve, format)

    def exchange(self, peer_bytes: KeySource, *, cofactor: bool = False) -> bytes:
        """Return the shared secret with the public key `peer_bytes`, or raise `InvalidPublicKey`.

        `cofactor` selects the cofactor ECDH of SP 800-56A.
        """
        self._lab.last_timing = None
        argument = bytes([bool(cofactor)]) + self._lab._decode_peer_key(peer_bytes)
        return self._run_command(MessageType.ECDH, argument, self._lab.info.private_key_bytes)

    def wipe(self) -> None:
        """Erase the key and free its slot, unless it has been wiped already."""
        with self._lab._lock:
            if self._is_live():
                self._lab._wipe_slot(self._slot)

    def _is_live(self) -> bool:
        return self._lab._keys.get(self._slot) is self

    def _run_command(self, message_type: MessageType, argument: bytes, result_bytes: int) -> bytes:
        with self._lab._lock:
            if not self._is_live():
                raise InvalidKey("this key has been wiped")
            return self._lab._run_command(message_type, self._slot, argument, result_bytes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: object, exception: object, traceback: object) -> None:
        if exception is None:
            self.wipe()
        elif self._lab._link.is_responsive:
            with suppress(DeviceError, LinkError):
                self.wipe()

    def __repr__(self) -> str:
        return f"<Key in slot {self._slot}>" if self._is_live() else "<Key, wiped>"
