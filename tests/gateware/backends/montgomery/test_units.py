import random
from itertools import product

import pytest
from amaranth import Module, Signal
from amaranth.sim import Simulator

from eccsoc.gateware.backends.montgomery.inverter import MontgomeryInverter
from eccsoc.gateware.backends.montgomery.kogge_stone import add_kogge_stone
from eccsoc.gateware.backends.montgomery.modular_adder import ModularAdder
from eccsoc.gateware.backends.montgomery.multiplier import MontgomeryMultiplier
from eccsoc.gateware.curves.fields import PrimeField

P = 2**255 - 19
#: 17 is just above a power of two and 31 just below one. Both are small enough to test exhaustively.
for_all_primes = pytest.mark.parametrize("prime", [17, 31, P], ids=["17", "31", "p25519"])


def list_operands(prime):
    if prime != P:
        return list(range(prime))
    return [0, 1, 2, 19, 2**254 - 1, 2**254, P // 2, P // 2 + 1, P - 2, P - 1, random.Random(1).randrange(P)]


@pytest.fixture
def run_operations(simulate_clocked):
    def run_operations(unit, timings, operations):
        """Start `operations` at the minimum interval, and sample each result only in its last cycle."""
        inputs, result_cycles, cycle = {}, set(), 0
        for mnemonic, *operands in operations:
            inputs[cycle] = {mnemonic: 1}, *operands
            result_cycles.add(cycle + timings[mnemonic].latency - 1)
            cycle += timings[mnemonic].interval
        results = []

        async def run_testbench(context):
            ports = unit.start, unit.left, unit.right
            for cycle in range(max(result_cycles) + 1):
                # Between starts, the buses carry other units' operands.
                for port, value in zip(ports, inputs.get(cycle, ({}, -1, -1)), strict=True):
                    context.set(port, value)
                if cycle in result_cycles:
                    results.append(context.get(unit.result))
                await context.tick()

        simulate_clocked(unit, run_testbench)
        return results

    return run_operations


@pytest.mark.parametrize("width", [1, 3, 4, 5, 255, 256])
def test_kogge_stone_carry_propagation(width):
    m = Module()
    ports = Signal(width), Signal(width), Signal()
    total = add_kogge_stone(m, *ports)
    rng = random.Random(1)
    if width < 8:
        pairs = list(product(range(2**width), repeat=2))
    else:
        pairs = [(2**length - 1, low_bit) for length in range(width + 1) for low_bit in (0, 1)]
        pairs += [(rng.getrandbits(width), rng.getrandbits(width)) for _ in range(50)]
    cases = [(*pair, carry) for pair in pairs for carry in (0, 1)]
    results = []

    async def run_testbench(context):
        for case in cases:
            for port, value in zip(ports, case, strict=True):
                context.set(port, value)
            results.append(context.get(total))

    simulator = Simulator(m)
    simulator.add_testbench(run_testbench)
    simulator.run()
    assert results == [sum(case) for case in cases]


@for_all_primes
def test_adder_returns_least_residue(run_operations, prime):
    cases = list(product(list_operands(prime), repeat=2))
    operations = [(mnemonic, a, b) for a, b in cases for mnemonic in ("add", "subtract")]
    results = run_operations(ModularAdder(PrimeField(prime)), ModularAdder.TIMINGS, operations)
    assert results == [value % prime for a, b in cases for value in (a + b, a - b)]


@for_all_primes
def test_multiplier_returns_least_residue(run_operations, prime):
    field, operands = PrimeField(prime), list_operands(prime)
    cases = list(product(operands, operands if prime != P else [P - 1, operands[-1]]))
    for unreduced, reduced in product([prime, 2**field.bits - 1], [0, 1, prime - 1]):
        cases += [(unreduced, reduced), (reduced, unreduced)]
    operations = [("square" if a == b else "multiply", a, b) for a, b in cases]
    results = run_operations(MontgomeryMultiplier(field), MontgomeryMultiplier.get_timings(field), operations)
    assert results == [a * b * pow(2, -field.bits, prime) % prime for a, b in cases]


@pytest.mark.parametrize("prime", [17, 31, pytest.param(P, id="p25519", marks=pytest.mark.slow)])
def test_inverter_returns_montgomery_inverse_or_zero(run_operations, prime):
    field, operands = PrimeField(prime), list_operands(prime)
    operations = [("invert", a, 0) for a in operands]
    results = run_operations(MontgomeryInverter(field), MontgomeryInverter.get_timings(field), operations)
    assert results == [pow(a, prime - 2, prime) * 4**field.bits % prime for a in operands]
