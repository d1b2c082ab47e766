import math
import random

import pytest

from eccsoc.analysis.entropy_estimates import (
    estimate_lag,
    estimate_markov,
    estimate_most_common_value,
    measure_longest_run,
)

SAMPLE_COUNT = 40_000
ESTIMATORS = estimate_most_common_value, estimate_markov, estimate_lag


def generate_samples(one_probability=0.5, count=SAMPLE_COUNT):
    return bytes(random.Random(1).choices((0, 1), (1 - one_probability, one_probability), k=count))


def test_markov_matches_sp_800_90b_example():
    samples = bytes(map(int, "1000111001010101110011000111001010101110"))
    assert estimate_markov(samples) == pytest.approx(0.761, abs=0.001)


@pytest.mark.parametrize("estimate", ESTIMATORS)
def test_uniform_source_has_nearly_one_bit(estimate):
    assert 0.95 < estimate(generate_samples()) <= 1


@pytest.mark.parametrize("estimate", ESTIMATORS)
@pytest.mark.parametrize("value", [b"\0", b"\1"])
def test_stuck_source_has_no_entropy(estimate, value):
    assert estimate(value * 1000) == 0


@pytest.mark.parametrize("estimate", [estimate_most_common_value, estimate_markov])
@pytest.mark.parametrize("one_probability", [0.1, 0.7])
def test_biased_source_matches_definition(estimate, one_probability):
    expected = -math.log2(max(one_probability, 1 - one_probability))
    assert estimate(generate_samples(one_probability)) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("estimate, lag", [(estimate_markov, 1), (estimate_lag, 1), (estimate_lag, 128)])
@pytest.mark.parametrize("flip_probability", [0.1, 0.9])
def test_correlated_source_matches_definition(estimate, lag, flip_probability):
    samples = bytearray(generate_samples(flip_probability))
    for index in range(lag, SAMPLE_COUNT):
        samples[index] ^= samples[index - lag]
    assert estimate(bytes(samples)) == pytest.approx(-math.log2(0.9), abs=0.02)


@pytest.mark.parametrize("digits, length", [("0101", 1), ("0011101", 3), ("110000", 4), ("111", 3)])
def test_longest_run(digits, length):
    assert measure_longest_run(bytes(map(int, digits))) == length
