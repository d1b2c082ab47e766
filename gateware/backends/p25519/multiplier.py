"""Multiplies modulo 2^255 - 19 on 225 / `pass_count` DSPs.

A product is 15 columns of 15 limb products. In every column, pass d computes the products of limbs i and j
with i - j = d modulo `pass_count`. In a squaring, passes d and -d are equal, so it skips almost half of the
passes and doubles the sum. With 3 passes, a multiplication occupies the DSPs for 3 cycles, a squaring for 2.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import add, or_
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data

from ...compiler.bounds import Bounds, LimbBounds, bound_columns, bound_product
from ...compiler.interval import Interval
from ...compiler.limbs import LIMB_BITS, LIMB_COUNT, balance_limbs, extend_limbs, get_carry_terms
from ...compiler.opcode import Opcode
from ...compiler.target import Timing, UnitTimings
from ..common.unit import Unit
from ..common.wire import delay_value
from .carry_save import add_carry_save
from .limb_signals import assign_bounded, get_limb_layout, get_limbs

#: The DSPs that add through their cascade in one cycle. Five take about 9 ns on an Artix-7 of grade -1.
CASCADE_LENGTH = 5


class DspMultiplier(Unit):
    """`square` requires equal operands.

    The pipeline stages are: latch the operands; balance them and select a pass's limbs; multiply; add along
    the cascades; accumulate the passes, if there are several; carry. An idle unit samples its operand ports
    in every cycle, so zeros on them flush it.
    """

    def __init__(self, pass_count: int, bounds: Bounds) -> None:
        self._pass_count = pass_count
        self._operand_bounds = bounds.operand
        self._column_bounds = bound_columns(bounds.operand, bounds.operand)
        super().__init__(
            self.get_timings(pass_count),
            operand=get_limb_layout(bounds.operand),
            result=get_limb_layout(bounds.stored),
        )

    @staticmethod
    def get_timings(pass_count: int) -> UnitTimings:
        intervals = {Opcode.MULTIPLY: pass_count, Opcode.SQUARE: (pass_count + 1) // 2}
        stage_count = 5 if pass_count > 1 else 4
        return {opcode: Timing(stage_count + interval, interval) for opcode, interval in intervals.items()}

    @staticmethod
    def bound_product(pass_count: int, left: LimbBounds, right: LimbBounds) -> LimbBounds:
        return bound_product(left, right, LIMB_COUNT if pass_count > 1 else CASCADE_LENGTH)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        pass_count = self._pass_count
        current_pass, accumulate, double = self._build_sequencer(m)
        left, right = self._build_operands(m, current_pass)

        # Diagonal 0 is last, because it is the only one that a squaring does not double.
        diagonals = [*range(1, pass_count), 0]
        inverse_of_two = pow(2, -1, pass_count)
        columns = []
        for k, bound in enumerate(self._column_bounds):
            products = []
            for row in range(0, LIMB_COUNT, pass_count):
                right_indices = tuple(row + (k - d) * inverse_of_two % pass_count for d in diagonals)
                (a, a_bound), (b, b_bound) = left[tuple(k - j for j in right_indices)], right[right_indices]
                products.append(assign_bounded(m.d.sync, a * b, a_bound * b_bound, f"product{k}_{row}"))
            terms = []
            for first in range(0, len(products), CASCADE_LENGTH):
                cascade = _build_cascade(m, products[first : first + CASCADE_LENGTH], bound)
                terms.append(assign_bounded(m.d.sync, cascade, bound, f"cascade{k}_{first}"))
            if pass_count > 1:
                total = Signal.like(terms[0], name=f"column{k}")
                feedback = Mux(accumulate, Mux(double, total.shift_left(1), total), 0)
                m.d.sync += total.eq(reduce(add, [*terms, feedback]))
                terms = [total]
            columns.append(terms)
        carry_terms = get_carry_terms(*zip(*columns, strict=True))
        for port, terms in zip(get_limbs(self.result), carry_terms, strict=True):
            m.d.comb += port.eq(add_carry_save(m, terms, len(port)))
        return m

    def _build_sequencer(self, m: Module) -> tuple[Signal, Value, Value]:
        """Return the current pass (one-hot, and the last pass when idle) and its accumulator controls."""
        last_pass = 1 << self._pass_count - 1
        current_pass = Signal(self._pass_count, init=last_pass)
        is_squaring = Signal()
        # A squaring jumps to diagonal 0 from the last diagonal whose mirror image it omits.
        skip = is_squaring & current_pass[max(self._pass_count // 2 - 1, 0)]
        with m.If(current_pass[-1]):
            m.d.sync += [
                current_pass.eq(Mux(self.start.as_value().any(), 1, last_pass)),
                is_squaring.eq(self.start.square),
            ]
        with m.Else():
            m.d.sync += current_pass.eq(Mux(skip, last_pass, current_pass << 1))

        controls = delay_value(m, Cat(~current_pass[-1], skip), 4, "controls")
        return current_pass, controls[0], controls[1]

    def _build_operands(self, m: Module, current_pass: Signal) -> tuple["_LimbSelector", "_LimbSelector"]:
        """Latch and balance both operands, and return the selectors of their limbs."""
        bounds = balance_limbs(self._operand_bounds)
        factors = []
        # The distribution of a limb's carry bits distinguishes a square from a product, and so reveals the
        # point that the ladder selected. The latches therefore hold those bits XORed with a random bit.
        random_bit, mask_bit = Signal(), Signal()
        m.d.sync += random_bit.eq(self.random_bit)
        with m.If(current_pass[-1]):
            m.d.sync += mask_bit.eq(random_bit)
        for side, port in ("left", self.left), ("right", self.right):
            latched = Signal.like(port, name=f"latched_{side}", reset_less=True)
            with m.If(current_pass[-1]):
                m.d.sync += latched.eq(_mask_carry_bits(port, random_bit))
            unmasked = Signal.like(port, name=f"unmasked_{side}")
            m.d.comb += unmasked.eq(_mask_carry_bits(latched, mask_bit))
            pairs = enumerate(zip(balance_limbs(get_limbs(unmasked)), bounds, strict=True))
            factors.append([assign_bounded(m.d.comb, *pair, f"balanced_{side}{i}") for i, pair in pairs])
        return (
            _LimbSelector(m, "left", current_pass, extend_limbs(factors[0]), extend_limbs(bounds)),
            _LimbSelector(m, "right", current_pass, dict(enumerate(factors[1])), dict(enumerate(bounds))),
        )


class _LimbSelector:
    """Registers that load a different limb in each pass. DSPs that need the same sequence share one."""

    def __init__(
        self,
        m: Module,
        name: str,
        current_pass: Signal,
        limbs: Mapping[int, Value],
        bounds: Mapping[int, Interval],
    ) -> None:
        self._m, self._name, self._current_pass, self._bounds = m, name, current_pass, bounds
        self._limbs = {
            i: assign_bounded(m.d.comb, limb, bounds[i], f"{name}_limb") for i, limb in limbs.items()
        }
        self._registers: dict[tuple[int, ...], tuple[Signal, Interval]] = {}

    def __getitem__(self, indices: tuple[int, ...]) -> tuple[Signal, Interval]:
        """Return the register that loads limb `indices[i]` in pass i, and its bound."""
        if indices not in self._registers:
            bound = reduce(Interval.merge, (self._bounds[index] for index in indices))
            pairs = zip(self._current_pass, indices, strict=True)
            options = (Mux(enable, self._limbs[index], 0) for enable, index in pairs)
            factor = assign_bounded(self._m.d.sync, reduce(or_, options), bound, f"{self._name}_factor")
            # Yosys would absorb this register into the DSPs, which puts the long wires before it. After it,
            # they share a cycle with only the 2 ns of a multiplication.
            factor.attrs["keep"] = 1
            self._registers[indices] = factor, bound
        return self._registers[indices]


def _mask_carry_bits(element: data.View, mask_bit: Value) -> Value:
    return Cat(
        Cat(limb[:LIMB_BITS], limb[LIMB_BITS:] ^ mask_bit.replicate(len(limb[LIMB_BITS:])))
        for limb in get_limbs(element)
    )


def _build_cascade(m: Module, products: Sequence[Signal], bound: Interval) -> Any:
    """Sum `products` in a chain of adders of one width, which Yosys maps to a DSP cascade."""
    return reduce(
        lambda total, product: assign_bounded(m.d.comb, total + product, bound, "partial"), products
    )
