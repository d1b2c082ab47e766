"""The range check of private keys on a binary curve, tested through the bus."""

import random
from fractions import Fraction

import pytest

from eccsoc.gateware.accelerator import registers as reg
from eccsoc.gateware.accelerator.key_range import count_generated_top_bits
from eccsoc.gateware.commands import model
from eccsoc.gateware.commands.operations import Operation
from eccsoc.gateware.commands.program import Program
from eccsoc.gateware.curves.nist import BINARY_CURVES

CURVE = BINARY_CURVES["B-163"]
ORDER, WORD_COUNT = CURVE.subgroup_order, CURVE.element_words


@pytest.fixture
def design():
    return "b163"


@pytest.mark.parametrize("curve", BINARY_CURVES.values(), ids=BINARY_CURVES)
def test_generated_keys_are_close_to_uniform(curve):
    generated_count, valid_count = (
        2 ** (32 * (curve.element_words - 1) + count_generated_top_bits(curve)),
        curve.subgroup_order - 1,
    )
    distance = 1 - Fraction(min(generated_count - 1, valid_count), max(generated_count, valid_count))
    assert distance < Fraction(1, 2**80)


def test_load_accepts_only_keys_in_range_in_constant_time(boot):
    testbench, durations = boot(), set()
    steps = [1 << bit for bit in range(0, 32 * WORD_COUNT, 16)]
    boundary_keys = [ORDER + sign * step + delta for step in steps for sign in (1, -1) for delta in (1, -1)]
    for key in 0, ORDER, 2 ** (32 * WORD_COUNT) - 1, *steps, *(key for key in boundary_keys if key >= 0):
        start_cycle = testbench.get_cycle_count()
        testbench.load_key(key)
        outcome = testbench.read_flags(reg.ERRORS), testbench.read_valid_slots()
        assert outcome == ((set(), {0}) if 0 < key < ORDER else ({"BAD_KEY"}, set())), hex(key)
        durations.add(testbench.get_cycle_count() - start_cycle)
    assert len(durations) == 1


def test_rejected_key_is_wiped_without_command(boot):
    testbenches = boot(), boot()
    for testbench, key in zip(testbenches, (0, ORDER + random.Random(0).getrandbits(180)), strict=True):
        testbench.load_key(key)
        testbench.run_cycles(100)
    assert testbenches[0].save_state() == testbenches[1].save_state()


def test_rejected_key_scrub_preserves_other_slots_and_next_key(boot):
    public_keys = set()
    for key in 1, ORDER:
        testbench = boot()
        testbench.load_key(1, slot=2)
        testbench.load_key(key, slot=3)
        assert not testbench.run_command(Operation.GENERATE, slot=3)
        public_keys.add(testbench.read_result())
        assert testbench.read_valid_slots() == {2, 3}
    assert len(public_keys) == 1


def test_generate_is_in_range_and_abort_leaves_no_key(boot):
    testbench = boot()
    for delay in range(70):
        testbench.start_command(Operation.GENERATE)
        testbench.run_cycles(delay)
        assert (testbench.run_command(Operation.ABORT), testbench.read_valid_slots()) == ({"ABORTED"}, set())
    for _ in range(12):
        assert (testbench.run_command(Operation.GENERATE), testbench.read_valid_slots()) == (set(), {0})


def test_decompress_needs_no_key_and_cofactor_ecdh_does(boot):
    testbench = boot()
    assert not testbench.run_command(Operation.GENERATE, slot=1)
    x, y = testbench.read_result(0), testbench.read_result(1)
    points = []
    for bit in 0, 1:
        testbench.set_peer(x, bit)
        assert not testbench.run_command(Operation.DECOMPRESS)
        points.append({"x": testbench.read_result(0), "y": testbench.read_result(1)})
    assert points == [model.run_program(CURVE, Program.DECOMPRESS, 1, x=x, y=bit) for bit in (0, 1)]
    assert {"x": x, "y": y} in points
    assert testbench.run_command(Operation.COFACTOR_ECDH) == {"EMPTY_SLOT"}
