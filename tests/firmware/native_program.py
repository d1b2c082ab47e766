"""Runs a native build of the firmware, and implements its HAL and accelerator driver in Python."""

import random
import struct
import subprocess

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from eccsoc.gateware.accelerator.registers import ERRORS
from eccsoc.protocol.frames import Decoder, Reassembler, split_message
from eccsoc.protocol.wire import REPLY_FLAG, ErrorCode, MessageType

from .flash_model import Flash, SecureFlashModel


class NativeProgram:
    """A running native program. Its calls to native/fake_hardware.c go to the `_on_` methods."""

    def __init__(self, path, *, keys=(), corrupts_results=False, noise_fault=False, flash=None, seed=0):
        self.process = subprocess.Popen(path, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.flash = flash or Flash()
        self.secure_flash = SecureFlashModel(self)
        self.is_sealed = False
        self.slots = {}
        self.used_slots = set()
        self.status_leds = set()
        self.output = b""
        self.corrupts_results = corrupts_results
        self.noise_fault = noise_fault
        self._keys = list(keys)
        self._random = random.Random(f"{path.name} {seed}")

    def close(self):
        self.process.communicate(timeout=10)
        assert self.process.returncode == 0

    def call(self, name, *arguments):
        """Call the program's function `name` with `arguments`. Return its result, or None if it fails."""
        self._send(name.encode(), *arguments)
        outcome, result = self._serve_until("return", "reject")
        return result if outcome == "return" else None

    def _send(self, *values):
        for value in values:
            data = struct.pack("<I", value) if isinstance(value, int) else value
            self.process.stdin.write(struct.pack("<I", len(data)) + data)
        self.process.stdin.flush()

    def _receive(self):
        header = self.process.stdout.read(4)
        assert header, "the program has exited; see its standard error"
        return self.process.stdout.read(int.from_bytes(header, "little"))

    def _serve_until(self, *end_names):
        while (name := self._receive().decode()) not in end_names:
            getattr(self, f"_on_{name}")(self._receive())
        return name, self._receive()

    def _on_write(self, data):
        self.output += data

    def _on_fault(self, _):
        self.status_leds.add("fault")

    def _on_connected(self, is_on):
        self.status_leds = self.status_leds | {"connected"} if is_on[0] else self.status_leds - {"connected"}

    def _on_health(self, _):
        self._send(ERRORS["NOISE_FAULT"].mask * self.noise_fault)

    def _on_load(self, slot):
        self.used_slots.add(slot[0])
        self.slots[slot[0]] = self._receive()

    def _on_wipe(self, slot):
        self.used_slots.add(slot[0])
        self.slots.pop(slot[0], None)

    def _on_flash(self, request):
        self._send(struct.pack("<2I", *self.secure_flash.run(*struct.unpack("<4I", request))))

    def _on_lock(self, is_locked):
        self.secure_flash.is_locked = bool(is_locked[0])

    def _on_seal(self, _):
        self.is_sealed = True

    def generate_key(self):
        return self._keys.pop(0) if self._keys else self._random.randbytes(32)

    def _on_generate(self, slot):
        self.slots[slot[0]] = self.generate_key()
        self._on_public_key(slot)

    def _on_public_key(self, slot):
        self._multiply_point(slot[0], bytes([9]).ljust(32, b"\0"))

    def _on_exchange(self, slot):
        self._multiply_point(slot[0], self._receive())

    def _multiply_point(self, slot, point):
        self.used_slots.add(slot)
        if self.noise_fault or slot not in self.slots:
            self._send(bytes(32), ERRORS["NOISE_FAULT" if self.noise_fault else "EMPTY_SLOT"].mask)
            return
        key = X25519PrivateKey.from_private_bytes(self.slots[slot])
        try:
            result = key.exchange(X25519PublicKey.from_public_bytes(point))
        except ValueError:
            self._send(bytes(32), ERRORS["LOW_ORDER"].mask)
        else:
            self._send(result[::-1] if self.corrupts_results else result, 0)


class NativeApp(NativeProgram):
    """A running `node` or `lab` app, accessed through its UART."""

    def boot(self):
        self._nonce = 1000
        self.buttons = 0
        self._run_until_sleep()

    def _run_until_sleep(self):
        timeout_ms = int.from_bytes(self._serve_until("sleep")[1], "little")
        #: The timeout of the app's current sleep, or None if it has none.
        self.sleep_timeout_ms = None if timeout_ms == 2**32 - 1 else timeout_ms

    def feed(self, data, duration_ms=None):
        """Advance the clock by `duration_ms`, deliver `data`, and return the app's output.

        `duration_ms` defaults to 0, or to `sleep_timeout_ms` if `data` is empty.
        """
        if duration_ms is None:
            duration_ms = 0 if data else self.sleep_timeout_ms or 0
        self.output = b""
        self._send(data, duration_ms, self.buttons)
        self._run_until_sleep()
        return self.output

    def send(self, *frames):
        """Send `frames`, which may be raw bytes, and return the frames that the app sends in response."""
        encoded = b"".join(frame if isinstance(frame, bytes) else frame.encode() for frame in frames)
        return Decoder().feed(self.feed(encoded))

    def request(self, message_type, payload=b"", nonce=None):
        """Send a request, and return the reply's payload or the `ErrorCode`."""
        self._nonce += 1
        nonce = self._nonce if nonce is None else nonce
        frames = self.send(*split_message(message_type, nonce, payload))
        assert {frame.nonce for frame in frames} == {nonce}
        if frames[0].type == MessageType.ERROR:
            code, rejected_type, self.error_detail = frames[0].payload
            assert rejected_type == message_type
            return ErrorCode(code)
        assert {frame.type for frame in frames} == {message_type + REPLY_FLAG}
        fragments = Reassembler()
        return [fragments.add(frame) for frame in frames][-1]
