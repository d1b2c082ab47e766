# amaranth: UnusedElaboratable=no
import pytest
from amaranth import Module, Signal

from eccsoc.gateware.bus.ports import WISHBONE
from eccsoc.gateware.bus.registers import WORD_BITS, WORD_BYTES, AccessMode, Register, RegisterMap
from eccsoc.gateware.bus.slave import WishboneSlave

DATA = Register("DATA", 0x8, AccessMode.READ_WRITE, "")
REGISTER_MAP = RegisterMap("TEST", (DATA,), size_bytes=0x20)
ALL_BYTES = 0b1111


class Peripheral:
    """A slave with one read-write register."""

    def __init__(self, **options):
        self.module, self.wb, data = Module(), WISHBONE.create(), Signal(WORD_BITS)
        self.bus = WishboneSlave(self.module, self.wb, REGISTER_MAP, **options)
        with self.module.If(self.bus.create_write_strobe(DATA)):
            self.module.d.sync += data.eq(self.bus.write_data)
        self.bus.drive_read_data({DATA: data})

    async def access(self, ctx, offset, word=None, byte_selects=ALL_BYTES, stall_cycles=0):
        """Return the read data, and the number of cycles before the one with `ack`."""
        wb = self.wb
        inputs = (wb.adr, offset // WORD_BYTES), (wb.we, word is not None), (wb.dat_w, word or 0)
        for signal, value in *inputs, (wb.sel, byte_selects), (wb.cyc, 1), (wb.stb, 1):
            ctx.set(signal, value)
        for cycle in range(10):
            ctx.set(self.bus.stall, cycle < stall_cycles)
            _, _, ack, read_data = await ctx.tick().sample(wb.ack, wb.dat_r)
            if ack:
                return read_data, cycle
        pytest.fail("the access was never acknowledged")


@pytest.mark.parametrize(("is_pipelined", "latency"), [(True, 2), (False, 1)])
def test_slave_latency_and_decoding(simulate_clocked, is_pipelined, latency):
    dut = Peripheral(is_pipelined=is_pipelined)

    async def testbench(ctx):
        await dut.access(ctx, DATA.offset, 5)
        await dut.access(ctx, DATA.offset + WORD_BYTES, 6)
        assert await dut.access(ctx, DATA.offset) == (5, latency)
        assert await dut.access(ctx, DATA.offset + REGISTER_MAP.size_bytes) == (5, latency)
        assert await dut.access(ctx, DATA.offset + WORD_BYTES) == (0, latency)
        assert await dut.access(ctx, DATA.offset, stall_cycles=3) == (5, latency + 3)

    simulate_clocked(dut.module, testbench)


@pytest.mark.parametrize(("uses_byte_selects", "expected"), [(True, 0), (False, 0x1234)])
def test_slave_partial_write(simulate_clocked, uses_byte_selects, expected):
    dut = Peripheral(uses_byte_selects=uses_byte_selects)

    async def testbench(ctx):
        await dut.access(ctx, DATA.offset, 0x1234, byte_selects=0b0001)
        read_data, _ = await dut.access(ctx, DATA.offset)
        assert read_data == expected

    simulate_clocked(dut.module, testbench)


def test_slave_rejects_unmapped_register():
    with pytest.raises(ValueError, match="register OTHER is not in the register map TEST"):
        Peripheral().bus.is_addressed(Register("OTHER", 0x0, AccessMode.READ, ""))
