"""Inverts modulo 2^255 - 19 by Bernstein and Yang's divsteps, one a cycle, in a third of Fermat's time.

Each number is five signed limbs of radix 2^51, with no carries between them. A step halves the number, so
each limb passes its lowest bit to the limb below, which grows by at most 2^50. The lowest limb controls the
steps.
"""

from collections.abc import Sequence
from itertools import pairwise

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...compiler.divsteps_bounds import STEP_COUNT, WIDE_LIMB_BITS, WIDE_LIMB_BOUND
from ...compiler.limbs import LIMB_BITS, LIMB_COUNT, WRAP_FACTOR
from ...curves.montgomery import P
from .limb_signals import add_with_carry

ELEMENT_BITS = LIMB_COUNT * LIMB_BITS


class DivstepsInverter(wiring.Component):
    """Samples `operand`, which must be below the prime, in the cycle after a pulse on `start`.

    `result` is its inverse, or zero for zero, `LATENCY` cycles after the pulse. Then the state is wiped.
    """

    LATENCY = STEP_COUNT + 5

    def __init__(self) -> None:
        super().__init__(
            {
                "start": In(1),
                "operand": In(ELEMENT_BITS),
                "result": Out(signed(WIDE_LIMB_BOUND.signed_bits)).array(ELEMENT_BITS // WIDE_LIMB_BITS),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        cycle = Signal(range(self.LATENCY))
        idle, loading, stepping, correcting_sign = Signal(init=1), Signal(), Signal(), Signal()
        m.d.sync += [
            cycle.eq(Mux(idle, 0, cycle + 1)),
            loading.eq(self.start),
            correcting_sign.eq(cycle == STEP_COUNT + 1),
            idle.eq(~self.start & (idle | (cycle == self.LATENCY - 1))),
            stepping.eq(self.start | stepping & (cycle != STEP_COUNT - 1)),
        ]

        # Modulo the prime, d * operand = 2f and e * operand = 2g. At the end g is 0, and f is 1 or -1.
        # e is halved twice before its first step.
        f, g, d, e = (_create_limbs(name, value) for name, value in zip("fgde", (P, 0, 0, 8), strict=True))

        # If g is odd, a step adds f, or subtracts f and swaps if delta is positive. zeta is -delta - 1/2.
        zeta = Signal(signed((2 * STEP_COUNT).bit_length()))
        odd, swap = Signal(), Signal()
        doubled_operand = [
            Mux(loading, Cat(0, self.operand.word_select(index, WIDE_LIMB_BITS)), 0)
            for index in range(len(g))
        ]
        next_g, _ = _add_and_halve(m, g, f, odd, swap, doubled_operand)
        next_zeta = Mux(swap, ~zeta, zeta) - 1
        m.d.sync += [
            *(limb.eq(value) for limb, value in zip(g, next_g, strict=True)),
            zeta.eq(next_zeta),
            odd.eq(stepping & next_g[0][0]),
            swap.eq(stepping & next_g[0][0] & (next_zeta < 0)),
        ]

        # d and e lag by one cycle, which their controls use for fan-out. After the last step, e is cleared,
        # and one more step sets it to d * f / 2.
        delayed_odd, delayed_swap = Signal(), Signal()
        m.d.sync += [delayed_odd.eq(odd | correcting_sign), delayed_swap.eq(swap | correcting_sign & f[0][1])]
        next_e, dropped_bit = _add_and_halve(m, e, d, delayed_odd, delayed_swap, [0] * len(e))
        # The prime is added to an odd sum, which adds (2^255 - 19 + 1) / 2 to the truncated half.
        next_e[0] = next_e[0] - Mux(dropped_bit, WRAP_FACTOR // 2, 0)
        next_e[-1] = _add_top_bit(next_e[-1], dropped_bit)
        m.d.sync += [limb.eq(Mux(correcting_sign, 0, value)) for limb, value in zip(e, next_e, strict=True)]

        for enable, target, source in (swap, f, g), (delayed_swap, d, e):
            with m.If(enable):
                m.d.sync += [limb.eq(value) for limb, value in zip(target, source, strict=True)]
        with m.If(idle):
            state = *f, *g, *d, *e, zeta, odd, swap, delayed_odd, delayed_swap
            m.d.sync += [register.eq(register.init) for register in state]
        m.d.comb += [port.eq(limb) for port, limb in zip(self.result, e, strict=True)]
        return m


def _create_limbs(name: str, initial_value: int) -> list[Signal]:
    """Return registers that only `idle` resets, so that a register drives this high-fan-out net directly."""
    return [
        Signal(
            signed(WIDE_LIMB_BOUND.signed_bits),
            name=f"{name}{low}",
            init=(initial_value >> low) % 2**WIDE_LIMB_BITS,
            reset_less=True,
        )
        for low in range(0, ELEMENT_BITS, WIDE_LIMB_BITS)
    ]


def _add_and_halve(
    m: Module,
    first: Sequence[Signal],
    second: Sequence[Signal],
    odd: Value,
    swap: Value,
    default: Sequence[Value],
) -> tuple[list[Value], Value]:
    """Return half of `first` plus an addend, and the bit that the halving drops.

    If `odd`, the addend is `second`, negated if `swap`. Otherwise it is `default`.
    """
    sums = []
    for a, b, default_limb in zip(first, second, default, strict=True):
        addend = Signal.like(b, name="addend")
        sums.append(Signal(signed(len(a) + 1), name="sum"))
        m.d.comb += addend.eq(Mux(odd, b ^ swap.as_signed(), default_limb))
        m.d.comb += sums[-1].eq(add_with_carry(a, addend, swap))
    halves = [_add_top_bit(total.shift_right(1), next_total[0]) for total, next_total in pairwise(sums)]
    return [*halves, sums[-1].shift_right(1)], sums[0][0]


def _add_top_bit(limb: Value, bit: Value) -> Value:
    return Cat(limb[: WIDE_LIMB_BITS - 1], limb.shift_right(WIDE_LIMB_BITS - 1) + bit).as_signed()
