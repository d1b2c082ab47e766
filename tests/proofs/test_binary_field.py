"""Proves that every binary multiplier and squarer of the presets is correct for all operands.

A linear or bilinear map is determined by its values on a basis, so those are compared with the field's.
"""

from dataclasses import replace

import pytest
from amaranth import Module
from amaranth.lib import wiring

from eccsoc.gateware.backends.binary import linear, multiplier
from eccsoc.gateware.backends.registry import create_backend
from eccsoc.gateware.compiler.opcode import Opcode
from eccsoc.gateware.curves.curve import CurveFamily
from eccsoc.gateware.presets import PRESETS, get_preset

from .bilinear import BilinearUnrolling
from .netlist import Netlist

BINARY_DESIGNS = [design for design in PRESETS.values() if design.curve.family is CurveFamily.BINARY]
SMALL_DESIGN = replace(get_preset("b163"), digit=20, karatsuba_depth=1)


def list_distinct_presets(get_key):
    """Return the first preset for each value of `get_key`. All except `b163` are slow."""
    names = {get_key(design): design.name for design in reversed(BINARY_DESIGNS)}.values()
    return [pytest.param(name, marks=() if name == "b163" else pytest.mark.slow) for name in sorted(names)]


class UnitWrapper(wiring.Component):
    """A combinational multiplier is an instance of a shared module, so it cannot be the top module."""

    def __init__(self, unit):
        self._unit = unit
        super().__init__(unit.signature)

    def elaborate(self, platform):
        m = Module()
        m.submodules.unit = self._unit
        wiring.connect(m, wiring.flipped(self), self._unit)
        return m


def prove_multiplier(design):
    """The proof covers any initial state, any operands in other cycles, and any start after the interval."""
    backend, field = create_backend(design), design.curve.field
    netlist = Netlist(UnitWrapper(backend.create_unit("multiplier0")))
    powers = [field.reduce(1 << degree) for degree in range(2 * field.bits)]
    for mnemonic, timing in backend.get_timings()["multiplier0"].items():
        unrolling = BilinearUnrolling(netlist)
        unrolling.start(mnemonic, 0, timing.interval)
        unrolling.drive_operand("left")
        unrolling.drive_operand("right")
        products = unrolling.compute_basis_products(unrolling.read_wire("result", timing.latency - 1))
        for i, row in enumerate(products):
            assert row == powers[i : i + field.bits], f"wrong product of x^{i}"


def prove_squarer(field, unit, squaring_count, latency=1):
    unrolling = BilinearUnrolling(Netlist(unit))
    unrolling.drive_operand("left")
    expected = [field.square_times(1 << i, squaring_count) for i in range(field.bits)]
    assert unrolling.compute_basis_images(unrolling.read_wire("result", latency - 1)) == expected, (
        "wrong power"
    )


def prove_power_units(design):
    backend = create_backend(design)
    for squaring_count in design.powers:
        name = "square" if squaring_count == 1 else f"power_{squaring_count}"
        latency = backend.get_timings()[name][name].latency
        prove_squarer(design.curve.field, backend.create_unit(name), squaring_count, latency)


@pytest.mark.parametrize(
    "name", list_distinct_presets(lambda design: design.backend_parameters.multiplier_parameters)
)
def test_multiplier_all_operands(name):
    prove_multiplier(get_preset(name))


@pytest.mark.parametrize(
    "name",
    list_distinct_presets(lambda design: (design.curve.field, design.powers, bool(design.bus_squares))),
)
def test_power_units_all_operands(name):
    prove_power_units(get_preset(name))


@pytest.mark.parametrize("name", list_distinct_presets(lambda design: design.curve.field))
def test_bus_and_route_squarer_all_operands(name):
    backend = create_backend(get_preset(name))
    unit = backend.create_combinational_unit(lambda left, _: backend.direct_operators[Opcode.SQUARE](left))
    prove_squarer(backend.curve.field, unit, 1)


def test_proof_detects_dropped_top_coefficient(monkeypatch):
    def reduce_truncated(network, field, polynomial):
        return linear.reduce_polynomial(network, field, polynomial.split(len(polynomial) - 1)[0])

    monkeypatch.setattr(multiplier, "reduce_polynomial", reduce_truncated)
    with pytest.raises(AssertionError, match="wrong product"):
        prove_multiplier(SMALL_DESIGN)


def test_proof_detects_squarer_wrong_for_one_operand(monkeypatch):
    square_value = linear.square_value

    def corrupt_all_ones(field, value, squaring_count):
        return square_value(field, value, squaring_count) ^ value.all()

    monkeypatch.setattr(linear, "square_value", corrupt_all_ones)
    with pytest.raises(AssertionError, match="not linear"):
        prove_power_units(SMALL_DESIGN)
