"""Counts bus transfers and toggles in the running simulated SoC, and samples its program counter.

A toggle is one bit of a flip-flop or a memory that changes from one cycle to the next. Verilator's toggle
coverage would include nets too, but it counts a net once for each of its names, and adds a branch for every
bit. A simulator with the monitor is a separate build, so the ordinary simulator has no overhead.
"""

import ctypes
import mmap
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from typing import NamedTuple, Self

from ..simulator.board import SimulatedBoard
from ..support.errors import ToolFailed
from .state_elements import NATIVE_DIRECTORY, generate_exposed_files

#: The minimum duration of `ActivityMonitor.measure_idle`.
IDLE_CYCLES = 10_000


class ActivityCounts(NamedTuple):
    cycles: int
    #: The words that the CPU's two ports transfer on the SoC's bus: cache refills, stores and peripheral I/O.
    bus_transfers: int
    #: The subset of `bus_transfers` that reaches the accelerator.
    accelerator_transfers: int
    #: In the CPU, the memories and the other peripherals.
    system_toggles: int
    accelerator_toggles: int
    #: In the DRBG.
    generator_toggles: int

    @property
    def toggles(self) -> int:
        return self.system_toggles + self.accelerator_toggles + self.generator_toggles

    def subtract(self, other: "ActivityCounts") -> "ActivityCounts":
        return ActivityCounts(*(left - right for left, right in zip(self, other, strict=True)))


class Sample(NamedTuple):
    #: The address of the latest instruction in the write-back stage.
    address: int
    accelerator_busy: bool


_CountArray = ctypes.c_uint64 * len(ActivityCounts._fields)


class _SharedMemory(ctypes.Structure):
    """`SharedMemory` in native/activity_monitor.cpp."""

    _fields_ = (
        ("is_counting", ctypes.c_uint64),
        ("sample_interval", ctypes.c_uint64),
        ("snapshot_count", ctypes.c_uint64),
        ("sample_count", ctypes.c_uint64),
        ("total", _CountArray),
        ("snapshots", _CountArray * 256),
        ("samples", ctypes.c_uint32 * (1 << 16)),
    )


class ActivityMonitor:
    """The `instrument` of one `Simulator` at a time, on a single clock. `board` is that simulator's."""

    def __init__(self) -> None:
        self._file = tempfile.NamedTemporaryFile(prefix="eccsoc-")  # noqa: SIM115
        self._file.truncate(ctypes.sizeof(_SharedMemory))
        self._shared = _SharedMemory.from_buffer(mmap.mmap(self._file.fileno(), 0))
        self.plusargs = {"activity_file": self._file.name}

    def patch_sources(self, sources: Sequence[Path]) -> list[Path]:
        """Return `sources` with the SoC's state elements exposed, and the monitor bound to the testbench."""
        testbench, *system_files = sources
        names = "activity_monitor.v", "activity_monitor.cpp", "state_elements.h"
        return [
            testbench,
            *generate_exposed_files(system_files),
            *(NATIVE_DIRECTORY / name for name in names),
        ]

    @contextmanager
    def _enable_field(self, board: SimulatedBoard, field_name: str, value: int) -> Iterator[None]:
        """Set the shared field `field_name` to `value` inside the block, and to 0 after it."""
        # `wait` returns when the CPU sleeps, so no request is counted in part.
        board.wait(0)
        self._shared.snapshot_count = self._shared.sample_count = 0
        setattr(self._shared, field_name, value)
        try:
            yield
            board.wait(0)
        finally:
            setattr(self._shared, field_name, 0)

    @contextmanager
    def count_activity(self, board: SimulatedBoard) -> Iterator[None]:
        """Count inside the block, and take a snapshot whenever the firmware reads its cycle counter."""
        with self._enable_field(board, "is_counting", 1):
            yield

    def get_interval_counts(self, cycle_count: int) -> ActivityCounts:
        """Return the counts between two snapshots of `count_activity` that are `cycle_count` cycles apart."""
        snapshots = [ActivityCounts(*row) for row in self._shared.snapshots[: self._shared.snapshot_count]]
        for start, end in combinations(snapshots, 2):
            if end.cycles - start.cycles == cycle_count:
                return end.subtract(start)
        raise ToolFailed(
            f"the activity monitor found no interval of the {cycle_count:,} cycles that the firmware reports"
        )

    def measure_idle(self, board: SimulatedBoard) -> ActivityCounts:
        """Return the counts over at least `IDLE_CYCLES`, with the CPU in `wfi` and the clocks running.

        The simulator stops its clocks in `wfi`, unlike a board. Each `wait` runs them for one batch.
        """
        with self.count_activity(board):
            start = ActivityCounts(*self._shared.total)
            while self._shared.total[0] - start.cycles < IDLE_CYCLES:
                board.wait(0)
        return ActivityCounts(*self._shared.total).subtract(start)

    @contextmanager
    def sample_program_counter(self, board: SimulatedBoard, interval_cycles: int) -> Iterator[list[Sample]]:
        """Yield a list that is filled on exit, with one sample for each `interval_cycles` non-idle cycles."""
        samples: list[Sample] = []
        with self._enable_field(board, "sample_interval", interval_cycles):
            yield samples
        words = self._shared.samples[: self._shared.sample_count]
        samples += (Sample(word & ~1, bool(word & 1)) for word in words)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
