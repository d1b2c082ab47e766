"""The operations of the intermediate representation."""

from enum import StrEnum, auto

#: An operand that is fixed at compile time. `Opcode` says which operations have one.
Immediate = int | str | None


class Opcode(StrEnum):
    """A unit's timing table and its `start` port identify an operation by its mnemonic.

    An opcode that has no immediate is its own mnemonic.
    """

    CONSTANT = auto()
    #: A loop variable's value at the start of an iteration.
    LOOP_VARIABLE = auto()
    #: The immediate is the input's name.
    INPUT = auto()
    #: The immediate is the name of the result's coordinate.
    OUTPUT = auto()
    #: The immediate is the element's index within the table entry.
    LOOK_UP = auto()
    #: The first argument if the swap bit is 0, and the second if it is 1.
    SELECT = auto()
    MOVE = auto()
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    SQUARE = auto()
    #: A multiplication whose right operand is a constant below `Target.scale_limit`.
    SCALE = auto()
    #: Repeated squaring in one operation. The immediate is the number of squarings.
    POWER = auto()
    INVERT = auto()
    HALF_TRACE = auto()
    LOW_BIT = auto()
    #: An exact test.
    REQUIRE_ZERO = auto()
    REQUIRE_NONZERO = auto()
    REQUIRE_ZERO_TRACE = auto()
    #: A zero test that may examine as few as 34 bits. Only `Machine.check_fault` emits it.
    CHECK_FAULT = auto()

    def format_mnemonic(self, immediate: Immediate = None) -> str:
        """Return the operation's name with its `immediate`, such as `power_3` or `output_x`."""
        return self.value if immediate is None else f"{self.value}_{immediate}"

    @property
    def has_result(self) -> bool:
        return self is not Opcode.OUTPUT and self not in CHECK_OPCODES


EXACT_CHECK_OPCODES = (Opcode.REQUIRE_ZERO, Opcode.REQUIRE_NONZERO, Opcode.REQUIRE_ZERO_TRACE)
CHECK_OPCODES = (*EXACT_CHECK_OPCODES, Opcode.CHECK_FAULT)
