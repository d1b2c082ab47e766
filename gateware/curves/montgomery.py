"""The Montgomery family: Curve25519 as RFC 7748 defines it, and its equivalent twisted Edwards curve.

The Edwards form is -x^2 + y^2 = 1 + dx^2y^2. Its addition law is complete, so no key is a special case.
"""

from dataclasses import dataclass
from functools import cache

from .base_table import Point, Table
from .curve import Curve, CurveFamily, ScalarRule
from .encoding import PointEncoding
from .fields import PrimeField

P = 2**255 - 19
#: (A - 2) / 4, where A is the coefficient of u^2.
A24 = 121665
BASE_U = 9
EDWARDS_D = -A24 * pow(A24 + 1, -1, P) % P
#: The point that `BASE_U` maps to (RFC 7748, section 4.1).
EDWARDS_BASE = (
    15112221349535400772501151409588531511454012693041857206046113283949847762202,
    4 * pow(5, -1, P) % P,
)


@dataclass(frozen=True, kw_only=True)
class MontgomeryCurve(Curve):
    family = CurveFamily.MONTGOMERY
    encoding = PointEncoding.RFC_7748
    scalar_rule = ScalarRule.CLAMPED


X25519 = MontgomeryCurve(
    name="X25519",
    noise_name="25519",
    field=PrimeField(P),
    subgroup_order=2**252 + 0x14DEF9DEA2F79CD65812631A5CF5D3ED,
    cofactor=8,
)


def _add_edwards_points(first: Point, second: Point) -> Point:
    (x1, y1), (x2, y2) = first, second
    cross = EDWARDS_D * x1 * x2 * y1 * y2
    return (x1 * y2 + y1 * x2) * pow(1 + cross, -1, P) % P, (y1 * y2 + x1 * x2) * pow(1 - cross, -1, P) % P


@cache
def build_edwards_table(window_width: int) -> Table:
    """Return the multiples of `EDWARDS_BASE` for digits of `window_width` bits.

    An entry is ((y - x) / 2, (y + x) / 2, dxy). The first row initialises the sum, and has xy for dxy.
    """
    recoding = X25519.get_recoding(window_width)
    half_point, half = EDWARDS_BASE, pow(2, -1, P)
    for _ in range(recoding.low_bit - 1):
        half_point = _add_edwards_points(half_point, half_point)
    rows = recoding.build_rows(half_point, _add_edwards_points, lambda point: (-point[0], point[1]))
    return [
        [((y - x) * half % P, (y + x) * half % P, (EDWARDS_D if index else 1) * x * y % P) for x, y in row]
        for index, row in enumerate(rows)
    ]
