"""The accelerator's top level: the peripheral in its own clock domain, behind a Wishbone crossing."""

# mypy: disable-error-code="valid-type"
from amaranth import DomainRenamer, Module, ResetInserter
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from ..bus.crossing import WishboneCrossing
from ..bus.ports import ENTROPY_SAMPLES, WISHBONE
from ..bus.reset_crossing import ResetCrossing

CORE_DOMAIN = "core"


class Accelerator(wiring.Component):
    """`noise` is in the domain `core`, and the other ports are in `sync`.

    `peripheral` has the same ports, with `entropy` in place of `noise`.

    With `propagate_reset`, the reset of `sync` also resets the peripheral, which wipes its keys. eccsoc's SoC
    asserts both resets together, and omits that gate from the core's high-fanout reset net.
    """

    wb: In(WISHBONE)
    noise: In(ENTROPY_SAMPLES)
    irq: Out(1)
    busy: Out(1)

    def __init__(self, peripheral: wiring.Component, *, propagate_reset: bool = False) -> None:
        super().__init__()
        self._peripheral = peripheral
        self._propagate_reset = propagate_reset

    def elaborate(self, platform: object) -> Module:
        m = Module()
        peripheral = self._peripheral
        m.submodules.crossing = crossing = WishboneCrossing(CORE_DOMAIN)
        wiring.connect(m, wiring.flipped(self.wb), crossing.initiator)
        if self._propagate_reset:
            m.submodules.reset_crossing = reset_crossing = ResetCrossing(CORE_DOMAIN)
            peripheral = ResetInserter(reset_crossing.target_reset)(peripheral)
            # An access after the reset must not reach the peripheral before the reset does.
            m.d.comb += crossing.initiator.stb.eq(self.wb.stb & ~reset_crossing.pending)
        m.submodules.peripheral = DomainRenamer(CORE_DOMAIN)(peripheral)
        wiring.connect(m, crossing.target, peripheral.wb)
        wiring.connect(m, wiring.flipped(self.noise), peripheral.entropy)
        m.submodules.irq_sync = FFSynchronizer(peripheral.irq, self.irq)
        # The extra stage ensures that `irq` has risen by the time that `busy` falls.
        m.submodules.busy_sync = FFSynchronizer(peripheral.busy, self.busy, stages=3)
        return m
