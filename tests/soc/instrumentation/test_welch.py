import numpy as np
import pytest
from scipy.stats import ttest_ind

from eccsoc.soc.instrumentation.welch import WelchAccumulator


def accumulate_groups(*groups):
    accumulator = WelchAccumulator(groups[0].shape[1:])
    for group, traces in enumerate(groups):
        for trace in traces:
            accumulator.add_trace(group, trace)
    return accumulator


@pytest.mark.parametrize("offset", [0, 10**6])
def test_merged_accumulators_match_scipy(offset):
    random = np.random.default_rng(0)
    fixed, varying = (
        offset + random.integers(0, limit, (count, 20, 3)) for limit, count in ((9, 301), (12, 170))
    )
    accumulator = accumulate_groups(fixed[:100], varying[:7])
    accumulator.merge(accumulate_groups(fixed[100:], varying[7:]))
    assert accumulator.compute_t() == pytest.approx(
        ttest_ind(fixed, varying, equal_var=False).statistic, rel=1e-6
    )


def test_zero_variance():
    equal, different = accumulate_groups(np.tile([5, 5], (9, 1)), np.tile([5, 6], (9, 1))).compute_t()
    assert equal == 0
    assert -np.inf < different < -1000
