"""GF(2^255 - 19) on lazy limbs. Every signal has the width of its proved bound."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

from amaranth import Const, Module, Signal, Value
from amaranth.lib import data

from ...compiler.bounds import Bounds, LimbBounds, prove_bounds
from ...compiler.limbs import split_limbs
from ...compiler.opcode import Opcode
from ...compiler.rows import RowParameters
from ...compiler.target import Timing, UnitTimings
from ..base import OUTPUT_UNIT, Backend
from ..common.unit import CombinationalUnit, Unit
from .fault_check import FaultCheckUnit
from .limb_adder import LimbAdder, add_limbs
from .limb_signals import get_limb_layout, get_limbs, pack_limbs
from .multiplier import DspMultiplier
from .output_unit import LimbOutputUnit
from .parameters import DspBackendParameters, LimbBackendParameters, RowBackendParameters
from .row_multiplier import RowMultiplier


class LimbBackend(Backend):
    """Every unit but the multiplier, which a subclass provides."""

    parameters: LimbBackendParameters
    bus_opcodes = frozenset({Opcode.ADD, Opcode.SUBTRACT})

    @abstractmethod
    def get_multiplier_timings(self) -> UnitTimings: ...

    @abstractmethod
    def create_multiplier(self) -> Unit: ...

    @abstractmethod
    def bound_product(self, left: LimbBounds, right: LimbBounds) -> LimbBounds:
        """Return bounds on the multiplier's result. Raise `CompileError` if an operand may overflow."""

    def get_timings(self) -> dict[str, UnitTimings]:
        timings: dict[str, UnitTimings] = {
            "multiplier": self.get_multiplier_timings(),
            OUTPUT_UNIT: LimbOutputUnit.get_timings(has_inverter=self.parameters.divsteps),
            "zero_test": {Opcode.CHECK_FAULT: FaultCheckUnit.TIMING},
        }
        if self.parameters.bus_adders:
            timings["move"] = {Opcode.MOVE: Timing(1)}
        else:
            timings["adder"] = LimbAdder.TIMINGS
        return timings

    def create_unit(self, unit_name: str) -> Unit:
        if unit_name == "multiplier":
            return self.create_multiplier()
        if unit_name == "adder":
            return LimbAdder(self.bounds)
        if unit_name == "zero_test":
            return FaultCheckUnit(self.bounds.operand)
        if unit_name == OUTPUT_UNIT:
            return LimbOutputUnit(self.bounds, has_inverter=self.parameters.divsteps)
        return CombinationalUnit(
            lambda left, _: pack_limbs(get_limbs(left), self.element_shape),
            operand=get_limb_layout(self.bounds.operand),
            result=self.element_shape,
        )

    @cached_property
    def bounds(self) -> Bounds:
        return prove_bounds(self.microcode.schedules.values(), self.bound_product)

    @property
    def drain_cycles(self) -> int:
        return self.get_multiplier_timings()[Opcode.MULTIPLY].latency

    @property
    def element_shape(self) -> data.StructLayout:
        return get_limb_layout(self.bounds.stored)

    def encode_element(self, value: Any) -> Value:
        layout = self.element_shape
        if isinstance(value, int):
            return Const(layout.const(dict(zip(layout.members, split_limbs(value), strict=True))).as_bits())
        return pack_limbs(split_limbs(value), layout)

    def build_bus_adder(self, m: Module, first: Value, second: Value, subtract: Value) -> Value:
        operand = Signal(get_limb_layout(self.bounds.operand))
        terms = self.element_shape(first), self.element_shape(second)
        values = add_limbs(*terms, subtract) if self.parameters.bus_adders else get_limbs(terms[0])
        m.d.comb += [limb.eq(value) for limb, value in zip(get_limbs(operand), values, strict=True)]
        return operand.as_value()


class DspBackend(LimbBackend):
    parameters: DspBackendParameters

    def get_multiplier_timings(self) -> UnitTimings:
        return DspMultiplier.get_timings(self.parameters.passes)

    def create_multiplier(self) -> Unit:
        return DspMultiplier(self.parameters.passes, self.bounds)

    def bound_product(self, left: LimbBounds, right: LimbBounds) -> LimbBounds:
        return DspMultiplier.bound_product(self.parameters.passes, left, right)


class RowBackend(LimbBackend):
    parameters: RowBackendParameters
    scale_limit = RowMultiplier.SCALE_LIMIT

    @property
    def _row_parameters(self) -> RowParameters:
        return RowParameters(self.parameters.digit, uses_dsps=self.parameters.multiplier == "dsp-rows")

    def get_multiplier_timings(self) -> UnitTimings:
        return RowMultiplier.get_timings(self._row_parameters)

    def create_multiplier(self) -> Unit:
        return RowMultiplier(self._row_parameters, self.bounds)

    def bound_product(self, left: LimbBounds, right: LimbBounds) -> LimbBounds:
        return self._row_parameters.bound_product(left, right)
