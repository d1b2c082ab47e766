"""The state that the bus cannot read: the mask, the key RAM and the ports of a fake core."""

import dataclasses

import pytest
from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eccsoc.gateware.accelerator import registers as reg
from eccsoc.gateware.accelerator.dedicated import DedicatedPeripheral
from eccsoc.gateware.backends.common.unit import get_point_layout
from eccsoc.gateware.bus.ports import RANDOM_BIT_COUNT
from eccsoc.gateware.bus.registers import to_words
from eccsoc.gateware.commands.operations import Operation
from eccsoc.gateware.commands.program import PEER_ERROR_CODES, Program
from eccsoc.gateware.core.scalar_encoder import STORED_BITS
from eccsoc.gateware.entropy.drbg import SEED_WINDOW_COUNT
from eccsoc.gateware.entropy.health_tests import WINDOW_SAMPLES
from eccsoc.gateware.presets import DEFAULT_PRESET, get_preset

DESIGN = dataclasses.replace(get_preset(DEFAULT_PRESET), key_slots=5)
WORD_COUNT = DESIGN.curve.element_words
RUN_CYCLES = 60


class FakeCore(wiring.Component):
    start: In(1)
    program: In(Program)
    abort: In(1)
    busy: Out(1)
    peer: In(get_point_layout(DESIGN.curve))
    mask: In(DESIGN.curve.bits)
    key_address: Out(range(WORD_COUNT))
    key_word: In(STORED_BITS)
    random_bits: In(RANDOM_BIT_COUNT)
    result: Out(get_point_layout(DESIGN.curve))
    error_flags: Out(len(PEER_ERROR_CODES))
    result_invalid: Out(1)
    parity: Out(1)
    clear: In(1)
    counting: Out(1)

    def elaborate(self, platform):
        m = Module()
        remaining_cycles = Signal(range(RUN_CYCLES + 1))
        m.d.comb += self.busy.eq(remaining_cycles != 0)
        with m.If(self.start):
            m.d.sync += remaining_cycles.eq(RUN_CYCLES)
        with m.Elif(self.abort):
            m.d.sync += remaining_cycles.eq(3)
        with m.Elif(self.busy):
            m.d.sync += [remaining_cycles.eq(remaining_cycles - 1), self.result[0].eq(-1)]
        with m.Elif(self.clear):
            m.d.sync += self.result.eq(0)
        return m


class BusMaster:
    def __init__(self, ctx, dut):
        self.ctx, self.dut = ctx, dut

    async def access(self, register, word=None):
        ctx, wb = self.ctx, self.dut.wb
        for port, value in (wb.adr, register.offset // 4), (wb.dat_w, word or 0), (wb.we, word is not None):
            ctx.set(port, value)
        for port in wb.sel, wb.cyc, wb.stb:
            ctx.set(port, -1)
        (read_data,) = await ctx.tick().sample(wb.dat_r).until(wb.ack)
        ctx.set(wb.cyc, 0)
        return read_data

    async def start_command(self, operation, slot=0):
        await self.access(reg.COMMAND, operation | slot << reg.COMMAND["SLOT"].shift)

    async def finish_command(self):
        """Wait until the command is done, and return the masks that the core received while it ran."""
        masks = set()
        while self.ctx.get(self.dut.busy):
            if self.ctx.get(self.dut.core.busy):
                masks.add(self.ctx.get(self.dut.core.mask))
            await self.ctx.tick()
        return masks

    def read_slots(self):
        words = [self.ctx.get(row) for row in self.dut.keys.memory.data]
        return [words[start : start + WORD_COUNT] for start in range(0, len(words), WORD_COUNT)]


@pytest.fixture
def simulate_seeded(simulate_clocked, generate_samples):
    def simulate_seeded(run_case):
        dut = DedicatedPeripheral(DESIGN, FakeCore())

        async def testbench(ctx):
            ctx.set(dut.entropy.valid, 1)
            for sample in generate_samples(SEED_WINDOW_COUNT * WINDOW_SAMPLES + 10):
                ctx.set(dut.entropy.sample, sample)
                await ctx.tick()
            ctx.set(dut.entropy.valid, 0)
            await run_case(ctx, dut, BusMaster(ctx, dut))

        simulate_clocked(dut, testbench)

    return simulate_seeded


def test_mask_is_new_and_stable_for_each_command_and_then_wiped(simulate_seeded):
    async def run_case(ctx, dut, master):
        words = []
        for operation, overhead in (Operation.GENERATE, 56), (Operation.PUBLIC_KEY, 5), (Operation.ECDH, 5):
            await ctx.tick().repeat(30)
            await master.start_command(operation, slot=4)
            (mask,) = await master.finish_command()
            words += to_words(mask, WORD_COUNT)
            assert ctx.get(dut.core.mask) == 0
            assert await master.access(reg.ERRORS) == 0
            assert await master.access(reg.CYCLES) == RUN_CYCLES + overhead
        *empty, key = master.read_slots()
        assert empty == [[0] * WORD_COUNT] * 4
        assert len({0, *words, *key}) == 1 + 4 * WORD_COUNT

    simulate_seeded(run_case)


def test_early_command_waits_for_complete_mask(simulate_seeded):
    async def run_case(ctx, dut, master):
        words = []
        for delay in None, *range(1, 30):
            await ctx.tick().repeat(delay or 1)
            await master.start_command(Operation.ECDH if delay else Operation.GENERATE)
            (mask,) = await master.finish_command()
            words += to_words(mask, WORD_COUNT)
        assert len({0, *words}) == 1 + len(words)

    simulate_seeded(run_case)


def test_abort_in_any_generate_cycle_wipes_slot(simulate_seeded):
    async def run_case(ctx, dut, master):
        await master.start_command(Operation.GENERATE, slot=0)
        await master.finish_command()
        initial_slots = master.read_slots()
        for delay in range(RUN_CYCLES + 50):
            await master.start_command(Operation.GENERATE, slot=2)
            for _ in range(delay):
                await ctx.tick()
            await master.start_command(Operation.ABORT)
            assert len(await master.finish_command()) <= 1
            assert await master.access(reg.ERRORS) == reg.ERRORS["ABORTED"].mask
            assert (master.read_slots(), ctx.get(dut.keys.valid)) == (initial_slots, 1)
            assert ctx.get(dut.core.mask) == ctx.get(dut.core.result[0]) == ctx.get(dut.core.busy) == 0

    simulate_seeded(run_case)


def test_any_command_wipes_partial_load(simulate_seeded):
    async def run_case(ctx, dut, master):
        await master.start_command(Operation.GENERATE, slot=0)
        await master.finish_command()
        for operation in 0, *Operation:
            await master.start_command(Operation.LOAD, slot=4)
            await master.finish_command()
            for _ in range(WORD_COUNT - 1):
                await master.access(reg.KEY, 56)
            await ctx.tick()
            assert master.read_slots()[4] == [56] * (WORD_COUNT - 1) + [0]
            await master.start_command(operation, slot=int(operation == Operation.LOAD))
            await master.finish_command()
            assert master.read_slots()[4] == [0] * WORD_COUNT

    simulate_seeded(run_case)
