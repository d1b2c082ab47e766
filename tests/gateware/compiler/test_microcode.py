"""Compares the interpreted microcode with the integer model."""

import random
from dataclasses import replace

import pytest

from eccsoc.gateware.backends.registry import create_backend
from eccsoc.gateware.commands.formulas import get_formulas
from eccsoc.gateware.commands.model import FormulaRejected, run_formula, run_program
from eccsoc.gateware.commands.program import FormulaErrorCode, Program
from eccsoc.gateware.curves.curve import CurveFamily
from eccsoc.gateware.errors import DesignError
from eccsoc.gateware.presets import PRESETS, get_preset

from .interpreter import Interpreter

FUSED_KEYS = {"ladder": "kummer", "bus_squares": 2, "write_adder": True}
#: The first three variants need copies of the ladder's variables.
DESIGNS = PRESETS | {
    "koblitz-fused": replace(get_preset("k163"), **FUSED_KEYS),
    "unpipelined-fused": replace(get_preset("b163"), cuts=(), window=5, **FUSED_KEYS),
    "unmasked-fused": replace(get_preset("b163"), cuts=("level1",), masked_swap=False, **FUSED_KEYS),
    "direct-fused": replace(get_preset("b163"), cuts=("level1",), storage="flip-flops", **FUSED_KEYS),
    "direct-kummer": replace(get_preset("li2019-163"), ladder="kummer"),
    "table-in-block-ram": replace(get_preset("k163"), storage="block-ram", bus_adders=False, window=4),
}


@pytest.fixture(scope="module")
def montgomery_backend():
    return create_backend(get_preset("nguyen2023"))


def run_model(curve, formula, key, inputs):
    """Return the outputs of `formula`, or its error code."""
    try:
        return run_formula(curve, formula, key, **inputs)
    except FormulaRejected as error:
        return error.error_code


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.slow if design.curve.bits > 255 else ())
        for name, design in DESIGNS.items()
    ],
)
def test_microcode_matches_model_in_constant_time(name):
    backend = create_backend(DESIGNS[name])
    curve, rng = backend.curve, random.Random(name)
    peer = run_program(curve, Program.PUBLIC_KEY, rng.randrange(1, curve.key_limit))
    for program, formula in get_formulas(curve).programs.items():
        valid_peer = peer | {"y": 1} if program == Program.DECOMPRESS else peer
        cases = (rng.randrange(1, curve.key_limit), valid_peer), (curve.key_limit - 1, dict.fromkeys(peer, 0))
        cycle_counts = set()
        for key, point in cases:
            inputs = point | {"mask": rng.getrandbits(curve.bits)}
            interpreter = Interpreter(backend, key, inputs)
            assert interpreter.run_program(program) == run_model(curve, formula, key, inputs)
            cycle_counts.add((interpreter.cycle, interpreter.ladder_cycles))
        assert len(cycle_counts) == 1


@pytest.mark.parametrize("u", [2**255 - 19, 2**255 - 18, 2**255 - 10, 2**255 - 1, 2**255 + 9])
def test_montgomery_domain_reduces_noncanonical_input(montgomery_backend, u):
    curve, inputs = montgomery_backend.curve, {"u": u, "mask": 2**255 - 1}
    result = Interpreter(montgomery_backend, 1, inputs).run_program(Program.ECDH)
    assert result == run_model(curve, get_formulas(curve).programs[Program.ECDH], 1, inputs)


def create_random_design(rng):
    name = rng.choice(["x25519", "nguyen2023", "b163", "b163", "b163", "b163"])
    storage_choices = {
        "x25519": ["lut-ram"],
        "nguyen2023": ["lut-ram", "block-ram"],
        "b163": ["lut-ram", "block-ram", "flip-flops", "flip-flops"],
    }
    storage = rng.choice(storage_choices[name])
    keys = {
        "storage": storage,
        "registers": rng.choice([None, None, 6, 9]),
        "bus_registers": storage == "lut-ram" and rng.choice([False, True]),
    }
    if name == "x25519":
        keys["passes"] = rng.choice([1, 3, 5, 15])
    if name == "b163":
        keys |= {
            "multipliers": rng.choice([1, 2, 3]),
            "digit": rng.choice([None, None, 55, 12]),
            "cuts": tuple(rng.sample(["operands", "blocks", "result"], rng.randrange(4))),
            "karatsuba_depth": 0,
            "powers": rng.choice([(), (1,), (2,), (1, 3)]),
            "bus_adders": storage != "block-ram" and rng.choice([False, True]),
            "ladder_registers": storage == "flip-flops" and rng.choice([False, True]),
            "bus_squares": 0 if storage == "block-ram" else rng.choice([0, 0, 1, 2]),
            "write_adder": storage != "block-ram" and not keys["bus_registers"] and rng.choice([False, True]),
        }
    return replace(get_preset(name), **keys)


