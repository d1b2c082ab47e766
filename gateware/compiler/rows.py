"""Digit-serial multiplication modulo 2^255 - 19: each pass multiplies the left operand by one digit.

Between passes, the left operand is multiplied by a digit's weight, so that the accumulators never shift.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from math import ceil
from operator import add
from typing import Any

from . import limbs
from .bounds import DSP_LEFT_BITS, DSP_RIGHT_BITS, LimbBounds, merge_bounds
from .graph import CompileError
from .interval import Interval
from .limbs import LIMB_BITS, LIMB_COUNT

#: The digits cover the limbs' 255 bits, and the excess of a lazy top limb.
COVERED_BITS = 260


@dataclass(frozen=True)
class RowParameters:
    """The parameters of a row multiplier, and the bounds that follow from them."""

    #: Includes the digit's sign bit.
    digit_width: int
    uses_dsps: bool

    @property
    def pass_count(self) -> int:
        return ceil(COVERED_BITS / self.digit_width)

    def shift_by_digit(self, left: Sequence[Any]) -> list[Any]:
        """Return `left` times 2^`digit_width`, before carries. The limbs are Amaranth values or intervals."""
        limb_shift, bit_shift = divmod(self.digit_width, LIMB_BITS)
        extended = limbs.extend_limbs(left)
        return [extended[index - limb_shift].shift_left(bit_shift) for index in range(LIMB_COUNT)]

    def find_starting_limbs(self, digit_index: int) -> list[tuple[int, int]]:
        """Return the index and bit offset of each limb of the right operand that starts within the digit."""
        offsets = ((limb, LIMB_BITS * limb - self.digit_width * digit_index) for limb in range(LIMB_COUNT))
        return [(limb, offset) for limb, offset in offsets if 0 <= offset < self.digit_width]

    def bound_factors(self, left: LimbBounds) -> LimbBounds:
        """Return bounds on the left operand's limbs over all passes."""
        passes = [limbs.balance_limbs(left)]
        while len(passes) < self.pass_count:
            passes.append(limbs.balance_limbs(self.shift_by_digit(passes[-1])))
        return merge_bounds(*passes)

    def bound_digit_sums(self, right: LimbBounds) -> LimbBounds:
        """Return for each pass a bound on the sum whose low bits are its digit. The rest is its carry."""
        sums = [Interval(0, 0)]
        for digit_index in range(self.pass_count):
            rounded_carry = (sums[-1] + (1 << self.digit_width - 1)).shift_right(self.digit_width)
            terms = (right[limb].shift_left(offset) for limb, offset in self.find_starting_limbs(digit_index))
            sums.append(reduce(add, terms, rounded_carry))
        return sums[1:]

    def bound_columns(self, left: LimbBounds) -> LimbBounds:
        digit_total = Interval.from_signed_width(self.digit_width) * Interval.cast(self.pass_count)
        return [factor * digit_total for factor in self.bound_factors(left)]

    def bound_product(self, left: LimbBounds, right: LimbBounds) -> LimbBounds:
        """Return bounds on the result. Raise `CompileError` if an operand may overflow the multiplier."""
        limb_width = max(factor.signed_bits for factor in self.bound_factors(left))
        # The limbs use the DSPs' narrow ports.
        if self.uses_dsps and (limb_width > DSP_RIGHT_BITS or self.digit_width > DSP_LEFT_BITS):
            raise CompileError(
                f"a {limb_width}-bit limb and a {self.digit_width}-bit digit do not fit a DSP; "
                f"the maxima are {DSP_RIGHT_BITS} and {DSP_LEFT_BITS} bits"
            )
        top_digit_width = self.bound_digit_sums(right)[-1].signed_bits
        if top_digit_width > self.digit_width:
            raise CompileError(
                f"the top digit of a multiplication's right operand can reach {top_digit_width} bits; "
                f"the maximum is {self.digit_width}. It is a sum of too many terms"
            )
        return limbs.balance_limbs(limbs.carry_columns(self.bound_columns(left)))
