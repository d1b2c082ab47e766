"""Compiles formulas to microcode: one word for each cycle, or for each long run of idle cycles."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from itertools import groupby

from ..commands.machine import Formula, Formulas
from ..commands.program import FormulaErrorCode, Program
from .graph import CompileError, Node, trace_formula
from .liveness import Schedule, allocate_registers, assign_registers
from .lowering import DIRECT_ROUTE, Operand, copy_next_values, lower_blocks
from .opcode import Immediate, Opcode
from .schedule import OverwriteHazard, schedule_block
from .target import Target

#: Shorter runs of idle cycles take one word a cycle, so that a fast design needs no wait counter.
MIN_WAIT_CYCLES = 8
WIPE_ADDRESS = 1


class Source(StrEnum):
    """The signals at which a `Route` can start. Only the datapath uses the last three."""

    REGISTER = auto()
    UNIT = auto()
    OPERAND_BUS = auto()
    BUS_ADDER = auto()
    WRITE_BUS = auto()


@dataclass(frozen=True)
class Route:
    """The origin of a value: a source, a constant, or an operation on other routes."""

    kind: Source | Opcode
    arguments: tuple["Route", ...] = ()
    #: The index of the register or bus, the name of the unit, or the constant.
    value: int | str = 0

    def resolve_selects(self, swap: int) -> "Route":
        """Return the route that results when the swap bit is `swap`."""
        if self.kind is Opcode.SELECT:
            return self.arguments[swap].resolve_selects(swap)
        return replace(self, arguments=tuple(argument.resolve_selects(swap) for argument in self.arguments))


ZERO = Route(Opcode.CONSTANT, value=0)


@dataclass(frozen=True)
class Issue:
    """The start of an operation on a unit."""

    opcode: Opcode
    immediate: Immediate
    operands: tuple[Route, ...]

    @property
    def mnemonic(self) -> str:
        return self.opcode.format_mnemonic(self.immediate)


@dataclass
class Word:
    #: The operation that each unit starts, by unit name.
    issues: dict[str, Issue] = field(default_factory=dict)
    #: The value written to each register, by register index.
    writes: dict[int, Route] = field(default_factory=dict)
    #: The error to report if a unit's check has failed, by unit name.
    checks: dict[str, FormulaErrorCode] = field(default_factory=dict)
    #: Whether operands and results use direct routes in place of the buses.
    is_direct: bool = False
    #: The number of additional cycles for which the sequencer stays on this word.
    wait_cycles: int = 0
    #: On a loop's last word: the address of its first word, and the number of jumps back to it.
    loop: tuple[int, int] | None = None
    advances_scalar: bool = False
    advances_row: bool = False
    #: Whether `ladder_cycles` includes this word's cycles.
    is_counted: bool = False
    clears_result: bool = False
    wipes: bool = False
    jumps_to_wipe: bool = False
    #: The alternate word. Its `issues` and `writes` replace this word's when the mask bit is 1.
    swapped_word: "Word | None" = None
    #: Whether the previous iteration's mask bit selects `swapped_word`.
    uses_previous_mask_bit: bool = False

    def select_variant(self, mask_bit: int) -> "Word":
        return self.swapped_word if mask_bit and self.swapped_word else self


@dataclass(frozen=True)
class Microcode:
    """An abort or a reset jumps to word 0. The wipe follows from `WIPE_ADDRESS` to `idle_address`."""

    words: list[Word]
    idle_address: int
    register_count: int
    schedules: dict[Program, list[Schedule]]
    allocations: dict[Program, dict[Node, int]]
    entry_addresses: dict[Program, int] = field(default_factory=dict)
    #: The cycles from each program's first word to the idle word.
    cycle_counts: dict[Program, int] = field(default_factory=dict)
    #: How many times each program advances the scalar.
    scalar_bit_counts: dict[Program, int] = field(default_factory=dict)
    #: The cycles from each program's first word to its first multiplication by an inverse, which is where
    #: the affine result starts.
    affine_cycle: dict[Program, int] = field(default_factory=dict)

    @property
    def unit_names(self) -> list[str]:
        """The units that the microcode uses, in order of first use."""
        return list(dict.fromkeys(name for word in self.words for name in word.issues))


def compile_formulas(formulas: Formulas, target: Target) -> Microcode:
    schedules = {program: schedule_formula(formula, target) for program, formula in formulas.items()}
    allocations = {program: allocate_registers(blocks) for program, blocks in schedules.items()}
    shared_count, limit = _count_registers(allocations.values()), target.max_register_count
    if limit and shared_count > limit:
        raise CompileError(f"registers must be at least {shared_count} for this design, not {limit}")
    for program, blocks in schedules.items():
        for schedule in blocks:
            private_registers = assign_registers(schedule.private_live_ranges)
            allocations[program] |= {node: shared_count + index for node, index in private_registers.items()}
    register_count = _count_registers(allocations.values())

    words = [Word(clears_result=True), *_emit_wipe(register_count, target), Word()]
    microcode = Microcode(words, len(words) - 1, register_count, schedules, allocations)
    for program in schedules:
        _append_program(microcode, program)
    return microcode


def schedule_formula(formula: Formula, target: Target) -> list[Schedule]:
    """Schedule each block. If a ladder's results would overwrite its operands, copy some of its variables."""

    def schedule_with_copies(copied_variables: slice) -> list[Schedule]:
        blocks = trace_formula(formula, target)
        for block in blocks:
            if block.is_ladder:
                copy_next_values(block, range(len(block.variables))[copied_variables])
        return [schedule_block(lowered, target) for lowered in lower_blocks(blocks, target)]

    for copied_variables in slice(0), slice(1), slice(1, 2):
        with suppress(OverwriteHazard):
            return schedule_with_copies(copied_variables)
    return schedule_with_copies(slice(None))