def create_random_formula(seed, curve):
    """Return a formula whose operations depend only on `seed`, and not on the machine or the values."""
    is_binary = curve.family is CurveFamily.BINARY

    def append_operations(machine, rng, values, count, swap=None):
        values = list(values)
        for _ in range(count):
            a, b = rng.choice(values[-4:]), rng.choice(values)
            kind = rng.choice(["add", "add", "multiply", "square", "constant", "select", "select"])
            if kind == "select" and swap is not None:
                values.append(machine.select(swap, a, b))
            elif kind == "add":
                values.append(a + b if is_binary or rng.random() < 0.5 else a - b)
            elif kind == "constant":
                values.append(a * machine.load_constant(rng.getrandbits(curve.bits)))
            else:
                values.append(a.square() if kind == "square" else a * b)
        return values

    def run_loop(machine, rng, values):
        body_seed, reads_swap_bit = rng.random(), rng.random() < 0.6

        def run_body(*state):
            body_rng = random.Random(body_seed)
            swap = machine.read_swap_bit() if reads_swap_bit else None
            count = len(state) + body_rng.randrange(4)
            results = append_operations(machine, body_rng, [*values[-2:], *state], count, swap)[-count:]
            return tuple(body_rng.sample(results, len(state)))

        state = rng.choices([*values[-3:], machine.load_constant(3)], k=rng.randint(1, 3))
        return machine.repeat(rng.randint(2, 5), run_body, *state)

    def run_blocks(machine):
        rng = random.Random(seed)
        if_too_wide = FormulaErrorCode.OUT_OF_RANGE if is_binary else None
        values = [
            machine.load_input(name, if_too_wide=if_too_wide) for name in (curve.coordinates[0], "mask")
        ]
        for _ in range(rng.randint(2, 6)):
            kind = rng.choice(["loop", "loop", "loop", "straight", "bit", "power", "count"])
            if kind == "loop":
                values += run_loop(machine, rng, values)
            elif kind == "power":
                values.append(machine.square_times(rng.choice(values), rng.randrange(9)))
            elif kind == "straight":
                values = append_operations(machine, rng, values, rng.randint(1, 5))
            else:
                machine.set_ladder_counter(rng.random() < 0.5)
                if kind == "bit":
                    values = append_operations(
                        machine, rng, values, rng.randint(1, 4), machine.read_swap_bit()
                    )
        if is_binary:
            machine.require_zero_trace(
                rng.choice(values) * machine.load_input("y"), FormulaErrorCode.OUTSIDE_SUBGROUP
            )
        for name in curve.coordinates:
            total = values[-1] * rng.choice(values) + rng.choice(values)
            machine.store_output(name, total, if_zero=FormulaErrorCode.LOW_ORDER)

    return run_blocks


def check_random_formula(seed):
    """Return False if the compiler rejects the formula for one of the two permitted reasons."""
    rng = random.Random(seed)
    design = create_random_design(rng)
    curve, formula = design.curve, create_random_formula(seed, design.curve)
    backend = create_backend(design, {Program.ECDH: formula})
    try:
        _ = backend.microcode
    except DesignError as error:
        if not str(error).startswith(("registers must be at least", "no order of a loop's instructions")):
            raise
        return False
    for attempt in range(4):
        key = rng.randrange(1, curve.key_limit)
        inputs = {name: rng.getrandbits(curve.bits) for name in (*curve.coordinates, "mask")}
        if attempt % 2:
            # Zero passes the trace check, so at least half of the runs reach their outputs.
            inputs["y"] = 0
        result = Interpreter(backend, key, inputs).run_program(Program.ECDH)
        assert result == run_model(curve, formula, key, inputs), f"seed {seed}"
    return True


@pytest.mark.parametrize("seeds", [range(80), pytest.param(range(80, 1500), marks=pytest.mark.slow)])
def test_random_formulas_match_model(seeds):
    assert sum(map(check_random_formula, seeds)) > 0.75 * len(seeds)
