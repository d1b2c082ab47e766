"""Proves that the units on lazy limbs are correct, and within the compiler's bounds, for all operands."""

import operator
from dataclasses import dataclass
from functools import cache, reduce

import pytest
from amaranth import Module

from eccsoc.gateware.backends.base import OUTPUT_UNIT
from eccsoc.gateware.backends.common.unit import Unit
from eccsoc.gateware.backends.p25519 import limb_adder, limb_signals, multiplier, reducer
from eccsoc.gateware.backends.p25519.parameters import LimbBackendParameters
from eccsoc.gateware.backends.registry import create_backend
from eccsoc.gateware.compiler.bounds import LINEAR_OPERATORS, LimbBounds, merge_bounds, prove_bounds
from eccsoc.gateware.compiler.interval import Interval
from eccsoc.gateware.compiler.limbs import LIMB_BITS, LIMB_COUNT
from eccsoc.gateware.compiler.opcode import Opcode
from eccsoc.gateware.presets import PRESETS, get_preset

from .integers import IntegerUnrolling, Number, is_within
from .linear_facts import LinearFacts
from .netlist import Netlist
from .polynomials import Atom, Polynomial

P = 2**255 - 19
LIMB_PRESETS = [
    name for name, design in PRESETS.items() if isinstance(design.backend_parameters, LimbBackendParameters)
]
for_all_presets = pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name == "x25519" else pytest.mark.slow) for name in LIMB_PRESETS]
)


@cache
def get_backend(name):
    return create_backend(get_preset(name))


def create_symbolic_limbs(bounds):
    return [Number.cast(bound.low if bound.low == bound.high else Atom(bound)) for bound in bounds]


def join_limbs(limbs):
    return reduce(operator.add, (limb << LIMB_BITS * index for index, limb in enumerate(limbs))).value


def drive_limbs(unrolling, port, cycle, limbs):
    for index, limb in enumerate(limbs):
        wire = f"{port}.limb{index}"
        unrolling.drive(wire, cycle, limb.to_bits(len(unrolling.netlist.wires[wire])))


def read_result(unrolling, cycle):
    return [
        unrolling.to_number(unrolling.read_wire(f"result.limb{index}", cycle)) for index in range(LIMB_COUNT)
    ]


@dataclass
class Multiplication:
    opcode: Opcode
    left: LimbBounds
    right: LimbBounds
    result: LimbBounds


def prove_multiplications(backend, multiplications):
    """Start `multiplications` at the minimum interval, with arbitrary values on the ports between starts."""
    unrolling, timings = (
        IntegerUnrolling(Netlist(backend.create_multiplier())),
        backend.get_multiplier_timings(),
    )
    # In an idle cycle, the unit samples its random bit.
    unrolling.start(None, 0, 1)
    expected, cycle = [], 1
    for multiplication in multiplications:
        timing, left = timings[multiplication.opcode], create_symbolic_limbs(multiplication.left)
        right = (
            left if multiplication.opcode is Opcode.SQUARE else create_symbolic_limbs(multiplication.right)
        )
        unrolling.start(multiplication.opcode, cycle, timing.interval)
        drive_limbs(unrolling, "left", cycle, left)
        drive_limbs(unrolling, "right", cycle, right)
        expected.append(
            (cycle + timing.latency - 1, join_limbs(left) * join_limbs(right), multiplication.result)
        )
        cycle += timing.interval
    unrolling.start(None, cycle, timings[Opcode.MULTIPLY].latency)
    for cycle, product, bounds in expected:
        result = read_result(unrolling, cycle)
        wrong_term_count = len((join_limbs(result) - product).expand_atoms().drop_multiples(P).terms)
        assert not wrong_term_count, "wrong product"
        for limb, bound in zip(result, bounds, strict=True):
            assert is_within(limb.bound, bound), "a limb exceeds the compiler's bound"


def list_program_multiplications(backend):
    """Return every multiplication that the compiler bounds, merging two if the result's bounds stay equal."""
    multiplications = []

    def record_multiplication(left, right):
        is_constant = all(bound.low == bound.high for bound in right)
        if left is right:
            opcode = Opcode.SQUARE
        elif is_constant and join_limbs(create_symbolic_limbs(right)).constant < backend.scale_limit:
            opcode = Opcode.SCALE
        else:
            opcode = Opcode.MULTIPLY
        result = backend.bound_product(left, right)
        for other in multiplications:
            merged = merge_bounds(left, other.left), merge_bounds(right, other.right)
            if other.opcode is opcode and other.result == result == backend.bound_product(*merged):
                other.left, other.right = merged
                return result
        multiplications.append(Multiplication(opcode, left, right, result))
        return result

    prove_bounds(backend.microcode.schedules.values(), record_multiplication)
    return multiplications


