import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from hypothesis import example, given, settings
from hypothesis import strategies as st

from eccsoc.gateware.commands.model import FormulaRejected, run_program
from eccsoc.gateware.commands.program import Program
from eccsoc.gateware.curves.montgomery import X25519

P = 2**255 - 19
UINT256 = st.integers(0, 2**256 - 1)


def to_bytes(value):
    return value.to_bytes(32, "little")


@settings(max_examples=20)
@given(
    key=UINT256, u=UINT256.filter(lambda u: u % 2**255 % P not in (0, 1, P - 1)), mask=st.integers(1, P - 1)
)
@example(key=0, u=2**256 - 1, mask=1)
@example(key=2**256 - 1, u=2, mask=P - 1)
def test_ladder_matches_cryptography(key, u, mask):
    private_key = X25519PrivateKey.from_private_bytes(to_bytes(key))
    secret = private_key.exchange(X25519PublicKey.from_public_bytes(to_bytes(u)))
    assert to_bytes(run_program(X25519, Program.ECDH, key, mask=mask, u=u)["u"]) == secret
    public_key = run_program(X25519, Program.PUBLIC_KEY, key, mask=mask)["u"]
    assert to_bytes(public_key) == private_key.public_key().public_bytes_raw()


@pytest.mark.parametrize("window", [1, 2, 3, 4])
@settings(max_examples=10)
@given(key=UINT256, mask=st.integers(1, P - 1))
@example(key=0, mask=1)
@example(key=2**256 - 1, mask=P - 1)
def test_table_matches_cryptography(window, key, mask):
    expected = X25519PrivateKey.from_private_bytes(to_bytes(key)).public_key().public_bytes_raw()
    assert to_bytes(run_program(X25519, Program.PUBLIC_KEY, key, mask=mask, window=window)["u"]) == expected


@pytest.mark.parametrize("u", [0, 1, P - 1, P, P + 1])
def test_ecdh_rejects_low_order_point(u):
    with pytest.raises(FormulaRejected, match="low order"):
        run_program(X25519, Program.ECDH, 12345, u=u)
