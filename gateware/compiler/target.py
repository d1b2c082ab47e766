"""The compiler's description of a datapath."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..commands.machine import STANDARD_LADDER
from .opcode import Immediate, Opcode


@dataclass(frozen=True)
class Timing:
    #: The cycles from reading the operands to the first cycle that can read the result from its register.
    latency: int
    #: The cycles from reading the operands to the first cycle in which the unit can start again.
    interval: int = 1


#: The operations of one unit, by mnemonic.
UnitTimings = dict[str, Timing]


@dataclass(frozen=True, kw_only=True)
class Target:
    """Functional units around a register file. The buses issue one operation and store one result a cycle."""

    #: By unit name.
    units: Mapping[str, UnitTimings]
    #: The operations on two registers that an operand bus performs with no extra cycle.
    bus_opcodes: frozenset[Opcode] = frozenset()
    #: How many times an operand bus can then square its value.
    bus_squares: int = 0
    #: Whether the write bus can add a register to a multiplication's result.
    write_adder: bool = False
    #: If not empty, the ladder step bypasses the buses, and each operand and result has a direct route.
    #: The routes perform these operations, nested to any depth.
    direct_opcodes: frozenset[Opcode] = frozenset()
    #: Whether a direct step's temporaries have private registers, which `max_register_count` excludes.
    ladder_registers: bool = False
    #: A multiplication whose right operand is a constant below this limit becomes `Opcode.SCALE`.
    scale_limit: int = 0
    #: Whether a write occupies a port that reads need.
    has_shared_port: bool = False
    max_register_count: int | None = None
    #: The idle cycles after which no unit retains anything of its last operands.
    drain_cycles: int = 0
    #: The attributes of `Machine`.
    window_width: int = 0
    ladder: str = STANDARD_LADDER
    #: Whether the datapath draws the mask bits that `Machine.repeat` allows.
    masked_swap: bool = False

    def find_units(self, opcode: Opcode, immediate: Immediate = None) -> dict[str, Timing]:
        """Return the operation's timing on each unit that supports it, by unit name."""
        mnemonic = opcode.format_mnemonic(immediate)
        return {name: timings[mnemonic] for name, timings in self.units.items() if mnemonic in timings}
