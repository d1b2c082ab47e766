"""Reduces a lazy element to its least residue modulo 2^255 - 19, one limb a cycle.

It runs once in a command, so it is optimised for area: one adder makes three passes over the limbs.
"""

from functools import reduce

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...compiler.bounds import LimbBounds
from ...compiler.interval import Interval
from ...compiler.limbs import LIMB_BITS, LIMB_COUNT, WRAP_FACTOR, multiply_by_19
from .limb_signals import get_limb_layout, get_limb_shape, get_limbs

PASS_COUNT = 3


class LimbReducer(wiring.Component):
    """A pulse on `start` samples `operand`, whose limbs are within `bounds`.

    Members
    -------
    residue, is_zero, parity
        The least residue, whether it is zero, and its parity as computed. They are valid from `LATENCY`
        cycles after the pulse until the next pulse.
    finishing
        High in the cycle before they become valid.
    """

    LATENCY = PASS_COUNT * (LIMB_COUNT + 1)

    def __init__(self, bounds: LimbBounds) -> None:
        self._limb_bound = reduce(Interval.merge, bounds)
        super().__init__(
            {
                "start": In(1),
                "operand": In(get_limb_layout(bounds)),
                "residue": Out(LIMB_COUNT * LIMB_BITS),
                "is_zero": Out(1),
                "parity": Out(1),
                "finishing": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bound = self._limb_bound
        # Adding this multiple of the prime makes any operand positive.
        multiple = (-bound.low >> LIMB_BITS - 1) + 1
        limbs = [Signal(get_limb_shape(bound), name=f"limb{index}") for index in range(LIMB_COUNT)]
        carry = Signal(
            range(-WRAP_FACTOR * multiple, WRAP_FACTOR * (multiple + (bound.high >> LIMB_BITS - 1) + 2))
        )
        remaining_count = Signal(range(LIMB_COUNT + 1))
        shifting = Signal()
        next_pass = Signal(PASS_COUNT - 1)  # one-hot, and zero in the last pass
        nonzero = Signal()

        def begin_pass(carry_in: object) -> None:
            m.d.sync += [
                carry.eq(carry_in),
                remaining_count.eq(LIMB_COUNT - 1),
                shifting.eq(1),
                nonzero.eq(0),
            ]

        total = limbs[0] + carry
        new_limb = total[:LIMB_BITS]
        with m.If(self.start):
            m.d.sync += [limb.eq(value) for limb, value in zip(limbs, get_limbs(self.operand), strict=True)]
            m.d.sync += [next_pass.eq(1), self.parity.eq(0)]
            begin_pass(-WRAP_FACTOR * multiple)
        with m.Elif(shifting):
            m.d.sync += [limb.eq(value) for limb, value in zip(limbs, [*limbs[1:], new_limb], strict=True)]
            m.d.sync += [
                carry.eq(total.shift_right(LIMB_BITS)),
                remaining_count.eq(remaining_count - 1),
                shifting.eq(remaining_count != 0),
                nonzero.eq(nonzero | new_limb.any()),
            ]
            # A limb enters the parity when it is written and when it is read, so a flip between them shows.
            m.d.sync += self.parity.eq(self.parity ^ new_limb.xor() ^ limbs[0].xor() & ~next_pass[0])
        with m.Elif(next_pass[0]):
            # Folding the carry in yields a value below twice the prime. After adding 19, it carries out
            # if and only if it is at least the prime.
            m.d.sync += next_pass.eq(2)
            begin_pass(multiply_by_19(carry + (multiple + 1)))
        with m.Elif(next_pass[1]):
            m.d.sync += next_pass.eq(0)
            begin_pass(Mux(carry[0], 0, -WRAP_FACTOR))
        m.d.comb += [
            self.residue.eq(Cat(limb[:LIMB_BITS] for limb in limbs)),
            self.is_zero.eq(~nonzero),
            self.finishing.eq(shifting & (remaining_count == 0) & (next_pass == 0)),
        ]
        return m
