"""An SPI master for five single-line flash commands that Micron's and Spansion's chips have in common."""

# mypy: disable-error-code="valid-type"
from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

PAGE_PROGRAM, READ, READ_STATUS, WRITE_ENABLE, SECTOR_ERASE = 0x02, 0x03, 0x05, 0x06, 0xD8

#: From the master's side.
SPI_PINS = wiring.Signature({"cs_n": Out(1, init=1), "clk": Out(1), "mosi": Out(1), "miso": In(1)})


class SpiMaster(wiring.Component):
    """Reads four bytes, programs four bytes or erases a sector, in SPI mode 0 at a quarter of the clock.

    Each transfer first polls until the chip is idle, since a busy chip would ignore it. So a write is known
    to be complete only at the next transfer's `done`. The inputs must be stable until `done`.
    """

    pins: Out(SPI_PINS)
    start: In(1)
    #: With neither `program` nor `erase`, the transfer is a read.
    program: In(1)
    erase: In(1)
    address: In(24)
    #: One data bit is complete: `transmit_bit` has been sent, or `pins.miso` is valid.
    shift: Out(1)
    transmit_bit: In(1)
    done: Out(1)
    #: With `done`: the status byte was all ones, as it is with no chip, and nothing else was sent.
    absent: Out(1)
    #: With `done`, after a read: the word is all ones.
    blank: Out(1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        pins = self.pins
        cycle_count = Signal(8)
        phase, bit_index = cycle_count[:2], cycle_count[2:]
        is_polling, is_enabling_write, is_chip_busy = Signal(), Signal(), Signal()

        transfer_opcode = Mux(self.erase, SECTOR_ERASE, Mux(self.program, PAGE_PROGRAM, READ))
        opcode = Signal(8)
        m.d.comb += opcode.eq(
            Mux(is_polling, READ_STATUS, Mux(is_enabling_write, WRITE_ENABLE, transfer_opcode))
        )
        header = Cat(self.address, opcode)[::-1]
        # The frames are 8, 16, 32 and 64 bits long.
        is_last_bit = bit_index[:3].all() & (
            is_enabling_write | bit_index[3] & (is_polling | bit_index[4] & (self.erase | bit_index[5]))
        )

        m.d.sync += [
            cycle_count.eq(cycle_count + 1),
            pins.cs_n.eq(1),
            pins.clk.eq(0),
            pins.mosi.eq(0),
            self.done.eq(0),
        ]
        with m.FSM():
            with m.State("IDLE"):
                m.d.sync += [cycle_count.eq(0), is_polling.eq(1), self.blank.eq(1)]
                with m.If(self.start):
                    m.next = "FRAME"

            with m.State("FRAME"):
                m.d.sync += [
                    pins.cs_n.eq(0),
                    pins.clk.eq(phase[1]),
                    pins.mosi.eq(Mux(bit_index[5], self.transmit_bit, header.bit_select(bit_index[:5], 1))),
                ]
                # Three cycles after the falling edge, which leaves 37 ns for the pads and the chip at 80 MHz.
                with m.If(phase == 3):
                    m.d.comb += self.shift.eq(bit_index[5])
                    with m.If(Mux(is_polling, bit_index[3], bit_index[5])):
                        m.d.sync += [self.blank.eq(self.blank & pins.miso), is_chip_busy.eq(pins.miso)]
                    with m.If(is_last_bit):
                        m.d.sync += cycle_count.eq(0)
                        m.next = "DESELECT"

            # The chips' minimum deselect time is 50 ns.
            with m.State("DESELECT"), m.If(cycle_count[3]):
                m.d.sync += [cycle_count.eq(0), self.absent.eq(is_polling), is_enabling_write.eq(0)]
                with m.If(Mux(is_polling, self.blank, ~is_enabling_write)):
                    m.d.sync += self.done.eq(1)
                    m.next = "IDLE"
                with m.Else():
                    m.d.sync += self.blank.eq(1)
                    with m.If(is_polling & ~is_chip_busy):
                        m.d.sync += [is_polling.eq(0), is_enabling_write.eq(self.program | self.erase)]
                    m.next = "FRAME"
        return m
