"""Translates compiled formulas to C functions.

No branch and no address in the C depends on the key: each key bit is used only as a selection mask.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping

from ..accelerator.partitions.programs import Routine, compile_routine, sort_instructions
from ..accelerator.partitions.registers import FIELD_REGISTERS
from ..commands.machine import MASK_INPUT, Formula
from ..compiler.graph import Node
from ..compiler.lowering import Instruction, Operand
from ..compiler.opcode import Opcode
from ..compiler.target import Target
from ..curves.curve import Curve
from ..errors import DesignError
from .c_syntax import format_words

Lines = Iterator[str]
#: For each check, the predicate from words.h that is true if the check fails.
_FAILURE_PREDICATES = {
    Opcode.REQUIRE_ZERO: "!words_is_zero",
    Opcode.CHECK_FAULT: "!words_is_zero",
    Opcode.REQUIRE_NONZERO: "words_is_zero",
    Opcode.REQUIRE_ZERO_TRACE: "words_compute_trace",
}


def _format_function(signature: str, lines: Iterable[str]) -> str:
    body = "".join(f"    {line}\n" for line in lines)
    return f"static {signature}\n{{\n{body}}}\n"


class FormulaWriter(ABC):
    """Emits the loops and the checks. A subclass emits the field operations."""

    def __init__(self, curve: Curve, target: Target) -> None:
        self._curve, self._target = curve, target
        self._constant_names: dict[int, str] = {}
        #: The function name of each distinct ladder step, by its lines.
        self._step_names: dict[tuple[str, ...], str] = {}
        #: The maximum over the routines that have been emitted.
        self.register_count = 0

    @abstractmethod
    def _emit_prologue(self, routine: Routine) -> Lines:
        """Make `routine` the current routine, and yield its first statements."""

    @abstractmethod
    def _emit_load(self, node: Node, words: str) -> Lines:
        """Yield the statements that load the C array `words` into the register of `node`."""

    @abstractmethod
    def _emit_store(self, words: str, operand: Operand) -> Lines:
        """Yield the statements that store `operand`, fully reduced, in the C array `words`."""

    @abstractmethod
    def _emit_arithmetic(self, instruction: Instruction) -> Lines: ...

    def generate_source(self, formulas: Mapping[str, Formula]) -> str:
        """Return a C function for each of `formulas`, named by its key, after the definitions they need."""
        functions = [
            _format_function(
                f"ecc_errors {name}(void)", self._emit_body(compile_routine(formula, self._target))
            )
            for name, formula in formulas.items()
        ]
        constants = "".join(
            f"static const element {name} = {format_words(value, self._curve.element_words)};\n"
            for value, name in self._constant_names.items()
        )
        steps = [
            _format_function(f"CACHE_RESIDENT void {name}(void)", lines)
            for lines, name in self._step_names.items()
        ]
        return "\n".join([constants, *steps, *functions])

    def _declare_constant(self, value: int) -> str:
        """Return the name of a C array that holds `value`."""
        return self._constant_names.setdefault(value, f"constant{len(self._constant_names)}")

    def _emit_body(self, routine: Routine) -> Lines:
        yield "ecc_errors errors = 0;"
        yield from self._emit_prologue(routine)
        has_pending_checks = False
        for schedule in routine.blocks:
            block, instructions = schedule.block, sort_instructions(schedule)
            lines = [line for instruction in instructions for line in self._emit_instruction(instruction)]
            # An invalid point must be rejected before any key bit is used.
            if block.reads_swap_bit and has_pending_checks:
                yield "if (errors)"
                yield "    return errors;"
                has_pending_checks = False
            has_pending_checks |= any(instruction.node.error_code for instruction in instructions)
            if block.reads_swap_bit:
                lines.insert(0, "uint32_t swap = read_swap_mask();")
            if block.is_ladder:
                step_name = self._step_names.setdefault(
                    tuple(lines), f"run_ladder_step{len(self._step_names)}"
                )
                lines = [f"{step_name}();"]
            if block.iteration_count > 1 or block.reads_swap_bit:
                loop_header = f"for (unsigned i = {block.iteration_count}; i > 0; i--) "
                yield f"{loop_header if block.iteration_count > 1 else ''}{{"
                yield from (f"    {line}" for line in lines)
                yield "}"
            else:
                yield from lines
        yield "return errors;"

    def _emit_instruction(self, instruction: Instruction) -> Lines:
        opcode, name, node = instruction.opcode, str(instruction.immediate), instruction.node
        if opcode is Opcode.INPUT:
            words = "job.mask" if name == MASK_INPUT else self._format_coordinate("job.peer", name)
            predicate = "words_is_too_wide"
            yield from self._emit_load(node, words)
        elif opcode is Opcode.OUTPUT:
            words, predicate = self._format_coordinate("job.result", name), "words_is_zero"
            yield from self._emit_store(words, instruction.operands[0])
        elif opcode in _FAILURE_PREDICATES:
            words, predicate = "job.check_operand", _FAILURE_PREDICATES[opcode]
            yield from self._emit_store(words, instruction.operands[0])
        else:
            yield from self._emit_arithmetic(instruction)
        if node.error_code:
            yield f"errors |= make_mask({predicate}({words})) & ECC_ERRORS_{node.error_code.name};"

    def _format_coordinate(self, point: str, coordinate: str) -> str:
        return point if coordinate == self._curve.coordinates[0] else f"{point} + Y_WORD"


class SoftwareWriter(FormulaWriter):
    """Emits calls to arithmetic.h on an array of elements. A selection runs once, into a scratch element."""

    def _emit_prologue(self, routine: Routine) -> Lines:
        self._routine = routine
        self._selection_registers: dict[Node, str] = {}
        self.register_count = max(self.register_count, routine.register_count)
        return iter(())

    def _format_register(self, node: Node) -> str:
        return f"working_registers[{self._routine.registers[node]}]"

    def _format_operand(self, operand: Operand, setup_lines: list[str]) -> str:
        """Return the C expression of `operand`, and append the selections that it needs to `setup_lines`."""
        node = operand.node
        if node.constant is not None:
            return self._declare_constant(node.constant)
        if not operand.arguments:
            return self._format_register(node)
        if node not in self._selection_registers:
            if_clear, if_set = (self._format_operand(argument, setup_lines) for argument in operand.arguments)
            scratch_index = self._routine.register_count + len(self._selection_registers)
            self.register_count = max(self.register_count, scratch_index + 1)
            self._selection_registers[node] = scratch = f"working_registers[{scratch_index}]"
            setup_lines.append(f"field_select({scratch}, swap, {if_set}, {if_clear});")
        return self._selection_registers[node]

    def _emit_load(self, node: Node, words: str) -> Lines:
        if node in self._routine.registers:
            yield f"field_load({self._format_register(node)}, {words});"

    def _emit_store(self, words: str, operand: Operand) -> Lines:
        setup_lines: list[str] = []
        value = self._format_operand(operand, setup_lines)
        yield from setup_lines
        yield f"field_store({words}, {value});"

    def _emit_arithmetic(self, instruction: Instruction) -> Lines:
        setup_lines: list[str] = []
        first_operand, *other_operands = instruction.operands
        arguments = [
            self._format_register(instruction.node),
            self._format_operand(first_operand, setup_lines),
        ]
        for operand in other_operands:
            if instruction.opcode is Opcode.SCALE:
                arguments.append(str(operand.node.constant))
            else:
                arguments.append(self._format_operand(operand, setup_lines))
        yield from setup_lines
        yield f"field_{instruction.mnemonic}({', '.join(arguments)});"


def _list_constants(operand: Operand) -> Iterator[int]:
    if operand.node.constant is not None:
        yield operand.node.constant
    for argument in operand.arguments:
        yield from _list_constants(argument)


class FieldWriter(FormulaWriter):
    """Emits the field coprocessor's instruction words. Constants are loaded into the highest registers."""

    def _emit_prologue(self, routine: Routine) -> Lines:
        self._routine = routine
        constants = dict.fromkeys(
            value
            for instruction in routine.instructions
            for operand in instruction.operands
            for value in _list_constants(operand)
        )
        self._constant_registers = {
            value: FIELD_REGISTERS - 1 - index for index, value in enumerate(constants)
        }
        self.register_count = max(self.register_count, routine.register_count)
        if (required_count := 1 + routine.register_count + len(constants)) > FIELD_REGISTERS:
            raise DesignError(
                f"the formulas need {required_count} registers; the field partition has {FIELD_REGISTERS}"
            )
        for value, register in self._constant_registers.items():
            yield f"write_operand({self._declare_constant(value)});"
            yield f"queue_instruction(LOAD | TARGET({register}));"

    def _get_register(self, operand: Operand, swap_bit: int) -> int:
        node = operand.node
        if node.opcode is Opcode.SELECT and operand.arguments:
            return self._get_register(operand.arguments[swap_bit], swap_bit)
        if node.constant is not None:
            return self._constant_registers[node.constant]
        return 1 + self._routine.registers[node]

    def _format_word(
        self, mnemonic: str, node: Node | None, operands: tuple[Operand, ...], swap_bit: int
    ) -> str:
        """Return the C expression of the instruction word for one value of `swap_bit`."""
        fields = [mnemonic.upper()]
        if node in self._routine.registers:
            fields.append(f"TARGET({1 + self._routine.registers[node]})")
        if mnemonic == Opcode.SQUARE:
            operands = operands[0], operands[0]
        for side, operand in zip(("LEFT", "RIGHT"), operands, strict=False):
            is_sum = operand.arguments and operand.node.opcode is not Opcode.SELECT
            terms = zip((side, f"{side}_TERM"), operand.arguments if is_sum else [operand], strict=False)
            fields += [f"{name}({self._get_register(term, swap_bit)})" for name, term in terms]
            if is_sum and operand.node.opcode is Opcode.SUBTRACT:
                fields.append(f"{side}_MINUS")
        return " | ".join(fields)

    def _format_instruction(self, mnemonic: str, node: Node | None, *operands: Operand) -> str:
        if_clear, if_set = (self._format_word(mnemonic, node, operands, swap_bit) for swap_bit in (0, 1))
        word = if_clear if if_clear == if_set else f"word_select(swap, {if_set}, {if_clear})"
        return f"queue_instruction({word});"

    def _emit_load(self, node: Node, words: str) -> Lines:
        yield f"write_operand({words});"
        yield self._format_instruction("load", node)

    def _emit_store(self, words: str, operand: Operand) -> Lines:
        yield self._format_instruction("store", None, operand)
        yield f"read_result({words});"

    def _emit_arithmetic(self, instruction: Instruction) -> Lines:
        yield self._format_instruction(instruction.mnemonic, instruction.node, *instruction.operands)
