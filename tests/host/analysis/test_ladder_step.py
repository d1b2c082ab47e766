"""The ladder step's schedule and its lower bound."""

import random
import re
from contextlib import suppress
from dataclasses import replace

import pytest

from eccsoc import DesignError
from eccsoc.analysis.ladder_step import analyse_ladder_step
from eccsoc.design_file.table import parse_design_table
from eccsoc.gateware.backends.registry import create_backend
from eccsoc.gateware.presets import get_preset


def generate_random_design(seed):
    """Return a design with a series of random key changes, each kept only if the design remains valid."""
    rng = random.Random(seed)
    table = {"preset": rng.choice(["x25519", "x25519-small", "nguyen2023", "b163", "k163", "li2019-163"])}
    for _ in range(14):
        change = rng.choice(
            [
                {"multiplier": rng.choice(["dsp-rows", "lut-rows"]), "digit": rng.randint(18, 34)},
                {"multipliers": rng.randint(1, 6)},
                {"passes": rng.choice([1, 3, 5, 15])},
                {"divsteps": rng.random() < 0.5},
                {"window": rng.randint(0, 4)},
                {"digit": rng.randint(1, 163), "karatsuba_depth": rng.randint(0, 2)},
                {"cuts": rng.sample(["operands", "sums", "blocks", "product"], rng.randint(0, 4))},
                {"powers": rng.sample(range(1, 9), rng.randint(0, 3))},
                {"storage": rng.choice(["lut-ram", "block-ram", "flip-flops"])},
                {"registers": rng.randint(4, 14)},
                {"bus_adders": rng.random() < 0.5},
                {"ladder": rng.choice(["shallow", "kummer"])},
                {"bus_squares": rng.randint(0, 2), "write_adder": rng.random() < 0.5},
                {"bus_registers": rng.random() < 0.5},
            ]
        )
        with suppress(DesignError):
            parse_design_table(table | change, "random")
            table |= change
    return parse_design_table(table, "random")


@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(6, 24))]
)
def test_random_design_is_scheduled_or_rejected(seed):
    design = generate_random_design(seed)
    try:
        step = analyse_ladder_step(design)
    except DesignError as error:
        assert re.search("registers must be at least|try more cuts", str(error))
        return
    assert step.lower_bound <= step.cycles
    assert max(step.live) <= step.registers <= (design.registers or step.registers)
    assert max(step.busy.values()) <= step.period
    assert create_backend(design).element_shape


@pytest.mark.parametrize(("multipliers", "optimum"), [(1, 6), (2, 3), (3, 2)])
def test_lower_bound_matches_solver_optimum(multipliers, optimum):
    step = analyse_ladder_step(replace(get_preset("li2019-163"), multipliers=multipliers))
    assert step.lower_bound == step.cycles == optimum
