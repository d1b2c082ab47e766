"""Lazy arithmetic modulo 2^255 - 19, on 15 signed limbs of radix 2^17.

Each function takes either Amaranth values, to build the RTL, or intervals, to bound it.
"""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any

LIMB_COUNT = 15
LIMB_BITS = 17
#: 2^255 modulo the prime.
WRAP_FACTOR = 19


def split_limbs(value: Any) -> list[Any]:
    """Return the limbs of `value`, an integer or an unsigned signal of at most 255 bits."""
    return [value >> LIMB_BITS * index & (1 << LIMB_BITS) - 1 for index in range(LIMB_COUNT)]


def add_shifted(total: Any, value: Any, shift: int) -> Any:
    """Return `total + (value << shift)`. Yosys would merge plain sums into a tree of twice the LUTs."""
    return (total.shift_right(shift) + value).shift_left(shift) | total[:shift]


def multiply_by_19(value: Any) -> Any:
    """Use two adders, because a multiplication would take a DSP."""
    return add_shifted(add_shifted(value, value, 1), value, 4)


def get_times_19_terms(value: Any) -> list[Any]:
    """Return terms whose sum is `19 * value`. On a critical path they join a sum with one carry chain."""
    return [value, value.shift_left(1), value.shift_left(4)]


def balance_limbs(limbs: Sequence[Any]) -> list[Any]:
    """Apply one carry pass that rounds to the nearest, which leaves limbs of about ±2^16."""
    low_parts = [limb[:LIMB_BITS].as_signed() for limb in limbs]
    # Each carry has one fraction bit, so that the adder which consumes it also rounds it.
    carries = [limb.shift_right(LIMB_BITS - 1) for limb in limbs]
    first_limb = reduce(add, get_times_19_terms((carries[-1] + 1).shift_right(1)), low_parts[0])
    pairs = zip(low_parts[1:], carries, strict=False)
    return [first_limb, *(((low.shift_left(1) | 1) + carry).shift_right(1) for low, carry in pairs)]


def extend_limbs(limbs: Sequence[Any]) -> dict[int, Any]:
    """Add the indices -14 to -1, so that column k of a product is the sum of left[k - j] * right[j]."""
    wrapped = {index - LIMB_COUNT: multiply_by_19(limbs[index]) for index in range(1, LIMB_COUNT)}
    return dict(enumerate(limbs)) | wrapped


def sum_columns(left: dict[int, Any], right: Sequence[Any], rows: range = range(LIMB_COUNT)) -> list[Any]:
    return [reduce(add, (left[k - j] * right[j] for j in rows)) for k in range(LIMB_COUNT)]


def get_carry_terms(*partial_sums: Sequence[Any]) -> list[list[Any]]:
    """Return each limb's terms after one carry pass. The columns are the totals of `partial_sums`."""
    carries = [[columns[k].shift_right(LIMB_BITS) for columns in partial_sums] for k in range(LIMB_COUNT)]
    incoming = [[term for carry in carries[-1] for term in get_times_19_terms(carry)], *carries[:-1]]
    return [[*(columns[k][:LIMB_BITS] for columns in partial_sums), *incoming[k]] for k in range(LIMB_COUNT)]


def carry_columns(*partial_sums: Sequence[Any]) -> list[Any]:
    """Apply one carry pass, which reduces columns to limbs that can be stored and added."""
    return [reduce(add, terms) for terms in get_carry_terms(*partial_sums)]
