"""The identifiers of a core's programs, and the error codes that their checks report."""

from enum import Enum, IntEnum


class Program(IntEnum):
    """The routines in a core's microcode. Every curve has the first two."""

    PUBLIC_KEY = 0
    ECDH = 1
    COFACTOR_ECDH = 2
    #: Recovers a point from its x and, in place of y, the compression bit that SEC 1 defines.
    DECOMPRESS = 3


class FormulaErrorCode(Enum):
    """Why a formula has no result. The value is the message. If several apply, the first is the cause."""

    OUT_OF_RANGE = "a coordinate of the peer's key is out of range"
    OFF_CURVE = "the peer's key is not on the curve"
    LOW_ORDER = "the peer's key is a point of low order"
    OUTSIDE_SUBGROUP = "the peer's key is outside the curve's prime-order subgroup"
    FAULT = "a check of the work has failed, as after a flipped bit"


#: The error codes that an invalid peer key causes.
PEER_ERROR_CODES = tuple(code for code in FormulaErrorCode if code is not FormulaErrorCode.FAULT)
