import random
from operator import mul

import pytest

from eccsoc.gateware.backends.p25519.fault_check import FaultCheckUnit
from eccsoc.gateware.backends.p25519.limb_adder import LimbAdder
from eccsoc.gateware.backends.p25519.limb_signals import get_limbs
from eccsoc.gateware.backends.p25519.multiplier import DspMultiplier
from eccsoc.gateware.backends.p25519.output_unit import LimbOutputUnit
from eccsoc.gateware.backends.p25519.row_multiplier import RowMultiplier
from eccsoc.gateware.backends.registry import create_backend
from eccsoc.gateware.compiler.bounds import LINEAR_OPERATORS, Bounds
from eccsoc.gateware.compiler.divsteps_bounds import INVERSE_BOUNDS
from eccsoc.gateware.compiler.interval import Interval
from eccsoc.gateware.compiler.limbs import LIMB_BITS, split_limbs
from eccsoc.gateware.compiler.rows import RowParameters
from eccsoc.gateware.presets import get_preset

P = 2**255 - 19
#: Nearly the widest limbs that a top digit of 26 bits allows.
ROW_BOUNDS = [Interval.from_signed_width(21)] * 15


@pytest.fixture(scope="module")
def operand_bounds():
    return create_backend(get_preset("x25519")).bounds.operand


def join_limbs(limbs):
    return sum(limb << LIMB_BITS * index for index, limb in enumerate(limbs))


def list_operands(bounds):
    """Return the field's edge cases, the extremes of `bounds` and of balanced limbs, and random limbs."""
    rng = random.Random(1)
    return [
        *map(split_limbs, [0, 1, 18, 19, P - 1, P, P + 1, 2**255 - 1]),
        [-limb for limb in split_limbs(P)],
        [2 * limb for limb in split_limbs(P)],
        [-1] + [0] * 14,
        [bound.low for bound in bounds],
        [bound.high for bound in bounds],
        [(bound.high >> LIMB_BITS << LIMB_BITS) - 2**16 - 1 for bound in bounds],
        [(bound.low >> LIMB_BITS << LIMB_BITS) + 3 * 2**16 for bound in bounds],
        *([rng.randint(bound.low, bound.high) for bound in bounds] for _ in range(5)),
    ]


def list_operand_pairs(bounds):
    operands = list_operands(bounds)
    return list(zip(operands, operands[-1:] + operands, strict=False))


def set_limbs(context, port, limbs):
    context.set(port, dict(zip(port.shape().members, limbs, strict=True)))


def read_result(unit, read_signal):
    return join_limbs(map(read_signal, get_limbs(unit.result))) % P


def check_back_to_back(simulate_clocked, unit, timings, operations):
    """Start each (mnemonic, left, right) at the minimum interval, with zeros on the ports between starts."""
    inputs, expected, cycle = {}, {}, 0
    for mnemonic, left, right in operations:
        inputs[cycle] = mnemonic, left, right
        result = LINEAR_OPERATORS.get(mnemonic, mul)(join_limbs(left), join_limbs(right))
        expected[cycle + timings[mnemonic].latency - 1] = result % P
        cycle += timings[mnemonic].interval
    results = {}

    async def run_testbench(context):
        for cycle in range(max(expected) + 1):
            mnemonic, left, right = inputs.get(cycle, (None, split_limbs(0), split_limbs(0)))
            context.set(unit.start, {name: name == mnemonic for name in timings})
            set_limbs(context, unit.left, left)
            set_limbs(context, unit.right, right)
            if cycle in expected:
                results[cycle] = read_result(unit, context.get)
            await context.tick()

    simulate_clocked(unit, run_testbench)
    assert results == expected


def run_sequentially(simulate_clocked, unit, mnemonic, latency, operands, read_outputs):
    """Run `mnemonic` on each of `operands` in turn, and return `read_outputs` of each last cycle."""
    results = []

    async def run_testbench(context):
        for limbs in operands:
            set_limbs(context, unit.left, limbs)
            context.set(unit.start[mnemonic], 1)
            await context.tick()
            context.set(unit.start[mnemonic], 0)
            await context.tick().repeat(latency - 2)
            results.append(read_outputs(unit, context.get))
            await context.tick()

    simulate_clocked(unit, run_testbench)
    return results


