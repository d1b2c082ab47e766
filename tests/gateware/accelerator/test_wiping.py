"""Two accelerators that have processed different secrets end in the same state, in every kind of design."""

import random

import pytest

from eccsoc.gateware.accelerator import registers as reg
from eccsoc.gateware.commands import model
from eccsoc.gateware.commands.operations import Operation
from eccsoc.gateware.commands.program import Program

# The slow presets cover digit-serial multipliers, bus registers, block RAM, row multipliers on DSPs and in
# LUTs, fused buses with a table, a one-pass multiplier, and flip-flops with and without ladder registers.
SLOW_PRESETS = (
    "b163",
    "k233",
    "rashid2022",
    "rashid2023",
    "x25519-small",
    "x25519-nodsp",
    "b233",
    "x25519-fast",
    "abukhadra-163",
    "b163-fast",
)
pytestmark = pytest.mark.parametrize(
    "design", ["x25519", *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW_PRESETS)]
)
#: After this delay, every one of these presets is running its ladder.
LADDER_DELAY_CYCLES = 300


def generate_key(curve, seed):
    return random.Random(seed).randrange(1, curve.key_limit)


def generate_point(curve, seed):
    return model.run_program(curve, Program.PUBLIC_KEY, generate_key(curve, seed)).values()


def load_operands(testbench, seed):
    testbench.load_key(generate_key(testbench.curve, seed))
    testbench.set_peer(*generate_point(testbench.curve, 9))
    return testbench


def exchange_then_wipe(testbench):
    assert not testbench.run_command(Operation.ECDH)
    testbench.run_command(Operation.WIPE)


def compute_public_key_then_wipe(testbench):
    assert not testbench.run_command(Operation.PUBLIC_KEY)
    testbench.run_command(Operation.WIPE)


def reject_peer_then_wipe(testbench):
    testbench.set_peer(1)
    assert testbench.run_command(Operation.ECDH)
    testbench.run_command(Operation.WIPE)


def abort_then_wipe(testbench):
    testbench.start_command(Operation.ECDH)
    testbench.run_cycles(LADDER_DELAY_CYCLES)
    assert testbench.get_busy()
    testbench.run_command(Operation.ABORT)
    testbench.run_command(Operation.WIPE)


def abort_public_key_then_wipe(testbench):
    testbench.start_command(Operation.PUBLIC_KEY)
    testbench.run_cycles(LADDER_DELAY_CYCLES)
    assert testbench.get_busy()
    testbench.run_command(Operation.ABORT)
    testbench.run_command(Operation.WIPE)


def reset_while_busy(testbench):
    testbench.start_command(Operation.ECDH)
    testbench.run_cycles(LADDER_DELAY_CYCLES)
    testbench.reset()


def start_load(testbench):
    testbench.run_command(Operation.LOAD)


@pytest.mark.parametrize(
    "wipe_key",
    [
        exchange_then_wipe,
        compute_public_key_then_wipe,
        reject_peer_then_wipe,
        abort_then_wipe,
        abort_public_key_then_wipe,
        reset_while_busy,
        start_load,
    ],
)
def test_wiped_key_leaves_no_state(boot, wipe_key):
    first, second = load_operands(boot(), 0), load_operands(boot(), 1)
    assert first.save_state() != second.save_state()
    wipe_key(first)
    wipe_key(second)
    assert first.save_state() == second.save_state()


def test_abort_in_any_cycle_leaves_no_intermediate_value(boot):
    """Two exchanges that differ in every intermediate value end in the same state, with the key loaded."""
    testbenches = [load_operands(boot(), 0), load_operands(boot(), 0)]
    peers = [generate_point(testbench.curve, seed) for seed, testbench in enumerate(testbenches, 2)]

    def run_exchanges(abort_after=None):
        for peer, testbench in zip(peers, testbenches, strict=True):
            testbench.set_peer(*peer)
            testbench.start_command(Operation.ECDH)
            if abort_after is not None:
                testbench.run_cycles(abort_after)
                testbench.start_command(Operation.ABORT)
            testbench.wait_until_done()
            if abort_after is None:
                testbench.write(reg.ACKNOWLEDGE)
            testbench.set_peer(*(0 for _ in peer))
        assert len({testbench.save_state() for testbench in testbenches}) == 1, abort_after
        return [testbench.read(reg.CYCLES) for testbench in testbenches]

    cycles, _ = run_exchanges()
    for delay in (
        *range(100),
        *range(LADDER_DELAY_CYCLES, LADDER_DELAY_CYCLES + 40),
        *range(cycles - 80, cycles + 3, 2),
    ):
        run_exchanges(delay)
