"""Runs a curve's formulas on integers: the reference for the RTL, and the source of self-test vectors."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..curves.base_table import Table, get_digit_width
from ..curves.curve import Curve
from ..curves.fields import PrimeField
from ..errors import Error
from .formulas import get_formulas
from .machine import MASK_INPUT, STANDARD_LADDER, Element, Elements, Formula, Machine, Modulus
from .program import FormulaErrorCode, Program


class FormulaRejected(Error):
    """One of a formula's checks failed."""

    def __init__(self, error_code: FormulaErrorCode) -> None:
        super().__init__(error_code.value)
        self.error_code = error_code


@dataclass(frozen=True)
class Residue:
    field: Any
    value: int

    def __add__(self, other: "Residue") -> "Residue":
        return Residue(self.field, self.field.add(self.value, other.value))

    def __sub__(self, other: "Residue") -> "Residue":
        return Residue(self.field, self.field.subtract(self.value, other.value))

    def __mul__(self, other: "Residue") -> "Residue":
        return Residue(self.field, self.field.multiply(self.value, other.value))

    def square(self) -> "Residue":
        return Residue(self.field, self.field.square(self.value))


class _IntegerMachine:
    """The `Machine` that evaluates each operation immediately."""

    def __init__(
        self, curve: Curve, key: int, inputs: Mapping[str, int], window_width: int, ladder: str
    ) -> None:
        self.window_width, self.ladder = window_width, ladder
        self._curve, self._inputs = curve, inputs
        scalar = curve.derive_scalar(key)
        swap_bits = f"{scalar ^ scalar << 1:0{curve.top_bit + 2}b}"
        self._swap_bits = itertools.chain(map(int, swap_bits), itertools.repeat(0))
        self._blinded_bits = iter(
            curve.get_recoding(window_width).recode_scalar(scalar, inputs[MASK_INPUT]) if window_width else ()
        )
        self._row_indices = itertools.count()
        self.outputs: dict[str, int] = {}
        self.error_codes: set[FormulaErrorCode] = set()

    def load_constant(self, value: int, modulus: Modulus = Modulus.FIELD) -> Element:
        field = self._curve.field if modulus is Modulus.FIELD else PrimeField(self._curve.subgroup_order)
        return Residue(field, field.reduce(value))

    def load_input(self, name: str, *, if_too_wide: FormulaErrorCode | None = None) -> Element:
        excess, value = divmod(self._inputs[name], 1 << self._curve.bits)
        if excess and if_too_wide:
            self.error_codes.add(if_too_wide)
        return self.load_constant(value)

    def store_output(self, name: str, value: Any, *, if_zero: FormulaErrorCode | None = None) -> None:
        if if_zero:
            self.require_nonzero(value, if_zero)
        self.outputs[name] = value.value

    def read_swap_bit(self) -> bool:
        return bool(next(self._swap_bits))

    def look_up_entry(self, table: Table) -> Elements:
        row = table[next(self._row_indices)]
        digit = sum(next(self._blinded_bits) << index for index in reversed(range(get_digit_width(row))))
        return tuple(map(self.load_constant, row[digit]))

    def select(self, swap: bool, if_set: Element, if_clear: Element) -> Element:
        return if_set if swap else if_clear

    def repeat(
        self, count: int, body: Callable[..., Elements], *state: Element, masked_swap: bool = False
    ) -> Elements:
        for _ in range(count):
            state = body(*state)
        return state

    def square_times(self, value: Element, count: int) -> Element:
        return self.repeat(count, lambda element: (element.square(),), value)[0]

    def extract_low_bit(self, value: Any) -> Element:
        return self.load_constant(value.value & 1)

    def invert(self, value: Element, formula: Callable[[Machine, Element], Element]) -> Element:
        return formula(self, value)

    compute_half_trace = invert

    def set_ladder_counter(self, enabled: bool) -> None:
        """Do nothing, because the model has no clock."""

    def require_zero(self, value: Any, error_code: FormulaErrorCode) -> None:
        if value.value != 0:
            self.error_codes.add(error_code)

    def require_nonzero(self, value: Any, error_code: FormulaErrorCode) -> None:
        if value.value == 0:
            self.error_codes.add(error_code)

    def require_zero_trace(self, value: Any, error_code: FormulaErrorCode) -> None:
        if (value.value & value.field.trace_mask).bit_count() % 2:
            self.error_codes.add(error_code)

    def check_fault(self, value: Element) -> None:
        self.require_zero(value, FormulaErrorCode.FAULT)


def run_formula(
    curve: Curve,
    formula: Formula,
    key: int,
    *,
    mask: int = 1,
    window: int = 0,
    ladder: str = STANDARD_LADDER,
    **peer: int,
) -> dict[str, int]:
    """Return the outputs of `formula` by name. Raise `FormulaRejected` where the hardware reports an error.

    `peer` holds the coordinates of the peer's key. `window` and `ladder` are the design keys of those names.
    The low bits of `mask` also blind a table's digits.
    """
    machine = _IntegerMachine(curve, key, {MASK_INPUT: mask, **peer}, window, ladder)
    formula(machine)
    for error_code in FormulaErrorCode:
        if error_code in machine.error_codes:
            raise FormulaRejected(error_code)
    return machine.outputs


def run_program(curve: Curve, program: Program, key: int, **arguments: Any) -> dict[str, int]:
    """Run `curve`'s formula for `program`. `arguments` are the keyword arguments of `run_formula`."""
    return run_formula(curve, get_formulas(curve).programs[program], key, **arguments)
