from hypothesis import given
from hypothesis import strategies as st

from eccsoc.gateware.compiler.interval import Interval


@st.composite
def draw_value_and_bound(draw):
    low, value, high = sorted(draw(st.integers(-(2**40), 2**40)) for _ in range(3))
    return value, Interval(low, high)


@given(draw_value_and_bound(), draw_value_and_bound(), st.integers(1, 20))
def test_interval_contains_every_result(first, second, n):
    (a, a_bound), (b, b_bound) = first, second
    low_bits = a % 2**n
    for value, bound in [
        (a + b, a_bound + b_bound),
        (a - b, a_bound - b_bound),
        (a * b, a_bound * b_bound),
        (a >> n, a_bound.shift_right(n)),
        (b << n | low_bits, b_bound.shift_left(n) | a_bound[:n]),
        (low_bits - (low_bits >> n - 1 << n), a_bound[:n].as_signed()),
    ]:
        assert bound.low <= value <= bound.high
        assert -(2 ** (bound.signed_bits - 1)) <= value < 2 ** (bound.signed_bits - 1)
