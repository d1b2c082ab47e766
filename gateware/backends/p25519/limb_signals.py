"""Signals for limbs, with the widths of their proved bounds."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Shape, Signal, Value, signed
from amaranth.lib import data

from ...compiler.bounds import LimbBounds
from ...compiler.interval import Interval


def get_limb_shape(bound: Interval) -> Shape:
    return signed(bound.signed_bits)


def get_limb_layout(bounds: LimbBounds) -> data.StructLayout:
    return data.StructLayout({f"limb{index}": get_limb_shape(bound) for index, bound in enumerate(bounds)})


def get_limbs(element: data.View) -> list[Value]:
    return [element[name] for name, _ in element.shape()]


def pack_limbs(limbs: Sequence[Value], layout: data.StructLayout) -> Value:
    """Concatenate `limbs`, each extended or truncated to the width of its field in `layout`."""
    return Cat(
        (limb | Const(0, field.shape))[: field.width] for limb, (_, field) in zip(limbs, layout, strict=True)
    )


def add_with_carry(a: Value, b: Value, carry: Value) -> Value:
    """Return the signed `a + b + carry` from one adder. An extra low bit produces the carry-in."""
    return (Cat(carry, a).as_signed() + Cat(carry, b).as_signed()).shift_right(1)


def assign_bounded(domain: Any, value: Value, bound: Interval, name: str) -> Signal:
    """Return `value` truncated to the width of `bound`: a wire in `comb`, a reset-less register in `sync`."""
    signal = Signal(get_limb_shape(bound), name=name, reset_less=True)
    domain += signal.eq(value)
    return signal
