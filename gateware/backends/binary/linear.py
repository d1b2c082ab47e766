"""The linear maps of GF(2^m), generated from the field's polynomial: reduction and repeated squaring."""

from functools import cache
from math import ceil

from amaranth import Cat, Module, Value

from ...curves.fields import BinaryField
from ..common.unit import Unit
from ..common.wire import create_wire, delay_value
from .lut_network import LUT_INPUT_COUNT, LutNetwork
from .polynomial import Polynomial

#: Beyond this many squarings, the matrix is dense in every NIST field.
MAX_SQUARINGS_PER_STEP = 6


def reduce_polynomial(network: LutNetwork, field: BinaryField, polynomial: Polynomial) -> Polynomial:
    while len(polynomial) > field.bits:
        polynomial, excess = polynomial.split(field.bits)
        for tap in field.taps:
            polynomial += network.build_sum(excess) << tap
    return polynomial


@cache
def _get_squaring_matrix(field: BinaryField, squaring_count: int) -> list[list[int]]:
    """Return, for each output bit of `squaring_count` squarings, the input bits whose sum it is."""
    rows: list[list[int]] = [[] for _ in range(field.bits)]
    for source in range(field.bits):
        for target, bit in enumerate(reversed(f"{field.square_times(1 << source, squaring_count):b}")):
            if bit == "1":
                rows[target].append(source)
    return rows


def square_value(field: BinaryField, value: Value, squaring_count: int = 1) -> Value:
    """Return `value`^(2^`squaring_count`), with each bit a flat XOR of input bits."""
    return Cat(
        Cat(value[source] for source in row).xor() for row in _get_squaring_matrix(field, squaring_count)
    )


class PowerUnit(Unit):
    """Squares `squaring_count` times. One flat matrix would be dense, so it chains the cheapest matrices.

    The latency is one cycle, or two if the operand `is_registered`.
    """

    def __init__(self, field: BinaryField, squaring_count: int, *, is_registered: bool) -> None:
        super().__init__([], operand=field.bits, result=field.bits)
        self._field, self._squaring_count, self._is_registered = field, squaring_count, is_registered

    def _estimate_luts_per_squaring(self, step: int) -> float:
        rows = _get_squaring_matrix(self._field, step)
        return sum(ceil((len(row) - 1) / (LUT_INPUT_COUNT - 1)) for row in rows) / step

    def elaborate(self, platform: object) -> Module:
        m = Module()
        count = self._squaring_count
        step = min(range(1, min(count, MAX_SQUARINGS_PER_STEP) + 1), key=self._estimate_luts_per_squaring)
        value = delay_value(m, self.left, int(self._is_registered), "latched_operand")
        for remaining_count in range(count, 0, -step):
            value = create_wire(m, square_value(self._field, value, min(step, remaining_count)), "squared")
        m.d.comb += self.result.eq(value)
        return m
