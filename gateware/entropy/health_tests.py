"""Continuous health tests of the entropy source.

They are the repetition count and adaptive proportion tests of SP 800-90B, section 4.4, and a test for short
periods. The cut-offs follow from the assumed entropy and the accepted false alarm rate.
"""

# mypy: disable-error-code="valid-type"
from math import ceil, comb

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..bus.ports import ENTROPY_SAMPLES

#: In bits, conditional on all earlier samples.
MIN_ENTROPY_PER_SAMPLE = 0.25
#: With that entropy, each test's false alarm probability is below 2^-FALSE_ALARM_BITS per sample. A fault
#: stops the node until it is reset, so the standard's suggested 2^-20 to 2^-40 would be far too high.
FALSE_ALARM_BITS = 64
WINDOW_SAMPLES = 1024
MAX_PERIOD = 64


def _compute_proportion_cutoff() -> int:
    """Return the lowest count of either value in a window that is improbable enough to be an alarm."""
    max_probability = 2**-MIN_ENTROPY_PER_SAMPLE
    count, tail_probability = WINDOW_SAMPLES + 1, 0.0
    while 2 * tail_probability <= 2**-FALSE_ALARM_BITS:
        count -= 1
        tail_probability += (
            comb(WINDOW_SAMPLES, count)
            * max_probability**count
            * (1 - max_probability) ** (WINDOW_SAMPLES - count)
        )
    return count + 1


REPETITION_CUTOFF = 1 + ceil(FALSE_ALARM_BITS / MIN_ENTROPY_PER_SAMPLE)
PROPORTION_CUTOFF = _compute_proportion_cutoff()
#: A block of this length fails the period test if, for some lag, each equals the sample that lag earlier.
PERIOD_BLOCK_SAMPLES = 1 << ceil_log2(REPETITION_CUTOFF - 1)


class HealthTests(wiring.Component):
    """Each alarm is sticky until reset. `passed` pulses after each window, unless there has been an alarm."""

    entropy: In(ENTROPY_SAMPLES)
    stuck: Out(1)
    biased: Out(1)
    periodic: Out(1)
    fault: Out(1)
    passed: Out(1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        valid, sample = self.entropy.valid, self.entropy.sample
        history = Signal(MAX_PERIOD)
        sample_index = Signal(range(WINDOW_SAMPLES))
        block_ended, window_ended, window_checked = Signal(), Signal(), Signal()
        with m.If(valid):
            m.d.sync += [history.eq(Cat(sample, history)), sample_index.eq(sample_index + 1)]
        m.d.sync += [
            block_ended.eq(valid & sample_index[: ceil_log2(PERIOD_BLOCK_SAMPLES)].all()),
            window_ended.eq(valid & sample_index.all()),
            window_checked.eq(window_ended),
        ]
        m.d.comb += self.fault.eq(self.stuck | self.biased | self.periodic)
        m.d.sync += self.passed.eq(window_checked & ~self.fault)

        repetition_count = Signal(range(REPETITION_CUTOFF + 1))
        with m.If(valid & (sample == history[0])):
            m.d.sync += repetition_count.eq(repetition_count + 1)
        with m.Elif(valid):
            m.d.sync += repetition_count.eq(1)
        with m.If(repetition_count == REPETITION_CUTOFF):
            m.d.sync += self.stuck.eq(1)

        # The cut-off applies to both values, as the standard allows for a binary source.
        one_count = Signal(range(WINDOW_SAMPLES + 1))
        with m.If(window_ended):
            m.d.sync += one_count.eq(valid & sample)
            with m.If((one_count >= PROPORTION_CUTOFF) | (one_count <= WINDOW_SAMPLES - PROPORTION_CUTOFF)):
                m.d.sync += self.biased.eq(1)
        with m.Elif(valid & sample):
            m.d.sync += one_count.eq(one_count + 1)

        # Every period up to MAX_PERIOD has a multiple among the upper half of the lags.
        lagged_samples = history[MAX_PERIOD // 2 :]
        differs = (lagged_samples ^ sample.replicate(len(lagged_samples))) & valid.replicate(
            len(lagged_samples)
        )
        has_differed = Signal(len(lagged_samples))
        m.d.sync += has_differed.eq(has_differed | differs)
        with m.If(block_ended):
            m.d.sync += has_differed.eq(differs)
            with m.If(~has_differed.all()):
                m.d.sync += self.periodic.eq(1)
        return m
