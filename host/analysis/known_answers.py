"""The published values that `selftest` checks a device against."""

from ..errors import DeviceError
from ..gateware.curves.nist import BINARY_CURVES
from ..vectors.parser import Case, Kind

_BASE_POINT = "09" + "00" * 31
_ALICE_KEY = "77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a"
_BOB_PUBLIC_KEY = "de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f"
#: The scalar, the u-coordinate and the result: RFC 7748, sections 5.2 and 6.1, and a point of order 2.
_X25519_CASES = (
    (
        "a546e36bf0527c9d3b16154b82465edd62144c0ac1fc5a18506a2244ba449ac4",
        "e6db6867583030db3594c1a424b15f7c726624ec26b3353b10a903a6d0ab1c4c",
        "c3da55379de9c6908e94ea4df28d084f32eccf03491c71f754b4075577a28552",
    ),
    (
        "4b66e9d4d1b4673c5ad22691957d6af5c11b6421e0ea01d42ca4169e7918ba0d",
        "e5210f12786811d3f4b7959d0538ae2c31dbe7106fc03c3efc4cd549c715a493",
        "95cbde9476e8907d7aade45cb4b873f88b595a68799fa152e6f8f7647aac7957",
    ),
    (_ALICE_KEY, _BASE_POINT, "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a"),
    (_ALICE_KEY, _BOB_PUBLIC_KEY, "4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742"),
    (_ALICE_KEY, "00" * 32, "00" * 32),
)


def get_known_answers(curve_name: str) -> list[Case]:
    """Return the cases for `curve_name`. Raise `DeviceError` if there are none."""
    if curve_name == "X25519":
        return [_create_case(curve_name, Kind.RFC_7748, *values) for values in _X25519_CASES]
    curve = next((curve for curve in BINARY_CURVES.values() if curve.name == curve_name), None)
    if curve is None:
        raise DeviceError(f"this version of eccsoc has no known answers for the curve {curve_name}")
    # FIPS 186-4's base point G and order n: 1·G = (x, y), and (n - 1)·G = (x, x + y).
    x, y, negated_y, invalid_y = (
        f"{value:x}" for value in (curve.base_x, curve.base_y, curve.base_x ^ curve.base_y, curve.base_y ^ 1)
    )
    return [
        _create_case(curve_name, Kind.KEY_PAIR, "1", x, y),
        _create_case(curve_name, Kind.KEY_PAIR, f"{curve.subgroup_order - 1:x}", x, negated_y),
        _create_case(curve_name, Kind.VALIDATION, x, y, "P"),
        _create_case(curve_name, Kind.VALIDATION, x, invalid_y, "F"),
    ]


def _create_case(curve_name: str, kind: Kind, *values: str) -> Case:
    return Case(0, curve_name, kind, dict(zip(kind.value, values, strict=True)))
