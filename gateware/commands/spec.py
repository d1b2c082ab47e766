"""`CommandSpec`: the declaration of one accelerator command."""

from dataclasses import dataclass
from enum import Enum, auto

from ..bus.registers import Register, get_word_offset
from ..curves.curve import Curve
from .formulas import get_formulas
from .program import FormulaErrorCode, Program


class OperandType(Enum):
    """The set that an operand belongs to. Each component is `Curve.element_words` words wide."""

    #: One integer modulo the group order.
    SCALAR = "scalar"
    #: One field element.
    ELEMENT = "field element"
    #: One field element for each of the curve's coordinates.
    POINT = "point"
    #: The x-coordinate, and SEC 1's compression bit in bit 0 of the y-coordinate.
    COMPRESSED_POINT = "compressed point"


@dataclass(frozen=True)
class Operand:
    """An input or a result of a command, which the bus transfers through `register`."""

    name: str
    register: Register
    type: OperandType
    is_secret: bool

    def list_components(self, curve: Curve) -> tuple[str, ...]:
        """Return the names by which the formulas of `curve` read or write this operand's components."""
        if self.type is OperandType.SCALAR:
            return (self.name,)
        return curve.coordinates[:1] if self.type is OperandType.ELEMENT else curve.coordinates

    def list_word_offsets(self, curve: Curve) -> list[int]:
        """Return the byte offsets of this operand's words on `curve`, in the order of transfer."""
        if self.type is OperandType.SCALAR:
            return [self.register.offset] * curve.element_words
        return [
            get_word_offset(self.register, component_index, word_index)
            for component_index in range(len(self.list_components(curve)))
            for word_index in range(curve.element_words)
        ]


class KeyUsage(Enum):
    """The purpose for which a command reads the private key in its slot."""

    EXCHANGE = auto()


class SlotAction(Enum):
    """What a command does to its key slot before its program runs."""

    KEEP = auto()
    WIPE = auto()
    #: Wipe the slot, then fill it from the DRBG.
    GENERATE = auto()
    #: Wipe the slot, then accept a key from the bus.
    LOAD = auto()


@dataclass(frozen=True, kw_only=True)
class CommandSpec:
    #: The value of `COMMAND.OPERATION`. It is never 0, so that clearing `COMMAND` destroys no key.
    opcode: int
    description: str
    #: The microcode program that the command runs. A curve without that program rejects the command.
    program: Program | None = None
    operands: tuple[Operand, ...] = ()
    results: tuple[Operand, ...] = ()
    #: None if the command needs no stored key.
    key_usage: KeyUsage | None = None
    slot_action: SlotAction = SlotAction.KEEP
    #: Whether the command fails unless the DRBG is seeded and the entropy source is healthy.
    needs_drbg: bool = True
    #: The errors that the checks in `program` can report.
    error_codes: tuple[FormulaErrorCode, ...] = ()
    #: Whether the power-on self-test, the leakage test and the fault campaign run the command.
    is_tested: bool = False

    @property
    def needs_key(self) -> bool:
        return self.key_usage is not None

    @property
    def writes_key(self) -> bool:
        return self.slot_action in (SlotAction.GENERATE, SlotAction.LOAD)

    def is_supported(self, curve: Curve) -> bool:
        return self.program is None or self.program in get_formulas(curve).programs

    def list_error_names(self) -> list[str]:
        """Return the flags of `ERRORS` that this command can set, apart from `BAD_COMMAND` and `ABORTED`."""
        names = ["UNSEEDED", "NOISE_FAULT"] if self.needs_drbg else []
        if self.needs_key:
            names.append("EMPTY_SLOT")
        if self.writes_key:
            names.append("BAD_KEY")
        return names + [error_code.name for error_code in self.error_codes]
