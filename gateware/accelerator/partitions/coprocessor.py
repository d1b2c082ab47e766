"""The peripheral of the `software` partition: random words, raw entropy samples and cycle counters."""

# mypy: disable-error-code="valid-type"
from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...bus.ports import ENTROPY_SAMPLES, WISHBONE
from ...bus.registers import WORD_BITS
from ...bus.slave import WishboneSlave, pack_fields
from ...design import Design
from ...entropy.drbg import Drbg
from ..registers import VERSION
from ..sample_register import add_sample_register
from . import registers as reg


class Coprocessor(wiring.Component):
    """The base of the `field` and `point` peripherals.

    It has the ports of `DedicatedPeripheral`, but never interrupts. Writes of fewer than 4 bytes are ignored.
    """

    wb: In(WISHBONE)
    entropy: In(ENTROPY_SAMPLES)
    irq: Out(1)
    busy: Out(1)

    def __init__(self, design: Design) -> None:
        super().__init__()
        self._design, self._drbg = design, Drbg()
        #: The count enables of `CYCLES` and `LADDER_CYCLES`.
        self._is_computing, self._is_in_ladder = Signal(), Signal()

    def add_arithmetic(self, m: Module, bus: WishboneSlave) -> None:
        """Add the arithmetic and its registers to `m` and `bus`, and drive `busy` and the count enables."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        partition = self._design.partition
        m.submodules.drbg = drbg = self._drbg
        bus = WishboneSlave(m, self.wb, reg.REGISTER_MAPS[partition])
        add_sample_register(m, bus, self.entropy, drbg)

        # The next word is generated while the previous one crosses to the CPU's clock domain.
        random_word, has_random_word, is_healthy = Signal(WORD_BITS), Signal(), Signal()
        m.d.sync += is_healthy.eq(drbg.seeded & ~drbg.fault)
        m.d.comb += drbg.request.eq(is_healthy & ~has_random_word)
        with m.If(bus.add_read_register(reg.RANDOM, random_word) | ~is_healthy):
            m.d.sync += [random_word.eq(0), has_random_word.eq(0)]
        with m.Elif(drbg.valid):
            m.d.sync += [random_word.eq(drbg.block), has_random_word.eq(1)]
        with m.If(drbg.request & bus.is_addressed(reg.RANDOM)):
            m.d.comb += bus.stall.eq(1)

        clear_counters = bus.create_write_strobe(reg.CYCLES)
        for register, enable in (reg.CYCLES, self._is_computing), (reg.LADDER_CYCLES, self._is_in_ladder):
            counter = Signal(register["COUNT"].width, name=register.name.lower())
            m.d.sync += counter.eq(Mux(clear_counters, 0, counter + enable))
            bus.add_read_register(register, counter)
        self.add_arithmetic(m, bus)
        bus.drive_read_data(
            {
                reg.ID: pack_fields(reg.ID, MAGIC=reg.MAGICS[partition], VERSION=VERSION),
                reg.STATUS: pack_fields(
                    reg.STATUS, BUSY=self.busy, SEEDED=is_healthy, NOISE_FAULT=drbg.fault
                ),
            }
        )
        return m
