"""The register map of the `dedicated` partition."""

from ..bus.registers import PORT_BYTES, AccessMode, Field, Register, RegisterMap
from ..commands.operations import KEY, Operation
from ..commands.operations import PEER as PEER
from ..commands.operations import RESULT as RESULT
from ..commands.program import PEER_ERROR_CODES, FormulaErrorCode
from ..commands.spec import OperandType

MAGIC = 0xECC5
VERSION = 1
MAP_BYTES = PORT_BYTES

ID = Register(
    "ID",
    0x00,
    AccessMode.READ,
    "Identifies the accelerator and this register map.",
    (
        Field("VERSION", 0, 16, f"The register map's version: {VERSION}."),
        Field("MAGIC", 16, 16, f"0x{MAGIC:X}."),
    ),
)
STATUS = Register(
    "STATUS",
    0x04,
    AccessMode.READ,
    "The accelerator's state.",
    (
        Field("BUSY", 0, 1, "A command is running, or the wipe that follows a reset."),
        Field("DONE", 1, 1, "A command has succeeded or failed, and has not been acknowledged."),
        Field("SEEDED", 2, 1, "The DRBG is seeded."),
        Field("NOISE_FAULT", 3, 1, "The entropy source has failed a health test. Only a reset clears it."),
        Field("LOADING", 4, 1, "`KEY` expects more words."),
        Field("VALID", 8, 8, "One bit for each slot, set while it holds a complete key."),
    ),
)
COMMAND = Register(
    "COMMAND",
    0x08,
    AccessMode.WRITE,
    "Starts a command, which clears `DONE`, `ERRORS` and `RESULT`, and wipes a partly loaded key.",
    (
        Field("OPERATION", 0, 8, "The opcode."),
        Field("SLOT", 8, 8, "The index of the key slot, from 0."),
    ),
)

#: The flags in `ERRORS` that report a rejected write, which does not affect a running command.
WRITE_ERROR_FIELDS = (
    Field("BUSY_WRITE", 5, 1, "A write was rejected because the accelerator was busy."),
    Field("STRAY_KEY", 6, 1, "`KEY` was written with no load in progress, and the word was discarded."),
    Field("PARTIAL_WRITE", 7, 1, "A write of fewer than 4 bytes was rejected."),
)
ERRORS = Register(
    "ERRORS",
    0x0C,
    AccessMode.READ,
    "The errors since the last command was started or acknowledged.",
    (
        Field("UNSEEDED", 0, 1, "Failed: the DRBG is not yet seeded."),
        Field("NOISE_FAULT", 1, 1, "Failed: the entropy source has failed a health test."),
        Field("EMPTY_SLOT", 2, 1, "Failed: the slot holds no complete key."),
        Field("BAD_COMMAND", 3, 1, "Failed: there is no such slot, or no such operation on this curve."),
        Field("ABORTED", 4, 1, "Failed: `ABORT` was written."),
        *WRITE_ERROR_FIELDS,
        *(
            Field(code.name, shift, 1, f"Failed: {code.value}.")
            for shift, code in enumerate(PEER_ERROR_CODES, 8)
        ),
        Field("BAD_KEY", 16, 1, "Failed: the private key is 0, or not below the order. The slot is empty."),
        Field(
            "FAULT",
            17,
            1,
            f"Failed: {FormulaErrorCode.FAULT.value}. If it recurs, the slot's key is corrupt.",
        ),
    ),
)
#: The flags in `ERRORS` that mean that the command failed.
FAILURE_MASK = sum(field.mask for field in ERRORS.fields if field not in WRITE_ERROR_FIELDS)

CYCLES = Register(
    "CYCLES",
    0x10,
    AccessMode.READ,
    "The duration of the last command.",
    (Field("COUNT", 0, 24, "Accelerator clock cycles from the command to `DONE`."),),
)
LADDER_CYCLES = Register(
    "LADDER_CYCLES",
    0x14,
    AccessMode.READ,
    "The duration of the last command's scalar multiplication, which is what papers report.",
    (Field("COUNT", 0, 24, "Accelerator clock cycles from the first ladder step to the affine result."),),
)
INTERRUPT = Register(
    "INTERRUPT",
    0x18,
    AccessMode.READ_WRITE,
    "Controls the interrupt. It may be written while busy.",
    (Field("ENABLE", 0, 1, "The interrupt line is high while this and `DONE` are both set."),),
)
ACKNOWLEDGE = Register(
    "ACKNOWLEDGE", 0x1C, AccessMode.WRITE, "Any write clears `DONE` and `ERRORS`, and wipes `RESULT`."
)
NOISE = Register(
    "NOISE",
    0x24,
    AccessMode.READ,
    "Up to 31 raw entropy samples since the last read, which never reach the DRBG. The highest set bit "
    "is a marker, the oldest sample is just below it, and the newest is bit 0. So 1 means no samples, "
    "and a marker in bit 31 means that there may be a gap before the next read's samples.",
)
PARITY = Register(
    "PARITY",
    0x28,
    AccessMode.READ,
    "The parity of `RESULT` when it was computed, or zero while there is no result. If the words that "
    "were read have the other parity, they are corrupt and must not be used.",
    (
        Field("EVEN", 0, 1, "`RESULT` has an even number of set bits."),
        Field("ODD", 1, 1, "`RESULT` has an odd number of set bits."),
    ),
)
#: The one-word registers.
REGISTERS = (ID, STATUS, COMMAND, ERRORS, CYCLES, LADDER_CYCLES, INTERRUPT, ACKNOWLEDGE, KEY, NOISE, PARITY)


def _list_register_windows() -> list[Register]:
    windows = {
        operand.register
        for operation in Operation
        for operand in (*operation.spec.operands, *operation.spec.results)
        if operand.type is not OperandType.SCALAR
    }
    return sorted(windows, key=lambda window: window.offset)


#: The commands' operand and result windows. Each holds a point, least significant word first.
WINDOWS = tuple(_list_register_windows())

REGISTER_MAP = RegisterMap(
    "ECC",
    (*REGISTERS, *WINDOWS),
    constants={f"OPERATION_{operation.name}": operation.value for operation in Operation},
)