def prove_reducer(backend):
    """The proof covers any initial state, and any value on the operand port in later cycles."""
    netlist = Netlist(backend.create_unit(OUTPUT_UNIT))
    netlist.initial.clear()
    unrolling, latency = IntegerUnrolling(netlist), backend.get_timings()[OUTPUT_UNIT]["output_u"].latency
    operand = create_symbolic_limbs(backend.bounds.operand)
    unrolling.start("output_u", 0, latency)
    drive_limbs(unrolling, "left", 0, operand)
    point, failed = (
        unrolling.to_number([*unrolling.read_wire(port, latency - 1), 0]).value
        for port in ("point", "failed")
    )
    # The carries between limbs cancel in the difference. Only each pass's final carry remains.
    error = Polynomial(
        (monomial, (coefficient + P // 2) % P - P // 2)
        for monomial, coefficient in (point - join_limbs(operand)).expand_atoms()
    )
    facts = LinearFacts(unrolling.facts, integer_atoms=error.atoms)
    assert facts.imply(facts.to_term(error) == 0), "the residue differs from the operand"
    assert facts.imply(facts.to_term(point) < P), "the residue is not below the prime"
    assert facts.imply((facts.to_term(failed) == 1) == (facts.to_term(point) == 0)), "wrong zero flag"


class BusAdder(Unit):
    """An operand bus's adder, with the ports of a unit."""

    def __init__(self, backend):
        self._backend = backend
        result_layout = limb_signals.get_limb_layout(backend.bounds.operand)
        super().__init__(LINEAR_OPERATORS, operand=backend.element_shape, result=result_layout)

    def elaborate(self, platform):
        m = Module()
        terms = self.left.as_value(), self.right.as_value()
        m.d.comb += self.result.eq(self._backend.build_bus_adder(m, *terms, self.start.subtract))
        return m


def prove_adder(backend):
    """Prove that every bit of each limb is correct, and that the limb is wide enough for its bound."""
    if backend.parameters.bus_adders:
        unit, latency = BusAdder(backend), 1
        operand_bounds, result_bounds = backend.bounds.stored, backend.bounds.operand
    else:
        unit, latency = backend.create_unit("adder"), limb_adder.LimbAdder.TIMINGS[Opcode.ADD].latency
        operand_bounds, result_bounds = backend.bounds.operand, backend.bounds.stored
    netlist = Netlist(unit)
    for opcode, apply_operator in LINEAR_OPERATORS.items():
        unrolling = IntegerUnrolling(netlist)
        left, right = create_symbolic_limbs(operand_bounds), create_symbolic_limbs(operand_bounds)
        unrolling.start(opcode, 0, 1)
        drive_limbs(unrolling, "left", 0, left)
        drive_limbs(unrolling, "right", 0, right)
        for index, limb in enumerate(read_result(unrolling, latency - 1)):
            width = len(netlist.wires[f"result.limb{index}"])
            error = (limb - apply_operator(left[index], right[index])).value.expand_atoms()
            assert not error.drop_multiples(1 << width).terms, f"wrong sum in limb {index}"
            assert is_within(result_bounds[index], Interval.from_signed_width(width)), (
                f"limb {index} is too narrow"
            )


def create_widest_multiplication(opcode):
    backend = get_backend("x25519")
    operand = backend.bounds.operand
    return Multiplication(opcode, operand, operand, backend.bound_product(operand, operand))


@pytest.mark.slow
@pytest.mark.parametrize("name", LIMB_PRESETS)
def test_multiplier_all_program_multiplications(name):
    backend = get_backend(name)
    multiplications = list_program_multiplications(backend)
    assert {multiplication.opcode for multiplication in multiplications} == set(
        backend.get_multiplier_timings()
    )
    prove_multiplications(backend, multiplications)


def test_multiplier_widest_operands_in_any_order():
    opcodes = [Opcode.MULTIPLY, Opcode.MULTIPLY, Opcode.SQUARE, Opcode.SQUARE, Opcode.MULTIPLY]
    prove_multiplications(get_backend("x25519"), list(map(create_widest_multiplication, opcodes)))


@for_all_presets
def test_reducer_returns_least_residue(name):
    prove_reducer(get_backend(name))


@for_all_presets
def test_adder_never_overflows(name):
    prove_adder(get_backend(name))


def test_proof_detects_narrow_register(monkeypatch):
    def assign_narrowed(domain, value, bound, name):
        return limb_signals.assign_bounded(domain, value, bound.shift_right(name == "product7_3"), name)

    monkeypatch.setattr(multiplier, "assign_bounded", assign_narrowed)
    with pytest.raises(AssertionError, match="wrong product"):
        prove_multiplications(get_backend("x25519"), [create_widest_multiplication(Opcode.MULTIPLY)])


def test_proof_detects_exceeded_bound():
    multiplication = create_widest_multiplication(Opcode.MULTIPLY)
    multiplication.result[7] = multiplication.result[7].shift_right(1)
    with pytest.raises(AssertionError, match="exceeds the compiler's bound"):
        prove_multiplications(get_backend("x25519"), [multiplication])


def test_proof_detects_missing_final_subtraction(monkeypatch):
    monkeypatch.setattr(reducer, "Mux", lambda selector, if_set, if_clear: if_clear)
    with pytest.raises(AssertionError, match="differs from the operand"):
        prove_reducer(get_backend("x25519"))


def test_proof_detects_dropped_carry(monkeypatch):
    monkeypatch.setattr(limb_adder, "add_with_carry", lambda a, b, _: a + b)
    with pytest.raises(AssertionError, match="wrong sum"):
        prove_adder(get_backend("x25519"))
