"""The formulas of X25519's key generation and key exchange, as RFC 7748 defines them."""

from ..curves.montgomery import A24, BASE_U, X25519, build_edwards_table
from .machine import MASK_INPUT, STANDARD_LADDER, CurveFormulas, Element, Elements, Machine, undo_final_swap
from .program import FormulaErrorCode, Program

SHALLOW_LADDER = "shallow"


def double_point(machine: Machine, x: Element, z: Element) -> Elements:
    aa, bb = (x + z).square(), (x - z).square()
    e = aa - bb
    if machine.ladder == SHALLOW_LADDER:
        # e is 4xz, and the multiplication xz does not depend on the squarings.
        scaled = x * z * machine.load_constant(4 * A24)
    else:
        scaled = e * machine.load_constant(A24)
    return aa * bb, e * (aa + scaled)


def add_differential(u: Element, x2: Element, z2: Element, x3: Element, z3: Element) -> Elements:
    """Return the sum of two points whose difference has the affine coordinate `u`."""
    da, cb = (x3 - z3) * (x2 + z2), (x3 + z3) * (x2 - z2)
    return (da + cb).square(), (da - cb).square() * u


def invert_fermat(machine: Machine, z: Element) -> Element:
    """Return z^(p - 2), in 254 squarings and 11 multiplications. The result for zero is zero."""
    z2 = z.square()
    z9 = machine.square_times(z2, 2) * z
    z11 = z9 * z2
    powers = {5: z11.square() * z9}  # powers[n] is z^(2^n - 1)
    for high, low in (5, 5), (10, 10), (20, 20), (40, 10), (50, 50), (100, 100), (200, 50):
        powers[high + low] = machine.square_times(powers[high], low) * powers[low]
    return machine.square_times(powers[250], 5) * z11


def multiply_by_ladder(machine: Machine, u: Element) -> Element:
    """Return the u of kP, by the Montgomery ladder from the neutral point and P in randomised coordinates."""

    def run_step(x2: Element, z2: Element, x3: Element, z3: Element) -> Elements:
        # The addition is symmetric in its two points, so the swap only selects the point to double.
        swap = machine.read_swap_bit()
        doubled = double_point(machine, machine.select(swap, x3, x2), machine.select(swap, z3, z2))
        return *doubled, *add_differential(u, x2, z2, x3, z3)

    z = machine.load_input(MASK_INPUT)
    # The zero comes from a multiplication, because a move would need its own route around the multiplier.
    state = machine.load_input(MASK_INPUT), z * machine.load_constant(0), u * z, z
    machine.set_ladder_counter(True)
    final_state = machine.repeat(X25519.top_bit + 1, run_step, *state, masked_swap=True)
    x2, z2, x3, z3 = undo_final_swap(machine, *final_state)
    # Semaev's third summation polynomial, in the first point's u, is zero if the points still differ by P.
    # The factors of z2 make it zero for the neutral point too.
    slope, intercept = (x3 - u * z3) * z2, (u * x3 - z3) * z2
    linear = ((x3 + z3).square() + x3 * z3 * machine.load_constant(4 * A24)) * ((z2 + z2).square() * u)
    affine = machine.invert(z2, invert_fermat) * x2
    machine.set_ladder_counter(False)
    machine.check_fault((affine * slope + intercept).square() - affine * linear)
    return affine


def add_table_entry(x: Element, y: Element, z: Element, t: Element, *entry: Element) -> Elements:
    """Add `entry` by Hisil, Wong, Carter and Dawson's law in extended coordinates, in 7 multiplications."""
    a, b, c = (y - x) * entry[0], (y + x) * entry[1], t * entry[2]
    e, f, g, h = b - a, z - c, z + c, b + a
    return e * f, g * h, f * g, e * h


def multiply_by_table(machine: Machine) -> Element:
    """Return the public key's u, as a sum of table entries in randomised Edwards coordinates."""
    table = build_edwards_table(machine.window_width)

    def run_step(*state: Element) -> Elements:
        # Each iteration prefetches the next iteration's entry while the multiplier is busy.
        return *add_table_entry(*state), *machine.look_up_entry(table)

    machine.set_ladder_counter(True)
    z = machine.load_input(MASK_INPUT)
    half_difference, half_sum, xy = machine.look_up_entry(table)
    point = (half_sum - half_difference) * z, (half_sum + half_difference) * z, z, xy * z
    x, y, z, _ = add_table_entry(
        *machine.repeat(len(table) - 2, run_step, *point, *machine.look_up_entry(table))
    )
    # Check the Montgomery curve's equation, with v = sqrt(-A - 2) u z / x and A - 2 = 4 A24.
    xx, zz = x.square() * machine.load_constant(4 * A24), z.square() * machine.load_constant(4 * A24 + 4)
    u = machine.invert(z - y, invert_fermat) * (z + y)
    machine.set_ladder_counter(False)
    machine.check_fault((u * x + x).square() + u * (xx + zz))
    return u


def compute_public_key(machine: Machine) -> None:
    if machine.window_width:
        u = multiply_by_table(machine)
    else:
        u = multiply_by_ladder(machine, machine.load_constant(BASE_U))
    machine.store_output("u", u, if_zero=FormulaErrorCode.FAULT)


def compute_shared_secret(machine: Machine) -> None:
    u = multiply_by_ladder(machine, machine.load_input("u"))
    machine.store_output("u", u, if_zero=FormulaErrorCode.LOW_ORDER)


_PROGRAMS = {Program.PUBLIC_KEY: compute_public_key, Program.ECDH: compute_shared_secret}
FORMULAS = CurveFormulas(
    programs=_PROGRAMS, multiplications=_PROGRAMS, ladders=(STANDARD_LADDER, SHALLOW_LADDER)
)
