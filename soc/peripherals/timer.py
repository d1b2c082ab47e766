"""The firmware's timer. It counts milliseconds, which takes half the logic of LiteX's timer."""

from litex.soc.interconnect.csr import CSR, CSRStatus
from migen import If, Mux, Signal

from ..clocks import CPU_HZ
from .base import Peripheral

CYCLES_PER_MS = CPU_HZ // 1000


class MillisecondTimer(Peripheral):
    """`tick` pulses once a millisecond, and increments `now`.

    A write to `alarm` sets `remaining_ms`, which each tick decrements. `irq` is high while it is 0.
    """

    def __init__(self) -> None:
        self.now = CSRStatus(32, description="Milliseconds since reset.")
        self.alarm = CSR(16)
        self.remaining_ms = Signal(16)
        self.irq = Signal()

        # It counts down to -1, so that its sign bit is the tick.
        prescaler = Signal(min=-1, max=CYCLES_PER_MS, reset=CYCLES_PER_MS - 2)
        self.tick = prescaler[-1]
        self.comb += self.irq.eq(self.remaining_ms == 0)
        self.sync += [
            prescaler.eq(prescaler - 1),
            If(
                self.tick,
                prescaler.eq(prescaler.reset),
                self.now.status.eq(self.now.status + 1),
                If(~self.irq, self.remaining_ms.eq(self.remaining_ms - 1)),
            ),
            If(self.alarm.re, self.remaining_ms.eq(self.alarm.r)),
        ]

    def connect_simulator(self, skip_ms: Signal) -> dict[str, Signal]:
        """Advance the timer by `skip_ms` in each cycle, in addition to `tick`."""
        now, remaining_ms, elapsed_ms = self.now.status, self.remaining_ms, skip_ms + self.tick
        self.sync += If(
            skip_ms != 0,
            now.eq(now + elapsed_ms),
            remaining_ms.eq(Mux(remaining_ms > elapsed_ms, remaining_ms - elapsed_ms, 0)),
        )
        return {"alarm_ms": remaining_ms}
