"""Parses the payloads of a device's replies, as docs/protocol.md defines them."""

import struct
from dataclasses import dataclass
from typing import Any, Self

from ..errors import DeviceError
from ..soc.support.terminal import escape_control_characters
from .error_replies import describe_storage_state
from .fingerprints import format_fingerprint
from .wire import AppId, Role

_APP_NAMES = {app.value: app.name.lower() for app in AppId}
_ROLE_NAMES = {role.value: role.name.lower() for role in (Role.RESPONDER, Role.INITIATOR)}


def unpack_fields(layout: str, payload: bytes) -> tuple[Any, ...]:
    """Return the little-endian fields that the `struct` format `layout` reads from the start of `payload`.

    Further bytes are ignored, because a later firmware version may append fields.
    """
    try:
        return struct.unpack_from("<" + layout, payload)
    except struct.error:
        raise DeviceError(f"the device's reply of {len(payload)} bytes is too short") from None


def _decode_printable(text: bytes) -> str:
    """Decode ASCII `text` from a device, and escape unprintable bytes, since it reaches a terminal."""
    return escape_control_characters(text.decode("ascii", "backslashreplace"), single_line=True)


def _unpack_strings(payload: bytes, string_count: int) -> tuple[list[str], bytes]:
    """Return the first `string_count` length-prefixed strings of `payload`, and the remaining bytes."""
    strings = []
    for _ in range(string_count):
        (length,) = unpack_fields("B", payload)
        (text,) = unpack_fields(f"x{length}s", payload)
        strings.append(_decode_printable(text))
        payload = payload[1 + length :]
    return strings, payload


@dataclass(frozen=True)
class Info:
    """A device's reply to INFO. The clock frequencies are a board's, in the simulator too."""

    app: str
    self_test_passed: bool
    noise_healthy: bool
    key_slots: int
    private_key_bytes: int
    public_key_bytes: int
    cpu_hz: int
    accelerator_hz: int
    damaged_frames: int
    overruns: int
    refusals: int
    retries: int
    firmware: str
    design: str
    curve: str
    noise_protocol: str
    #: Accelerator cycles of the self-test's exchange.
    exchange_cycles: int
    #: CPU cycles of the complete self-test, which has two point multiplications.
    self_test_cycles: int
    partition: str

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        app, self_test_result, entropy_source_state, *fields = unpack_fields("4B2H6I", payload)
        strings, remainder = _unpack_strings(payload[32:], 4)
        fields += [*strings, *unpack_fields("2I", remainder), *_unpack_strings(remainder[8:], 1)[0]]
        return cls(
            _APP_NAMES.get(app, f"number {app}"), not self_test_result, not entropy_source_state, *fields
        )


@dataclass(frozen=True)
class State:
    """A node's reply to STATE: its identity, its peers, and its counts of rejected requests since reset."""

    #: "ok", or a short reason why the node has no identity. `storage_fault` then gives the remedy.
    storage: str
    storage_fault: str | None
    fingerprint: str | None
    peers: int
    most_peers: int
    pairing_open: bool
    #: The nonce for a handshake that other senders cannot displace.
    ticket: int
    milliseconds: int
    #: The stack's high-water mark and its size, in bytes. The mark is 0 under a user's app: see `Statistics`.
    stack_used: int
    stack_size: int
    unknown_peers: int
    forgeries: int
    replays: int
    flash_repairs: int
    #: The app has crashed at every start, and stays stopped until a reset.
    app_stopped: bool = False
    #: The node runs, but another project's data prevents it from writing a copy of its key or of a record.
    foreign_data: bool = False
    #: Key generations and handshakes in which the accelerator reported a fault, even if a retry succeeded.
    accelerator_faults: int = 0

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        storage_state, peer_count, max_peers, is_open, digest, *fields = unpack_fields("3B?16s8I", payload)
        storage, fault = describe_storage_state(storage_state)
        (curve, partition), remainder = _unpack_strings(payload[52:], 2)
        if fault and curve:
            fault += f" (it was made for {curve}, {partition})"
        node_fingerprint = None if storage_state else format_fingerprint(digest)
        # The firmware of release 0.1.0 ends its reply after the strings, so these fields default to zero.
        fields += unpack_fields("??I", remainder.ljust(6, b"\0"))
        return cls(storage, fault or None, node_fingerprint, peer_count, max_peers, is_open, *fields)


@dataclass(frozen=True)
class Cycles:
    """The cycle counts of one `lab` command."""

    accelerator: int
    #: Accelerator cycles from the first ladder step to the affine result.
    ladder: int
    #: CPU cycles of the driver's call.
    cpu: int


@dataclass(frozen=True)
class Session:
    """A node's reply to SESSION, which describes its last completed handshake.

    Under a user's app the CPU cycle counts are 0, except in `Statistics`.
    """

    role: str | None
    exchanges: int
    handshake_hash: bytes
    handshake_cycles: int
    #: CPU cycles for the ephemeral key and for each of the three messages.
    cpu_cycles: tuple[int, ...]
    #: Accelerator cycles for the ephemeral key, `ee`, `es` and `se`.
    accelerator_cycles: tuple[int, ...]
    #: CPU cycles for the last encrypted exchange.
    exchange_cycles: int

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        role, exchange_count, digest, total_cycles, *cycles, last_cycles = unpack_fields("2I32s10I", payload)
        cpu_cycles, accelerator_cycles = tuple(cycles[:4]), tuple(cycles[4:])
        role_name = _ROLE_NAMES.get(role)
        return cls(
            role_name, exchange_count, digest, total_cycles, cpu_cycles, accelerator_cycles, last_cycles
        )


@dataclass(frozen=True)
class Statistics:
    """The figures that depend on the app's work, which a node reports only inside a session."""

    session: Session
    #: The stack's high-water mark in bytes, or 0 for a guest.
    stack_used: int

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        session, stack_used = unpack_fields("80sI", payload)
        return cls(Session.parse(session), stack_used)


@dataclass(frozen=True)
class CrashReport:
    """The last fault of a node's app."""

    program_counter: int
    return_address: int
    #: The start of the handshake hash of the session that the fault ended.
    session_prefix: bytes
    is_stopped: bool
    cause: str

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        program_counter, return_address, session_prefix, is_stopped = unpack_fields("4x2I8s?3x", payload)
        return cls(
            program_counter, return_address, session_prefix, is_stopped, _decode_printable(payload[24:])
        )
