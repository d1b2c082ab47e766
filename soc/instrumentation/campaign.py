"""Random inputs and parallel batches, for the leakage test and the fault test."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from random import Random
from threading import Event
from typing import Any, TypeVar

from ...gateware.commands import model
from ...gateware.commands.operations import list_tested_operations
from ...gateware.commands.program import Program
from ...gateware.curves.curve import Curve

OPERATIONS = list_tested_operations()
#: Takes the number of traces or runs that have finished since its previous call.
ProgressCallback = Callable[[int], None]

Batch = TypeVar("Batch")
Result = TypeVar("Result")


def generate_key(curve: Curve, random: Random) -> int:
    return random.randrange(1, curve.key_limit)


def generate_point(curve: Curve, random: Random) -> dict[str, Any]:
    """Return the coordinates of a random public key, by name."""
    return model.run_program(curve, Program.PUBLIC_KEY, generate_key(curve, random))


def split_into_batches(total: int, max_size: int) -> list[int]:
    """Return batch sizes of at most `max_size` whose sum is `total`."""
    return [min(max_size, total - start) for start in range(0, total, max_size)]


def run_batches(
    run_batch: Callable[[Batch, ProgressCallback], Result],
    batches: Iterable[Batch],
    job_count: int | None,
    report_progress: ProgressCallback,
) -> Iterator[Result]:
    """Yield the result of `run_batch` for each of `batches`, in order, computed in `job_count` threads.

    After an exception or Ctrl-C, the other batches stop when they next report progress.
    """
    is_cancelled = Event()

    def report_or_cancel(count: int) -> None:
        if is_cancelled.is_set():
            raise CancelledError
        report_progress(count)

    pool = ThreadPoolExecutor(job_count or os.cpu_count())
    try:
        yield from pool.map(lambda batch: run_batch(batch, report_or_cancel), batches)
    finally:
        is_cancelled.set()
        pool.shutdown(cancel_futures=True)
