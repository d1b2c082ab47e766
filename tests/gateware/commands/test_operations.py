"""The command specs agree with the formulas and with the register map."""

import pytest

from eccsoc.gateware.accelerator.registers import COMMAND, ERRORS, REGISTER_MAP
from eccsoc.gateware.backends.registry import create_backend
from eccsoc.gateware.commands.machine import MASK_INPUT
from eccsoc.gateware.commands.operations import Operation, list_operations, list_tested_operations
from eccsoc.gateware.compiler.graph import trace_formula
from eccsoc.gateware.compiler.opcode import Opcode
from eccsoc.gateware.presets import get_preset


def test_opcodes_are_distinct_and_nonzero():
    assert len(Operation.__members__) == len(Operation)
    assert all(0 < operation < 1 << COMMAND["OPERATION"].width for operation in Operation)


@pytest.mark.parametrize("operation", Operation, ids=lambda operation: operation.name)
def test_spec_registers_and_errors_are_in_register_map(operation):
    spec = operation.spec
    assert {operand.register for operand in (*spec.operands, *spec.results)} <= set(REGISTER_MAP.registers)
    assert set(spec.list_error_names()) <= {field.name for field in ERRORS.fields}


@pytest.mark.parametrize("preset_name", ["x25519", "b163", "k233"])
def test_specs_match_formulas(preset_name):
    design = get_preset(preset_name)
    curve, backend = design.curve, create_backend(design)
    specs = [operation.spec for operation in list_operations(curve) if operation.spec.program is not None]
    assert {spec.program for spec in specs} == set(backend.formulas)
    for spec in specs:
        blocks = trace_formula(backend.formulas[spec.program], backend.target)
        nodes = [node for block in blocks for node in block.nodes]
        for opcode, operands in (Opcode.INPUT, spec.operands), (Opcode.OUTPUT, spec.results):
            names = {node.immediate for node in nodes if node.opcode is opcode} - {MASK_INPUT}
            assert names == {name for operand in operands for name in operand.list_components(curve)}
        assert {node.error_code for node in nodes if node.error_code} <= set(spec.error_codes)


def test_tested_operations():
    assert list_tested_operations() == [Operation.ECDH, Operation.PUBLIC_KEY]
