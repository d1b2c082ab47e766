"""Converts a device's ERROR replies to exceptions."""

from ..errors import DeviceError, Error, HandshakeError, InvalidKey, InvalidPublicKey, NotPaired
from ..gateware.commands.program import PEER_ERROR_CODES
from .wire import BusyReason, ErrorCode, MessageType, StorageState


class NoSession(HandshakeError):
    """The node has no session, as after a reset, so a retransmission cannot succeed."""


class AppStopped(DeviceError):
    """The node's app crashes at every start, so the node passes no request to it."""


class SessionInUse(HandshakeError):
    """The node does not initiate a handshake while it has a session with another peer."""


KEY_OUT_OF_RANGE = "the private key is out of range: it must be from 1 to below the curve's order"
#: The message for each bit of the detail of INVALID_PUBLIC_KEY.
_PUBLIC_KEY_MESSAGES = {bit: reason.value for bit, reason in enumerate(PEER_ERROR_CODES)} | {
    6: "the peer's key is the point at infinity",
    7: "the peer's key is not a SEC 1 point: that is 04, x and y, or else 02 or 03 and x",
}

_ERASE_HINT = "hold BTN0 and BTN3 together for 10 s to erase it and its pairings"
_STORAGE_MESSAGES = {
    StorageState.OK: "",
    StorageState.DAMAGED: f"the identity or the peers in its flash are damaged; {_ERASE_HINT}",
    StorageState.OTHER_CURVE: (
        f"its stored identity is for another curve; load a build for that one, or {_ERASE_HINT}"
    ),
    StorageState.OTHER_PARTITION: (
        f"its stored identity is for another partition; load a build for that one, or {_ERASE_HINT}"
    ),
    StorageState.NEWER_VERSION: (
        f"a newer eccsoc wrote its stored identity; load that version's build, or {_ERASE_HINT}"
    ),
    StorageState.NO_FLASH: "its flash does not respond, or does not retain written data",
    StorageState.NO_KEY: (
        "its accelerator failed to generate or load its identity key; check the self-test and noise source"
    ),
    StorageState.FULL: "its list of peers is full; remove one with `eccsoc pair --revoke`",
    StorageState.FOREIGN_DATA: (
        "its flash sectors, 0xC00000 to 0xD7FFFF, hold another project's data, which it has left unchanged; "
        "move that data, or hold BTN0 and BTN3 together for 10 s to erase it and start a new identity"
    ),
}
#: The key is the detail of UNKNOWN_PEER: whether the node would pair with this host.
_UNKNOWN_PEER_MESSAGES = {
    False: "it has paired with others, and does not know this host. Hold its BTN0 while you run "
    "`eccsoc pair`, or first run `eccsoc pair --allow FINGERPRINT` on a host that is paired",
    True: "it has no peers; run `eccsoc pair`",
}

_ERRORS: dict[int, tuple[type[Error], str]] = {
    ErrorCode.BAD_VERSION: (DeviceError, "it uses another version of the protocol"),
    ErrorCode.UNKNOWN_TYPE: (
        DeviceError,
        "its app has no such request; load firmware built with this eccsoc",
    ),
    ErrorCode.BAD_REQUEST: (DeviceError, "the request has a wrong length or flag"),
    ErrorCode.TOO_LONG: (DeviceError, "the message is too long"),
    ErrorCode.SELF_TEST: (
        DeviceError,
        "its accelerator failed the power-on self-test, so it does no cryptography",
    ),
    ErrorCode.NO_ENTROPY: (DeviceError, "its noise source has failed or has not seeded the DRBG"),
    ErrorCode.BAD_SLOT: (DeviceError, "it has no such key slot"),
    ErrorCode.EMPTY_SLOT: (DeviceError, "the key's slot is empty, as it is after a reset"),
    ErrorCode.ACCELERATOR: (DeviceError, "its accelerator reported a fault"),
    ErrorCode.NO_HANDSHAKE: (HandshakeError, "it has no such handshake in progress; connect again"),
    ErrorCode.AUTHENTICATION: (HandshakeError, "the message is not authentic, so it was altered in transit"),
    ErrorCode.NO_SESSION: (NoSession, "it has no session, as after a reset or an hour without traffic"),
    ErrorCode.REPLAY: (HandshakeError, "the message's nonce has been used"),
    ErrorCode.BUSY: (HandshakeError, "another handshake is in progress; connect again"),
    ErrorCode.APP_STOPPED: (AppStopped, "its app crashes at every start; `eccsoc monitor` shows the cause"),
}


def describe_storage_state(number: int) -> tuple[str, str]:
    """Return the name of the storage state `number`, and a message for the user, which is empty for OK."""
    try:
        state = StorageState(number)
    except ValueError:
        return f"state {number}", f"its storage is in state {number}"
    return state.name.lower().replace("_", " "), _STORAGE_MESSAGES[state]


def create_error(request_type: MessageType, code: int, detail: int) -> Error:
    """Return the exception for an ERROR with `code` and `detail` that rejects a `request_type` request."""
    if code == ErrorCode.INVALID_PUBLIC_KEY:
        messages = (message for bit, message in _PUBLIC_KEY_MESSAGES.items() if detail >> bit & 1)
        return InvalidPublicKey(next(messages, "the accelerator rejected the peer's key"))
    if code == ErrorCode.INVALID_PRIVATE_KEY:
        return InvalidKey(KEY_OUT_OF_RANGE)
    if code == ErrorCode.UNKNOWN_PEER:
        return NotPaired(f"the node rejected this host: {_UNKNOWN_PEER_MESSAGES[bool(detail)]}")
    if (code, detail) == (ErrorCode.BUSY, BusyReason.SESSION):
        return SessionInUse(f"the node rejected {request_type.name}: it has a session with another peer")
    if code == ErrorCode.STORAGE:
        return DeviceError(f"the node rejected {request_type.name}: {describe_storage_state(detail)[1]}")
    error_class, cause = _ERRORS.get(code, (DeviceError, f"error {code}, which this eccsoc does not know"))
    return error_class(f"the device rejected {request_type.name}: {cause}")
