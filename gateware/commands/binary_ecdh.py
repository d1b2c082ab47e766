"""The formulas of key generation, validation, decompression and key exchange on a binary curve."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ..curves.binary import BinaryCurve, build_lambda_table
from .machine import (
    MASK_INPUT,
    STANDARD_LADDER,
    CurveFormulas,
    Element,
    Elements,
    Formulas,
    Machine,
    undo_final_swap,
)
from .program import FormulaErrorCode, Program

KUMMER_LADDER = "kummer"


def create_formulas(curve: BinaryCurve) -> CurveFormulas:
    ecdh = BinaryEcdh(curve)

    def bind_multiplications(load_peer: Callable[[Machine], Element]) -> Formulas:
        exchange = partial(ecdh.compute_shared_secret, load_peer=load_peer)
        return {
            Program.PUBLIC_KEY: ecdh.compute_public_key,
            Program.ECDH: partial(exchange, doubling_count=0),
            Program.COFACTOR_ECDH: partial(exchange, doubling_count=curve.cofactor // 2),
        }

    return CurveFormulas(
        programs={**bind_multiplications(ecdh.load_valid_peer), Program.DECOMPRESS: ecdh.decompress_point},
        multiplications=bind_multiplications(lambda machine: machine.load_input("x")),
        validation=ecdh.load_valid_peer,
        ladders=(STANDARD_LADDER, KUMMER_LADDER),
    )


def scale_element(machine: Machine, value: Element, factor: int) -> Element:
    return value if factor == 1 else value * machine.load_constant(factor)


def add_differential(base: Element, x1: Element, z1: Element, x2: Element, z2: Element) -> Elements:
    """Return López and Dahab's sum of two points whose difference has the affine coordinate `base`."""
    first, second = x1 * z2, x2 * z1
    z = (first + second).square()
    return first * second + z * base, z


def add_kummer(base: Element, x1: Element, z1: Element, x2: Element, z2: Element) -> Elements:
    """Return (x1 x2 + z1 z2)^2 and `base` (x1 z2 + x2 z1)^2.

    The first multiplication reads no z, so a step can begin before the previous step has written either z.
    """
    x = x1.square() * x2.square() + z1.square() * z2.square()
    return x, ((x1 + z1).square() * (x2 + z2).square() + x) * base


def add_table_entry(x: Element, slope: Element, z: Element, *entry: Element) -> Elements:
    """Add `entry` by Oliveira, López, Aranha and Rodríguez-Henríquez's mixed addition: 8 multiplications.

    The result is zero for two equal or opposite points. Only a key constructed for that purpose reaches
    this case, under a few of its blinds, and the check of the result rejects it.
    """
    u, a = z * entry[0], z * entry[1] + slope
    aa, b = a.square(), (u + x).square()
    r = b * a
    # Every square except b's is a factor, so an operand bus can compute it.
    return x * u * aa, (slope + z) * r + (aa * u.square() + b.square()), r * z


