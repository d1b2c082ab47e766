"""A fixed-versus-random t-test (TVLA) on the number of state bits that toggle in each cycle."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np

from ...gateware.accelerator import registers as reg
from ...gateware.backends.registry import create_backend
from ...gateware.commands.operations import Operation
from ...gateware.commands.program import Program
from ...gateware.design import Design
from ...gateware.errors import Error
from ..support.errors import ToolFailed
from .accelerator_testbench import AcceleratorTestbench, load_accelerator_library
from .campaign import (
    OPERATIONS,
    ProgressCallback,
    generate_key,
    generate_point,
    run_batches,
    split_into_batches,
)
from .welch import WelchAccumulator

THRESHOLD = 4.5
#: With fewer traces, the distribution of t is too far from normal for `THRESHOLD`.
MIN_TRACE_COUNT = 100
RUN_COUNT = 2
_TRACES_PER_BATCH = 200

#: The names of the sum of all parts, and of the state elements that match none of `_PART_PATTERNS`.
_TOTAL_PART, _REMAINDER_PART = "accelerator", "the rest"
#: Patterns for the start of a state element's name, and the part's name, in which `\1` is the first group.
#: The DRBG has no part, because it only adds noise to a trace.
_PART_PATTERNS = {
    r"peripheral\.drbg\.": None,
    r"peripheral\.keys\.": "keys",
    r"peripheral\.core\.scalar\.": "scalar",
    r"peripheral\.core\.sequencer\.": "sequencer",
    r"peripheral\.core\.datapath\.register(s|\d+)$": "register file",
    r"peripheral\.core\.datapath\.(\w+)\.": r"\1",
}

#: It rises at the clock edge at which the ROM outputs a program's first word.
_SEQUENCER_BUSY = "peripheral.core.sequencer.busy"
#: From that edge to the edge that stores the word's result.
_WORD_LATENCY_CYCLES = 2
_START_TIMEOUT_CYCLES = 200
#: A trace is this much longer than the CYCLES register, which excludes the clock domain crossing.
_COMMAND_WRITE_CYCLES = 8


class TooFewTraces(Error, ValueError):
    """The trace count is below `MIN_TRACE_COUNT`."""


class Peak(NamedTuple):
    """The cycle in the window at which one part's smaller |t| of the two runs is largest."""

    part: str
    cycle: int
    #: By run.
    t: tuple[float, ...]
    #: The number of cycles in the window at which the part's |t| exceeds `THRESHOLD` in both runs.
    leaks: int


@dataclass(frozen=True)
class Assessment:
    operation: Operation
    #: The assessed cycles: from the command's start to the start of the conversion to affine coordinates.
    window: int
    #: The entire accelerator, followed by its parts.
    parts: list[str]
    #: Indexed by run, cycle and part.
    t: np.ndarray

    @property
    def cycles(self) -> int:
        return self.t.shape[1]

    @property
    def min_abs_t(self) -> np.ndarray:
        """The smaller |t| of the runs, indexed by cycle of the window and part."""
        return abs(self.t[:, : self.window]).min(axis=0)

    @property
    def peaks(self) -> list[Peak]:
        peaks = []
        for column, (part, samples) in enumerate(zip(self.parts, self.min_abs_t.T, strict=True)):
            cycle, leak_count = int(samples.argmax()), int((samples > THRESHOLD).sum())
            peaks.append(Peak(part, cycle, tuple(self.t[:, cycle, column].tolist()), leak_count))
        return peaks

    @property
    def passed(self) -> bool:
        return not any(peak.leaks for peak in self.peaks)


class _CommandTiming(NamedTuple):
    #: The cycle of a trace in which the program's first word takes effect.
    first_word_cycle: int
    cycle_count: int


def get_part(element_name: str) -> str | None:
    """Return the part that contains the state element `element_name`, or None if it is not assessed."""
    for pattern, part in _PART_PATTERNS.items():
        if match := re.match(pattern, element_name):
            return part and match.expand(part)
    return _REMAINDER_PART


def group_by_part(element_names: Iterable[str]) -> dict[str, list[str]]:
    """Return `element_names` by part, sorted by the part's name with the remainder last."""
    names, parts = list(element_names), defaultdict(list)
    for pattern in _PART_PATTERNS:
        if not any(re.match(pattern, name) for name in names):
            raise ToolFailed(f"no state element of the accelerator matches {pattern}")
    for name in names:
        if part := get_part(name):
            parts[part].append(name)
    return {part: parts[part] for part in sorted(parts, key=lambda part: (part == _REMAINDER_PART, part))}


