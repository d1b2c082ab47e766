"""Runs a sweep's jobs locally or on a Dask cluster, and caches each result as it arrives."""

import json
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from ...design_file.table import to_design_table
from ...errors import Error
from ...gateware.design import Design
from ...soc.support.atomic_write import write_atomically
from ...soc.support.cache import MANIFEST_SUFFIX, compute_digest, get_cache_directory
from . import job

CONNECT_TIMEOUT_S = 10


@contextmanager
def open_local_executor(job_count: int | None, pnr: bool) -> Iterator[Executor]:
    for tool in job.TOOLS:
        tool.get_path()
    if pnr:
        from ...boards.xc7.toolchain import require_toolchain

        require_toolchain()
    # Each thread only waits for its job's process.
    executor = ThreadPoolExecutor(job_count or os.cpu_count())
    try:
        yield executor
    finally:
        job.stop_event.set()
        executor.shutdown(cancel_futures=True)
        job.stop_event.clear()


@contextmanager
def open_cluster_executor(address: str, print_status: Callable[[str], None]) -> Iterator[Executor]:
    """Yield an executor on the Dask scheduler at `address`, which reassigns the jobs of a dead worker."""
    try:
        from distributed import Client
    except ImportError:
        raise Error("--scheduler requires Dask: pip install 'eccsoc[dask]'") from None
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Error(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with client:
        thread_count = sum(client.nthreads().values())
        print_status(
            f"The cluster runs {thread_count} jobs in parallel"
            if thread_count
            else "Waiting for the cluster's first worker"
        )
        yield client.get_executor(pure=False)


def generate_results(
    designs: Sequence[Design],
    pnr: bool,
    executor: AbstractContextManager[Executor],
    run_job: Callable[[dict[str, Any], bool, str], job.Result] = job.run_job,
) -> Generator[tuple[Design, job.Result, bool], None, None]:
    """Yield each distinct design, its result, and whether the result was cached. Failures are not cached.

    The cache is local, wherever the job ran. `executor` is entered only if a result is missing.
    """
    pending_designs = []
    for design in dict.fromkeys(designs):
        try:
            yield design, json.loads(_get_record_path(design, pnr).read_text()), True
        except (FileNotFoundError, ValueError):  # a truncated record is invalid JSON
            pending_designs.append(design)
    if not pending_designs:
        return
    _get_record_path(pending_designs[0], pnr).parent.mkdir(parents=True, exist_ok=True)
    with executor as pool:
        futures = {
            pool.submit(run_job, to_design_table(design), pnr, job.CODE_DIGEST): design
            for design in pending_designs
        }
        try:
            for future in as_completed(futures):
                try:
                    result = future.result()
                except CancelledError:
                    result = {"error": "the connection to the scheduler was lost"}
                except Exception as error:  # any exception from a cluster fails only this point
                    result = {"error": f"{type(error).__name__}: {error}"}
                if "error" not in result:
                    write_atomically(_get_record_path(futures[future], pnr), json.dumps(result))
                yield futures[future], result, False
        finally:
            for future in futures:
                future.cancel()


def _get_record_path(design: Design, pnr: bool) -> Path:
    return (
        get_cache_directory() / "sweep" / f"{compute_digest(design, pnr, job.CODE_DIGEST)}{MANIFEST_SUFFIX}"
    )
