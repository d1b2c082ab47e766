import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from eccsoc.gateware.curves.montgomery import X25519
from eccsoc.gateware.curves.nist import BINARY_CURVES


@pytest.mark.parametrize("curve", BINARY_CURVES.values(), ids=BINARY_CURVES)
def test_derive_scalar_has_fixed_length(curve):
    for key in 1, curve.key_limit - 1:
        scalar = curve.derive_scalar(key)
        assert (scalar >> curve.top_bit, scalar % curve.subgroup_order) == (1, key)


def test_derive_scalar_clamps_x25519_key():
    assert X25519.derive_scalar(0) == 2**254
    assert X25519.derive_scalar(X25519.key_limit - 1) == 2**255 - 8


def test_x25519_subgroup_order_matches_cryptography():
    """The scalars k and 8n - k yield opposite points, which have the same u."""
    scalar = 2**254 + 8000
    first, second = (
        X25519PrivateKey.from_private_bytes(X25519.encode_integer(key)).public_key()
        for key in (scalar, X25519.cofactor * X25519.subgroup_order - scalar)
    )
    assert first == second


@pytest.mark.parametrize(
    ("curve", "point", "expected"),
    [(X25519, [9], "09" + "00" * 31), (BINARY_CURVES["B-163"], [1, 2], f"04{1:042x}{2:042x}")],
    ids=["RFC 7748", "SEC 1"],
)
def test_encode_point(curve, point, expected):
    assert curve.encode_point(point).hex() == expected
    assert curve.point_bytes == len(expected) // 2
