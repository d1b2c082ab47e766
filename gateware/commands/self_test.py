"""Expected results of commands, from the integer model, and the vectors of the power-on self-test."""

from collections.abc import Mapping
from typing import Any

from ..curves.curve import Curve, ScalarRule
from . import model
from .operations import PEER_KEY, PRIVATE_KEY, PUBLIC_POINT, Operation, list_tested_operations
from .spec import Operand

# Alice's and Bob's private keys in RFC 7748, section 6.1.
_RFC_7748_KEYS = (
    "77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a",
    "5dab087e624a8a4b79e17f8b83800ee66f3bb1292618b6fd1c2f8b27ff88e0eb",
)

#: The components of each operand, in the order of `Operand.list_components`.
OperandValues = dict[Operand, tuple[int, ...]]


def compute_results(
    curve: Curve, operation: Operation, key: int, operand_values: Mapping[Operand, tuple[int, ...]]
) -> OperandValues:
    """Return the results of `operation` with the private key `key`. Unused `operand_values` are ignored."""
    spec = operation.spec
    if spec.program is None:
        return {}
    inputs: dict[str, Any] = {}
    for operand in spec.operands:
        inputs.update(zip(operand.list_components(curve), operand_values[operand], strict=True))
    outputs = model.run_program(curve, spec.program, key, **inputs)
    return {result: tuple(outputs[name] for name in result.list_components(curve)) for result in spec.results}


def compute_known_answers(curve: Curve) -> OperandValues:
    """Return a private key, and the operands and results of every tested operation with that key."""
    keys = [int.from_bytes(bytes.fromhex(text), "little") for text in _RFC_7748_KEYS]
    # Cubing modulo the order spreads the 256-bit keys over the curve's full key range.
    key, peer_key = (
        pow(key, 3, curve.subgroup_order) if curve.scalar_rule is ScalarRule.BELOW_ORDER else key
        for key in keys
    )
    values = {
        PRIVATE_KEY: (key,),
        PEER_KEY: compute_results(curve, Operation.PUBLIC_KEY, peer_key, {})[PUBLIC_POINT],
    }
    for operation in list_tested_operations():
        values |= compute_results(curve, operation, key, values)
    return values
