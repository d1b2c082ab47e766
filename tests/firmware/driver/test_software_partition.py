"""The field arithmetic in C against Python's integers."""

import ctypes
import random
from itertools import product

import pytest

from eccsoc.design_file.loader import load_design
from eccsoc.soc.firmware_build.driver import get_driver_sources


def find_arithmetic_source(design):
    return next(path for path in get_driver_sources(design) if path.stem.startswith("arithmetic_"))


@pytest.mark.parametrize("name", ["x25519", "b163", "b233", "b283", "b409", "b571"])
def test_field_arithmetic_edge_values(compile_driver, name):
    design = load_design(name, "software")
    field, word_count = design.curve.field, design.curve.element_words
    library = ctypes.CDLL(compile_driver(design, "-shared", "-fPIC", find_arithmetic_source(design)))

    def create_element(value):
        return ctypes.create_string_buffer(value.to_bytes(4 * word_count, "little"), 4 * word_count)

    def run_operation(operation, first, *others):
        result = create_element(first)
        getattr(library, f"field_{operation}")(result, result, *others)
        library.field_store(result, result)
        return int.from_bytes(result.raw, "little")

    # An element of the prime field is any number that fits its words.
    bits = 256 if name == "x25519" else field.bits
    rng = random.Random(0)
    values = [0, 1, 19, 37, 38, 2**bits - 1, 2**bits - 38, 2**bits - 39, 2 ** (bits - 1), 2**bits // 3]
    values += [2 ** (bits - 1) - offset for offset in (1, 18, 19, 20)]
    values += [2 ** (32 * count) - 1 for count in range(1, word_count)]
    values += [rng.getrandbits(bits) for _ in range(10)]
    for a, b in product(values, repeat=2):
        assert run_operation("add", a, create_element(b)) == field.add(a, b)
        assert run_operation("multiply", a, create_element(b)) == field.multiply(a, b)
        if name == "x25519":
            assert run_operation("subtract", a, create_element(b)) == field.subtract(a, b)
            assert run_operation("scale", a, b % 2**26) == field.multiply(a, b % 2**26)
    assert [run_operation("square", a) for a in values] == [field.square(a) for a in values]


@pytest.mark.parametrize(
    "name", ["k233", *(pytest.param(f"k{m}", marks=pytest.mark.slow) for m in (283, 409, 571))]
)
def test_half_trace_solves_quadratic(compile_driver, name):
    design = load_design(name, "point")
    field, size = design.curve.field, 4 * design.curve.element_words
    library = ctypes.CDLL(compile_driver(design, "-shared", "-fPIC", find_arithmetic_source(design)))
    rng = random.Random(0)
    for root in 0, 2 ** (field.bits - 1), *(rng.getrandbits(field.bits) for _ in range(50)):
        result = ctypes.create_string_buffer((field.square(root) ^ root).to_bytes(size, "little"), size)
        library.field_half_trace(result, result)
        assert int.from_bytes(result.raw, "little") in (root, root ^ 1)
