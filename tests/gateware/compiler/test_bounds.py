import pytest

from eccsoc.gateware.backends.registry import create_backend
from eccsoc.gateware.commands.program import Program
from eccsoc.gateware.compiler.graph import CompileError
from eccsoc.gateware.presets import get_preset


def bound_doublings(doubling_count, name="x25519"):
    """Return the bounds of a program that doubles a value `doubling_count` times without carries."""

    def double_and_square(machine):
        (value,) = machine.repeat(doubling_count, lambda x: (x + x,), machine.load_input("u").square())
        machine.store_output("u", value.square())

    return create_backend(get_preset(name), {Program.ECDH: double_and_square}).bounds


def test_lazy_additions_widen_registers():
    assert bound_doublings(2).stored[3].signed_bits > bound_doublings(0).stored[3].signed_bits


@pytest.mark.parametrize(
    ("name", "doubling_count", "message"),
    [
        ("x25519", 10, r"limb \d+ of a multiplication's right operand can reach 19 bits"),
        ("x25519-small", 18, r"a \d+-bit limb and a 24-bit digit do not fit a DSP"),
        ("x25519-small", 9, r"the top digit of a multiplication's right operand can reach \d+ bits"),
        ("x25519-nodsp", 20, r"the top digit of a multiplication's right operand can reach \d+ bits"),
    ],
)
def test_multiplier_overflow_is_rejected(name, doubling_count, message):
    with pytest.raises(CompileError, match=message):
        bound_doublings(doubling_count, name)
