"""Assigns each instruction a unit and a cycle: a list scheduler, run with many seeded priority orders."""

import random
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from math import ceil

from .graph import CompileError
from .liveness import Schedule, Slot
from .lowering import DIRECT_ROUTE, Instruction, LoweredBlock
from .opcode import Opcode
from .target import Target

#: The number of priority orders to try, in a block that runs once and in a loop.
ATTEMPTS_PER_INSTRUCTION = 10
ATTEMPTS_PER_LOOP_INSTRUCTION = 100


class OverwriteHazard(CompileError):
    """Every order that was tried overwrites a loop variable before its last read."""


def get_resources(
    lowered: LoweredBlock, instruction: Instruction, unit: str, target: Target
) -> dict[str, int]:
    """Return the resources that `instruction` occupies on `unit`, as masks of the cycles from its start."""
    timing = instruction.units[unit]
    resources = defaultdict(int, {} if unit == DIRECT_ROUTE else {unit: (1 << timing.interval) - 1})
    if not lowered.is_direct and instruction.operands:
        resources["read ports"] |= 1
    if not lowered.is_direct and instruction.opcode.has_result:
        resources["read ports" if target.has_shared_port else "write port"] |= 1 << timing.latency - 1
    return resources


class Dependencies:
    def __init__(self, lowered: LoweredBlock) -> None:
        instructions, block = lowered.instructions, lowered.block
        producers = {instruction.node: instruction for instruction in instructions}
        writers = defaultdict(list)
        for variable, source in [*zip(block.variables, block.variables, strict=True), *block.swap_pairs]:
            writers[variable.current].append(producers[source.next_value])
        #: For each instruction, those whose results it reads, with the read's offset from its own start.
        self.sources = {
            reader: [(producers[node], offset) for node, offset in reader.timed_reads if node in producers]
            for reader in instructions
        }
        #: Likewise, those that overwrite a loop variable that it reads, and so must end after the read.
        self.overwriters = {
            reader: [(writer, offset) for node, offset in reader.timed_reads for writer in writers[node]]
            for reader in instructions
        }
        #: The length of the critical path from each instruction's start to the block's end.
        self.heights = dict.fromkeys(instructions, 0)
        for reader in reversed(instructions):
            self.heights[reader] += min(timing.latency for timing in reader.units.values())
            for producer, offset in self.sources[reader]:
                height = self.heights[reader] - accepts_forwarding(reader) - offset
                self.heights[producer] = max(self.heights[producer], height)


def accepts_forwarding(instruction: Instruction) -> bool:
    """Return whether `instruction` can read results from their units, a cycle before they are stored."""
    return DIRECT_ROUTE in instruction.units


def schedule_block(lowered: LoweredBlock, target: Target) -> Schedule:
    """Return the shortest schedule found within `target`'s register limit. Ties go to fewer registers."""

    def compute_cost(schedule: Schedule) -> tuple[int, int, int]:
        register_count, limit = schedule.shared_register_count, target.max_register_count
        excess = max(register_count - limit, 0) if limit else 0
        return excess, schedule.cycle_count, register_count + len(schedule.private_live_ranges)

    dependencies = Dependencies(lowered)
    max_height = max(dependencies.heights.values(), default=0)
    rng = random.Random(0)
    effort = ATTEMPTS_PER_LOOP_INSTRUCTION if lowered.block.iteration_count > 1 else ATTEMPTS_PER_INSTRUCTION
    attempt_count = 1 + effort * max(len(lowered.instructions) - 1, 0)
    candidates = []
    for attempt in range(attempt_count):
        jitter = 2 * max_height * attempt / attempt_count
        priorities = {
            instruction: height + rng.uniform(0, jitter)
            for instruction, height in dependencies.heights.items()
        }
        # In-order issue prevents early starts, which only lengthen live ranges.
        in_order = bool(target.max_register_count) and attempt % 2 == 1
        candidates.append(_run_list_scheduler(lowered, target, dependencies, priorities, in_order))
    best = min(filter(None, candidates), key=compute_cost, default=None)
    if best is None:
        raise OverwriteHazard(
            "no order of a loop's instructions reads each variable before it is overwritten"
        )
    return best