def _count_registers(allocations: Iterable[Mapping[Node, int]]) -> int:
    return 1 + max(register for allocation in allocations for register in allocation.values())


def _emit_wipe(register_count: int, target: Target) -> list[Word]:
    """Flip-flops clear in one cycle, and a RAM one word a cycle. Two more cycles clear its read data."""
    ram_addresses = range(0 if target.direct_opcodes else register_count)
    words = [Word(writes={address: ZERO}, wipes=True) for address in ram_addresses]
    return words + [Word(wipes=True) for _ in range(max(target.drain_cycles - len(words), 2))]


def _append_program(microcode: Microcode, program: Program) -> None:
    """Append the words of `program` to `microcode`, and record its entry address and its counts."""
    words = microcode.words
    microcode.entry_addresses[program] = len(words)
    cycle_count = bit_count = 0
    is_bit_ready = False  # A ladder also advances the scalar after its last iteration.
    final_checks = {}
    for schedule in microcode.schedules[program]:
        block = schedule.block
        if block.reads_swap_bit and not is_bit_ready:
            # A loop's last word would advance the scalar in every iteration, so a separate word follows it.
            if not cycle_count or words[-1].loop or words[-1].advances_scalar:
                words.append(Word())
                cycle_count += 1
            words[-1].advances_scalar = True
            bit_count += 1
        if block.reads_swap_bit:
            is_bit_ready = block.is_ladder
        if starts := [slot.start for instruction, slot in schedule.slots.items() if instruction.removes_mask]:
            microcode.affine_cycle.setdefault(program, cycle_count + min(starts))
        for instruction, slot in schedule.slots.items():
            if instruction.opcode is Opcode.LOOK_UP:
                # The table's check passes only in its last row.
                final_checks[slot.unit] = FormulaErrorCode.FAULT
        words += _emit_block(schedule, microcode.allocations[program], len(words))
        cycle_count += schedule.cycle_count
        bit_count += block.iteration_count * (block.is_ladder + block.digit_width)
    words.append(Word(jumps_to_wipe=True, checks=final_checks))
    microcode.cycle_counts[program] = cycle_count + microcode.idle_address
    microcode.scalar_bit_counts[program] = bit_count


def _create_idle_word(schedule: Schedule) -> Word:
    return Word(is_counted=schedule.block.is_counted, is_direct=schedule.lowered.is_direct)


