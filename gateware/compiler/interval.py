"""Intervals with the operators of an Amaranth value, so that one function serves the RTL and its proof."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Interval:
    """The integers from `low` to `high`, inclusive."""

    low: int
    high: int

    @classmethod
    def cast(cls, value: "Interval | int") -> "Interval":
        return cls(value, value) if isinstance(value, int) else value

    @classmethod
    def from_signed_width(cls, bits: int) -> "Interval":
        return cls(-1 << bits - 1, (1 << bits - 1) - 1)

    def __add__(self, other: "Interval | int") -> "Interval":
        other = self.cast(other)
        return Interval(self.low + other.low, self.high + other.high)

    def __sub__(self, other: "Interval") -> "Interval":
        return Interval(self.low - other.high, self.high - other.low)

    def __mul__(self, other: "Interval") -> "Interval":
        corners = [a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        return Interval(min(corners), max(corners))

    #: `|` is used only to fill low bits that a left shift has cleared.
    __or__ = __add__

    def shift_left(self, amount: int) -> "Interval":
        return Interval(self.low << amount, self.high << amount)

    def shift_right(self, amount: int) -> "Interval":
        return Interval(self.low >> amount, self.high >> amount)

    def __getitem__(self, bits: slice) -> "_LowBits":
        """Return the bounds of `value[:n]`, the low n bits."""
        return _LowBits(0, (1 << bits.stop) - 1)

    def merge(self, other: "Interval") -> "Interval":
        return Interval(min(self.low, other.low), max(self.high, other.high))

    @property
    def signed_bits(self) -> int:
        return max(~self.low, self.high, 0).bit_length() + 1


class _LowBits(Interval):
    def as_signed(self) -> Interval:
        return Interval(~(self.high >> 1), self.high >> 1)