def _measure_timing(testbench: AcceleratorTestbench, operation: Operation) -> _CommandTiming:
    """Run `operation` once. The only toggle counter of `testbench` must be for `_SEQUENCER_BUSY`."""
    testbench.prepare_command()
    edge_cycles = np.flatnonzero(testbench.record_trace(_START_TIMEOUT_CYCLES, operation))
    _wait_for_success(testbench, operation)
    if not len(edge_cycles):
        raise ToolFailed(f"{operation.name} did not start the sequencer in {_START_TIMEOUT_CYCLES} cycles")
    return _CommandTiming(int(edge_cycles[0]) + _WORD_LATENCY_CYCLES, testbench.read(reg.CYCLES))


def _wait_for_success(testbench: AcceleratorTestbench, operation: Operation) -> None:
    if errors := testbench.wait_until_done():
        raise ToolFailed(f"the accelerator's {operation.name} failed with {', '.join(sorted(errors))}")


def _record_command(testbench: AcceleratorTestbench, operation: Operation, cycle_count: int) -> np.ndarray:
    """Return a trace of `operation`, which must take `cycle_count` cycles. Column 0 is the parts' sum."""
    testbench.prepare_command()
    toggle_counts = testbench.record_trace(_COMMAND_WRITE_CYCLES + cycle_count, operation)
    _wait_for_success(testbench, operation)
    if (actual_count := testbench.read(reg.CYCLES)) != cycle_count:
        raise ToolFailed(
            f"{operation.name} is not constant-time: it took {cycle_count:,} and {actual_count:,} cycles"
        )
    return np.column_stack([toggle_counts.sum(axis=1), toggle_counts])


def assess_leakage(
    design: Design,
    trace_count: int = 10_000,
    *,
    seed: int = 0,
    job_count: int | None = None,
    report_progress: ProgressCallback = lambda _: None,
) -> list[Assessment]:
    """Return an assessment of each of `OPERATIONS`, from `RUN_COUNT` runs of `trace_count` traces.

    `job_count` does not affect the result.
    """
    if trace_count < MIN_TRACE_COUNT:
        raise TooFewTraces(f"traces must be at least {MIN_TRACE_COUNT}, not {trace_count}")
    library, curve, setup_random = load_accelerator_library(design), design.curve, Random(seed)
    fixed_key, peer = generate_key(curve, setup_random), generate_point(curve, setup_random)

    def create_testbench(random: Random) -> AcceleratorTestbench:
        testbench = AcceleratorTestbench(design, library, random)
        testbench.set_peer(*peer.values())
        return testbench

    with create_testbench(setup_random) as testbench:
        parts = group_by_part(element.name for element in testbench.state_elements)
        testbench.load_key(fixed_key)
        testbench.add_toggle_counter([_SEQUENCER_BUSY])
        timings = {operation: _measure_timing(testbench, operation) for operation in OPERATIONS}

    def create_accumulators() -> dict[Operation, WelchAccumulator]:
        return {
            operation: WelchAccumulator((_COMMAND_WRITE_CYCLES + timing.cycle_count, 1 + len(parts)))
            for operation, timing in timings.items()
        }

    def run_batch(
        batch: tuple[int, int, int], report_progress: ProgressCallback
    ) -> tuple[int, dict[Operation, WelchAccumulator]]:
        run_index, batch_index, batch_size = batch
        random, accumulators = Random(f"{seed} {run_index} {batch_index}"), create_accumulators()
        # Group 0 has the fixed key, and group 1 random keys.
        schedule = [(operation, index % 2) for operation in OPERATIONS for index in range(batch_size)]
        random.shuffle(schedule)
        with create_testbench(random) as testbench:
            for element_names in parts.values():
                testbench.add_toggle_counter(element_names)
            for operation, group in schedule:
                testbench.load_key(generate_key(curve, random) if group else fixed_key)
                trace = _record_command(testbench, operation, timings[operation].cycle_count)
                accumulators[operation].add_trace(group, trace)
                report_progress(1)
        return run_index, accumulators

    run_totals = [create_accumulators() for _ in range(RUN_COUNT)]
    sizes = split_into_batches(trace_count, _TRACES_PER_BATCH)
    batches = [(run_index, index, size) for run_index in range(RUN_COUNT) for index, size in enumerate(sizes)]
    for run_index, accumulators in run_batches(run_batch, batches, job_count, report_progress):
        for operation in OPERATIONS:
            run_totals[run_index][operation].merge(accumulators[operation])

    microcode = create_backend(design).microcode
    return [
        Assessment(
            operation,
            timing.first_word_cycle + microcode.affine_cycle[Program[operation.name]],
            [_TOTAL_PART, *parts],
            np.stack([totals[operation].compute_t() for totals in run_totals]),
        )
        for operation, timing in timings.items()
    ]
