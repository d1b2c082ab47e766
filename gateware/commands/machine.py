"""The interface that formulas are written against. The integer model and the compiler implement it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, Protocol, Self

from ..curves.base_table import Table
from .program import FormulaErrorCode, Program

#: The variant of the ladder step that every curve has.
STANDARD_LADDER = "standard"
#: The name of the input that holds a fresh random field element.
MASK_INPUT = "mask"


class Modulus(Enum):
    """The modulus of a value. The operands of one operation must have the same modulus."""

    #: The prime or the polynomial of the curve's field.
    FIELD = "p"
    #: The order of the base point.
    ORDER = "n"


class Element(Protocol):
    """A field element: a residue in the model, and a node of the dataflow graph in the compiler."""

    def __add__(self, other: Self) -> Self: ...
    def __sub__(self, other: Self) -> Self: ...
    def __mul__(self, other: Self) -> Self: ...
    def square(self) -> Self: ...


Elements = tuple[Element, ...]


class Machine(Protocol):
    """The operations of a formula other than plain arithmetic. None lets a formula branch on data."""

    #: The width of the digits that `look_up_entry` consumes, or 0 if the machine has no table.
    window_width: int
    #: The variant of the ladder step to use, one of `CurveFormulas.ladders`.
    ladder: str

    def load_constant(self, value: int, modulus: Modulus = Modulus.FIELD) -> Element: ...

    def load_input(self, name: str, *, if_too_wide: FormulaErrorCode | None = None) -> Element:
        """Return the peer key's coordinate `name`, or `MASK_INPUT`, truncated to the field's width."""

    def store_output(self, name: str, value: Element, *, if_zero: FormulaErrorCode | None = None) -> None:
        """Set the result's coordinate `name` to `value`."""

    def read_swap_bit(self) -> Any:
        """Advance to the scalar's next lower bit, and return whether it differs from the previous bit.

        The bit above the top bit and all bits below bit 0 are zero.
        """

    def look_up_entry(self, table: Table) -> Elements:
        """Return the entry that the scalar's next blinded digit selects in the next row of `table`."""

    def select(self, swap: Any, if_set: Element, if_clear: Element) -> Element: ...

    def repeat(
        self, count: int, body: Callable[..., Elements], *state: Element, masked_swap: bool = False
    ) -> Elements:
        """Apply `body` to `state` `count` times, and return the final state.

        With `masked_swap`, the machine may draw a mask bit in each iteration. A mask bit of 1 exchanges the
        two halves of the new state and inverts the next swap bit, so that no swap bit reveals the key.
        """

    def square_times(self, value: Element, count: int) -> Element: ...

    def extract_low_bit(self, value: Element) -> Element: ...

    def invert(self, value: Element, formula: Callable[["Machine", Element], Element]) -> Element:
        """Return 1 / `value`, or 0 for 0. A machine with no inverter runs `formula`."""

    def compute_half_trace(self, value: Element, formula: Callable[["Machine", Element], Element]) -> Element:
        """Return a root of z^2 + z = `value`, which must be public. Without a table, run `formula`."""

    def set_ladder_counter(self, enabled: bool) -> None:
        """Start or stop the counter of `ladder_cycles`, the figure that papers report."""

    def require_zero(self, value: Element, error_code: FormulaErrorCode) -> None:
        """Report `error_code` unless `value` is exactly zero."""

    def require_nonzero(self, value: Element, error_code: FormulaErrorCode) -> None: ...

    def require_zero_trace(self, value: Element, error_code: FormulaErrorCode) -> None: ...

    def check_fault(self, value: Element) -> None:
        """Report `FAULT` unless `value` is zero. Only a fault may be able to make `value` nonzero.

        A back end may test as few as 34 bits, so this must never validate an input: use `require_zero`.
        """


Formula = Callable[[Machine], object]
Formulas = Mapping[Program, Formula]


@dataclass(frozen=True, kw_only=True)
class CurveFormulas:
    """All the formulas of one curve."""

    programs: Formulas
    #: The programs that multiply a point, without `validation`. The `point` partition runs these in hardware.
    multiplications: Formulas
    #: The validation of the peer's key with which an exchange begins, if the curve needs one.
    validation: Formula | None = None
    #: The variants of the ladder step.
    ladders: Sequence[str] = (STANDARD_LADDER,)


def undo_final_swap(machine: Machine, x1: Element, z1: Element, x2: Element, z2: Element) -> Elements:
    """Return the state after a ladder's last step in order: X and Z of kP, then of (k + 1)P."""
    swap = machine.read_swap_bit()
    return tuple(machine.select(swap, *pair) for pair in ((x2, x1), (z2, z1), (x1, x2), (z1, z2)))
