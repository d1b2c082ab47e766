"""The typed IR: runs a formula on symbols, and records its dataflow graph as a sequence of blocks."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ..commands.machine import Formula, Modulus
from ..commands.program import FormulaErrorCode
from ..curves.base_table import Table, get_digit_width
from ..errors import Error
from .opcode import Immediate, Opcode
from .target import Target


class CompileError(Error, ValueError):
    """The target cannot run a formula."""


@dataclass(eq=False)
class Node:
    """One operation and its result."""

    tracer: "Tracer" = field(repr=False)
    opcode: Opcode
    arguments: tuple["Node", ...] = field(default=(), repr=False)
    modulus: Modulus = Modulus.FIELD
    immediate: Immediate = None
    #: The value of an `Opcode.CONSTANT`.
    constant: int | None = None
    #: The error to report if the operation's check fails.
    error_code: FormulaErrorCode | None = None
    #: Whether this is a multiplication by an inverse, which removes the mask of projective coordinates.
    removes_mask: bool = False

    def __add__(self, other: "Node") -> "Node":
        return self.tracer.emit_node(Opcode.ADD, self, other)

    def __sub__(self, other: "Node") -> "Node":
        return self.tracer.emit_node(Opcode.SUBTRACT, self, other)

    def __mul__(self, other: "Node") -> "Node":
        removes_mask = self.tracer.last_inverse in (self, other)
        return self.tracer.emit_node(Opcode.MULTIPLY, self, other, removes_mask=removes_mask)

    def square(self) -> "Node":
        return self.tracer.emit_node(Opcode.SQUARE, self)


@dataclass(eq=False)
class LoopVariable:
    """`current` is `initial` in the first iteration, and the previous `next_value` in later iterations."""

    current: Node
    initial: Node
    next_value: Node


@dataclass(eq=False)
class Block:
    """Straight-line code that runs `iteration_count` times."""

    #: Whether `ladder_cycles` includes the block's cycles.
    is_counted: bool
    iteration_count: int = 1
    nodes: list[Node] = field(default_factory=list)
    variables: list[LoopVariable] = field(default_factory=list)
    reads_swap_bit: bool = False
    #: The table whose next row the block reads, and the width of the digit that it consumes for that.
    table: Table | None = None
    digit_width: int = 0
    #: Pairs of variables, in both orders, whose next values exchange registers when the mask bit is 1.
    swap_pairs: list[tuple[LoopVariable, LoopVariable]] = field(default_factory=list)

    @property
    def is_ladder(self) -> bool:
        return self.reads_swap_bit and self.iteration_count > 1


class Tracer:
    """The `Machine` that records each operation as a node."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self.window_width, self.ladder = target.window_width, target.ladder
        self.last_inverse: Node | None = None
        self.blocks = [Block(is_counted=False)]

    def emit_node(self, opcode: Opcode, *arguments: Node, **attributes: Any) -> Node:
        """Append a node to the current block. It inherits the modulus of its `arguments`."""
        modulus = _get_common_modulus(f"the operands of {opcode}", *arguments)
        node = Node(self, opcode, arguments, modulus, **attributes)
        self.blocks[-1].nodes.append(node)
        return node

    def load_constant(self, value: int, modulus: Modulus = Modulus.FIELD) -> Node:
        return Node(self, Opcode.CONSTANT, modulus=modulus, constant=value)

    def load_input(self, name: str, *, if_too_wide: FormulaErrorCode | None = None) -> Node:
        return self.emit_node(Opcode.INPUT, immediate=name, error_code=if_too_wide)

    def store_output(self, name: str, value: Node, *, if_zero: FormulaErrorCode | None = None) -> None:
        self.emit_node(Opcode.OUTPUT, value, immediate=name, error_code=if_zero)

    def read_swap_bit(self) -> Block:
        block = self.blocks[-1]
        if block.reads_swap_bit:
            raise CompileError("read_swap_bit was called twice in one block; the maximum is once")
        block.reads_swap_bit = True
        return block

    def look_up_entry(self, table: Table) -> tuple[Node, ...]:
        row = table[1] if any(block.table for block in self.blocks) else table[0]
        if self.blocks[-1].table:
            self.blocks.append(Block(self.blocks[-1].is_counted))
        self.blocks[-1].table, self.blocks[-1].digit_width = table, get_digit_width(row)
        return tuple(self.emit_node(Opcode.LOOK_UP, immediate=index) for index in range(len(row[0])))

    def select(self, swap: Block, if_set: Node, if_clear: Node) -> Node:
        if swap is not self.blocks[-1]:
            raise CompileError("select uses a swap bit outside the block that read it")
        return self.emit_node(Opcode.SELECT, if_clear, if_set)

    def repeat(
        self, count: int, body: Callable[..., Any], *state: Any, masked_swap: bool = False
    ) -> tuple[Any, ...]:
        if count < 2:
            return body(*state) if count else state
        loop = Block(self.blocks[-1].is_counted, count)
        self.blocks.append(loop)
        current_state = [Node(self, Opcode.LOOP_VARIABLE, modulus=initial.modulus) for initial in state]
        next_state = body(*current_state)
        if self.blocks[-1] is not loop:
            raise CompileError("the body of repeat must be a single block: loops cannot nest")
        for nodes in zip(current_state, state, next_state, strict=True):
            _get_common_modulus("the values of a loop variable", *nodes)
            loop.variables.append(LoopVariable(*nodes))
        if masked_swap and self._target.masked_swap:
            half = len(state) // 2
            partners = loop.variables[half:] + loop.variables[:half]
            loop.swap_pairs = list(zip(loop.variables, partners, strict=True))
        self.blocks.append(Block(loop.is_counted))
        return next_state

    def square_times(self, value: Node, count: int) -> Node:
        """Use the target's widest step first. A step is a bus's squarings followed by a power unit's."""
        powers = [power for power in range(2, count + 1) if self._target.find_units(Opcode.POWER, power)]
        steps = {
            power + square_count: (square_count, power)
            for power in [0, *powers]
            for square_count in range(self._target.bus_squares + 1)
        } | {1: (1, 0)}

        def emit_step(square_count: int, power: int, node: Node) -> tuple[Node]:
            for _ in range(square_count):
                node = node.square()
            return (self.emit_node(Opcode.POWER, node, immediate=power) if power else node,)

        for width in sorted(steps.keys() - {0}, reverse=True):
            step_count, count = divmod(count, width)
            if step_count:
                # The first step precedes the loop, which would otherwise overwrite a value that is live.
                square_count, power = steps[width]
                step = partial(emit_step, square_count, power)
                (value,) = self.repeat(step_count - 1, step, *step(value))
        return value

    def extract_low_bit(self, value: Node) -> Node:
        return self.emit_node(Opcode.LOW_BIT, value)

    def invert(self, value: Node, formula: Callable[..., Node]) -> Node:
        self.last_inverse = self._emit_or_expand(Opcode.INVERT, value, formula)
        return self.last_inverse

    def compute_half_trace(self, value: Node, formula: Callable[..., Node]) -> Node:
        return self._emit_or_expand(Opcode.HALF_TRACE, value, formula)

    def set_ladder_counter(self, enabled: bool) -> None:
        self.blocks.append(Block(enabled))

    def require_zero(self, value: Node, error_code: FormulaErrorCode) -> None:
        self.emit_node(Opcode.REQUIRE_ZERO, value, error_code=error_code)

    def require_nonzero(self, value: Node, error_code: FormulaErrorCode) -> None:
        self.emit_node(Opcode.REQUIRE_NONZERO, value, error_code=error_code)

    def require_zero_trace(self, value: Node, error_code: FormulaErrorCode) -> None:
        self.emit_node(Opcode.REQUIRE_ZERO_TRACE, value, error_code=error_code)

    def check_fault(self, value: Node) -> None:
        """The exact test can replace the partial test, but never the reverse."""
        opcode = Opcode.CHECK_FAULT if self._target.find_units(Opcode.CHECK_FAULT) else Opcode.REQUIRE_ZERO
        self.emit_node(opcode, value, error_code=FormulaErrorCode.FAULT)

    def _emit_or_expand(self, opcode: Opcode, value: Node, formula: Callable[..., Node]) -> Node:
        """Emit `opcode` if the target has a unit for it. Otherwise trace `formula`."""
        return self.emit_node(opcode, value) if self._target.find_units(opcode) else formula(self, value)


def _get_common_modulus(description: str, *nodes: Node) -> Modulus:
    moduli = list(dict.fromkeys(node.modulus for node in nodes))
    if len(moduli) > 1:
        raise CompileError(f"{description} have different moduli: {moduli[0].value} and {moduli[1].value}")
    return moduli[0] if moduli else Modulus.FIELD


def trace_formula(formula: Formula, target: Target) -> list[Block]:
    tracer: Any = Tracer(target)
    formula(tracer)
    return list(tracer.blocks)
