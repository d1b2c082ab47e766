import itertools
import random
from dataclasses import replace

import pytest
from amaranth import Module, ResetInserter, Signal
from amaranth.hdl import Fragment

from eccsoc.gateware.backends.binary.multiplier import BinaryMultiplier
from eccsoc.gateware.backends.binary.parameters import BinaryMultiplierParameters
from eccsoc.gateware.curves.fields import BinaryField

TRINOMIAL, PENTANOMIAL = BinaryField(17, (3, 0)), BinaryField(19, (5, 2, 1, 0))
#: Wide enough for three levels of Karatsuba's method, and for strips.
WIDE_FIELD = BinaryField(41, (20, 0))
KINDS = ["karatsuba", "balanced"]


def list_depth_variants(field, kind, digit_width):
    """Return the parameters for each valid depth, without pipeline stages."""
    parameters = BinaryMultiplierParameters(
        field=field, digit_width=digit_width, is_balanced=kind == "balanced"
    )
    return [replace(parameters, split_depth=depth) for depth in range(parameters.max_split_depth + 1)]


def add_random_stages(parameters, rng):
    stages = tuple(stage for stage in parameters.possible_stages if rng.getrandbits(1))
    return replace(parameters, pipeline_stages=stages)


@pytest.fixture
def check_products(simulate_clocked):
    def check_products(parameters):
        """Issue multiplications back to back and after gaps, with random operands in all other cycles."""
        field, timing, rng = (
            parameters.field,
            parameters.timing,
            random.Random(repr(parameters.pipeline_stages)),
        )
        m = Module()
        m.submodules.unit = unit = BinaryMultiplier(parameters)
        # A combinational multiplier has no clock domain.
        m.d.sync += Signal().eq(1)
        starts = [0, *itertools.accumulate(timing.interval + gap for gap in (0, 0, 0, 1, 0, 3, 0))]
        all_ones = (1 << field.bits) - 1

        async def run_testbench(context):
            expected = {}
            for cycle in range(starts[-1] + timing.latency):
                left, right = (rng.getrandbits(field.bits) if cycle else all_ones for _ in range(2))
                context.set(unit.left, left)
                context.set(unit.right, right)
                context.set(unit.start.multiply, cycle in starts)
                if cycle in starts:
                    expected[cycle + timing.latency - 1] = field.multiply(left, right)
                if cycle in expected:
                    assert context.get(unit.result) == expected.pop(cycle), parameters
                await context.tick()
            assert not expected

        simulate_clocked(m, run_testbench)

    return check_products


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "field", [TRINOMIAL, PENTANOMIAL, pytest.param(WIDE_FIELD, marks=pytest.mark.slow)], ids=str
)
def test_multiplier_all_digit_widths_and_depths(check_products, field, kind):
    rng = random.Random(1)
    for digit_width in range(1, field.bits + 1):
        for parameters in list_depth_variants(field, kind, digit_width):
            check_products(add_random_stages(parameters, rng))


@pytest.mark.parametrize("kind", ["karatsuba", pytest.param("balanced", marks=pytest.mark.slow)])
@pytest.mark.parametrize("digit_width", [16, pytest.param(17, marks=pytest.mark.slow)])
def test_multiplier_all_stage_sets(check_products, kind, digit_width):
    """With 16-bit digits, the left operand's last chunk is a single bit."""
    parameters = list_depth_variants(TRINOMIAL, kind, digit_width)[-1]
    for count in range(len(parameters.possible_stages) + 1):
        for stages in itertools.combinations(parameters.possible_stages, count):
            check_products(replace(parameters, pipeline_stages=stages))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("digit_width", [41, 37])
def test_multiplier_strips_and_deep_splits(check_products, kind, digit_width):
    rng = random.Random(2)
    for parameters in list_depth_variants(WIDE_FIELD, kind, digit_width):
        check_products(add_random_stages(parameters, rng))


@pytest.mark.parametrize("digit_width", [17, 8])
@pytest.mark.parametrize("first_stage", range(3))
def test_multiplier_reset_flushes_pipeline(simulate_clocked, digit_width, first_stage):
    """The operand ports stay nonzero during the reset."""
    parameters = list_depth_variants(TRINOMIAL, "karatsuba", digit_width)[-1]
    stages = parameters.possible_stages[first_stage:]
    unit, reset = BinaryMultiplier(replace(parameters, pipeline_stages=stages)), Signal()
    fragment = Fragment.get(unit, None)
    registers = [statement.lhs for statement in fragment.statements["sync"] if hasattr(statement, "lhs")]

    async def run_testbench(context):
        context.set(unit.left, 0x1ACE5)
        context.set(unit.right, 0x1BEEF)
        context.set(unit.start.multiply, 1)
        await context.tick().repeat(10)
        assert any(context.get(register) for register in registers)
        context.set(reset, 1)
        await context.tick().repeat(len(stages))
        assert not any(context.get(register) for register in registers)

    simulate_clocked(ResetInserter(reset)(fragment), run_testbench)
