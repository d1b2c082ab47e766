"""Schoolbook multiplication of polynomials over GF(2), with one row for each bit of the right operand."""

from collections.abc import Sequence
from typing import NamedTuple

from amaranth import Cat, Const, Elaboratable, Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...module_library import ModuleLibrary, instantiate_shared
from .lut_network import LutNetwork
from .polynomial import Polynomial

#: Three rows fill a LUT, and six such LUTs fill a LUT of the second level.
STRIP_ROW_COUNT, STRIP_LEVEL_COUNT = 18, 2


class BlockProduct(NamedTuple):
    """`left * right << shift`."""

    left: Polynomial
    right: Polynomial
    shift: int


def multiply_schoolbook(network: LutNetwork, blocks: Sequence[BlockProduct]) -> Polynomial:
    """Return the sum of `blocks`, whose shifted left operands must not overlap."""
    row_count = max(len(block.right) for block in blocks)
    level = max(network.build_sum(factor).level for block in blocks for factor in block[:2])
    factors = [
        (network.build_value(left), network.build_value(right), shift)
        for left, right, shift in sorted(blocks, key=lambda block: block.shift)
    ]
    total = Polynomial()
    if row_count > 2 * STRIP_ROW_COUNT:
        for left, right, shift in factors:
            for row in range(0, len(right), STRIP_ROW_COUNT):
                product = _build_strip(network.m, left, right[row : row + STRIP_ROW_COUNT])
                total += Polynomial.from_value(product, level + STRIP_LEVEL_COUNT) << shift + row
        return total

    # The rows of adjacent blocks share a word, so that their ends share LUTs.
    for row in range(row_count):
        chunks, mask = [], 0
        for left, right, shift in factors:
            if row < len(right):
                chunks += [Const(0, shift - mask.bit_length()), Mux(right[row], left, 0)]
                mask |= (1 << len(left)) - 1 << shift
        total += (Polynomial.from_value(Cat(chunks), level, input_count=2) & mask) << row
    return total


def _build_strip(m: Module, left: Value, right: Value) -> Value:
    m.submodules += (strip := Strip(len(left), len(right)))
    m.d.comb += [strip.left.eq(left), strip.right.eq(right)]
    return strip.product


class Strip(wiring.Component):
    """`row_count` rows of a large block. Equal strips share a Verilog module, which is synthesised once."""

    def __init__(self, width: int, row_count: int) -> None:
        self._name = f"strip{width}x{row_count}"
        super().__init__({"left": In(width), "right": In(row_count), "product": Out(width + row_count - 1)})

    def elaborate(self, platform: ModuleLibrary | None) -> Elaboratable:
        if instance := instantiate_shared(platform, self._name, self):
            return instance
        network = LutNetwork(m := Module())
        block = BlockProduct(Polynomial.from_value(self.left), Polynomial.from_value(self.right), 0)
        m.d.comb += self.product.eq(network.build_value(multiply_schoolbook(network, [block])))
        return m
