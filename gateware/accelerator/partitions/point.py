"""The `point` peripheral: the core, with a scalar and a mask that the CPU writes."""

from amaranth import Module
from amaranth.lib.memory import Memory

from ...bus.slave import WishboneSlave
from ...core.core import Core
from ...core.scalar_encoder import STORED_BITS, ScalarEncoder
from . import registers as reg
from .coprocessor import Coprocessor


class PointCoprocessor(Coprocessor):
    """A Montgomery ladder needs only the first coordinate of a point, so `PEER` holds only that."""

    def add_arithmetic(self, m: Module, bus: WishboneSlave) -> None:
        curve = self._design.curve
        m.submodules.core = core = Core(self._design)
        idle = ~self.busy
        start, clear = bus.create_write_strobe(reg.START, idle), bus.create_write_strobe(reg.CLEAR, idle)
        m.d.sync += [core.start.eq(start), core.clear.eq(clear), self.busy.eq(start | core.start | core.busy)]
        with m.If(start):
            m.d.sync += core.program.eq(reg.START["PROGRAM"].extract(bus.write_data))

        bus.add_write_window(reg.PEER, 0, core.peer[0], idle)
        bus.add_write_window(reg.MASK, 0, core.mask, idle)
        with m.If(core.clear):
            m.d.sync += core.mask.eq(0)
        for index in range(len(curve.coordinates)):
            bus.add_read_window(reg.RESULT, index, core.result[index])
        bus.add_read_register(reg.UNPROVEN, core.result_invalid)

        m.submodules.scalar = scalar = Memory(shape=STORED_BITS, depth=curve.element_words, init=[])
        read_port, write_port = scalar.read_port(domain="comb"), scalar.write_port()
        is_scalar_addressed = bus.is_in_window(reg.SCALAR, 0, scalar.depth)
        m.submodules.encoder = encoder = ScalarEncoder(curve)
        m.d.sync += [
            encoder.index.eq(self.wb.adr),
            write_port.addr.eq(encoder.index),
            write_port.en.eq(encoder.word_valid),
        ]
        m.d.comb += [
            encoder.word_valid.eq(
                bus.create_strobe("scalar", bus.is_word_write & idle & is_scalar_addressed)
            ),
            encoder.word.eq(bus.write_data),
            encoder.cancel.eq(clear),
            write_port.data.eq(encoder.stored),
            core.random_bits.eq(self._drbg.random_bits),
            read_port.addr.eq(core.key_address),
            core.key_word.eq(read_port.data),
        ]
        m.d.sync += [self._is_computing.eq(core.busy), self._is_in_ladder.eq(core.counting)]
