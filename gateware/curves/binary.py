"""The binary family: y^2 + xy = x^3 + ax^2 + b over GF(2^m), with m odd and a either 0 or 1."""

from dataclasses import dataclass
from functools import cache, cached_property

from .base_table import Point, Table
from .curve import Curve, CurveFamily, ScalarRule
from .encoding import PointEncoding
from .fields import BinaryField


@dataclass(frozen=True, kw_only=True)
class BinaryCurve(Curve):
    """The formulas require `cofactor` to be 2 if `a` is 1, and 4 if `a` is 0."""

    family = CurveFamily.BINARY
    encoding = PointEncoding.SEC_1
    scalar_rule = ScalarRule.BELOW_ORDER

    field: BinaryField
    a: int
    b: int
    base_x: int
    base_y: int

    @cached_property
    def sqrt_b(self) -> int:
        return self.field.square_times(self.b, self.field.bits - 1)

    @cached_property
    def fourth_root_b(self) -> int:
        return self.field.square_times(self.b, self.field.bits - 2)


@cache
def build_lambda_table(curve: BinaryCurve, window_width: int) -> Table:
    """Return the multiples of `curve`'s base point for digits of `window_width` bits.

    An entry is in lambda coordinates, (x, x + y / x), in which a point and its negative differ in one bit.
    """
    field, base_point = curve.field, (curve.base_x, curve.base_y)

    def add_points(first: Point, second: Point) -> Point:
        (x1, y1), (x2, y2) = first, second
        slope = x1 ^ field.divide(y1, x1) if first == second else field.divide(y1 ^ y2, x1 ^ x2)
        x = field.square(slope) ^ slope ^ x1 ^ x2 ^ curve.a
        return x, field.multiply(slope, x1 ^ x) ^ x ^ y1

    half_point = base_point
    for bit in f"{(curve.subgroup_order + 1) // 2:b}"[1:]:
        half_point = add_points(half_point, half_point)
        if bit == "1":
            half_point = add_points(half_point, base_point)
    recoding = curve.get_recoding(window_width)
    rows = recoding.build_rows(half_point, add_points, lambda point: (point[0], point[0] ^ point[1]))
    return [[(x, x ^ field.divide(y, x)) for x, y in row] for row in rows]