def _emit_iteration(schedule: Schedule, registers: Mapping[Node, int]) -> list[Word]:
    """Return one word for each cycle of one iteration."""
    result_slots = {instruction.node: slot for instruction, slot in schedule.slots.items()}

    def route_operand(operand: Operand, cycle: int) -> Route:
        node = operand.node
        if operand.arguments:
            return Route(node.opcode, tuple(route_operand(argument, cycle) for argument in operand.arguments))
        if node.constant is not None:
            return Route(Opcode.CONSTANT, value=node.constant)
        if node in result_slots and result_slots[node].end > cycle:
            return Route(Source.UNIT, value=result_slots[node].unit)
        return Route(Source.REGISTER, value=registers[node])

    words = [_create_idle_word(schedule) for _ in range(schedule.length)]
    for instruction, slot in schedule.slots.items():
        node, last_word = instruction.node, words[slot.end - 1]
        operands = tuple(route_operand(operand, slot.start) for operand in instruction.operands)
        if slot.unit != DIRECT_ROUTE:
            words[slot.start].issues[slot.unit] = Issue(instruction.opcode, instruction.immediate, operands)
        if node in registers:
            result = operands[0] if slot.unit == DIRECT_ROUTE else Route(Source.UNIT, value=slot.unit)
            if instruction.addend:
                result = Route(Opcode.ADD, (result, route_operand(instruction.addend, slot.end - 1)))
            last_word.writes[registers[node]] = result
        if node.error_code:
            last_word.checks[slot.unit] = node.error_code
    return words


def _merge_late_writes(word: Word, late_word: Word) -> Word:
    """Return `word` with the writes of `late_word`, which belongs to the previous iteration."""

    def merge_variant(mask_bit: int) -> Word:
        variant = word.select_variant(mask_bit)
        return replace(variant, writes=variant.writes | late_word.select_variant(mask_bit).writes)

    return replace(
        merge_variant(0),
        swapped_word=merge_variant(1) if word.swapped_word or late_word.swapped_word else None,
        uses_previous_mask_bit=late_word.uses_previous_mask_bit,
    )


def _compress_waits(words: list[Word], idle_word: Word) -> list[Word]:
    """Replace each long run of `idle_word` with one waiting word. The last word never waits."""
    compressed = []
    for is_idle, group in groupby(words[:-1], key=idle_word.__eq__):
        run = list(group)
        if is_idle and len(run) >= MIN_WAIT_CYCLES:
            run = [replace(idle_word, wait_cycles=len(run) - 1)]
        compressed += run
    return [*compressed, words[-1]]


def _emit_block(schedule: Schedule, registers: Mapping[Node, int], address: int) -> list[Word]:
    """Return the block's words, the first of which goes to `address`."""
    block, idle_word = schedule.block, _create_idle_word(schedule)
    words = _emit_iteration(schedule, registers)
    if block.swap_pairs:
        swapped = {
            variable.next_value: registers[partner.next_value] for variable, partner in block.swap_pairs
        }
        for cycle, swapped_word in enumerate(_emit_iteration(schedule, {**registers, **swapped})):
            if swapped_word != words[cycle]:
                words[cycle].swapped_word = swapped_word
                words[cycle].uses_previous_mask_bit = cycle >= schedule.period
    if block.table:
        words[0].advances_row = True
        for word in words[: block.digit_width]:
            word.advances_scalar = True
    if block.iteration_count == 1:
        return _compress_waits(words, idle_word)

    body, epilogue = words[: schedule.period], words[schedule.period :]
    body[-1].advances_scalar |= block.reads_swap_bit
    # The first iteration has no late writes of a previous iteration, so it is peeled off the loop.
    prologue = _compress_waits(body, idle_word) if epilogue else []
    late_words = [*epilogue, *[idle_word] * (len(body) - len(epilogue))]
    kernel = _compress_waits(list(map(_merge_late_writes, body, late_words)), idle_word)
    kernel[-1].loop = address + len(prologue), block.iteration_count - (2 if prologue else 1)
    return [*prologue, *kernel, *epilogue]
