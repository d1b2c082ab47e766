"""P-256 and its formulas. test_new_curve.py copies this file into `gateware/commands/`."""

from dataclasses import dataclass

from ..curves.curve import Curve, CurveFamily, ScalarRule
from ..curves.encoding import PointEncoding
from ..curves.fields import PrimeField
from .machine import MASK_INPUT, CurveFormulas, undo_final_swap
from .program import FormulaErrorCode, Program

P = 2**256 - 2**224 + 2**192 + 2**96 - 1
A, B = P - 3, 0x5AC635D8AA3A93E7B3EBBD55769886BC651D06B0CC53B0F63BCE3C3E27D2604B
BASE_X = 0x6B17D1F2E12C4247F8BCE6E563A440F277037D812DEB33A0F4A13945D898C296
BASE_Y = 0x4FE342E2FE1A7F9B8EE7EB4A7C0F9E162BCE33576B315ECECBB6406837BF51F5
ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551


@dataclass(frozen=True, kw_only=True)
class WeierstrassCurve(Curve):
    family = CurveFamily.WEIERSTRASS
    encoding = PointEncoding.SEC_1
    scalar_rule = ScalarRule.BELOW_ORDER
    # The order fills all 256 bits of a stored scalar, which leaves no bit for an offset.
    scalar_offset = 0
    top_bit = 255


P256 = WeierstrassCurve(
    name="P-256", noise_name="secp256r1", field=PrimeField(P), subgroup_order=ORDER, cofactor=1
)


def double_element(value):
    return value + value


def double_point(machine, x, z):
    xx, zz, xz = x.square(), z.square(), x * z
    azz, bzz = zz * machine.load_constant(A), zz * machine.load_constant(4 * B % P)
    doubled_x = (xx - azz).square() - double_element(xz * bzz)
    return doubled_x, double_element(double_element(xz * (xx + azz))) + zz * bzz


def add_differential(machine, base, x1, z1, x2, z2):
    """Return Izu and Takagi's sum of two points whose difference has the affine coordinate `base`."""
    first, second, zz = x1 * z2, x2 * z1, z1 * z2
    z = (first - second).square()
    x = double_element((first + second) * (x1 * x2 + zz * machine.load_constant(A)))
    return x + zz.square() * machine.load_constant(4 * B % P) - z * base, z


def invert_fermat(machine, z):
    power = z
    for bit in f"{P - 2:b}"[1:]:
        power = power.square() * z if bit == "1" else power.square()
    return power


def run_ladder(machine, base):
    def run_step(x1, z1, x2, z2):
        swap = machine.read_swap_bit()
        doubled = double_point(machine, machine.select(swap, x2, x1), machine.select(swap, z2, z1))
        return *doubled, *add_differential(machine, base, x1, z1, x2, z2)

    z = machine.load_input(MASK_INPUT)
    state = machine.load_input(MASK_INPUT), machine.load_constant(0), z * base, z
    machine.set_ladder_counter(True)
    return undo_final_swap(machine, *machine.repeat(P256.top_bit + 1, run_step, *state, masked_swap=True))


def require_on_curve(machine, x, y, error_code):
    right_side = (x.square() + machine.load_constant(A)) * x + machine.load_constant(B)
    machine.require_zero(right_side - y.square(), error_code)


def compute_public_key(machine):
    load_constant = machine.load_constant
    base = load_constant(BASE_X)
    x1, z1, x2, z2 = run_ladder(machine, base)
    x, inverse = x1 * machine.invert(z1, invert_fermat), machine.invert(z2, invert_fermat)
    # Okeya and Sakurai's y-recovery. For the key n - 1, z2 is zero, and `negation` negates y.
    numerator = (x * base + load_constant(A)) * (x + base) + load_constant(2 * B % P)
    y = (numerator - x2 * inverse * (x - base).square()) * load_constant(pow(2 * BASE_Y, -1, P))
    negation = (z2 * inverse - load_constant(1)) * load_constant(2 * BASE_Y % P)
    y = y + negation
    machine.set_ladder_counter(False)
    require_on_curve(machine, x, y, FormulaErrorCode.FAULT)
    machine.store_output("x", x)
    machine.store_output("y", y)


def compute_shared_secret(machine):
    x = machine.load_input("x")
    require_on_curve(machine, x, machine.load_input("y"), FormulaErrorCode.OFF_CURVE)
    x1, z1, _, _ = run_ladder(machine, x)
    affine = x1 * machine.invert(z1, invert_fermat)
    machine.set_ladder_counter(False)
    machine.store_output("x", affine)


_PROGRAMS = {Program.PUBLIC_KEY: compute_public_key, Program.ECDH: compute_shared_secret}
FORMULAS = CurveFormulas(programs=_PROGRAMS, multiplications=_PROGRAMS)
