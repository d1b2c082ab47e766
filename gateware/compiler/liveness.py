"""Live ranges and register allocation.

A live range is an integer, in which bit c is set if the value needs a register in cycle c.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from .graph import Block, Node
from .lowering import Instruction, LoweredBlock


@dataclass(frozen=True)
class Slot:
    unit: str
    start: int
    #: The first cycle that can read the result from a register. The unit outputs it in the previous cycle.
    end: int


@dataclass(frozen=True)
class Schedule:
    lowered: LoweredBlock
    slots: dict[Instruction, Slot]
    #: The number of cycles for which an iteration still writes results after the next has begun.
    overlap: int = 0

    @property
    def block(self) -> Block:
        return self.lowered.block

    @cached_property
    def length(self) -> int:
        return max((slot.end for slot in self.slots.values()), default=1)

    @property
    def period(self) -> int:
        return self.length - self.overlap

    @property
    def cycle_count(self) -> int:
        return self.period * self.block.iteration_count + self.overlap

    @cached_property
    def live_ranges(self) -> dict[Node, int]:
        """Values that are only forwarded are omitted. A loop variable is keyed by its `current` node."""
        block = self.block
        definitions = {instruction.node: slot.end for instruction, slot in self.slots.items()}
        variables = {variable.current for variable in block.variables}
        next_values = (variable.next_value for variable in block.variables)
        last_uses = dict.fromkeys([*self.lowered.live_out, *next_values], self.length)
        for instruction, slot in self.slots.items():
            for node, offset in instruction.timed_reads:
                is_invariant = block.iteration_count > 1 and node not in definitions and node not in variables
                last_use = self.length if is_invariant else slot.start + offset
                last_uses[node] = max(last_uses.get(node, 0), last_use)
        ranges = {node: (2 << last) - (1 << definitions.get(node, 0)) for node, last in last_uses.items()}
        for variable in block.variables:
            ranges[variable.current] = ranges.pop(variable.current, 1) | ranges.pop(variable.next_value)
        for variable, partner in block.swap_pairs:
            ranges[variable.current] |= ranges[partner.current]
        return {node: cycles for node, cycles in ranges.items() if cycles}

    @cached_property
    def private_live_ranges(self) -> dict[Node, int]:
        """The live ranges of the values in the block's private registers."""
        if not self.lowered.has_private_registers:
            return {}
        results = (instruction.node for instruction in self.slots)
        return {node: self.live_ranges[node] for node in results if node in self.live_ranges}

    @cached_property
    def shared_live_ranges(self) -> dict[Node, int]:
        return {
            node: cycles for node, cycles in self.live_ranges.items() if node not in self.private_live_ranges
        }

    @cached_property
    def shared_register_count(self) -> int:
        return len(set(assign_registers(self.shared_live_ranges).values()))


def assign_registers(live_ranges: Mapping[Node, int]) -> dict[Node, int]:
    """Colour `live_ranges`: in order of definition, a value takes the free register that is reused soonest.

    In straight-line code, that uses the minimum number of registers. In a loop, it also fills the gaps
    between a variable's last use and its next definition.
    """
    occupancy: list[int] = []
    registers = {}
    for node in sorted(live_ranges, key=lambda node: _find_first_set(live_ranges[node])):
        cycles = live_ranges[node]
        free_registers = [register for register, occupied in enumerate(occupancy) if not occupied & cycles]
        never_reused = 1 << max(map(int.bit_length, occupancy), default=0)
        end = cycles.bit_length()
        registers[node] = min(
            free_registers,
            key=lambda register: _find_first_set(occupancy[register] >> end or never_reused),
            default=len(occupancy),
        )
        if not free_registers:
            occupancy.append(0)
        occupancy[registers[node]] |= cycles
    return registers


def _find_first_set(cycles: int) -> int:
    return (cycles & -cycles).bit_length()


def allocate_registers(program: list[Schedule]) -> dict[Node, int]:
    """Return each value's shared register. The ladder's come first, so programs share its direct routes."""
    # A loop variable is coalesced with its initial value.
    representatives: dict[Node, Node] = {}
    live_ranges: dict[Node, int] = {}
    first_cycle = 0
    for schedule in program:
        for variable in schedule.block.variables:
            representative = representatives[variable.initial]
            representatives[variable.current] = representatives[variable.next_value] = representative
        for node, cycles in schedule.shared_live_ranges.items():
            representative = representatives.setdefault(node, node)
            live_ranges[representative] = live_ranges.get(representative, 0) | cycles << first_cycle
        first_cycle += schedule.length
    assignment = assign_registers(live_ranges)
    registers = {node: assignment[representative] for node, representative in representatives.items()}
    ladders = [schedule for schedule in program if schedule.block.is_ladder]
    ladder_nodes = [variable.current for ladder in ladders for variable in ladder.block.variables]
    ladder_nodes += [instruction.node for ladder in ladders for instruction in ladder.slots]
    order = list(dict.fromkeys(registers[node] for node in [*ladder_nodes, *registers] if node in registers))
    return {node: order.index(register) for node, register in registers.items()}
