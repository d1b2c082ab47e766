"""Compiles formulas for a CPU, which runs one field operation at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ...backends.base import Backend
from ...backends.registry import create_backend
from ...commands.machine import MASK_INPUT, STANDARD_LADDER, Formula
from ...compiler.graph import Node, trace_formula
from ...compiler.liveness import Schedule, allocate_registers
from ...compiler.lowering import Instruction, lower_blocks
from ...compiler.microcode import schedule_formula
from ...compiler.opcode import EXACT_CHECK_OPCODES, Opcode
from ...compiler.target import Target, Timing
from ...curves.curve import Curve
from ...curves.fields import PrimeField
from ...design import Design

#: The bound on the `factor` of `field_scale` in arithmetic_25519.c.
_SOFTWARE_SCALE_LIMIT = 1 << 26
#: The operations that firmware/driver/partitions/arithmetic.h has for every design.
_SOFTWARE_OPCODES = (
    Opcode.ADD,
    Opcode.SUBTRACT,
    Opcode.MULTIPLY,
    Opcode.SQUARE,
    Opcode.SCALE,
    Opcode.MOVE,
    Opcode.LOW_BIT,
)


@dataclass(frozen=True)
class Routine:
    """A formula that has been scheduled and register-allocated for a serial target."""

    blocks: list[Schedule]
    #: Each value's register, numbered from 0. An operation's destination may alias one of its operands.
    registers: dict[Node, int]

    @property
    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from sort_instructions(block)

    @property
    def register_count(self) -> int:
        return 1 + max(self.registers.values())


def sort_instructions(block: Schedule) -> list[Instruction]:
    """Return the instructions of `block` in the order of execution."""
    return sorted(block.slots, key=lambda instruction: block.slots[instruction].start)


def compile_routine(formula: Formula, target: Target) -> Routine:
    blocks = schedule_formula(formula, target)
    return Routine(blocks, allocate_registers(blocks))


def _create_serial_target(mnemonics: list[str], bus_opcodes: frozenset[Opcode], scale_limit: int) -> Target:
    return Target(
        units={"cpu": dict.fromkeys(mnemonics, Timing(1))}, bus_opcodes=bus_opcodes, scale_limit=scale_limit
    )


def create_software_target(curve: Curve, *, has_half_trace: bool) -> Target:
    """Return the target of the C field arithmetic, which `software` and `point` use."""
    mnemonics: list[str] = [
        *_SOFTWARE_OPCODES,
        *EXACT_CHECK_OPCODES,
        *map(Opcode.INPUT.format_mnemonic, (*curve.coordinates, MASK_INPUT)),
        *map(Opcode.OUTPUT.format_mnemonic, curve.coordinates),
    ]
    if has_half_trace:
        mnemonics.append(Opcode.HALF_TRACE)
    scale_limit = _SOFTWARE_SCALE_LIMIT if isinstance(curve.field, PrimeField) else 0
    return _create_serial_target(mnemonics, frozenset(), scale_limit)


def create_field_backend(design: Design) -> Backend:
    """Return the back end of the `field` partition: `design` without the features that need microcode.

    The CPU runs the inversion as a formula, and is too slow to keep two multipliers busy.
    """
    powers = set(design.powers)
    if design.bus_squares:
        powers.add(1)
    field_design = replace(
        design,
        multipliers=1,
        divsteps=False,
        window=0,
        powers=tuple(sorted(powers)),
        ladder=STANDARD_LADDER,
        storage="lut-ram" if design.storage == "flip-flops" else design.storage,
        registers=None,
        ladder_registers=False,
        bus_squares=0,
        write_adder=False,
    )
    return create_backend(field_design)


def create_field_target(backend: Backend) -> Target:
    """Return the target of the `field` partition.

    It fuses and stores the same sums as the microcode of `backend`, so the proof of the limbs' bounds holds.
    """
    target = backend.target
    mnemonics = [mnemonic for timings in target.units.values() for mnemonic in timings]
    return _create_serial_target(mnemonics, target.bus_opcodes, target.scale_limit)


def map_field_operations(backend: Backend) -> dict[str, str | None]:
    """Return the name of each coprocessor operation's unit, or None, in the order of the opcodes from 1."""
    timings = backend.get_timings()
    unit_names = {mnemonic: unit_name for unit_name in reversed(timings) for mnemonic in timings[unit_name]}
    target = create_field_target(backend)
    used_mnemonics = {
        instruction.mnemonic
        for formula in backend.formulas.values()
        for code in lower_blocks(trace_formula(formula, target), target)
        for instruction in code.instructions
        if instruction.opcode.has_result and instruction.opcode is not Opcode.INPUT
    }
    return {
        "load": None,
        "store": unit_names[get_store_mnemonic(backend)],
        **{mnemonic: unit_names[mnemonic] for mnemonic in sorted(used_mnemonics)},
    }


def get_store_mnemonic(backend: Backend) -> str:
    """Return the mnemonic of the unit operation that implements the coprocessor's `store`."""
    return Opcode.OUTPUT.format_mnemonic(backend.curve.coordinates[0])
