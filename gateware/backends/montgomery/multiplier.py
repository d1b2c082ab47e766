"""Radix-2 Montgomery multiplication: one bit of the right operand in each cycle, on one adder."""

from amaranth import Const, Module, Mux, Signal

from ...compiler.opcode import Opcode
from ...compiler.target import Timing, UnitTimings
from ...curves.fields import PrimeField
from ..common.unit import Unit
from ..common.wire import create_wire
from .kogge_stone import add_kogge_stone


class MontgomeryMultiplier(Unit):
    """Computes `left * right / 2^bits`, fully reduced. At least one operand must be below the prime.

    Each step adds `left` if the bit is set, adds the prime if the sum would be odd, and halves the sum. The
    same adder first computes `left` plus the prime, and finally subtracts the prime. `square` requires equal
    operands.
    """

    def __init__(self, field: PrimeField) -> None:
        self._field = field
        super().__init__(self.get_timings(field), operand=field.bits, result=field.bits)

    @staticmethod
    def get_timings(field: PrimeField) -> UnitTimings:
        timing = Timing(latency=field.bits + 3, interval=field.bits + 2)
        return dict.fromkeys([Opcode.MULTIPLY, Opcode.SQUARE], timing)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bits, prime = self._field.bits, self._field.modulus
        factor, digits = Signal(bits), Signal(bits)
        # `total` never exceeds `factor_plus_prime`.
        factor_plus_prime, total = Signal(bits + 1), Signal(bits + 1)
        remaining_steps = Signal(range(bits + 2))
        # The addend's select lines fan out to every bit, so they are computed one cycle ahead.
        is_first_step, add_factor, add_prime, is_last_step = Signal(), Signal(), Signal(), Signal()
        step_addend = Mux(add_factor, Mux(add_prime, factor_plus_prime, factor), Mux(add_prime, prime, 0))
        addend = create_wire(m, Mux(is_last_step, Const(-prime, bits + 1), step_addend), "addend")
        adder_output = add_kogge_stone(m, total, addend)

        with m.If(self.start.as_value().any()):
            m.d.sync += [factor.eq(self.left), digits.eq(self.right), total.eq(self.left)]
            m.d.sync += [is_first_step.eq(1), add_factor.eq(0), add_prime.eq(1), is_last_step.eq(0)]
            m.d.sync += remaining_steps.eq(bits + 1)
        with m.Elif(remaining_steps != 0):
            m.d.sync += [
                total.eq(adder_output[1:]),
                digits.eq(digits[1:]),
                is_first_step.eq(0),
                add_factor.eq(digits[0]),
                add_prime.eq((adder_output[1] & ~is_first_step) ^ (digits[0] & factor[0])),
                is_last_step.eq(remaining_steps == 1),
                remaining_steps.eq(remaining_steps - 1),
            ]
            with m.If(is_first_step):
                m.d.sync += [factor_plus_prime.eq(adder_output), total.eq(0)]
        m.d.comb += self.result.eq(Mux(adder_output[-1], adder_output, total))
        return m
