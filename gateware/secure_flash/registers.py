"""The secure flash controller's register map."""

from collections.abc import Iterator
from enum import IntEnum

from ..bus.registers import WORD_BYTES, AccessMode, Field, Register, RegisterMap
from .partition_table import BLOCK_BYTES, PARTITIONS, SECTOR_BYTES, SECTOR_COUNT

SECTOR_WORDS = SECTOR_BYTES // WORD_BYTES
#: The maximum length of a record, with its header and checksum.
RECORD_WORDS = 128
#: Index of the record header's word whose upper half is the body's length.
RECORD_LENGTH_INDEX = 1
IDENTITY_SLOT = 0
#: The erase gesture holds these buttons down together.
ERASE_BUTTONS = (0, 3)
ERASE_BUTTON_MASK = sum(1 << button for button in ERASE_BUTTONS)


class Operation(IntEnum):
    READ = 1
    PROGRAM = 2
    ERASE = 3
    MAKE_KEY = 4
    LOAD_KEY = 5
    COPY_KEY = 6
    CHECK_BLANK = 7


COMMAND = Register(
    "COMMAND",
    0x0,
    AccessMode.WRITE,
    "Starts an operation, unless one is running.",
    (
        Field("OPERATION", 0, 3, "The opcode."),
        Field("KEY_COPY", 4, 1, "For `MAKE_KEY` and `LOAD_KEY`. Ignored while the identity is locked."),
        Field("SECTOR", 8, (SECTOR_COUNT - 1).bit_length(), "For all but the key operations."),
        Field("WORD", 16, (SECTOR_WORDS - 1).bit_length(), "Index of a word in that sector."),
    ),
)
STATUS = Register(
    "STATUS",
    0x4,
    AccessMode.READ,
    "The flash controller's state.",
    (
        Field("BUSY", 0, 1, "An operation is running."),
        Field("FAILED", 1, 1, "The last operation failed, or was rejected."),
        Field("BLANK", 2, 1, "`CHECK_BLANK` read only ones from `WORD` to the end of the sector."),
        Field("ERASE_REQUESTED", 3, 1, "The erase gesture has unlocked the identity. `LOCK` clears it."),
    ),
)
DATA = Register(
    "DATA",
    0x8,
    AccessMode.READ_WRITE,
    "The word that was read, or is to be programmed. Inaccessible while busy.",
)
SEAL = Register("SEAL", 0xC, AccessMode.WRITE, "After any write, every operation is rejected until reset.")
LOCK = Register(
    "LOCK", 0x10, AccessMode.WRITE, "Any write locks the identity until reset or the next erase gesture."
)


def _list_constants() -> Iterator[tuple[str, int]]:
    """Yield the names and values that the firmware needs beside the register map."""
    yield "IDENTITY_SLOT", IDENTITY_SLOT
    yield "ERASE_BUTTON_MASK", ERASE_BUTTON_MASK
    yield "SECTOR_WORDS", SECTOR_WORDS
    yield "BLOCK_WORDS", BLOCK_BYTES // WORD_BYTES
    yield "RECORD_WORDS", RECORD_WORDS
    yield "RECORD_LENGTH_INDEX", RECORD_LENGTH_INDEX
    yield "USED_SECTOR_COUNT", sum(partition.sector_count for partition in PARTITIONS)
    for partition in PARTITIONS:
        yield f"{partition.name}_SECTOR", partition.sectors[0]
    for operation in Operation:
        yield f"OPERATION_{operation.name}", operation.value


REGISTER_MAP = RegisterMap(
    "SECURE_FLASH", (COMMAND, STATUS, DATA, SEAL, LOCK), size_bytes=32, constants=dict(_list_constants())
)
