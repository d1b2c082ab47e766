"""Signed multiplication in LUTs, with radix-4 Booth rows.

A row's bit depends on two bits of the limb and three of the digit, so it shares one 6-input LUT with the
adder that consumes it. A negative row is a one's complement, and a later adder adds the 1 as its carry-in.
"""

from dataclasses import dataclass, replace
from functools import partial, reduce

from amaranth import Cat, Const, Module, Mux, Signal, Value

from ...compiler.interval import Interval
from .limb_signals import add_with_carry, assign_bounded

#: The number of rows that are added in series before the first register.
CHAIN_LENGTH = 3
LATENCY = 2


@dataclass(frozen=True)
class _PartialProduct:
    """`value + carry` is the limb times `digit_width` bits of the digit."""

    value: Value
    carry: Value
    digit_width: int


def multiply_booth(m: Module, limb: Value, bound: Interval, digit: Value) -> tuple[Value, Value]:
    """Return a value and a carry bit whose sum is `limb * digit`, `LATENCY` cycles later.

    `limb` is within `bound`, and `digit` has an even width.
    """

    def assign_signals(domain: str, product: _PartialProduct) -> _PartialProduct:
        magnitude = 1 << product.digit_width - 1
        value_bound = bound * Interval(-magnitude, magnitude) + Interval(-1, 0)
        value = assign_bounded(m.d[domain], product.value, value_bound, "rows")
        carry = Signal(reset_less=True)
        m.d[domain] += carry.eq(product.carry)
        return replace(product, value=value, carry=carry)

    def build_row(bits: Value) -> _PartialProduct:
        previous_bit, low_bit, is_negative = bits
        multiple = Mux(previous_bit ^ low_bit, limb, Mux(low_bit ^ is_negative, limb.shift_left(1), 0))
        return assign_signals("comb", _PartialProduct(multiple ^ is_negative.as_signed(), is_negative, 2))

    def add_products(low: _PartialProduct, high: _PartialProduct) -> _PartialProduct:
        upper_bits = add_with_carry(low.value.shift_right(low.digit_width), high.value, high.carry)
        value = Cat(low.value[: low.digit_width], upper_bits).as_signed()
        return assign_signals("comb", _PartialProduct(value, low.carry, low.digit_width + high.digit_width))

    def build_tree(products: list[_PartialProduct]) -> _PartialProduct:
        if len(products) == 1:
            return products[0]
        half = (len(products) + 1) // 2
        return add_products(build_tree(products[:half]), build_tree(products[half:]))

    add_register = partial(assign_signals, "sync")
    padded_digit = Cat(Const(0, 1), digit)
    rows = [build_row(padded_digit[low : low + 3]) for low in range(0, len(digit), 2)]
    chains = [
        add_register(reduce(add_products, rows[first : first + CHAIN_LENGTH]))
        for first in range(0, len(rows), CHAIN_LENGTH)
    ]
    product = add_register(build_tree(chains))
    return product.value, product.carry