def _find_min_delay(busy_cycles: int, requested_cycles: int) -> int:
    """Return the length of the busy run from the first conflict. No shorter delay avoids that run."""
    conflicts = busy_cycles & requested_cycles
    return (busy_cycles + (conflicts & -conflicts) ^ busy_cycles).bit_count() - 1 if conflicts else 0


def _run_list_scheduler(
    lowered: LoweredBlock,
    target: Target,
    dependencies: Dependencies,
    priorities: Mapping[Instruction, float],
    in_order: bool,
) -> Schedule | None:
    """Return the schedule for `priorities`, or None if it overwrites a loop variable before a read."""
    slots: dict[Instruction, Slot] = {}
    reservations: dict[str, int] = defaultdict(int)
    # For each overwriter, the last cycle that reads the value which it replaces.
    last_reads: dict[Instruction, int] = {}
    min_start = 0

    def find_earliest_slot(instruction: Instruction, unit: str) -> Slot:
        latency = instruction.units[unit].latency
        resources = get_resources(lowered, instruction, unit, target).items()
        ready_cycles = [
            slots[source].end - accepts_forwarding(instruction) - offset
            for source, offset in dependencies.sources[instruction]
        ]
        if instruction.opcode is Opcode.LOOK_UP:
            ready_cycles.append(max(lowered.block.digit_width, 1))
        start = max(min_start, last_reads.get(instruction, 0) + 1 - latency, *ready_cycles)
        while delay := max(
            (_find_min_delay(reservations[name] >> start, cycles) for name, cycles in resources), default=0
        ):
            start += delay
        return Slot(unit, start, start + latency)

    def is_ready(instruction: Instruction) -> bool:
        return all(source in slots for source, _ in dependencies.sources[instruction])

    pending = sorted(lowered.instructions, key=priorities.__getitem__, reverse=True)
    while pending:
        instruction = next(filter(is_ready, pending))
        pending.remove(instruction)
        slot = min(
            (find_earliest_slot(instruction, unit) for unit in instruction.units), key=lambda slot: slot.end
        )
        slots[instruction] = slot
        min_start = slot.start if in_order else 0
        for name, cycles in get_resources(lowered, instruction, slot.unit, target).items():
            reservations[name] |= cycles << slot.start
        for overwriter, offset in dependencies.overwriters[instruction]:
            if overwriter in slots and slots[overwriter].end <= slot.start + offset:
                return None
            last_reads[overwriter] = max(last_reads.get(overwriter, 0), slot.start + offset)
    schedule = Schedule(lowered, {instruction: slots[instruction] for instruction in lowered.instructions})
    if lowered.block.iteration_count <= 2:
        return schedule
    return replace(schedule, overlap=_find_max_overlap(schedule, dependencies, reservations.values()))


def _find_max_overlap(schedule: Schedule, dependencies: Dependencies, reservations: Collection[int]) -> int:
    """Return by how many cycles iterations can overlap. Only writes that are not yet needed may overlap."""
    length = schedule.length
    min_periods = [ceil(length / 2)]
    first_reads: dict[Instruction, int] = {}
    for instruction, slot in schedule.slots.items():
        min_periods.append(1 + slot.start + max((offset for _, offset in instruction.timed_reads), default=0))
        if instruction.opcode is Opcode.LOOK_UP:
            # With a registered read, the table samples its digit a cycle late, before the next bit arrives.
            min_periods.append(slot.start + 2)
        for overwriter, offset in dependencies.overwriters[instruction]:
            first_reads[overwriter] = min(first_reads.get(overwriter, length), slot.start + offset)
    swapped_nodes = {variable.next_value for variable, _ in schedule.block.swap_pairs}
    for instruction, slot in schedule.slots.items():
        min_periods.append(slot.end - first_reads.get(instruction, 0))
        if instruction.node in swapped_nodes:
            # A word depends on one mask bit, so late writes must precede the next iteration's swapped writes.
            min_periods.append(length + 1 - slot.end)
    for period in range(max(min_periods), length):
        if not any(cycles >> period & cycles for cycles in reservations):
            return length - period
    return 0
