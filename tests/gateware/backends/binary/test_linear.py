import random

import pytest
from amaranth import Module, Signal
from amaranth.sim import Simulator

from eccsoc.gateware.backends.binary.linear import reduce_polynomial, square_value
from eccsoc.gateware.backends.binary.lut_network import LutNetwork
from eccsoc.gateware.backends.binary.polynomial import Polynomial
from eccsoc.gateware.curves.nist import F163, F233, F283, F409, F571

pytestmark = pytest.mark.parametrize(
    "field", [F163, F233, F283, F409, F571], ids=lambda field: str(field.bits)
)


def check_map(m, source, result, compute_expected):
    rng = random.Random(3)

    async def run_testbench(context):
        for value in [(1 << len(source)) - 1, *(rng.getrandbits(len(source)) for _ in range(8))]:
            context.set(source, value)
            assert context.get(result) == compute_expected(value)

    simulator = Simulator(m)
    simulator.add_testbench(run_testbench)
    simulator.run()


def test_reduce_polynomial(field):
    network, product = LutNetwork(Module()), Signal(2 * field.bits - 1)
    result = network.build_value(reduce_polynomial(network, field, Polynomial.from_value(product)))
    check_map(network.m, product, result, field.reduce)


@pytest.mark.parametrize("squaring_count", [1, 2, 5])
def test_square_value(field, squaring_count):
    def compute_power(value):
        for _ in range(squaring_count):
            value = field.multiply(value, value)
        return value

    operand = Signal(field.bits)
    check_map(Module(), operand, square_value(field, operand, squaring_count), compute_power)
