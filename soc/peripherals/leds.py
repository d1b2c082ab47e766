"""The four status LEDs."""

from litex.soc.interconnect.csr import CSRField, CSRStorage
from migen import Cat, If, Signal

from ..clocks import CPU_HZ
from .base import Peripheral

#: A command takes about 0.1 ms, too short to be visible, so the busy LED stays on for this many cycles.
BUSY_STRETCH_CYCLES = CPU_HZ // 20


class StatusLEDs(Peripheral):
    """Drives `pads` with heartbeat, `busy`, connected and fault, from bit 0 up."""

    def __init__(self, pads: Signal, busy: Signal) -> None:
        self.state = CSRStorage(
            fields=[
                CSRField("connected", description="A session is open."),
                CSRField("fault", description="The self-test, the entropy source or the flash has failed."),
            ]
        )
        heartbeat = Signal(CPU_HZ.bit_length() - 1)
        busy_timer = Signal(max=BUSY_STRETCH_CYCLES + 1)
        fields = self.state.fields
        self.sync += [
            heartbeat.eq(heartbeat + 1),
            If(busy, busy_timer.eq(BUSY_STRETCH_CYCLES)).Elif(busy_timer != 0, busy_timer.eq(busy_timer - 1)),
            pads.eq(Cat(~heartbeat[-1], busy_timer != 0, fields.connected, fields.fault)),
        ]
