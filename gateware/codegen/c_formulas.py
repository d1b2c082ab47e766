"""A curve's formulas as C, for `ecc_formulas.h`. The drivers in firmware/driver/partitions/ include it.

The C has no branch and no address that depends on the key: a bit of it is a mask.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping

from ..accelerator.partitions import registers as reg
from ..accelerator.partitions.programs import (
    Routine,
    compile_routine,
    field_arithmetic,
    field_operations,
    field_target,
    in_order,
    software_target,
)
from ..commands.formulas import get_formulas
from ..commands.machine import MASK_INPUT, Machine
from ..commands.program import Program
from ..compiler.graph import Node
from ..compiler.lowering import Instruction, Operand
from ..compiler.opcode import Opcode
from ..compiler.target import Target
from ..curves.curve import Curve
from ..curves.fields import BinaryField
from ..design import Design
from ..errors import DesignError
from .c_syntax import format_words

Lines = Iterator[str]
#: For each check, the test in words.h under which it fails.
FAILS = {
    Opcode.REQUIRE_ZERO: "!words_zero",
    Opcode.CHECK_FAULT: "!words_zero",
    Opcode.REQUIRE_NONZERO: "words_zero",
    Opcode.REQUIRE_ZERO_TRACE: "words_trace",
}


def _function(signature: str, lines: Lines) -> str:
    body = "".join(f"    {line}\n" for line in lines)
    return f"static {signature}\n{{\n{body}}}\n"


class Writer(ABC):
    """Writes the loops and the checks. A subclass writes the field operations."""

    def __init__(self, curve: Curve, target: Target) -> None:
        self._curve, self._target = curve, target
        self._constants: dict[int, str] = {}
        #: Each distinct ladder step's name, by its definition.
        self._steps: dict[str, str] = {}
        #: How many registers the routines so far need.
        self.registers = 0

    @abstractmethod
    def begin(self, routine: Routine) -> Lines:
        """Makes it the routine that the other methods write, and gives what must come first in it."""

    @abstractmethod
    def load(self, node: Node, words: str) -> Lines: ...

    @abstractmethod
    def store(self, words: str, operand: Operand) -> Lines: ...

    @abstractmethod
    def operate(self, instruction: Instruction) -> Lines: ...

    def constant(self, value: int) -> str:
        return self._constants.setdefault(value, f"constant{len(self._constants)}")

    def source(self, formulas: Mapping[str, Callable[[Machine], object]]) -> str:
        functions = [
            _function(f"ecc_errors formula_{name}(void)", self._body(compile_routine(formula, self._target)))
            for name, formula in formulas.items()
        ]
        constants = "".join(
            f"static const element {name} = {format_words(value, self._curve.element_words)};\n"
            for value, name in self._constants.items()
        )
        steps = [text.replace("NAME", name) for text, name in self._steps.items()]
        return "\n".join([constants, *steps, *functions])

    def _body(self, routine: Routine) -> Lines:
        yield "ecc_errors errors = 0;"
        yield from self.begin(routine)
        checked = False
        for schedule in routine.blocks:
            block, instructions = schedule.block, in_order(schedule)
            lines = [line for instruction in instructions for line in self._instruction(instruction)]
            if block.reads_swap_bit and checked:
                yield "if (errors)"
                yield "    return errors;"
                checked = False
            checked |= any(instruction.node.error_code for instruction in instructions)
            if block.reads_swap_bit:
                lines.insert(0, "uint32_t swap = next_swap();")
            if block.is_ladder:
                text = _function("HOT void NAME(void)", iter(lines))
                lines = [f"{self._steps.setdefault(text, f'ladder_step{len(self._steps)}')}();"]
            if block.iteration_count > 1 or block.reads_swap_bit:
                opening = (
                    f"for (unsigned i = {block.iteration_count}; i > 0; i--) {{"
                    if block.iteration_count > 1
                    else "{"
                )
                lines = [opening, *(f"    {line}" for line in lines), "}"]
            yield from lines
        yield "return errors;"

    def _instruction(self, instruction: Instruction) -> Lines:
        opcode, name = instruction.opcode, str(instruction.immediate)
        node = instruction.node
        if opcode is Opcode.INPUT:
            words, fails = "job.mask" if name == MASK_INPUT else self._window("peer", name), "words_too_wide"
            yield from self.load(node, words)
        elif opcode is Opcode.OUTPUT:
            words, fails = self._window("result", name), FAILS[Opcode.REQUIRE_NONZERO]
            yield from self.store(words, instruction.operands[0])
        elif opcode in FAILS:
            words, fails = "job.checked", FAILS[opcode]
            yield from self.store(words, instruction.operands[0])
        else:
            yield from self.operate(instruction)
        if node.error_code:
            yield f"errors |= mask_of({fails}({words})) & ECC_ERRORS_{node.error_code.name};"

    def _window(self, window: str, coordinate: str) -> str:
        return f"job.{window}{' + Y_WORD' * self._curve.coordinates.index(coordinate)}"


class SoftwareWriter(Writer):
    """Calls arithmetic.h, on an array of elements. A selection goes to an element of its own, once."""

    def begin(self, routine: Routine) -> Lines:
        self._routine = routine
        self._selected: dict[Node, str] = {}
        self.registers = max(self.registers, routine.register_count)
        return iter(())

    def _register(self, node: Node) -> str:
        return f"r[{self._routine.registers[node]}]"

    def _read(self, operand: Operand, before: list[str]) -> str:
        node = operand.node
        if node.constant is not None:
            return self.constant(node.constant)
        if not operand.arguments:
            return self._register(node)
        if node not in self._selected:
            if_clear, if_set = (self._read(argument, before) for argument in operand.arguments)
            spare = self._routine.register_count + len(self._selected)
            self.registers = max(self.registers, spare + 1)
            self._selected[node] = f"r[{spare}]"
            before.append(f"field_select(r[{spare}], swap, {if_set}, {if_clear});")
        return self._selected[node]

    def load(self, node: Node, words: str) -> Lines:
        if node in self._routine.registers:
            yield f"field_load({self._register(node)}, {words});"

    def store(self, words: str, operand: Operand) -> Lines:
        before: list[str] = []
        value = self._read(operand, before)
        yield from before
        yield f"field_store({words}, {value});"

    def operate(self, instruction: Instruction) -> Lines:
        before: list[str] = []
        first, *others = instruction.operands
        arguments = [self._register(instruction.node), self._read(first, before)]
        for other in others:
            scales = instruction.opcode is Opcode.SCALE
            arguments.append(str(other.node.constant) if scales else self._read(other, before))
        yield from before
        yield f"field_{instruction.mnemonic}({', '.join(arguments)});"


class FieldWriter(Writer):
    """Writes instruction words. Constants are loaded first, into the registers from the top down."""

    def begin(self, routine: Routine) -> Lines:
        def constants(operand: Operand) -> Iterator[int]:
            if operand.node.constant is not None:
                yield operand.node.constant
            for argument in operand.arguments:
                yield from constants(argument)

        self._routine = routine
        values = dict.fromkeys(
            value
            for each in routine.instructions
            for operand in each.operands
            for value in constants(operand)
        )
        self._held = {value: reg.FIELD_REGISTERS - 1 - index for index, value in enumerate(values)}
        self.registers = max(self.registers, routine.register_count)
        if 1 + routine.register_count + len(values) > reg.FIELD_REGISTERS:
            raise DesignError(
                f"the formulas need more than the field partition's {reg.FIELD_REGISTERS} registers"
            )
        for value, register in self._held.items():
            yield f"put_operand({self.constant(value)});"
            yield f"execute(LOAD | TARGET({register}));"

    def _register(self, operand: Operand, swap: int) -> int:
        node = operand.node
        if node.opcode is Opcode.SELECT and operand.arguments:
            return self._register(operand.arguments[swap], swap)
        return 1 + self._routine.registers[node] if node.constant is None else self._held[node.constant]

    def _word(self, operation: str, node: Node | None, operands: tuple[Operand, ...], swap: int) -> str:
        fields = [operation.upper()]
        if node in self._routine.registers:
            fields.append(f"TARGET({1 + self._routine.registers[node]})")
        for side, operand in zip(
            ("LEFT", "RIGHT"), operands * (1 + (operation == Opcode.SQUARE)), strict=False
        ):
            summed = operand.arguments and operand.node.opcode is not Opcode.SELECT
            terms = zip((side, f"{side}_TERM"), operand.arguments if summed else [operand], strict=False)
            fields += [f"{name}({self._register(term, swap)})" for name, term in terms]
            if summed and operand.node.opcode is Opcode.SUBTRACT:
                fields.append(f"{side}_MINUS")
        return " | ".join(fields)

    def _execute(self, operation: str, node: Node | None, *operands: Operand) -> str:
        if_clear, if_set = (self._word(operation, node, operands, swap) for swap in (0, 1))
        return f"execute({if_clear if if_clear == if_set else f'word_select(swap, {if_set}, {if_clear})'});"

    def load(self, node: Node, words: str) -> Lines:
        yield f"put_operand({words});"
        yield self._execute("load", node)

    def store(self, words: str, operand: Operand) -> Lines:
        yield self._execute("store", None, operand)
        yield f"get_result({words});"

    def operate(self, instruction: Instruction) -> Lines:
        yield self._execute(instruction.mnemonic, instruction.node, *instruction.operands)


def has_half_traces(design: Design) -> bool:
    """With cofactor 4, the squarings of a half-trace would be most of an exchange in `point`."""
    return design.partition == "point" and design.curve.cofactor == 4


def half_traces(field: BinaryField) -> Iterator[int]:
    """Those of x, x^3, x^5 and so on."""
    for power in range(1, field.bits, 2):
        total = 0
        for _ in range(field.bits // 2 + 1):
            total = field.square_times(total, 2) ^ 1 << power
        yield total


def generate_formula_header(design: Design) -> str:
    """The text of `ecc_formulas.h`."""
    curve, curve_formulas = design.curve, get_formulas(design.curve)
    formulas = curve_formulas.programs
    writer: Writer = SoftwareWriter(curve, software_target(curve, half_traces=has_half_traces(design)))
    if design.partition == "field":
        backend = field_arithmetic(design)
        writer, formulas = FieldWriter(curve, field_target(backend)), backend.formulas
    named: dict[str, Callable[[Machine], object]] = {
        program.name.lower(): formula
        # The exchange's ladder step comes first, beside the arithmetic in the instruction cache.
        for program, formula in sorted(formulas.items(), key=lambda each: each[0] is not Program.ECDH)
        if design.partition != "point" or program not in curve_formulas.multiplications
    }
    if design.partition == "point" and curve_formulas.validation:
        named["validation"] = curve_formulas.validation
    source = writer.source(named)
    if design.partition != "point":
        entries = "".join(f"    [ECC_PROGRAM_{name.upper()}] = formula_{name},\n" for name in named)
        source += f"\nstatic ecc_errors (*const formulas[])(void) = {{\n{entries}}};\n"
    if design.partition == "field":
        operations = ", ".join(name.upper() for name in field_operations(backend))
        head = f"enum {{ NOTHING, {operations} }};\n#define WORKING_REGISTERS {writer.registers}\n"
    else:
        head = f"static element r[{writer.registers}];\n" if named else ""
    return f"/* Generated by eccsoc from the curve's formulas. */\n\n{head}{source}"
