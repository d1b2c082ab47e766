import pytest

from eccsoc.gateware.entropy import health_tests
from eccsoc.gateware.entropy.health_tests import (
    PROPORTION_CUTOFF,
    REPETITION_CUTOFF,
    WINDOW_SAMPLES,
    HealthTests,
)


@pytest.fixture
def run_health_tests(simulate_clocked):
    def run_health_tests(samples, spacing=1):
        """Return the alarms that `samples` raise, and the number of windows that pass."""
        dut, alarms, passes = HealthTests(), set(), []

        async def testbench(ctx):
            for sample in *samples, None, None, None:
                for cycle in range(spacing):
                    ctx.set(dut.entropy.valid, sample is not None and cycle == 0)
                    ctx.set(dut.entropy.sample, (sample or 0) ^ cycle & 1)
                    await ctx.tick()
                    passes.append(ctx.get(dut.passed))
            alarms.update(name for name in ("stuck", "biased", "periodic") if ctx.get(getattr(dut, name)))
            assert ctx.get(dut.fault) == bool(alarms)

        simulate_clocked(dut, testbench)
        return alarms, sum(passes)

    return run_health_tests


@pytest.mark.parametrize(("entropy", "cutoff"), [(0.2, 941), (0.4, 840), (0.6, 748), (0.8, 664), (1, 589)])
def test_proportion_cutoff_matches_sp_800_90b_table_2(monkeypatch, entropy, cutoff):
    monkeypatch.setattr(health_tests, "MIN_ENTROPY_PER_SAMPLE", entropy)
    # The table is one-sided, for 2^-20.
    monkeypatch.setattr(health_tests, "FALSE_ALARM_BITS", 19)
    assert health_tests._compute_proportion_cutoff() == cutoff


@pytest.mark.parametrize("spacing", [1, 3])
def test_unbiased_source_passes(run_health_tests, generate_samples, spacing):
    assert run_health_tests(generate_samples(2 * WINDOW_SAMPLES), spacing) == (set(), 2)


def test_source_with_minimum_entropy_passes(run_health_tests, generate_samples):
    assert run_health_tests(
        generate_samples(8 * WINDOW_SAMPLES, one_probability=2**-health_tests.MIN_ENTROPY_PER_SAMPLE)
    ) == (set(), 8)


@pytest.mark.parametrize("value", [0, 1])
def test_repetition_test_fails_at_cutoff(run_health_tests, value):
    for run_length, alarms in (REPETITION_CUTOFF - 1, set()), (REPETITION_CUTOFF, {"stuck"}):
        assert run_health_tests([value, 1 - value, *[value] * run_length, 1 - value])[0] == alarms


@pytest.mark.parametrize("value", [0, 1])
def test_proportion_test_fails_at_cutoff(run_health_tests, generate_samples, value):
    def generate_window(count):
        minority_indices = sorted(range(WINDOW_SAMPLES), key=lambda index: generate_samples(24, seed=index))[
            : WINDOW_SAMPLES - count
        ]
        return [value ^ (index in minority_indices) for index in range(WINDOW_SAMPLES)]

    assert run_health_tests(generate_window(PROPORTION_CUTOFF - 1)) == (set(), 1)
    assert run_health_tests(generate_window(PROPORTION_CUTOFF)) == ({"biased"}, 0)


@pytest.mark.parametrize("period", [2, 3, 7, 31, 32, 33, 47, health_tests.MAX_PERIOD])
def test_only_period_test_detects_short_period(run_health_tests, generate_samples, period):
    pattern = b"\0\1" + generate_samples(period - 2)
    assert run_health_tests((pattern * WINDOW_SAMPLES)[:WINDOW_SAMPLES], spacing=1 + period % 2) == (
        {"periodic"},
        0,
    )
