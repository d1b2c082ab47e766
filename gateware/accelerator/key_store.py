"""The key slots, in LUT RAM. Only the core can read them."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..bus.registers import WORD_BITS
from ..core.scalar_encoder import STORED_BITS, ScalarEncoder
from ..design import Design
from .key_range import KeyRangeCheck, has_key_range


class KeyStore(wiring.Component):
    """A slot becomes valid only when all its words have been written in order, and the key is in range.

    `invalidate`, `start_load`, `cancel_load`, `write` and `scrub` are pulses. A scrub visits every word of
    the RAM and zeroes the words of invalid slots. So it takes a fixed time, and it wipes a key whatever has
    invalidated its slot.
    """

    def __init__(self, design: Design) -> None:
        self._curve = design.curve
        word_count = design.curve.element_words
        self.memory = Memory(shape=STORED_BITS, depth=design.key_slots << ceil_log2(word_count), init=[])
        super().__init__(
            {
                "slot": In(range(design.key_slots)),
                "valid": Out(design.key_slots),
                "invalidate": In(1),  # Clears the bit of `slot` in `valid`.
                "start_load": In(1),
                "cancel_load": In(1),
                "loading": Out(1),
                "write": In(1),
                "write_index": Out(range(word_count)),  # The index of the word that `write` stores next.
                "write_word": In(WORD_BITS),
                "rejected": Out(1),  # The key was out of range. This starts a scrub.
                "scrub": In(1),
                "scrubbing": Out(1),
                "read_address": In(range(word_count)),
                "read_word": Out(STORED_BITS),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        curve = self._curve
        m.submodules.memory = self.memory
        read_port, write_port = self.memory.read_port(domain="comb"), self.memory.write_port()
        m.d.comb += [read_port.addr.eq(Cat(self.read_address, self.slot)), self.read_word.eq(read_port.data)]

        word_valid, is_complete = Signal(), Signal()
        m.d.comb += [
            word_valid.eq(self.write & self.loading),
            is_complete.eq(word_valid & (self.write_index == curve.element_words - 1)),
        ]
        with m.If(self.start_load):
            m.d.sync += [self.loading.eq(1), self.write_index.eq(0)]
        with m.Elif(word_valid):
            m.d.sync += self.write_index.eq(self.write_index + 1)
        with m.If(self.cancel_load | is_complete):
            m.d.sync += self.loading.eq(0)

        def connect_word_stream(sink: wiring.Component) -> None:
            m.d.comb += [
                sink.word_valid.eq(word_valid),
                sink.index.eq(self.write_index),
                sink.word.eq(self.write_word),
                sink.cancel.eq(self.cancel_load),
            ]

        accepted = is_complete
        if has_key_range(curve):
            m.submodules.range = range_check = KeyRangeCheck(curve)
            connect_word_stream(range_check)
            accepted = range_check.accepted
            m.d.comb += self.rejected.eq(range_check.rejected)
        for slot, is_valid in enumerate(self.valid):
            with m.If((self.slot == slot) & (self.invalidate | accepted)):
                m.d.sync += is_valid.eq(~self.invalidate)

        scrub_address = Signal.like(write_port.addr)
        with m.If(self.scrub | self.rejected):
            m.d.sync += [self.scrubbing.eq(1), scrub_address.eq(0)]
        with m.Elif(self.scrubbing):
            m.d.sync += [
                self.scrubbing.eq(scrub_address != self.memory.depth - 1),
                scrub_address.eq(scrub_address + 1),
            ]
        if has_key_range(curve):
            # The scrub after a rejection would zero the next key as it arrives. That command scrubs anyway.
            with m.If(self.start_load):
                m.d.sync += self.scrubbing.eq(0)

        m.submodules.encoder = encoder = ScalarEncoder(curve)
        connect_word_stream(encoder)
        m.d.comb += write_port.data.eq(encoder.stored)
        # A valid slot is read-only. Otherwise a bit flip could let the bus replace all but one of its words.
        address = Mux(word_valid, Cat(self.write_index, self.slot), scrub_address)
        is_slot_empty = ~self.valid.bit_select(address[len(self.write_index) :], 1)
        m.d.sync += [
            write_port.addr.eq(address),
            write_port.en.eq((word_valid | self.scrubbing) & is_slot_empty),
        ]
        return m
