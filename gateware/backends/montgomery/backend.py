"""Any prime field, without DSPs: a register holds x as x * 2^bits modulo the prime, fully reduced."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ...commands.machine import Element, Formula, Formulas, Machine, Modulus
from ...commands.program import FormulaErrorCode
from ...compiler.opcode import Opcode
from ...compiler.target import Timing, UnitTimings
from ...curves.fields import PrimeField
from ..base import OUTPUT_UNIT, Backend
from ..common.output_unit import OutputUnit
from ..common.unit import Unit
from .inverter import MontgomeryInverter
from .modular_adder import ModularAdder
from .multiplier import MontgomeryMultiplier
from .parameters import MontgomeryParameters


class MontgomeryDomain:
    """A `Machine` that converts constants, inputs and outputs to and from the Montgomery domain.

    Additions, selections and zero tests are the same in both domains, and the inverter stays in this one.
    """

    def __init__(self, machine: Machine, field: PrimeField) -> None:
        self._machine, self._field = machine, field

    def __getattr__(self, name: str) -> Any:
        return getattr(self._machine, name)

    def load_constant(self, value: int, modulus: Modulus = Modulus.FIELD) -> Element:
        if modulus is Modulus.FIELD:
            value = self._field.reduce(value << self._field.bits)
        return self._machine.load_constant(value, modulus)

    def load_input(self, name: str, *, if_too_wide: FormulaErrorCode | None = None) -> Element:
        """The multiplication also reduces an input that is not below the prime."""
        value = self._machine.load_input(name, if_too_wide=if_too_wide)
        return value * self.load_constant(1 << self._field.bits)

    def store_output(self, name: str, value: Element, *, if_zero: FormulaErrorCode | None = None) -> None:
        self._machine.store_output(name, value * self._machine.load_constant(1), if_zero=if_zero)


class MontgomeryBackend(Backend):
    def __init__(self, parameters: MontgomeryParameters, formulas: Formulas) -> None:
        assert isinstance(parameters.curve.field, PrimeField)
        self._field = parameters.curve.field
        converted = {program: partial(self._run_in_domain, formula) for program, formula in formulas.items()}
        super().__init__(parameters, converted)

    def _run_in_domain(self, formula: Formula, machine: Machine) -> None:
        domain: Any = MontgomeryDomain(machine, self._field)
        formula(domain)

    def get_timings(self) -> dict[str, UnitTimings]:
        return {
            "multiplier": MontgomeryMultiplier.get_timings(self._field),
            "adder": ModularAdder.TIMINGS,
            "inverter": MontgomeryInverter.get_timings(self._field),
            "move": {Opcode.MOVE: Timing(1)},
            OUTPUT_UNIT: OutputUnit.get_timings(self.curve.coordinates),
        }

    def create_unit(self, unit_name: str) -> Unit:
        if unit_name == "move":
            return self.create_combinational_unit(lambda left, _: left)
        if unit_name == OUTPUT_UNIT:
            return OutputUnit(self.curve)
        unit_classes: dict[str, Callable[[PrimeField], Unit]] = {
            "multiplier": MontgomeryMultiplier,
            "adder": ModularAdder,
            "inverter": MontgomeryInverter,
        }
        return unit_classes[unit_name](self._field)
