"""Statistics of binary samples from an entropy source. Each sample is a byte, 0 or 1.

The estimates are in bits of min-entropy for each sample. They detect a broken source, and cannot show that a
source is unpredictable.
"""

import itertools
import math
from collections import Counter

#: The normal quantile of SP 800-90B's 99% confidence bounds.
Z_SCORE = 2.576
#: The length of the sequences in the Markov estimate.
MARKOV_SEQUENCE_LENGTH = 128
#: Twice the longest period that the hardware's health test detects.
MAX_LAG = 128


def measure_longest_run(samples: bytes) -> int:
    """Return the length of the longest run of equal samples."""
    return max(map(len, samples.split(b"\0") + samples.split(b"\1")))


def estimate_most_common_value(samples: bytes) -> float:
    """Return the estimate of SP 800-90B, section 6.3.1, which detects bias."""
    return _estimate_from_frequency(samples.count(1), len(samples))


def estimate_markov(samples: bytes) -> float:
    """Return the estimate of SP 800-90B, section 6.3.3, which detects dependence on the previous sample."""
    pair_counts = Counter(itertools.pairwise(samples))
    source_counts = Counter(samples[:-1])
    # The probability of the most likely sequence that ends in each value.
    probabilities = [samples.count(value) / len(samples) for value in (0, 1)]
    for _ in range(MARKOV_SEQUENCE_LENGTH - 1):
        probabilities = [
            max(
                probabilities[last] * pair_counts[last, value] / source_counts[last] for last in source_counts
            )
            for value in (0, 1)
        ]
    return min(1.0, math.log2(1 / max(probabilities)) / MARKOV_SEQUENCE_LENGTH)


def estimate_lag(samples: bytes) -> float:
    """Return the estimate for the best predictor that copies or inverts the sample 1 to `MAX_LAG` earlier.

    It detects a periodic source, such as ring oscillators that have locked to the clock.
    """
    packed = int.from_bytes(samples)
    estimates = []
    for lag in range(1, MAX_LAG + 1):
        pair_count = len(samples) - lag
        differences = (packed ^ packed >> 8 * lag) & ((1 << 8 * pair_count) - 1)
        estimates.append(_estimate_from_frequency(differences.bit_count(), pair_count))
    return min(estimates)


def _estimate_from_frequency(one_count: int, total_count: int) -> float:
    """Return the min-entropy at the upper confidence bound of the more frequent value's probability."""
    probability = max(one_count, total_count - one_count) / total_count
    margin = Z_SCORE * math.sqrt(probability * (1 - probability) / (total_count - 1))
    return math.log2(1 / min(1.0, probability + margin))
