"""The register model. One `RegisterMap` configures a peripheral's bus slave, C header and documentation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from math import ceil
from typing import Any

WORD_BITS = 32
WORD_BYTES = WORD_BITS // 8
#: Size of the address space of one Wishbone port, in bytes.
PORT_BYTES = 4096
#: Byte distance between the coordinates of a point in a register window. A 571-bit coordinate needs 72.
COORDINATE_STRIDE = 0x80


class AccessMode(Enum):
    READ = "read"
    WRITE = "write"
    READ_WRITE = "read, write"


@dataclass(frozen=True)
class Field:
    """The `width` bits of a register that start at bit `shift`."""

    name: str
    shift: int
    width: int
    description: str

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1 << self.shift

    def extract(self, word: Any) -> Any:
        """Return this field's slice of the Amaranth value `word`."""
        return word[self.shift : self.shift + self.width]


@dataclass(frozen=True)
class Register:
    """A one-word register, or a register window of several words, at the byte offset `offset`."""

    name: str
    offset: int
    access: AccessMode
    description: str
    fields: tuple[Field, ...] = ()

    def __getitem__(self, field_name: str) -> Field:
        return {bit_field.name: bit_field for bit_field in self.fields}[field_name]


@dataclass(frozen=True)
class RegisterMap:
    """The description of one peripheral."""

    #: Prefix of the C macros, and in lower case of the header's file name.
    name: str
    registers: tuple[Register, ...]
    #: The slave decodes this many bytes. Higher addresses are aliases.
    size_bytes: int = PORT_BYTES
    #: Each register responds to an aligned block of this many bytes.
    alignment_bytes: int = WORD_BYTES
    #: Other values that firmware needs, by the name of their C macro without the prefix.
    constants: Mapping[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        free_offsets = set(range(0, self.size_bytes, self.alignment_bytes))
        for register in self.registers:
            if register.offset not in free_offsets:
                raise ValueError(
                    f"{self.name} register {register.name} has offset {register.offset:#x}; it must be an "
                    f"unused multiple of {self.alignment_bytes:#x} below {self.size_bytes:#x}"
                )
            free_offsets.remove(register.offset)


def get_word_offset(register_window: Register, coordinate_index: int, word_index: int) -> int:
    """Return the byte offset of word `word_index` of coordinate `coordinate_index` in `register_window`."""
    return register_window.offset + coordinate_index * COORDINATE_STRIDE + word_index * WORD_BYTES


def count_words(bit_count: int) -> int:
    """Return the number of bus words that hold `bit_count` bits."""
    return ceil(bit_count / WORD_BITS)


def to_words(value: int, word_count: int) -> list[int]:
    """Return the lowest `word_count` bus words of `value`, least significant first."""
    return [value >> WORD_BITS * index & (1 << WORD_BITS) - 1 for index in range(word_count)]
