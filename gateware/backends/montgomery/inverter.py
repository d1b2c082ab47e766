"""Inverts modulo a prime by the binary extended Euclidean algorithm, in a fixed number of steps."""

from amaranth import Module, Mux, Signal

from ...compiler.opcode import Opcode
from ...compiler.target import Timing, UnitTimings
from ...curves.fields import PrimeField
from ..common.unit import Unit
from .kogge_stone import add_kogge_stone
from .modular_adder import ModularAdder

#: The cycles of one step.
PHASES = SWAP, SUBTRACT, DOUBLE, COMPARE = range(4)


class MontgomeryInverter(Unit):
    """Computes `2^(2 * bits) / left`, the inverse in the Montgomery domain. The result for zero is zero.

    After k steps, u is odd, `left * r` is `u * 2^k` and `left * s` is `v * 2^k`, modulo the prime. A step
    shortens u or v by a bit, so after `2 * bits` steps v is 0 and u is 1. Surplus steps only double r.
    """

    def __init__(self, field: PrimeField) -> None:
        self._field = field
        super().__init__(self.get_timings(field), operand=field.bits, result=field.bits)

    @staticmethod
    def get_timings(field: PrimeField) -> UnitTimings:
        cycle_count = 2 * field.bits * len(PHASES) + 2
        return {Opcode.INVERT: Timing(latency=cycle_count, interval=cycle_count)}

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bits = self._field.bits
        m.submodules.adder = adder = ModularAdder(self._field)
        u, v, r, s = (Signal(bits, name=name) for name in "uvrs")
        phase, remaining_steps = Signal(range(len(PHASES))), Signal(range(2 * bits + 1))
        odd, swap = Signal(), Signal()
        difference = add_kogge_stone(m, v, ~u, 1)
        m.d.comb += [
            adder.start.subtract.eq(phase == SUBTRACT),
            adder.left.eq(Mux(phase == SUBTRACT, s, r)),
            adder.right.eq(r),
            self.result.eq(r),
        ]

        with m.If(self.start.invert):
            m.d.sync += [u.eq(self._field.modulus), v.eq(self.left), r.eq(0), s.eq(1)]
            # The operand is below the prime, so the first step needs no comparison.
            m.d.sync += [swap.eq(self.left[0]), phase.eq(SWAP), remaining_steps.eq(2 * bits)]
        with m.Elif(remaining_steps != 0):
            m.d.sync += phase.eq(phase + 1)
            with m.If((phase == SWAP) & swap):
                m.d.sync += [u.eq(v), v.eq(u), r.eq(s), s.eq(r)]
            with m.If(phase == SUBTRACT):
                m.d.sync += [v.eq(Mux(v[0], difference, v)[1:bits]), odd.eq(v[0])]
            with m.If((phase == DOUBLE) & odd):
                m.d.sync += s.eq(adder.result)
            with m.If(phase == COMPARE):
                m.d.sync += [r.eq(adder.result), swap.eq(v[0] & ~difference[-1])]
                m.d.sync += remaining_steps.eq(remaining_steps - 1)
        return m
