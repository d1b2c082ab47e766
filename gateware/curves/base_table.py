"""A table of the base point's multiples, and the blinded digits that index it.

A random value of at least 12 bits, the blind, is repeated to the scalar's length and added to the scalar.
That makes any two adjacent digits uniformly distributed for every key. The blind's own digits follow the
sum's, and their rows subtract the blind again.
"""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass
from functools import reduce
from math import ceil

Point = tuple[int, int]
#: Constants, indexed by row, by digit and by position within the entry. The first row may be shorter than
#: the others, and its digit then has fewer bits.
Table = Sequence[Sequence[tuple[int, ...]]]

MIN_BLIND_BITS = 12
#: The sum's final carry depends on the key. Each random bit above the scalar halves what the carry reveals.
GUARD_BITS = 4


def get_digit_width(row: Sized) -> int:
    """Return the number of bits in a digit that indexes `row`."""
    return len(row).bit_length() - 1


@dataclass(frozen=True)
class DigitRecoding:
    """Turns a scalar into a bit stream, least significant bit first. A digit's first bit is its highest."""

    #: Only the scalar's bits from `low_bit` to `top_bit` can be set.
    low_bit: int
    top_bit: int
    #: The width of the first digit, and of every other digit.
    first_width: int
    window_width: int

    @property
    def blind_bits(self) -> int:
        return self.window_width * max(2, ceil(MIN_BLIND_BITS / self.window_width))

    @property
    def sum_bits(self) -> int:
        """The width of the blinded scalar. Its top bit holds only the carry."""
        min_bits = self.top_bit + 1 - self.low_bit + GUARD_BITS + 1
        return min_bits + (self.first_width - min_bits) % self.window_width

    def recode_scalar(self, scalar: int, blind: int) -> list[int]:
        """Return the bits of the sum of `scalar` and the repeated `blind`, followed by those of `blind`."""
        repeated = [blind >> index % self.blind_bits & 1 for index in range(self.sum_bits + self.blind_bits)]
        total = (scalar >> self.low_bit) + sum(repeated[index] << index for index in range(self.sum_bits - 1))
        return [total >> index & 1 for index in range(self.sum_bits)] + repeated[self.sum_bits :]

    def build_rows(
        self, half_point: Point, add: Callable[[Point, Point], Point], negate: Callable[[Point], Point]
    ) -> list[list[Point]]:
        """Return the table's points, where `half_point` is half the weight of bit `low_bit`.

        Each bit adds or subtracts half of its weight. Therefore no entry is the neutral point, whose zeros
        no mask would hide, and a row's second half is its first half, reversed and negated. The first row
        also adds the other halves of all the weights.
        """
        half_weights = [half_point]
        while len(half_weights) < self.sum_bits:
            half_weights.append(add(half_weights[-1], half_weights[-1]))
        *blinded_weights, offset = half_weights
        for index in range(self.sum_bits, self.sum_bits + self.blind_bits):
            blind_weight = reduce(add, blinded_weights[index % self.blind_bits :: self.blind_bits])
            half_weights.append(negate(blind_weight))

        rows = []
        for end in range(self.first_width, len(half_weights) + 1, self.window_width):
            *earlier_weights, last_weight = half_weights[max(end - self.window_width, 0) : end]
            row = [negate(last_weight), last_weight]
            for weight in reversed(earlier_weights):
                upper_half = [add(point, weight) for point in row]
                row = [*map(negate, reversed(upper_half)), *upper_half]
            rows.append(row)
        return [[add(point, offset) for point in rows[0]], *rows[1:]]
