import pytest

from eccsoc.gateware.backends.registry import create_backend
from eccsoc.gateware.commands.machine import Modulus
from eccsoc.gateware.commands.program import FormulaErrorCode
from eccsoc.gateware.compiler.graph import CompileError, trace_formula
from eccsoc.gateware.compiler.lowering import lower_blocks
from eccsoc.gateware.compiler.opcode import Opcode
from eccsoc.gateware.presets import get_preset


def lower_formula(formula, name="x25519"):
    target = create_backend(get_preset(name)).target
    program = lower_blocks(trace_formula(formula, target), target)
    return [instruction for lowered in program for instruction in lowered.instructions]


def test_operands_with_different_moduli_are_rejected():
    with pytest.raises(CompileError, match="operands of multiply have different moduli: p and n"):
        lower_formula(lambda machine: machine.load_input("u") * machine.load_constant(3, Modulus.ORDER))


def test_loop_variable_keeps_its_modulus():
    def run_loop(machine):
        machine.repeat(2, lambda _: (machine.load_input("u"),), machine.load_constant(3, Modulus.ORDER))

    with pytest.raises(CompileError, match="loop variable have different moduli: n and p"):
        lower_formula(run_loop)


def test_field_unit_does_not_run_operation_modulo_order():
    def square_scalar(machine):
        machine.store_output("u", machine.load_constant(3, Modulus.ORDER).square())

    with pytest.raises(CompileError, match="no unit for output_u modulo n"):
        lower_formula(square_scalar)


@pytest.mark.parametrize("name", ["x25519", "x25519-small"])
def test_require_zero_never_uses_partial_zero_test(name):
    with pytest.raises(CompileError, match="no unit for require_zero"):
        lower_formula(
            lambda machine: machine.require_zero(machine.load_input("u"), FormulaErrorCode.OFF_CURVE), name
        )


@pytest.mark.parametrize(
    ("name", "opcode"),
    [("x25519", Opcode.CHECK_FAULT), ("nguyen2023", Opcode.REQUIRE_ZERO), ("b163", Opcode.REQUIRE_ZERO)],
)
def test_check_fault_uses_available_zero_test(name, opcode):
    _, check = lower_formula(lambda machine: machine.check_fault(machine.load_input("mask")), name)
    assert (check.opcode, check.node.error_code) == (opcode, FormulaErrorCode.FAULT)
