"""The properties that every curve has, whatever its family."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from math import ceil
from typing import ClassVar

from .base_table import DigitRecoding
from .encoding import PointEncoding
from .fields import Field


class CurveFamily(Enum):
    """The form of a curve's equation and the type of its field, which together select its formulas."""

    #: v^2 = u^3 + Au^2 + u over a prime field.
    MONTGOMERY = auto()
    #: y^2 + xy = x^3 + ax^2 + b over GF(2^m).
    BINARY = auto()


class ScalarRule(Enum):
    """Which private keys are valid, and how a key becomes the scalar of a point multiplication."""

    #: Every key is valid. As in RFC 7748, the cofactor's bits are cleared and the top bit is set.
    CLAMPED = auto()
    #: A key is valid from 1 to n - 1. A multiple of n is added, so that all scalars have the same length.
    BELOW_ORDER = auto()


@dataclass(frozen=True, kw_only=True)
class Curve:
    """The base class of each family's curves. A subclass sets the class attributes."""

    family: ClassVar[CurveFamily]
    encoding: ClassVar[PointEncoding]
    scalar_rule: ClassVar[ScalarRule]

    name: str
    #: The DH function's part of a Noise protocol name. For a binary curve it is the name in SEC 2.
    noise_name: str
    field: Field
    #: n, the prime order of the base point.
    subgroup_order: int
    cofactor: int

    @property
    def bits(self) -> int:
        return self.field.bits

    @property
    def element_bytes(self) -> int:
        """The size of an encoded coordinate or shared secret, and the maximum size of a private key."""
        return ceil(self.bits / 8)

    @property
    def element_words(self) -> int:
        """The size of a field element in 32-bit words."""
        return ceil(self.bits / 32)

    @property
    def coordinates(self) -> tuple[str, ...]:
        """The names of a public key's coordinates, in the order of the peripheral's register windows."""
        return self.encoding.coordinates

    @property
    def point_bytes(self) -> int:
        """The size of an encoded, uncompressed public key."""
        return len(self.encoding.prefix) + len(self.coordinates) * self.element_bytes

    def encode_integer(self, value: int) -> bytes:
        """Encode a private key, coordinate or secret. Raise `OverflowError` if `value` is too wide."""
        return value.to_bytes(self.element_bytes, self.encoding.byte_order)

    def encode_point(self, coordinates: Sequence[int]) -> bytes:
        """Encode the public key with these `coordinates`, uncompressed."""
        return self.encoding.prefix + b"".join(map(self.encode_integer, coordinates))

    @property
    def key_limit(self) -> int:
        """The exclusive upper bound of the valid private keys."""
        if self.scalar_rule is ScalarRule.CLAMPED:
            return 1 << 8 * self.element_bytes
        return self.subgroup_order

    @property
    def key_mask(self) -> int:
        """The bits of a private key that contribute to its scalar."""
        if self.scalar_rule is ScalarRule.CLAMPED:
            return self.scalar_offset - self.cofactor
        return (1 << 32 * self.element_words) - 1

    @property
    def scalar_offset(self) -> int:
        """The value added to every key, so that the scalar's length does not reveal its leading zeros."""
        if self.scalar_rule is ScalarRule.CLAMPED:
            return 1 << self.bits - 1
        # n is close to a power of two. Choose k so that no power of two lies between kn and (k + 1)n.
        doubled, tripled = 2 * self.subgroup_order, 3 * self.subgroup_order
        return doubled if doubled.bit_length() == tripled.bit_length() else tripled

    @property
    def top_bit(self) -> int:
        """The index of the bit at which the ladder starts. It is set in every scalar."""
        return self.scalar_offset.bit_length() - 1

    def derive_scalar(self, key: int) -> int:
        """Return the scalar by which the private `key` multiplies a point."""
        return (key & self.key_mask) + self.scalar_offset

    def get_recoding(self, window_width: int) -> DigitRecoding:
        """Return the recoding of a scalar into table digits of `window_width` bits."""
        low_bit = self.cofactor.bit_length() - 1 if self.scalar_rule is ScalarRule.CLAMPED else 0
        # A binary curve's ROM stores half of every row but the first, which is therefore half as long.
        first_width = window_width - 1 if self.family is CurveFamily.BINARY else window_width
        return DigitRecoding(low_bit, self.top_bit, first_width, window_width)
