"""The constants of the wire protocol, which docs/protocol.md describes.

firmware/protocol/wire.h is generated from this module by `wire_header`.
"""

from enum import Enum, IntEnum

PROTOCOL_VERSION = 1
#: The Noise prologue.
PROLOGUE = b"eccsoc/1"

#: The maximum payload of one frame.
FRAGMENT_BYTES = 240
#: Set in a frame's fragment byte if more fragments follow.
MORE_FLAG = 0x80
#: Set in a reply's type, which otherwise equals its request's.
REPLY_FLAG = 0x80
MAX_PLAINTEXT_BYTES = 4096
#: The longest plaintext and its 16-byte AEAD tag.
MAX_MESSAGE_BYTES = MAX_PLAINTEXT_BYTES + 16
#: The maximum number of queued messages for one recipient.
MAX_OUTBOX_MESSAGES = 32
#: The maximum length of the reply to SAMPLES.
MAX_SAMPLE_BYTES = 4096
FINGERPRINT_BYTES = 16
MESSAGE_ID_BYTES = 4

#: The nonce of an initiating node's `hello`.
GREETING_NONCE = 1
#: A node's DATA nonce from this value up is its message's ID.
FIRST_MESSAGE_ID = 2**30
#: Also the nonce of a responder's CLOSE, which is the only request that a responder sends.
MAX_NONCE = 2**32 - 1


class MessageType(IntEnum):
    """The type byte of a frame."""

    INFO = 0x01
    HELLO = 0x10
    FINISH = 0x11
    DATA = 0x12
    CONNECT = 0x13
    SESSION = 0x14
    STATE = 0x15
    PING = 0x16
    RECEIVE = 0x17
    LOG = 0x18
    PEERS = 0x19
    ALLOW = 0x1A
    REVOKE = 0x1B
    CRASH = 0x1C
    FETCH = 0x1D
    ACKNOWLEDGE = 0x1E
    CLOSE = 0x1F
    GENERATE = 0x20
    LOAD = 0x21
    PUBLIC_KEY = 0x22
    ECDH = 0x23
    WIPE = 0x24
    SAMPLES = 0x25
    MISSING = 0x7F
    NOTICE = 0xFD
    MISSING_REQUEST = 0xFE
    ERROR = 0xFF


class ErrorCode(IntEnum):
    """The first byte of an ERROR."""

    DAMAGED = 1
    BAD_VERSION = 2
    UNKNOWN_TYPE = 3
    BAD_REQUEST = 4
    TOO_LONG = 5
    SELF_TEST = 6
    NO_ENTROPY = 7
    BAD_SLOT = 8
    EMPTY_SLOT = 9
    INVALID_PUBLIC_KEY = 10
    ACCELERATOR = 11
    NO_HANDSHAKE = 12
    AUTHENTICATION = 13
    NO_SESSION = 14
    REPLAY = 15
    INVALID_PRIVATE_KEY = 16
    UNKNOWN_PEER = 17
    STORAGE = 18
    BUSY = 19
    APP_STOPPED = 20


class BusyReason(IntEnum):
    """The detail of `ErrorCode.BUSY`."""

    HANDSHAKE = 0
    SESSION = 1


class StorageState(IntEnum):
    """The state of a node's flash records, in the reply to STATE and in the detail of `ErrorCode.STORAGE`."""

    OK = 0
    DAMAGED = 1
    OTHER_CURVE = 2
    OTHER_PARTITION = 3
    NEWER_VERSION = 4
    NO_FLASH = 5
    NO_KEY = 6
    FULL = 7
    FOREIGN_DATA = 8


class Notice(IntEnum):
    """The payload of a NOTICE."""

    STARTED = 1


class Intent(Enum):
    """The payload of Noise's third message. A node treats any other payload as GUEST."""

    GUEST = b""
    PAIRED = b"\1"
    PAIR = b"\2"


class AppId(IntEnum):
    """The app that a device runs, in the reply to INFO."""

    NODE = 1
    LAB = 2


class Role(IntEnum):
    """A node's role in its session, in the reply to SESSION."""

    NONE = 0
    RESPONDER = 1
    INITIATOR = 2
