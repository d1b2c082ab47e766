"""Multiplies modulo 2^255 - 19 one digit at a time, on 15 DSPs or in LUTs.

Each column has its own limb multiplier and accumulator, so only the digit needs a multiplexer. That
minimises the area, but a squaring takes as long as a multiplication.
"""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from amaranth import Cat, Module, Mux, Signal, Value

from ...compiler.bounds import Bounds, merge_bounds
from ...compiler.interval import Interval
from ...compiler.limbs import LIMB_BITS, add_shifted, balance_limbs, carry_columns
from ...compiler.opcode import Opcode
from ...compiler.rows import RowParameters
from ...compiler.target import Timing, UnitTimings
from ..common.unit import Unit
from ..common.wire import delay_value
from . import booth
from .limb_signals import (
    add_with_carry,
    assign_bounded,
    get_limb_layout,
    get_limb_shape,
    get_limbs,
    pack_limbs,
)


class RowMultiplier(Unit):
    """`scale` is a multiplication in one pass, whose right operand must be from 0 to `SCALE_LIMIT` - 1.

    The pipeline stages are: latch the operands; compute a pass's limbs and digit; multiply and accumulate
    (three cycles in LUTs); carry; balance. An idle unit samples its operand ports in every cycle, so zeros
    on them flush it.
    """

    SCALE_LIMIT = 1 << LIMB_BITS

    def __init__(self, parameters: RowParameters, bounds: Bounds) -> None:
        self._parameters, self._operand_bounds = parameters, bounds.operand
        super().__init__(
            self.get_timings(parameters),
            operand=get_limb_layout(bounds.operand),
            result=get_limb_layout(bounds.stored),
        )

    @staticmethod
    def get_timings(parameters: RowParameters) -> UnitTimings:
        intervals = {
            Opcode.MULTIPLY: parameters.pass_count,
            Opcode.SQUARE: parameters.pass_count,
            Opcode.SCALE: 1,
        }
        stage_count = 4 + _get_product_delay(parameters)
        return {opcode: Timing(stage_count + interval, interval) for opcode, interval in intervals.items()}

    def elaborate(self, platform: object) -> Module:
        m = Module()
        parameters = self._parameters
        current_pass = Signal(parameters.pass_count)  # one-hot, or zero when idle
        is_last_pass, is_first_pass = Signal(init=1), Signal(init=1)  # both high when idle
        m.d.sync += [
            current_pass.eq(Cat(self.start.as_value().any(), Mux(is_last_pass, 0, current_pass[:-1]))),
            is_last_pass.eq(Mux(is_last_pass, ~(self.start.multiply | self.start.square), current_pass[-2])),
            is_first_pass.eq(is_last_pass),
        ]
        accumulate = delay_value(m, ~is_first_pass, 1 + _get_product_delay(parameters), "accumulate")

        digit = self._build_digit(m, current_pass, is_last_pass)
        factor_bounds = parameters.bound_factors(self._operand_bounds)
        factors = self._build_factors(m, is_first_pass, factor_bounds)
        column_bounds = parameters.bound_columns(self._operand_bounds)
        columns = []
        for index, (limb, bound) in enumerate(zip(factors, factor_bounds, strict=True)):
            column = Signal(column_bounds[index].signed_bits, name=f"column{index}", reset_less=True)
            feedback = Mux(accumulate, column, 0).as_signed()
            if parameters.uses_dsps:
                m.d.sync += column.eq(feedback + limb * digit)
            else:
                m.d.sync += column.eq(add_with_carry(feedback, *booth.multiply_booth(m, limb, bound, digit)))
            columns.append(column.as_signed())

        pairs = zip(carry_columns(columns), carry_columns(column_bounds), strict=True)
        carried = [assign_bounded(m.d.sync, *pair, f"carried{index}") for index, pair in enumerate(pairs)]
        m.d.comb += self.result.eq(pack_limbs(balance_limbs(carried), self.result.shape()))
        return m

    def _build_factors(self, m: Module, is_first_pass: Value, bounds: Sequence[Interval]) -> Sequence[Signal]:
        """Return the left operand times the current digit's weight. All passes share one balancer."""
        parameters = self._parameters
        latched_left = Signal.like(self.left, reset_less=True)
        m.d.sync += latched_left.eq(self.left)
        # Without `keep`, Yosys would copy these registers into the DSPs, with the long wires before them.
        factors = [
            Signal(get_limb_shape(bound), name=f"factor{index}", reset_less=True, attrs={"keep": 1})
            for index, bound in enumerate(bounds)
        ]
        unbalanced = [
            assign_bounded(m.d.comb, Mux(is_first_pass, initial, shifted), bound, "unbalanced")
            for initial, shifted, bound in zip(
                get_limbs(latched_left),
                parameters.shift_by_digit(factors),
                merge_bounds(self._operand_bounds, parameters.shift_by_digit(bounds)),
                strict=True,
            )
        ]
        m.d.sync += [factor.eq(limb) for factor, limb in zip(factors, balance_limbs(unbalanced), strict=True)]
        return factors

    def _build_digit(self, m: Module, current_pass: Signal, is_last_pass: Value) -> Value:
        """Return the right operand's current signed digit, lowest first. The last digit leaves no carry."""
        parameters, digit_width = self._parameters, self._parameters.digit_width
        latched_right = Signal.like(self.right, reset_less=True)
        with m.If(is_last_pass):
            m.d.sync += latched_right.eq(self.right)
        sum_bounds = parameters.bound_digit_sums(self._operand_bounds)
        bound = reduce(Interval.merge, sum_bounds, Interval.from_signed_width(digit_width))
        digit_sum = Signal(get_limb_shape(bound), attrs={"keep": 1})

        # A digit is at most two limbs wide, so at most two limbs start within it.
        options: list[list[Value]] = [[], []]
        for digit_index, enable in enumerate(current_pass):
            for index, (limb, offset) in enumerate(parameters.find_starting_limbs(digit_index)):
                term = Mux(enable, get_limbs(latched_right)[limb], 0)
                options[index].append(term.shift_left(offset - LIMB_BITS * index))
        low, high = (reduce(or_, terms) for terms in options)
        total = add_with_carry(digit_sum.shift_right(digit_width), low, digit_sum[digit_width - 1])
        m.d.sync += digit_sum.eq(add_shifted(total, high, LIMB_BITS))
        return digit_sum[:digit_width].as_signed()


def _get_product_delay(parameters: RowParameters) -> int:
    return 0 if parameters.uses_dsps else booth.LATENCY
