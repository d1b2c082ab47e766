import hashlib
import random
import struct

import pytest
from amaranth import Fragment, ResetInserter, Signal
from amaranth.hdl._mem import MemoryInstance
from amaranth.sim import Simulator
from cryptography.hazmat.primitives.ciphers import Cipher
from cryptography.hazmat.primitives.ciphers.algorithms import ChaCha20

from eccsoc.gateware.hash.arx_registers import BLOCK_CYCLES, COMMAND, MESSAGE, STATE, Function
from eccsoc.gateware.hash.arx_unit import BLAKE2S_IV, ArxUnit


def unpack_words(data):
    return [word for (word,) in struct.iter_unpack("<I", data)]


class BusMaster:
    """Simulates a new unit with the testbench `run_case(master)`."""

    def __init__(self, run_case):
        unit, self.reset = ArxUnit(), Signal()
        self.wb, self.fragment = unit.wb, Fragment.get(ResetInserter(self.reset)(unit), None)

        async def testbench(context):
            self.context = context
            await run_case(self)

        simulator = Simulator(self.fragment)
        simulator.add_clock(1e-8)
        simulator.add_testbench(testbench)
        simulator.run()

    async def access(self, offset, value=None, select=0b1111):
        wb = self.wb
        request = (wb.adr, offset // 4), (wb.we, value is not None), (wb.dat_w, value or 0), (wb.sel, select)
        for signal, level in *request, (wb.cyc, 1), (wb.stb, 1):
            self.context.set(signal, level)
        self.cycles = 0
        async for _, _, ack, data in self.context.tick().sample(wb.ack, wb.dat_r):
            self.cycles += 1
            if ack:
                self.context.set(wb.stb, 0)
                return data
            assert data == 0

    async def write(self, window, first, values):
        for index, value in enumerate(values, first):
            await self.access(window.offset + 4 * index, value)

    async def read(self, count):
        return [await self.access(STATE.offset + 4 * index) for index in range(count)]

    async def compute_blake2s(self, message):
        state = [BLAKE2S_IV[0] ^ 0x01010020, *BLAKE2S_IV[1:]]
        for start in range(0, len(message) or 1, 64):
            block = message[start : start + 64]
            for offset, byte in enumerate(block):
                await self.access(MESSAGE.offset + offset, byte * 0x01010101, 1 << offset % 4)
            await self.write(STATE, 0, state)
            await self.write(STATE, 12, [start + len(block), 0, 0xFFFFFFFF * (start + 64 >= len(message))])
            await self.access(COMMAND.offset, Function.BLAKE2S)
            state = await self.read(8)
        return state

    async def compute_chacha20(self, key, counter_and_nonce):
        await self.write(STATE, 4, unpack_words(key + counter_and_nonce))
        await self.access(COMMAND.offset, Function.CHACHA20)
        return await self.read(16)

    def list_stored_words(self, fragment=None):
        """Return every word in a memory or a 32-bit register of `fragment`."""
        fragment = fragment or self.fragment
        if isinstance(fragment, MemoryInstance):
            return [self.context.get(fragment._data[row]) for row in range(fragment._data.depth)]
        registers = [signal for step in fragment.statements.get("sync", []) for signal in step._lhs_signals()]
        register_words = [self.context.get(signal) for signal in registers if len(signal) == 32]
        return register_words + [
            word for child, *_ in fragment.subfragments for word in self.list_stored_words(child)
        ]


@pytest.mark.parametrize("size", [0, 3, 64, 65, 150])
def test_blake2s_matches_hashlib(size):
    message = random.Random(size).randbytes(size)

    async def run_case(master):
        assert await master.compute_blake2s(message) == unpack_words(hashlib.blake2s(message).digest())

    BusMaster(run_case)


@pytest.mark.parametrize("key_and_nonce", [bytes(48), b"\xff" * 48, random.Random(0).randbytes(48)])
def test_chacha20_matches_openssl_and_ignores_message(key_and_nonce):
    stream = Cipher(ChaCha20(key_and_nonce[:32], key_and_nonce[32:]), None).encryptor().update(bytes(64))

    async def run_case(master):
        await master.write(MESSAGE, 0, range(1, 17))
        assert await master.compute_chacha20(key_and_nonce[:32], key_and_nonce[32:]) == unpack_words(stream)
        assert await master.compute_blake2s(b"") == unpack_words(hashlib.blake2s().digest())

    BusMaster(run_case)


@pytest.mark.parametrize("function", Function)
def test_block_latency_is_constant(function):
    async def run_case(master):
        for fill in 0, 0xFFFFFFFF:
            await master.write(STATE, 0, [fill] * 16)
            await master.access(COMMAND.offset, function)
            assert master.cycles == 2
            await master.read(1)
            assert master.cycles == BLOCK_CYCLES

    BusMaster(run_case)


def test_reading_result_wipes_all_state():
    secret = random.Random(1).randbytes(64)

    async def run_case(master):
        await master.compute_blake2s(secret)
        assert len(master.list_stored_words()) > 3 * 16 and not any(master.list_stored_words())
        await master.compute_chacha20(secret[:32], secret[32:48])
        assert not any(master.list_stored_words())

    BusMaster(run_case)


@pytest.mark.parametrize("delay", [5, 100, 185, 250])
def test_reset_wipes_all_state(delay):
    async def run_case(master):
        for window in STATE, MESSAGE:
            await master.write(window, 0, range(1, 17))
        await master.access(COMMAND.offset, Function.BLAKE2S)
        await master.context.tick().repeat(delay)
        assert any(master.list_stored_words())
        master.context.set(master.reset, 1)
        await master.context.tick()
        master.context.set(master.reset, 0)
        await master.access(MESSAGE.offset)
        await master.context.tick().repeat(2)
        assert not any(master.list_stored_words())

    BusMaster(run_case)


def test_only_state_window_is_readable():
    async def run_case(master):
        for window in STATE, MESSAGE:
            await master.write(window, 0, range(1, 17))
        assert not any([await master.access(offset) for offset in range(MESSAGE.offset, 256, 4)])
        assert await master.read(16) == [*range(1, 17)]

    BusMaster(run_case)
