"""The interface between a field's hardware, the compiler and the datapath."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from amaranth import Module, ShapeLike, Value

from ..commands.machine import MASK_INPUT, Formulas
from ..compiler.graph import CompileError
from ..compiler.microcode import Microcode, compile_formulas
from ..compiler.opcode import Opcode
from ..compiler.target import Target, Timing, UnitTimings
from ..errors import DesignError
from .common.table import TableUnit
from .common.unit import CombinationalUnit, Unit
from .parameters import BackendParameters

#: The name of the unit that holds the result.
OUTPUT_UNIT = "exit"
TABLE_UNIT = "table"


class Backend(ABC):
    """Builds the units that run `formulas`. By default, a register holds an element's plain bits."""

    #: The operations that an operand bus can perform.
    bus_opcodes: ClassVar[frozenset[Opcode]] = frozenset()
    #: The operations that a direct route can perform, each with the function that builds its logic.
    direct_operators: Mapping[Opcode, Callable[..., Value]] = {}
    #: Constants below this limit use the faster multiplication, `Opcode.SCALE`.
    scale_limit: ClassVar[int] = 0

    def __init__(self, parameters: BackendParameters, formulas: Formulas) -> None:
        self.parameters, self.curve, self.formulas = parameters, parameters.curve, formulas

    @abstractmethod
    def get_timings(self) -> dict[str, UnitTimings]:
        """Return each unit's timings by unit name, excluding the cycle of a registered read."""

    @abstractmethod
    def create_unit(self, unit_name: str) -> Unit:
        """Return a new instance of the functional unit named `unit_name`."""

    @property
    def drain_cycles(self) -> int:
        """The number of cycles for which registers without a reset can retain an operand."""
        return 0

    @property
    def min_lut_count(self) -> int:
        """A lower bound that needs no synthesis."""
        return 0

    @property
    def element_shape(self) -> ShapeLike:
        """The shape of a working register."""
        return self.curve.bits

    def encode_element(self, value: Any) -> Value:
        """Return `value`, a constant or an input, in the representation of the working registers."""
        return Value.cast(value)

    def build_bus_adder(self, m: Module, first: Value, second: Value, subtract: Value) -> Value:
        """Return an operand bus's value. `second` is zero unless the word uses one of `bus_opcodes`."""
        return first

    def create_combinational_unit(self, function: Callable[[Value, Value], Value]) -> Unit:
        return CombinationalUnit(function, operand=self.element_shape, result=self.element_shape)

    def create_table_unit(self) -> TableUnit:
        blocks = (schedule.block for program in self.microcode.schedules.values() for schedule in program)
        table = next(block.table for block in blocks if block.table)
        return TableUnit(table, self.curve.bits, self.encode_element, self.element_shape)

    @cached_property
    def target(self) -> Target:
        parameters = self.parameters
        units = self.get_timings()
        for name in *self.curve.coordinates, MASK_INPUT:
            units[name] = {Opcode.INPUT.format_mnemonic(name): Timing(1)}
        units[TABLE_UNIT] = TableUnit.TIMINGS
        return Target(
            units={
                unit_name: {
                    mnemonic: replace(timing, latency=timing.latency + parameters.read_delay)
                    for mnemonic, timing in timings.items()
                }
                for unit_name, timings in units.items()
            },
            bus_opcodes=self.bus_opcodes if parameters.bus_adders else frozenset(),
            direct_opcodes=frozenset(self.direct_operators if parameters.storage == "flip-flops" else ()),
            ladder_registers=parameters.ladder_registers,
            scale_limit=self.scale_limit,
            has_shared_port=parameters.storage == "block-ram",
            max_register_count=parameters.registers,
            drain_cycles=self.drain_cycles + parameters.read_delay,
            bus_squares=parameters.bus_squares,
            write_adder=parameters.write_adder,
            window_width=parameters.window,
            ladder=parameters.ladder,
            masked_swap=parameters.masked_swap,
        )

    @cached_property
    def microcode(self) -> Microcode:
        try:
            return compile_formulas(self.formulas, self.target)
        except CompileError as error:
            raise DesignError(str(error)) from error