@dataclass(frozen=True)
class BinaryEcdh:
    """The formulas that depend on the parameters of `curve`."""

    curve: BinaryCurve

    def double_point(self, machine: Machine, x: Element, z: Element) -> Elements:
        xx, zz = x.square(), z.square()
        return (xx + scale_element(machine, zz, self.curve.sqrt_b)).square(), xx * zz

    def double_kummer(self, machine: Machine, x: Element, z: Element) -> Elements:
        doubled_x = scale_element(machine, (x + z).square().square(), self.curve.fourth_root_b)
        return doubled_x, x.square() * z.square()

    def run_ladder(self, machine: Machine, x: Element, doubling_count: int = 0) -> Elements:
        """Return X and Z of kP, then of (k + 1)P, where k is the scalar times 2^`doubling_count`.

        The Montgomery ladder starts from the neutral point and P, in randomised coordinates. On Gaudry and
        Lubicz's Kummer line, `x` is divided by the fourth root of b.
        """
        is_kummer = machine.ladder == KUMMER_LADDER
        double, add = (self.double_kummer, add_kummer) if is_kummer else (self.double_point, add_differential)
        x_scale = self.curve.fourth_root_b if is_kummer else 1
        base = scale_element(machine, x, self.curve.field.divide(1, x_scale))

        def run_step(x1: Element, z1: Element, x2: Element, z2: Element) -> Elements:
            # The addition is symmetric in its two points, so the swap only selects the point to double.
            swap = machine.read_swap_bit()
            doubled = double(machine, machine.select(swap, x2, x1), machine.select(swap, z2, z1))
            return *doubled, *add(base, x1, z1, x2, z2)

        z = machine.load_input(MASK_INPUT)
        state = machine.load_input(MASK_INPUT), machine.load_constant(0), z * base, z
        machine.set_ladder_counter(True)
        step_count = self.curve.top_bit + 1 + doubling_count
        final_state = machine.repeat(step_count, run_step, *state, masked_swap=True)
        x1, z1, x2, z2 = undo_final_swap(machine, *final_state)
        return scale_element(machine, x1, x_scale), z1, scale_element(machine, x2, x_scale), z2

    def invert_itoh_tsujii(self, machine: Machine, z: Element) -> Element:
        """Return z^(2^m - 2), using the binary addition chain of m - 1."""
        power, length = z, 1  # power is z^(2^length - 1)
        for bit in f"{self.curve.bits - 1:b}"[1:]:
            power, length = machine.square_times(power, length) * power, 2 * length
            if bit == "1":
                power, length = power.square() * z, length + 1
        return power.square()

    def sum_half_trace(self, machine: Machine, value: Element) -> Element:
        """Return a root of z^2 + z = `value`, if one exists."""

        def add_term(total: Element) -> Elements:
            return (machine.square_times(total, 2) + value,)

        return machine.repeat(self.curve.bits // 2 - 1, add_term, *add_term(value))[0]

    def add_coefficient_a(self, machine: Machine, value: Element) -> Element:
        return value + machine.load_constant(1) if self.curve.a else value

    def require_on_curve(
        self, machine: Machine, x: Element, y: Element, error_code: FormulaErrorCode
    ) -> Element:
        """Report `error_code` unless (`x`, `y`) is on the curve. Return x + a, which validation reuses."""
        x_plus_a = self.add_coefficient_a(machine, x)
        residual = (x + y) * y + x_plus_a * x.square() + machine.load_constant(self.curve.b)
        machine.require_zero(residual, error_code)
        return x_plus_a

    def load_valid_peer(self, machine: Machine) -> Element:
        """Validate the peer's key, and return its x.

        A point is in the subgroup if it can be halved: once for cofactor 2, and twice for cofactor 4.
        """
        x, y = (machine.load_input(name, if_too_wide=FormulaErrorCode.OUT_OF_RANGE) for name in "xy")
        x_plus_a = self.require_on_curve(machine, x, y, FormulaErrorCode.OFF_CURVE)
        machine.require_nonzero(x, FormulaErrorCode.LOW_ORDER)
        machine.require_zero_trace(x_plus_a, FormulaErrorCode.OUTSIDE_SUBGROUP)
        if self.curve.cofactor == 4:
            # This is the square of the halved point's x, possibly plus x. Neither changes the trace.
            half_x_squared = y + machine.compute_half_trace(x, self.sum_half_trace) * x
            machine.require_zero_trace(half_x_squared, FormulaErrorCode.OUTSIDE_SUBGROUP)
        return x

    def multiply_base_by_table(self, machine: Machine) -> Elements:
        """Return the public key's x and y, as a sum of table entries in randomised lambda coordinates."""
        table = build_lambda_table(self.curve, machine.window_width)

        def run_step(*state: Element) -> Elements:
            # Each iteration prefetches the next iteration's entry while the multiplier is busy.
            return *add_table_entry(*state), *machine.look_up_entry(table)

        machine.set_ladder_counter(True)
        z = machine.load_input(MASK_INPUT)
        x, slope = machine.look_up_entry(table)
        state = x * z, slope * z, z, *machine.look_up_entry(table)
        x, slope, z = add_table_entry(*machine.repeat(len(table) - 2, run_step, *state))
        inverse = machine.invert(z, self.invert_itoh_tsujii)
        affine = x * inverse
        return affine, (slope + x) * inverse * affine

    def multiply_base_by_ladder(self, machine: Machine) -> Elements:
        """Return the public key's x and y, recovering y from the ladder's two points."""
        curve = self.curve
        x, y = machine.load_constant(curve.base_x), machine.load_constant(curve.base_y)
        xx_plus_y = machine.load_constant(curve.field.square(curve.base_x) ^ curve.base_y)
        x1, z1, x2, z2 = self.run_ladder(machine, x)
        xz2 = z2 * x
        denominator = z1 * xz2
        first = x1 + z1 * x
        slope = (x2 + xz2) * first + z1 * z2 * xx_plus_y
        x_difference = first * xz2
        inverse = machine.invert(denominator, self.invert_itoh_tsujii)
        x_difference = x_difference * inverse
        # For the key n - 1, z2 and `inverse` are zero, and this term is x, which yields -P. Else it is 0.
        negation = denominator * x * inverse + x
        return x_difference + x, slope * inverse * x_difference + y + negation

    def compute_public_key(self, machine: Machine) -> None:
        multiply = self.multiply_base_by_table if machine.window_width else self.multiply_base_by_ladder
        x, y = multiply(machine)
        machine.set_ladder_counter(False)
        # The recovered y is on the curve only if the ladder's two points still differ by the base point.
        self.require_on_curve(machine, x, y, FormulaErrorCode.FAULT)
        machine.store_output("x", x)
        machine.store_output("y", y)

    def compute_shared_secret(
        self, machine: Machine, load_peer: Callable[[Machine], Element], doubling_count: int
    ) -> None:
        x = load_peer(machine)
        x1, z1, x2, z2 = self.run_ladder(machine, x, doubling_count)
        # Semaev's third summation polynomial, in the first point's x, is zero if the points differ by P.
        xz2 = z2 * x
        slope, intercept, linear = xz2 + x2, x2 * x + scale_element(machine, z2, self.curve.sqrt_b), xz2 * x2
        affine = x1 * machine.invert(z1, self.invert_itoh_tsujii)
        machine.set_ladder_counter(False)
        machine.check_fault((affine * slope + intercept).square() + affine * linear)
        machine.store_output("x", affine, if_zero=FormulaErrorCode.FAULT)

    def decompress_point(self, machine: Machine) -> None:
        """Follow SEC 1, section 2.3.4. The exchange performs the subgroup check."""
        x = machine.load_input("x", if_too_wide=FormulaErrorCode.OUT_OF_RANGE)
        machine.require_nonzero(x, FormulaErrorCode.LOW_ORDER)
        x_plus_a = self.add_coefficient_a(machine, x)
        inverse = machine.invert(x, self.invert_itoh_tsujii)
        beta = x_plus_a + inverse.square() * machine.load_constant(self.curve.b)
        z = machine.compute_half_trace(beta, self.sum_half_trace)
        machine.require_zero((z.square() + z + beta) * x, FormulaErrorCode.OFF_CURVE)
        machine.store_output("x", x)
        machine.store_output("y", (z + machine.extract_low_bit(z + machine.load_input("y"))) * x)
