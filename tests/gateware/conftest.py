import random

import pytest
from amaranth.sim import Simulator


@pytest.fixture(scope="session")
def generate_samples():
    """A function that returns `count` entropy samples, one per byte, each 1 with `one_probability`."""

    def generate_samples(count, seed=0, one_probability=0.5):
        rng = random.Random(seed)
        return bytes(rng.random() < one_probability for _ in range(count))

    return generate_samples


@pytest.fixture(scope="session")
def simulate_clocked():
    """A function that runs `testbench` on the single-clock `component` in Amaranth's simulator."""

    def simulate_clocked(component, testbench):
        simulator = Simulator(component)
        simulator.add_clock(1e-8)
        simulator.add_testbench(testbench)
        simulator.run()

    return simulate_clocked
