"""Adds and subtracts modulo a prime, with a Kogge-Stone adder in each of two pipeline stages."""

from typing import ClassVar

from amaranth import Const, Module, Mux, Signal

from ...compiler.opcode import Opcode
from ...compiler.target import Timing, UnitTimings
from ...curves.fields import PrimeField
from ..common.unit import Unit
from .kogge_stone import add_kogge_stone


class ModularAdder(Unit):
    """Operands and results are below the prime. The second stage subtracts or adds the prime."""

    TIMINGS: ClassVar[UnitTimings] = dict.fromkeys([Opcode.ADD, Opcode.SUBTRACT], Timing(2))

    def __init__(self, field: PrimeField) -> None:
        self._field = field
        super().__init__(self.TIMINGS, operand=field.bits, result=field.bits)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bits, prime = self._field.bits, self._field.modulus
        subtract = self.start.subtract
        total, is_difference = Signal(bits + 1), Signal()
        m.d.sync += [
            total.eq(add_kogge_stone(m, self.left, Mux(subtract, ~self.right, self.right), subtract)),
            is_difference.eq(subtract),
        ]
        corrected = add_kogge_stone(m, total[:bits], Mux(is_difference, prime, Const(-prime, bits)))
        # A difference is negative without a carry-out. A sum is at least the prime if either stage has one.
        needs_correction = Mux(is_difference, ~total[bits], total[bits] | corrected[bits])
        m.d.comb += self.result.eq(Mux(needs_correction, corrected, total))
        return m
