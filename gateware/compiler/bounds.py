"""Proves that a scheduled program's limbs never overflow the DSPs, and derives the signals' widths."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add, sub

from . import limbs
from .divsteps_bounds import INVERSE_BOUNDS
from .graph import CompileError, Node
from .interval import Interval
from .liveness import Schedule
from .lowering import Instruction, Operand
from .opcode import Opcode

#: The signed widths of a DSP48E1's two factors. A sum of 15 products cannot overflow its 48-bit adder.
DSP_LEFT_BITS = 25
DSP_RIGHT_BITS = 18

LINEAR_OPERATORS = {Opcode.ADD: add, Opcode.SUBTRACT: sub}

LimbBounds = Sequence[Interval]


@dataclass(frozen=True)
class Bounds:
    """The range of each limb, over all registers and over all operand ports."""

    stored: LimbBounds
    operand: LimbBounds


def merge_bounds(*values: LimbBounds) -> LimbBounds:
    return [reduce(Interval.merge, intervals) for intervals in zip(*values, strict=True)]


def bound_columns(left: LimbBounds, right: LimbBounds, rows: range = range(limbs.LIMB_COUNT)) -> LimbBounds:
    """Return bounds on the column sums over `rows`. Raise `CompileError` if a limb may overflow a port."""
    extended, balanced = limbs.extend_limbs(limbs.balance_limbs(left)), limbs.balance_limbs(right)
    for side, factor, port_width in (
        ("left", extended, DSP_LEFT_BITS),
        ("right", dict(enumerate(balanced)), DSP_RIGHT_BITS),
    ):
        for index, limb in factor.items():
            if limb.signed_bits > port_width:
                raise CompileError(
                    f"limb {index % limbs.LIMB_COUNT} of a multiplication's {side} operand can reach "
                    f"{limb.signed_bits} bits; the maximum is {port_width}. It is a sum of too many terms"
                )
    return limbs.sum_columns(extended, balanced, rows)


def bound_product(left: LimbBounds, right: LimbBounds, row_count: int = limbs.LIMB_COUNT) -> LimbBounds:
    """Return bounds on a product whose columns are carried in partial sums of `row_count` rows."""
    row_groups = (range(first, first + row_count) for first in range(0, limbs.LIMB_COUNT, row_count))
    return limbs.carry_columns(*(bound_columns(left, right, rows) for rows in row_groups))


def prove_bounds(
    programs: Iterable[list[Schedule]], multiply: Callable[[LimbBounds, LimbBounds], LimbBounds]
) -> Bounds:
    """Run `programs` on intervals, each loop to its fixed point or its last iteration.

    `multiply` returns bounds on the multiplier's result.
    """
    node_bounds: dict[Node, LimbBounds] = {}
    zero = [Interval(0, 0)] * limbs.LIMB_COUNT
    operand_bounds: list[LimbBounds] = [zero]

    def bound_operand(operand: Operand) -> LimbBounds:
        node = operand.node
        if node.constant is not None:
            node_bounds[node] = [Interval.cast(limb) for limb in limbs.split_limbs(node.constant)]
        if not operand.arguments:
            return node_bounds[node]
        first, second = map(bound_operand, operand.arguments)
        if node.opcode is Opcode.SELECT:
            return merge_bounds(first, second)
        return list(map(LINEAR_OPERATORS[node.opcode], first, second))

    def bound_result(instruction: Instruction) -> None:
        opcode, node = instruction.opcode, instruction.node
        values = [bound_operand(operand) for operand in instruction.operands]
        operand_bounds.extend(values)
        if opcode in (Opcode.MULTIPLY, Opcode.SQUARE, Opcode.SCALE):
            node_bounds[node] = multiply(values[0], values[-1])
        elif opcode in LINEAR_OPERATORS:
            node_bounds[node] = list(map(LINEAR_OPERATORS[opcode], *values))
        elif opcode is Opcode.INVERT:
            node_bounds[node] = INVERSE_BOUNDS
        elif opcode is Opcode.MOVE:
            node_bounds[node] = values[0]
        elif opcode in (Opcode.INPUT, Opcode.LOOK_UP):
            node_bounds[node] = [Interval(0, (1 << limbs.LIMB_BITS) - 1)] * limbs.LIMB_COUNT

    for schedule in (schedule for program in programs for schedule in program):
        variables = schedule.block.variables
        state = [merge_bounds(node_bounds[variable.initial]) for variable in variables]
        for _ in range(schedule.block.iteration_count):
            node_bounds.update(zip((variable.current for variable in variables), state, strict=True))
            for instruction in schedule.slots:
                bound_result(instruction)
            next_state = [
                merge_bounds(node_bounds[variable.current], node_bounds[variable.next_value])
                for variable in variables
            ]
            if next_state == state:
                break
            state = next_state
    return Bounds(merge_bounds(zero, *node_bounds.values()), merge_bounds(*operand_bounds))
