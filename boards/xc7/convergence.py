"""Decides from a router's log when its negotiation of congestion has stopped converging."""

import math
import re
from dataclasses import dataclass

_ITERATION = re.compile(r"\biter=(\d+) wires=\d+ overused=(\d+)")
#: Progress is a count of overused wires below this fraction of the count at the previous progress.
PROGRESS_RATIO = 0.8
#: A route has stalled after this many iterations without progress, if they also took `STALL_TIMEOUT_S`.
#: Early iterations are slow and few, and late ones take milliseconds, so neither limit suffices alone.
STALL_ITERATION_COUNT = 8
STALL_TIMEOUT_S = 240


@dataclass
class ConvergenceMonitor:
    iteration: int = 0
    overused_count: int = 0
    _progress_count: float = math.inf
    _progress_iteration: int = 0
    _progress_time_s: float = 0

    def detect_stall(self, log_line: str, time_s: float) -> bool:
        """Record `log_line`, which the router printed at `time_s`, and return whether it has stalled."""
        match = _ITERATION.search(log_line)
        if not match:
            return False
        self.iteration, self.overused_count = int(match[1]), int(match[2])
        if self.overused_count < PROGRESS_RATIO * self._progress_count:
            self._progress_count = self.overused_count
            self._progress_iteration, self._progress_time_s = self.iteration, time_s
        return (
            self.iteration - self._progress_iteration >= STALL_ITERATION_COUNT
            and time_s - self._progress_time_s >= STALL_TIMEOUT_S
        )
