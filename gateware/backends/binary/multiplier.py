"""Multiplies in GF(2^m): bit-parallel, or one digit of the right operand in each cycle.

Each level of Karatsuba's method saves a quarter of the block products and lengthens the critical path. Li's
balanced multiplier keeps all four blocks of a split, which minimises the path and maximises the LUT count.
"""

from collections.abc import Iterable
from math import ceil

from amaranth import Elaboratable, Module, Mux, Signal, Value

from ...compiler.opcode import Opcode
from ...module_library import ModuleLibrary, instantiate_shared
from ..common.unit import Unit
from ..common.wire import create_wire, delay_value
from .linear import reduce_polynomial
from .lut_network import LutNetwork
from .parameters import BinaryMultiplierParameters
from .polynomial import Polynomial
from .schoolbook import BlockProduct, multiply_schoolbook


class BinaryMultiplier(Unit):
    """Takes one cycle for each digit and each pipeline stage. `square` requires equal operands."""

    def __init__(self, parameters: BinaryMultiplierParameters) -> None:
        self._parameters = parameters
        bits = parameters.field.bits
        super().__init__([Opcode.MULTIPLY, Opcode.SQUARE], operand=bits, result=bits)

    def elaborate(self, platform: ModuleLibrary | None) -> Elaboratable:
        parameters, field = self._parameters, self._parameters.field
        if parameters.timing.latency == 1 and (instance := instantiate_shared(platform, "multiplier", self)):
            return instance
        network = LutNetwork(m := Module())
        start = self.start.as_value().any()
        left, digit = map(Polynomial.from_value, self._build_operands(m, start))
        # Karatsuba's method needs square blocks.
        chunk_width = parameters.digit_width if parameters.split_depth else len(left)
        blocks = [
            BlockProduct((left >> low).split(chunk_width)[0], digit, low)
            for low in range(0, len(left), chunk_width)
        ]
        product = self._add_stage(
            network, "product", self._sum_blocks(network, blocks, parameters.split_depth)
        )
        if parameters.digit_count == 1:
            result = self._add_stage(network, "result", reduce_polynomial(network, field, product))
            m.d.comb += self.result.eq(network.build_value(result))
            return m

        accumulate = delay_value(m, ~start, len(set(parameters.pipeline_stages) - {"result"}), "not_started")
        accumulator = Signal(field.bits)
        feedback = Mux(create_wire(m, accumulate, "accumulate"), accumulator, 0)
        product += Polynomial.from_value(feedback, input_count=2) << parameters.digit_width
        next_value = network.build_value(reduce_polynomial(network, field, product))
        m.d.sync += accumulator.eq(next_value)
        m.d.comb += self.result.eq(accumulator if "result" in parameters.pipeline_stages else next_value)
        return m

    def _build_operands(self, m: Module, start: Value) -> tuple[Value, Value]:
        """Return the left operand and the right operand's current digit, most significant digit first."""
        digit_count, digit_width = self._parameters.digit_count, self._parameters.digit_width
        is_registered = "operands" in self._parameters.pipeline_stages
        if digit_count == 1 and not is_registered:
            return self.left, self.right
        left, right = Signal.like(self.left), Signal(digit_count * digit_width)
        if digit_count == 1:
            m.d.sync += [left.eq(self.left), right.eq(self.right)]
            return left, right
        with m.If(start):
            m.d.sync += left.eq(self.left)
        if is_registered:
            m.d.sync += right.eq(Mux(start, self.right, right.shift_left(digit_width)))
            return left, right[-digit_width:]
        digits = create_wire(m, Mux(start, self.right, right), "digits")
        m.d.sync += right.eq(digits.shift_left(digit_width))
        return create_wire(m, Mux(start, self.left, left), "factor"), digits[-digit_width:]

    def _add_stage(self, network: LutNetwork, name: str, polynomial: Polynomial) -> Polynomial:
        """Register `polynomial` if `name` is a pipeline stage. The first stage's reset flushes the rest."""
        parameters = self._parameters
        stages = [stage for stage in parameters.possible_stages if stage in parameters.pipeline_stages]
        if name not in stages:
            return polynomial
        return network.build_register(polynomial, name, reset_less=name != stages[0])

    def _sum_blocks(self, network: LutNetwork, blocks: Iterable[BlockProduct], depth: int) -> Polynomial:
        """Return the sum of `blocks`, split `depth` times. They split together to share a recombination."""
        blocks = [block for block in blocks if len(block.left) and len(block.right)]
        if not blocks:
            return Polynomial()
        if depth == 0:
            blocks = [
                BlockProduct(self._add_stage(network, "sums", a), self._add_stage(network, "sums", b), shift)
                for a, b, shift in blocks
            ]
            return self._add_stage(network, "blocks", multiply_schoolbook(network, blocks))

        half = ceil(max(len(block.right) for block in blocks) / 2)
        unshifted, shifted = [], []
        for left, right, shift in blocks:
            # Summing at each level keeps the wires short. A flat sum would read the entire operand.
            (a0, a1), (b0, b1) = (network.build_sum(factor).split(half) for factor in (left, right))
            if self._parameters.is_balanced:
                unshifted += [BlockProduct(a0, b0, shift), BlockProduct(a1, b0, shift + half)]
                shifted += [BlockProduct(a0, b1, shift), BlockProduct(a1, b1, shift + half)]
            else:
                unshifted += [BlockProduct(a0, b0, shift), BlockProduct(a1, b1, shift + half)]
                shifted += [BlockProduct(a0 + a1, b0 + b1, shift)]
        total = self._sum_blocks(network, unshifted, depth - 1)
        if not self._parameters.is_balanced:
            # Bernstein's refined Karatsuba: ab = (1 + t)(a0 b0 + t a1 b1) + t (a0 + a1)(b0 + b1).
            total = network.build_sum(total)
            total += total << half
        total += self._sum_blocks(network, shifted, depth - 1) << half
        width = max(shift + len(left) + len(right) - 1 for left, right, shift in blocks)
        return self._add_stage(network, f"level{depth}", total.split(width)[0])
