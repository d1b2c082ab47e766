"""A design's scheduled ladder step, and a lower bound on the length of any schedule of it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import ceil, gcd

from ..gateware.backends.registry import create_backend
from ..gateware.commands.program import Program
from ..gateware.compiler.graph import Node
from ..gateware.compiler.lowering import DIRECT_ROUTE, LoweredBlock, Operand
from ..gateware.compiler.opcode import Opcode
from ..gateware.compiler.schedule import Dependencies, accepts_forwarding, get_resources
from ..gateware.compiler.target import Target
from ..gateware.design import Design
from ..gateware.errors import DesignError

_INFIX_OPERATORS: dict[str, str] = {
    Opcode.ADD: "+",
    Opcode.SUBTRACT: "-",
    Opcode.MULTIPLY: "*",
    Opcode.SCALE: "*",
    Opcode.SELECT: "|",
}


@dataclass(frozen=True)
class Operation:
    """One scheduled instruction. The field names are those of `eccsoc schedule --json`."""

    unit: str
    name: str
    #: The instruction as an assignment between registers.
    text: str
    start: int
    #: The first cycle in which the unit can start another operation.
    free: int
    #: The first cycle in which the result is in its register.
    end: int


@dataclass(frozen=True)
class LadderStep:
    """One iteration of the ladder. The field names are those of `eccsoc schedule --json`."""

    design: str
    curve: str
    #: The cycle count from the step's first read to its last write.
    cycles: int
    #: The initiation interval. It is less than `cycles` if consecutive steps overlap.
    period: int
    #: The number of steps in an exchange.
    steps: int
    lower_bound: int
    #: The lower bound that each resource, and the critical path, imposes.
    bounds: dict[str, int]
    #: The number of busy cycles of each unit and port.
    busy: dict[str, int]
    #: The number of live registers in each cycle.
    live: list[int]
    #: The number of working registers in the design.
    registers: int
    operations: list[Operation]

    @property
    def units(self) -> list[str]:
        return sorted({operation.unit for operation in self.operations})


def analyse_ladder_step(design: Design) -> LadderStep:
    """Return the ladder step of `design`. Raise `DesignError` if its partition runs the ladder on the CPU."""
    if design.partition in ("software", "field"):
        raise DesignError(f"the {design.partition} partition's ladder runs on the CPU, and has no schedule")
    backend = create_backend(design)
    program = backend.microcode.schedules[Program.ECDH]
    step = next(schedule for schedule in program if schedule.block.is_ladder)
    registers = backend.microcode.allocations[Program.ECDH]
    names = {node: f"r{index}" for node, index in registers.items()}
    busy: dict[str, int] = defaultdict(int)
    operations = []
    for instruction, slot in sorted(step.slots.items(), key=lambda item: (item[1].start, item[1].unit)):
        for name, cycles in get_resources(step.lowered, instruction, slot.unit, backend.target).items():
            busy[name] += cycles.bit_count()
        in_flight_names = {
            other.node: other_slot.unit
            for other, other_slot in step.slots.items()
            if other_slot.end > slot.start and other_slot.unit != DIRECT_ROUTE
        }
        text = _format_expression(
            instruction.mnemonic,
            [_format_operand(operand, names | in_flight_names) for operand in instruction.operands],
        )
        if instruction.addend:
            text += f" + {_format_operand(instruction.addend, names)}"
        if instruction.node in registers:
            text = f"r{registers[instruction.node]} = {text}"
        free = slot.start + instruction.units[slot.unit].interval
        operations.append(Operation(slot.unit, instruction.mnemonic, text, slot.start, free, slot.end))
    bounds = dict(_compute_lower_bounds(step.lowered, backend.target))
    return LadderStep(
        design=design.name,
        curve=design.curve.name,
        cycles=step.length,
        period=step.period,
        steps=step.block.iteration_count,
        lower_bound=max(bounds.values()),
        bounds=bounds,
        busy=dict(sorted(busy.items())),
        live=[
            sum(live_range >> cycle & 1 for live_range in step.live_ranges.values())
            for cycle in range(step.length)
        ],
        registers=backend.microcode.register_count,
        operations=operations,
    )


def _format_operand(operand: Operand, names: Mapping[Node, str]) -> str:
    if not operand.arguments:
        return "constant" if operand.node.constant is not None else names[operand.node]
    text = _format_expression(
        operand.node.opcode, [_format_operand(argument, names) for argument in operand.arguments]
    )
    return f"({text})" if operand.node.opcode in _INFIX_OPERATORS else text


def _format_expression(operation: str, operands: list[str]) -> str:
    if operation in _INFIX_OPERATORS:
        return f" {_INFIX_OPERATORS[operation]} ".join(operands)
    return {Opcode.MOVE.value: "{1}", Opcode.SQUARE.value: "{1}^2"}.get(operation, "{0}({1})").format(
        operation, *operands[:1]
    )


def _compute_lower_bounds(code: LoweredBlock, target: Target) -> Iterator[tuple[str, int]]:
    """Yield the critical path's length, and then Carlier's bound for each resource, with their names.

    For any subset of a resource's usages, Carlier's bound is the smallest head (the earliest start), plus
    their total busy cycles, plus the smallest tail (the cycles that must follow).
    """
    dependencies = Dependencies(code)
    yield "longest path", max(dependencies.heights.values())
    ready_cycles: dict[object, int] = {}
    usages_by_pool = defaultdict(list)
    for instruction in code.instructions:
        unit, timing = min(instruction.units.items(), key=lambda item: item[1].latency)
        head = max(
            [
                0,
                *(
                    ready_cycles[source] - accepts_forwarding(instruction) - slack
                    for source, slack in dependencies.sources[instruction]
                ),
            ]
        )
        ready_cycles[instruction] = head + timing.latency
        for name, cycles in get_resources(code, instruction, unit, target).items():
            pool = tuple(instruction.units) if name == unit else (name,)
            first, last = (cycles & -cycles).bit_length() - 1, cycles.bit_length()
            usages_by_pool[pool].append(
                (head + first, cycles.bit_count(), dependencies.heights[instruction] - last)
            )
    for pool, usages in usages_by_pool.items():
        # The busy time of each unit in a pool is a multiple of the greatest common divisor of the usages.
        granularity = gcd(*(length for _, length, _ in usages))
        bounds = (
            head + ceil(work / (granularity * len(pool))) * granularity + tail
            for head, _, _ in usages
            for _, _, tail in usages
            if (
                work := sum(
                    length
                    for usage_head, length, usage_tail in usages
                    if usage_head >= head and usage_tail >= tail
                )
            )
        )
        yield ", ".join(pool), max(bounds)
