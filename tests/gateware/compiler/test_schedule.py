from dataclasses import replace

import pytest
from ortools.sat.python import cp_model

from eccsoc.gateware.backends.registry import create_backend
from eccsoc.gateware.commands.program import Program
from eccsoc.gateware.compiler.graph import trace_formula
from eccsoc.gateware.compiler.lowering import lower_blocks
from eccsoc.gateware.compiler.schedule import Dependencies, accepts_forwarding, get_resources, schedule_block
from eccsoc.gateware.errors import DesignError
from eccsoc.gateware.presets import get_preset


def lower_ladder_step(name):
    backend = create_backend(get_preset(name))
    program = lower_blocks(trace_formula(backend.formulas[Program.ECDH], backend.target), backend.target)
    return next(lowered for lowered in program if lowered.block.is_ladder), backend.target


def solve_min_length(lowered, target):
    """Return the minimum length that the units and ports allow, with unlimited registers."""
    model = cp_model.CpModel()
    length = model.new_int_var(0, 1000, "length")
    starts = {instruction: model.new_int_var(0, 1000, "") for instruction in lowered.instructions}
    ends, reservations = {}, {}
    for instruction, start in starts.items():
        unit, timing = next(iter(instruction.units.items()))
        ends[instruction] = start + timing.latency
        model.add(length >= ends[instruction])
        for name, cycles in get_resources(lowered, instruction, unit, target).items():
            reservations.setdefault((name, len(instruction.units) if name == unit else 1), []).extend(
                model.new_fixed_size_interval_var(start + offset, 1, "")
                for offset in range(cycles.bit_length())
                if cycles >> offset & 1
            )
    for (_, capacity), intervals in reservations.items():
        model.add_cumulative(intervals, [1] * len(intervals), capacity)
    for instruction, sources in Dependencies(lowered).sources.items():
        for source, offset in sources:
            model.add(starts[instruction] + offset >= ends[source] - accepts_forwarding(instruction))
    model.minimize(length)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    assert solver.solve(model) == cp_model.OPTIMAL
    return solver.value(length)


@pytest.mark.parametrize(
    "name", ["x25519", "x25519-fast", "b163", "b233", "k233", "rashid2022", "abukhadra-163", "li2019-163"]
)
def test_ladder_step_length_is_optimal(name):
    step = lower_ladder_step(name)
    assert schedule_block(*step).length == solve_min_length(*step)


@pytest.mark.parametrize(
    ("name", "length", "period"), [("b233", 8, 7), ("b409-fast", 7, 6), ("x25519", 31, 31)]
)
def test_ladder_step_overlap(name, length, period):
    schedule = schedule_block(*lower_ladder_step(name))
    assert (schedule.length, schedule.period) == (length, period)


@pytest.mark.parametrize("name", ["x25519", "x25519-fast"])
def test_dsp_design_has_no_move(name):
    """A move's route, from the register file through a bus's adder and back, would be the critical path."""
    assert "move" not in create_backend(get_preset(name)).microcode.unit_names


def test_schedule_is_deterministic():
    first, second = (list(schedule_block(*lower_ladder_step("x25519")).slots.values()) for _ in range(2))
    assert first == second


def test_register_limit_error_names_minimum():
    with pytest.raises(DesignError, match="at least 7 for this design, not 3"):
        _ = create_backend(replace(get_preset("rashid2022"), registers=3)).microcode
    assert create_backend(replace(get_preset("rashid2022"), registers=7)).microcode.register_count == 7
