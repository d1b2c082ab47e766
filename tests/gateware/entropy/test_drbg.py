import pytest

from eccsoc.gateware.entropy.ascon import ROUND_COUNT
from eccsoc.gateware.entropy.drbg import BLOCK_BITS, SEED_WINDOW_COUNT, Drbg
from eccsoc.gateware.entropy.health_tests import WINDOW_SAMPLES

# Twelve rounds on the zero state, by `ascon_permutation` of the PyPI package ascon 0.0.9.
PERMUTED_ZERO = (
    0x78EA7AE5CFEBB108,
    0x9B9BFB8513B560F7,
    0x6937F83E03D11A50,
    0x3FE53F36F2C1178C,
    0x045D648E4DEF12C9,
)


async def feed_samples(ctx, dut, samples):
    ctx.set(dut.entropy.valid, 1)
    for sample in samples:
        ctx.set(dut.entropy.sample, sample)
        await ctx.tick()
    ctx.set(dut.entropy.valid, 0)


async def request_blocks(ctx, dut, count):
    """Return `count` blocks, keyed by the cycle in which each was valid."""
    blocks, cycle = {}, 0
    ctx.set(dut.request, 1)
    while len(blocks) < count:
        await ctx.tick()
        cycle += 1
        if ctx.get(dut.valid):
            blocks[cycle] = ctx.get(dut.block)
    await ctx.tick()
    ctx.set(dut.request, 0)
    return blocks


def test_state_follows_twelve_round_permutation(simulate_clocked):
    dut = Drbg()

    async def testbench(ctx):
        await ctx.tick().repeat(ROUND_COUNT)
        assert ctx.get(dut.state) == sum(word << 64 * i for i, word in enumerate(PERMUTED_ZERO))

    simulate_clocked(dut, testbench)


def test_request_has_fixed_latency_and_ratchets_state(simulate_clocked):
    dut = Drbg()

    async def testbench(ctx):
        distinct_blocks = set()
        for phase in range(ROUND_COUNT):
            await ctx.tick().repeat(1 + phase)
            blocks = await request_blocks(ctx, dut, 3)
            assert list(blocks) == [13, 25, 37]
            distinct_blocks.update(blocks.values())
            await ctx.tick().repeat(ROUND_COUNT - 1)
            state = ctx.get(dut.state)
            assert state != 0 == state % 2**BLOCK_BITS == ctx.get(dut.valid)
        assert len(distinct_blocks) == 3 * ROUND_COUNT

    simulate_clocked(dut, testbench)


def test_every_sample_changes_output(simulate_clocked):
    """That includes samples that arrive during a request, which truncates a permutation."""
    count, outputs = 3 * ROUND_COUNT, set()
    for marked_index in range(count + 1):
        dut = Drbg()

        async def testbench(ctx, dut=dut, marked_index=marked_index):
            for sample_index in range(count):
                ctx.set(dut.request, ROUND_COUNT + 5 <= sample_index < 2 * ROUND_COUNT + 8)
                await feed_samples(ctx, dut, [sample_index == marked_index])
            outputs.update((await request_blocks(ctx, dut, 1)).values())

        simulate_clocked(dut, testbench)
    assert len(outputs) == count + 1


@pytest.mark.parametrize("disclosed", [0, 1])
def test_seeding_needs_complete_undisclosed_windows(simulate_clocked, generate_samples, disclosed):
    dut = Drbg()

    async def testbench(ctx):
        samples = generate_samples((SEED_WINDOW_COUNT + disclosed) * WINDOW_SAMPLES)
        await feed_samples(ctx, dut, samples[: WINDOW_SAMPLES + 100])
        ctx.set(dut.is_disclosed, disclosed)
        await feed_samples(ctx, dut, samples[WINDOW_SAMPLES + 100 : WINDOW_SAMPLES + 101])
        ctx.set(dut.is_disclosed, 0)
        await feed_samples(ctx, dut, samples[WINDOW_SAMPLES + 101 : -1])
        await ctx.tick().repeat(10)
        assert not ctx.get(dut.seeded)
        await feed_samples(ctx, dut, samples[-1:])
        await ctx.tick().repeat(10)
        assert ctx.get(dut.seeded)

    simulate_clocked(dut, testbench)
