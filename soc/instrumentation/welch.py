"""Welch's t-test on two groups of integer traces, from running sums."""

import numpy as np

#: Replaces a variance of 0, so that constant groups have t = 0 if they are equal, and a very large t if not.
_MIN_VARIANCE = 1e-12


class WelchAccumulator:
    """The sums over traces of the given `shape`. They are exact, so the order of the traces is irrelevant."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._counts = np.zeros((2, *[1] * len(shape)), np.int64)
        self._sums, self._square_sums = np.zeros((2, 2, *shape), np.int64)

    def add_trace(self, group: int, trace: np.ndarray) -> None:
        self._counts[group] += 1
        self._sums[group] += trace
        self._square_sums[group] += trace * trace

    def merge(self, other: "WelchAccumulator") -> None:
        self._counts += other._counts
        self._sums += other._sums
        self._square_sums += other._square_sums

    def compute_t(self) -> np.ndarray:
        """Return the t statistic of each sample. It is positive where group 0 has the larger mean."""
        counts = self._counts
        quotient, remainder = np.divmod(self._sums, counts)
        # The integer part of the mean is subtracted exactly, which avoids cancellation in floating point.
        squared_deviations = self._square_sums - quotient * (self._sums + remainder) - remainder**2 / counts
        variance = (squared_deviations / (counts - 1) / counts).sum(axis=0)
        first_mean, second_mean = self._sums / counts
        return (first_mean - second_mean) / np.sqrt(np.maximum(variance, _MIN_VARIANCE))
