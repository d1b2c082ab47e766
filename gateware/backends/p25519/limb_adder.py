"""Adds or subtracts lazy elements limb by limb, with no carry between limbs."""

from typing import ClassVar

from amaranth import Module, Signal, Value
from amaranth.lib import data

from ...compiler.bounds import Bounds
from ...compiler.opcode import Opcode
from ...compiler.target import Timing, UnitTimings
from ..common.unit import Unit
from .limb_signals import add_with_carry, get_limb_layout, get_limbs, pack_limbs


def add_limbs(first: data.View, second: data.View, subtract: Value) -> list[Value]:
    """Return `first + second`, or `first - second` if `subtract`. The carry-in completes the negation."""
    pairs = zip(get_limbs(first), get_limbs(second), strict=True)
    return [add_with_carry(a, b ^ subtract.as_signed(), subtract) for a, b in pairs]


class LimbAdder(Unit):
    """For a design without bus adders. `move` requires `right` to be zero, as on an idle bus."""

    TIMINGS: ClassVar[UnitTimings] = dict.fromkeys([Opcode.ADD, Opcode.SUBTRACT, Opcode.MOVE], Timing(2))

    def __init__(self, bounds: Bounds) -> None:
        super().__init__(
            self.TIMINGS, operand=get_limb_layout(bounds.operand), result=get_limb_layout(bounds.stored)
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        total = Signal.like(self.result, reset_less=True)
        m.d.sync += total.eq(pack_limbs(add_limbs(self.left, self.right, self.start.subtract), total.shape()))
        m.d.comb += self.result.eq(total)
        return m
