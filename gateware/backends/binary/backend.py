"""GF(2^m) in a polynomial basis."""

from functools import partial
from operator import xor

from amaranth import Module, Value

from ...commands.machine import Formulas
from ...compiler.opcode import Opcode
from ...compiler.target import Timing, UnitTimings
from ..base import OUTPUT_UNIT, Backend
from ..common.output_unit import OutputUnit
from ..common.unit import Unit
from .linear import PowerUnit, square_value
from .multiplier import BinaryMultiplier
from .parameters import BinaryParameters


class BinaryBackend(Backend):
    parameters: BinaryParameters
    bus_opcodes = frozenset({Opcode.ADD})

    def __init__(self, parameters: BinaryParameters, formulas: Formulas) -> None:
        super().__init__(parameters, formulas)
        self.direct_operators = {
            Opcode.ADD: xor,
            Opcode.SQUARE: partial(square_value, parameters.curve.field),
        }
        self._multiplier_names = [f"multiplier{index}" for index in range(parameters.multipliers)]
        self._combinational_units = {
            "adder": (lambda left, _: left) if parameters.bus_adders else xor,
            "low_bit": lambda left, _: left[0],
        }
        # A power unit is named after the mnemonic of its only operation.
        self._squaring_counts = {
            Opcode.SQUARE.value if count == 1 else Opcode.POWER.format_mnemonic(count): count
            for count in parameters.powers
        }
        # A bus's squarings followed by a unit's would be the critical path.
        self._has_registered_powers = bool(parameters.bus_squares)

    @property
    def drain_cycles(self) -> int:
        return len(self.parameters.cuts)

    @property
    def min_lut_count(self) -> int:
        multiplier_count = len(set(self.microcode.unit_names).intersection(self._multiplier_names))
        return multiplier_count * self.parameters.multiplier_parameters.min_lut_count

    def get_timings(self) -> dict[str, UnitTimings]:
        parameters = self.parameters
        multiplier_opcodes = [Opcode.MULTIPLY] if 1 in parameters.powers else [Opcode.MULTIPLY, Opcode.SQUARE]
        multiplier: UnitTimings = dict.fromkeys(multiplier_opcodes, parameters.multiplier_parameters.timing)
        # A move is an addition of the zero that an idle bus carries.
        adder_opcodes = [Opcode.MOVE] if parameters.bus_adders else [Opcode.MOVE, Opcode.ADD]
        power_timing = Timing(2 if self._has_registered_powers else 1)
        return {
            **dict.fromkeys(self._multiplier_names, multiplier),
            "adder": dict.fromkeys(adder_opcodes, Timing(1)),
            "low_bit": {Opcode.LOW_BIT: Timing(1)},
            **{name: {name: power_timing} for name in self._squaring_counts},
            OUTPUT_UNIT: OutputUnit.get_timings(self.curve.coordinates),
        }

    def create_unit(self, unit_name: str) -> Unit:
        if unit_name in self._combinational_units:
            return self.create_combinational_unit(self._combinational_units[unit_name])
        if unit_name in self._squaring_counts:
            field, squaring_count = self.parameters.curve.field, self._squaring_counts[unit_name]
            return PowerUnit(field, squaring_count, is_registered=self._has_registered_powers)
        if unit_name == OUTPUT_UNIT:
            return OutputUnit(self.curve)
        return BinaryMultiplier(self.parameters.multiplier_parameters)

    def build_bus_adder(self, m: Module, first: Value, second: Value, subtract: Value) -> Value:
        return first ^ second
