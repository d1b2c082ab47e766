import random

import pytest

from eccsoc.gateware.curves.nist import F163, F233, F283, F409, F571


@pytest.mark.parametrize("field", [F163, F233, F283, F409, F571], ids=lambda field: str(field.bits))
def test_trace_mask_matches_sum_of_conjugates(field):
    rng = random.Random(0)
    for value in (rng.getrandbits(field.bits) for _ in range(16)):
        total, conjugate = 0, value
        for _ in range(field.bits):
            total, conjugate = total ^ conjugate, field.square(conjugate)
        assert total == (value & field.trace_mask).bit_count() % 2
