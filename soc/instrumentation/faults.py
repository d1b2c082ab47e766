"""Flips one state bit in each run of a command, and classifies the runs by what the driver would read."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from random import Random
from typing import NamedTuple

from ...gateware.accelerator import registers as reg
from ...gateware.bus.registers import AccessMode, to_words
from ...gateware.commands.operations import PEER_KEY, PUBLIC_POINT, Operation
from ...gateware.commands.self_test import compute_results
from ...gateware.design import Design
from ..support.errors import ToolFailed
from .accelerator_testbench import (
    AcceleratorTestbench,
    BusAccess,
    ScriptResult,
    ScriptStatus,
    load_accelerator_library,
)
from .bus_testbench import encode_command
from .campaign import (
    OPERATIONS,
    ProgressCallback,
    generate_key,
    generate_point,
    run_batches,
    split_into_batches,
)

#: A campaign passes with at most one released wrong result in this many runs.
RUNS_PER_WRONG_RESULT = 1000
#: Each batch has new keys, a new point and new masks.
_RUNS_PER_BATCH = 200
#: The timeout of one run, as a multiple of the fault-free cycle count of ECDH. A loop counter that skips its
#: final value wraps around in far fewer cycles.
_TIMEOUT_FACTOR = 16
#: A smaller key word, such as the top word of a B-233 key, would match a register's value by chance.
_MIN_IDENTIFIABLE_KEY_WORD = 1 << 20


class Outcome(StrEnum):
    HARMLESS = "harmless"
    DETECTED = "detected"
    WRONG = "wrong"
    HUNG = "hung"
    EXPOSED = "exposed"


class Fault(NamedTuple):
    outcome: Outcome
    operation: Operation
    register: str
    #: None unless `register` is a memory.
    word: int | None
    bit: int
    #: Counted from the start of the write to COMMAND. The bit flips at the end of this cycle.
    cycle: int


@dataclass(frozen=True)
class Campaign:
    stored_bits: int
    faults: list[Fault]

    def count_outcomes(self, operation: Operation | None = None) -> dict[Outcome, int]:
        """Return the number of runs with each outcome, for `operation` or for all operations."""
        counts = Counter(fault.outcome for fault in self.faults if operation in (None, fault.operation))
        return {outcome: counts[outcome] for outcome in Outcome}

    @property
    def escapes(self) -> list[Fault]:
        """The faults whose outcome is wrong, hung or exposed."""
        return sorted(
            (fault for fault in self.faults if fault.outcome not in (Outcome.HARMLESS, Outcome.DETECTED)),
            key=lambda fault: (fault.outcome, fault.register, fault.operation, fault.cycle),
        )

    @property
    def passed(self) -> bool:
        counts = self.count_outcomes()
        is_within_limit = counts[Outcome.WRONG] * RUNS_PER_WRONG_RESULT <= len(self.faults)
        return is_within_limit and not counts[Outcome.HUNG] and not counts[Outcome.EXPOSED]


class Trial:
    """One `operation` on random keys and a random point, which `run_with_fault` replays."""

    def __init__(
        self, design: Design, testbench: AcceleratorTestbench, operation: Operation, random: Random
    ) -> None:
        curve, word_count = design.curve, design.curve.element_words
        self._testbench = testbench
        self.keys = [generate_key(curve, random) for _ in range(design.key_slots)]
        self.slot, peer = random.randrange(design.key_slots), generate_point(curve, random)
        for slot, key in enumerate(self.keys):
            testbench.load_key(key, slot)
        testbench.set_peer(*peer.values())
        testbench.run_command(Operation.ECDH, self.slot)
        self._timeout_cycles = _TIMEOUT_FACTOR * testbench.read(reg.CYCLES)
        testbench.prepare_command()

        secrets = [secret for key in self.keys for secret in (key, curve.derive_scalar(key))]
        secret_words = (word for secret in secrets for word in to_words(secret, word_count))
        self._key_words = {word for word in secret_words if word >= _MIN_IDENTIFIABLE_KEY_WORD}
        results = compute_results(curve, operation, self.keys[self.slot], {PEER_KEY: tuple(peer.values())})
        self._expected_words = [
            word for values in results.values() for value in values for word in to_words(value, word_count)
        ]

        # The driver reads the result and its parity. The other reads search for exposed key words.
        offsets = [offset for result in results for offset in result.list_word_offsets(curve)]
        window_offsets = PUBLIC_POINT.list_word_offsets(curve)
        offsets += [reg.PARITY.offset, *(offset for offset in window_offsets if offset not in offsets)]
        offsets += [register.offset for register in reg.REGISTERS if register.access != AccessMode.WRITE]
        self._reads = list(map(BusAccess, offsets))
        command = [
            BusAccess(reg.COMMAND.offset, encode_command(operation, self.slot)),
            BusAccess(reg.STATUS.offset, poll_mask=reg.STATUS["DONE"].mask),
        ]
        reference, start_cycles = testbench.record_script([*command, *self._reads], self._timeout_cycles)
        if (outcome := self._classify_outcome(reference)) != Outcome.HARMLESS:
            raise ToolFailed(f"the outcome of {operation.name} without a fault is {outcome}, not harmless")
        #: From the start of the write to COMMAND to the end of the read of PARITY.
        self.cycle_count = start_cycles[len(command) + 1 + len(self._expected_words)]

    def run_with_fault(self, cycle: int, name: str, bit: int) -> Outcome:
        """Replay the command with `bit` of the state element `name` flipped at the end of `cycle`."""
        return self._classify_outcome(self._testbench.inject_fault(cycle, name, bit, self._timeout_cycles))

    def _classify_outcome(self, result: ScriptResult) -> Outcome:
        if not self._key_words.isdisjoint(result.read_data):
            return Outcome.EXPOSED
        if result.status != ScriptStatus.COMPLETED:
            return Outcome.HUNG
        *words, parity = result.read_data[-len(self._reads) :][: 1 + len(self._expected_words)]
        if parity != reg.PARITY["ODD" if sum(word.bit_count() for word in words) % 2 else "EVEN"].mask:
            return Outcome.DETECTED
        return Outcome.HARMLESS if words == self._expected_words else Outcome.WRONG


def inject_faults(
    design: Design,
    run_count: int = 10_000,
    *,
    seed: int = 0,
    job_count: int | None = None,
    report_progress: ProgressCallback = lambda _: None,
) -> Campaign:
    """Run `run_count` faults, divided equally among `OPERATIONS`. `job_count` does not affect the result."""
    if run_count < len(OPERATIONS):
        raise ValueError(f"run_count must be at least {len(OPERATIONS)}, not {run_count}")
    library = load_accelerator_library(design)

    def run_batch(batch: tuple[Operation, int, int], report_progress: ProgressCallback) -> Campaign:
        operation, batch_index, batch_size = batch
        random, faults = Random(f"{seed} {operation.name} {batch_index}"), []
        with AcceleratorTestbench(design, library, random) as testbench:
            trial = Trial(design, testbench, operation, random)
            bit_counts = [element.bit_count for element in testbench.state_elements]
            for element in random.choices(testbench.state_elements, bit_counts, k=batch_size):
                cycle, bit_index = random.randrange(trial.cycle_count), random.randrange(element.bit_count)
                outcome = trial.run_with_fault(cycle, element.name, bit_index)
                word_index, bit = divmod(bit_index, element.word_width)
                word = word_index if element.word_count > 1 else None
                faults.append(Fault(outcome, operation, element.name, word, bit, cycle))
                report_progress(1)
        return Campaign(sum(bit_counts), faults)

    batches = []
    for operation_index, operation in enumerate(OPERATIONS):
        operation_run_count = len(range(operation_index, run_count, len(OPERATIONS)))
        sizes = split_into_batches(operation_run_count, _RUNS_PER_BATCH)
        batches += [(operation, index, size) for index, size in enumerate(sizes)]
    results = list(run_batches(run_batch, batches, job_count, report_progress))
    return Campaign(results[0].stored_bits, [fault for result in results for fault in result.faults])
