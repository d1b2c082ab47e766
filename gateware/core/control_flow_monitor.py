"""Checks the length of each run of the sequencer, so that a run that ends early releases no result."""

from collections.abc import Mapping

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..commands.program import Program


class ControlFlowMonitor(wiring.Component):
    """Expects the idle word `cycle_counts[program]` cycles after a start.

    Members
    -------
    start, program, idle
        The sequencer's signals of those names.
    invalidate
        A pulse keeps `result_invalid` high.
    scalar_at_end
        Must be high in the cycle of the idle word.
    diverged
        The idle word is early or late, so the sequencer must jump to the wipe.
    result_invalid
        Rises at a start, and falls only if the idle word arrives in the expected cycle.
    """

    def __init__(self, cycle_counts: Mapping[Program, int]) -> None:
        self._cycle_counts = cycle_counts
        super().__init__(
            {
                "start": In(1),
                "program": In(Program),
                "idle": In(1),
                "invalidate": In(1),
                "scalar_at_end": In(1),
                "diverged": Out(1),
                "result_invalid": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        armed, idle_expected = Signal(), Signal()
        elapsed_cycles = Signal(range(max(self._cycle_counts.values())))
        is_last_cycle = Cat(
            (self.program == program) & (elapsed_cycles == count - 1)
            for program, count in self._cycle_counts.items()
        ).any()
        m.d.sync += [elapsed_cycles.eq(Mux(armed, elapsed_cycles + 1, 0)), idle_expected.eq(is_last_cycle)]
        m.d.comb += self.diverged.eq(armed & (self.idle != idle_expected))
        with m.If(self.start & self.idle):
            m.d.sync += [armed.eq(1), self.result_invalid.eq(1)]
        with m.Elif(self.invalidate):
            m.d.sync += armed.eq(0)
        with m.Elif(armed & (self.idle | idle_expected)):
            m.d.sync += [armed.eq(0), self.result_invalid.eq(self.diverged | ~self.scalar_at_end)]
        return m
