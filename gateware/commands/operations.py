"""The accelerator's commands. To add one, write its formulas and add a member to `Operation`.

The register map, the controller's decoder, the driver's command table, the self-test's vectors and the fault
campaign are derived from these declarations.
"""

from enum import IntEnum
from typing import Self

from ..bus.registers import AccessMode, Register
from ..curves.curve import Curve
from .program import FormulaErrorCode, Program
from .spec import CommandSpec, KeyUsage, Operand, OperandType, SlotAction

KEY = Register(
    "KEY",
    0x20,
    AccessMode.WRITE,
    "After `LOAD` is done, accepts the private key's words, least significant first. "
    "The last word makes the slot valid, or on a binary curve may set `BAD_KEY`.",
)
PEER = Register("PEER", 0x100, AccessMode.WRITE, "The peer's public key, for an exchange or `DECOMPRESS`.")
RESULT = Register(
    "RESULT",
    0x200,
    AccessMode.READ,
    "A public key or a shared secret. It reads zero unless the last command is done and did not fail.",
)

PRIVATE_KEY = Operand("key", KEY, OperandType.SCALAR, is_secret=True)
PEER_KEY = Operand("peer", PEER, OperandType.POINT, is_secret=False)
COMPRESSED_PEER_KEY = Operand("peer", PEER, OperandType.COMPRESSED_POINT, is_secret=False)
PUBLIC_POINT = Operand("public", RESULT, OperandType.POINT, is_secret=False)
SHARED_SECRET = Operand("secret", RESULT, OperandType.ELEMENT, is_secret=True)

_EXCHANGE_ERROR_CODES = (
    FormulaErrorCode.OUT_OF_RANGE,
    FormulaErrorCode.OFF_CURVE,
    FormulaErrorCode.LOW_ORDER,
    FormulaErrorCode.OUTSIDE_SUBGROUP,
    FormulaErrorCode.FAULT,
)


class Operation(IntEnum):
    """A member's value is the opcode of its `spec`."""

    spec: CommandSpec

    def __new__(cls, spec: CommandSpec) -> Self:
        operation = int.__new__(cls, spec.opcode)
        operation._value_ = spec.opcode
        operation.spec = spec
        return operation

    GENERATE = CommandSpec(
        opcode=1,
        description="Generates a private key in the slot, and writes its public key to `RESULT`.",
        program=Program.PUBLIC_KEY,
        results=(PUBLIC_POINT,),
        slot_action=SlotAction.GENERATE,
        error_codes=(FormulaErrorCode.FAULT,),
    )
    LOAD = CommandSpec(
        opcode=2,
        description="Wipes the slot. Once it is done, `KEY` accepts the new key.",
        operands=(PRIVATE_KEY,),
        slot_action=SlotAction.LOAD,
    )
    PUBLIC_KEY = CommandSpec(
        opcode=3,
        description="Writes the public key of the slot's key to `RESULT`.",
        program=Program.PUBLIC_KEY,
        results=(PUBLIC_POINT,),
        key_usage=KeyUsage.EXCHANGE,
        error_codes=(FormulaErrorCode.FAULT,),
        is_tested=True,
    )
    ECDH = CommandSpec(
        opcode=4,
        description="Validates `PEER`, and writes the secret that it shares with the slot's key to `RESULT`.",
        program=Program.ECDH,
        operands=(PEER_KEY,),
        results=(SHARED_SECRET,),
        key_usage=KeyUsage.EXCHANGE,
        error_codes=_EXCHANGE_ERROR_CODES,
        is_tested=True,
    )
    WIPE = CommandSpec(opcode=5, description="Wipes the slot.", slot_action=SlotAction.WIPE, needs_drbg=False)
    ABORT = CommandSpec(
        opcode=6,
        description="Stops any running command, wipes its state, and ends with `ABORTED`. Ignores `SLOT`.",
        needs_drbg=False,
    )
    COFACTOR_ECDH = CommandSpec(
        opcode=7,
        description="Binary curves: `ECDH` with the result multiplied by the cofactor, as in SP 800-56A.",
        program=Program.COFACTOR_ECDH,
        operands=(PEER_KEY,),
        results=(SHARED_SECRET,),
        key_usage=KeyUsage.EXCHANGE,
        error_codes=_EXCHANGE_ERROR_CODES,
    )
    DECOMPRESS = CommandSpec(
        opcode=8,
        description="Binary curves: reads x from `PEER` and SEC 1's compression bit from bit 0 of its y, and "
        "writes the point to `RESULT`. It needs no key, and leaves the subgroup test to the exchange.",
        program=Program.DECOMPRESS,
        operands=(COMPRESSED_PEER_KEY,),
        results=(PUBLIC_POINT,),
        error_codes=(
            FormulaErrorCode.OUT_OF_RANGE,
            FormulaErrorCode.OFF_CURVE,
            FormulaErrorCode.LOW_ORDER,
            FormulaErrorCode.FAULT,
        ),
    )


def list_operations(curve: Curve) -> list[Operation]:
    """Return the operations that `curve` supports."""
    return [operation for operation in Operation if operation.spec.is_supported(curve)]


def list_tested_operations() -> list[Operation]:
    """Return the operations whose spec has `is_tested`, starting with those that have a secret result."""
    return sorted(
        (operation for operation in Operation if operation.spec.is_tested),
        key=lambda operation: not any(result.is_secret for result in operation.spec.results),
    )
