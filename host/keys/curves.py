"""The names and key sizes of curves, as key files use them."""

import math

from ..design_file.table import find_curve
from ..gateware.curves.curve import Curve, ScalarRule
from ..gateware.curves.encoding import PointEncoding
from .redaction import redact_keys


def resolve_curve(curve: Curve | str) -> Curve:
    """Return `curve`, or the curve of that name. Raise `ValueError` for an unknown name."""
    if isinstance(curve, Curve):
        return curve
    if registered_curve := find_curve(curve):
        return registered_curve
    raise ValueError(f"this eccsoc knows no curve named {redact_keys(curve)!r}")


def get_algorithm_name(curve: Curve) -> str:
    """Return the `ParsedKey.algorithm` of a key on `curve`."""
    return curve.noise_name if curve.encoding is PointEncoding.SEC_1 else curve.name.lower()


def get_key_sizes(curve: Curve, is_private: bool) -> list[int]:
    """Return the valid lengths in bytes of a private or public key on `curve`, the canonical one first."""
    if curve.encoding is not PointEncoding.SEC_1:
        return [curve.element_bytes]
    if is_private:
        assert curve.scalar_rule is ScalarRule.BELOW_ORDER
        return [curve.element_bytes, math.ceil(curve.subgroup_order.bit_length() / 8)]
    # Uncompressed, compressed, and the point at infinity.
    return [curve.point_bytes, 1 + curve.element_bytes, 1]


def is_sec1_point(key: bytes, curve: Curve) -> bool:
    """Return whether `key` has the length and the prefix of a finite SEC 1 point on `curve`."""
    return (
        curve.encoding is PointEncoding.SEC_1
        and len(key) in get_key_sizes(curve, is_private=False)[:2]
        and key[0] in (2, 3, 4)
    )