@pytest.fixture
def run_output_unit(simulate_clocked, operand_bounds):
    def run_output_unit(mnemonic, operands, read_outputs):
        unit = LimbOutputUnit(Bounds(stored=INVERSE_BOUNDS, operand=operand_bounds), has_inverter=True)
        latency = unit.get_timings(has_inverter=True)[mnemonic].latency
        return run_sequentially(simulate_clocked, unit, mnemonic, latency, operands, read_outputs)

    return run_output_unit


@pytest.mark.parametrize("pass_count", [1, 3, 5, 15])
def test_dsp_multiplier_back_to_back(simulate_clocked, operand_bounds, pass_count):
    operations = []
    for left, right in list_operand_pairs(operand_bounds):
        operations += [("multiply", left, right), ("square", left, left), ("multiply", left, left)]
    result_bounds = DspMultiplier.bound_product(pass_count, operand_bounds, operand_bounds)
    unit = DspMultiplier(pass_count, Bounds(stored=result_bounds, operand=operand_bounds))
    check_back_to_back(simulate_clocked, unit, unit.get_timings(pass_count), operations)


@pytest.mark.parametrize(
    "parameters",
    [
        *(RowParameters(width, uses_dsps=True) for width in (18, 24, 25)),
        RowParameters(26, uses_dsps=False),
        *(
            pytest.param(RowParameters(width, uses_dsps=False), marks=pytest.mark.slow)
            for width in (18, 30, 32, 34)
        ),
    ],
    ids=str,
)
def test_row_multiplier_back_to_back(simulate_clocked, parameters):
    unit = RowMultiplier(
        parameters, Bounds(stored=parameters.bound_product(ROW_BOUNDS, ROW_BOUNDS), operand=ROW_BOUNDS)
    )
    constants = [0, 1, 121665, unit.SCALE_LIMIT - 1]
    operations = []
    for index, (left, right) in enumerate(list_operand_pairs(ROW_BOUNDS)):
        constant = split_limbs(constants[index % 4])
        operations += [("multiply", left, right), ("scale", left, constant), ("square", left, left)]
    check_back_to_back(simulate_clocked, unit, unit.get_timings(parameters), operations)


def test_limb_adder_back_to_back(simulate_clocked):
    unit = LimbAdder(Bounds(stored=[bound + bound for bound in ROW_BOUNDS], operand=ROW_BOUNDS))
    operations = [(opcode, *pair) for pair in list_operand_pairs(ROW_BOUNDS) for opcode in LINEAR_OPERATORS]
    check_back_to_back(simulate_clocked, unit, unit.TIMINGS, operations)


def test_output_returns_least_residue(run_output_unit, operand_bounds):
    operands = list_operands(operand_bounds)
    results = run_output_unit("output_u", operands, lambda unit, read: (read(unit.point), read(unit.failed)))
    assert results == [(join_limbs(limbs) % P, join_limbs(limbs) % P == 0) for limbs in operands]


def test_divsteps_returns_inverse_or_zero(run_output_unit, operand_bounds):
    operands = [*list_operands(operand_bounds), *(split_limbs(2**bit) for bit in (1, 50, 51, 254))]
    results = run_output_unit("invert", operands, read_result)
    assert results == [pow(join_limbs(limbs), P - 2, P) for limbs in operands]


def test_fault_check_passes_only_zero(simulate_clocked, operand_bounds):
    rng = random.Random(0)

    def create_lazy_limbs(residue):
        """Return limbs near or between their bounds, adjusted upwards to represent `residue`."""
        ranges = [(bound.low, bound.high - 2**LIMB_BITS) for bound in operand_bounds]
        limbs = [rng.choice([low, high, rng.randint(low, high)]) for low, high in ranges]
        adjustments = split_limbs((residue - join_limbs(limbs)) % P)
        return [limb + adjustment for limb, adjustment in zip(limbs, adjustments, strict=True)]

    residues = [*[0] * 300, *(2**bit for bit in range(34)), *(rng.randrange(P) for _ in range(50))]
    unit, operands = FaultCheckUnit(operand_bounds), map(create_lazy_limbs, residues)
    results = run_sequentially(
        simulate_clocked,
        unit,
        "check_fault",
        unit.TIMING.latency,
        operands,
        lambda unit, read: read(unit.failed),
    )
    assert results == [residue != 0 for residue in residues]
