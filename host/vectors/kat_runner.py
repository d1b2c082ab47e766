"""Runs all the cases of vector files, on one device or on a simulator for each curve."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from ..device.lab import Lab
from ..gateware.design import Design
from ..soc.support.progress import report_step
from .kat import find_mismatch
from .parser import Case, read_cases


@dataclass
class Section:
    """The results of one file's cases on one curve. The fields are those of `eccsoc kat --json`."""

    file: str
    curve: str
    cases: int
    design: str | None = None
    passed: int = 0
    failures: list[str] = field(default_factory=list)
    #: The reason why the section was skipped, or None.
    skipped: str | None = None


CaseList = list[tuple[Section, Case]]


def read_sections(files: Iterable[Path]) -> tuple[list[Section], dict[str, CaseList]]:
    """Return the sections of `files` in order, and their cases by curve name."""
    sections: dict[tuple[Path, str], Section] = {}
    cases_by_curve: dict[str, CaseList] = defaultdict(list)
    for path in dict.fromkeys(files):
        for case in read_cases(path):
            section = sections.setdefault((path, case.curve), Section(str(path), case.curve, 0))
            section.cases += 1
            cases_by_curve[case.curve].append((section, case))
    return list(sections.values()), cases_by_curve


def run_cases(
    lab: Lab, cases: CaseList, advance: Callable[[int], None], stop: threading.Event | None = None
) -> None:
    """Run `cases` on `lab` until `stop` is set, and record each result in its section.

    `advance(1)` is called after each case.
    """
    for section, case in cases:
        if stop and stop.is_set():
            return
        section.design = lab.info.design
        if difference := find_mismatch(lab, case):
            section.failures.append(f"line {case.line}: {difference}")
        else:
            section.passed += 1
        advance(1)


def run_on_simulators(cases_by_design: Mapping[Design, CaseList], advance: Callable[[int], None]) -> None:
    """Run each design's cases on its own simulator, as `run_cases` does, with one thread for each processor.

    The widest curves start first, which balances the threads.
    """
    stop = threading.Event()

    def run_design(lab: Lab, design: Design) -> None:
        with report_step(f"Running the {design.curve.name} cases"):
            run_cases(lab, cases_by_design[design], advance, stop)

    designs = sorted(cases_by_design, key=lambda design: -design.curve.bits)
    pool = ThreadPoolExecutor(os.cpu_count())
    with ExitStack() as labs:
        try:
            # Each simulator is built on this thread, the only one that Ctrl-C interrupts.
            futures = [
                pool.submit(run_design, labs.enter_context(Lab.simulated(design)), design)
                for design in designs
            ]
            for future in as_completed(futures):
                future.result()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
