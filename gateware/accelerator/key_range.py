"""Checks that a private key is in [1, order - 1], as its words are written to a slot."""

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..bus.registers import WORD_BITS
from ..core.scalar_encoder import select_constant_word
from ..curves.curve import Curve, ScalarRule


def has_key_range(curve: Curve) -> bool:
    """Return whether `curve` rejects keys outside [1, order - 1], instead of clamping them."""
    return curve.scalar_rule is ScalarRule.BELOW_ORDER


def count_generated_top_bits(curve: Curve) -> int:
    """Return the number of random bits in the most significant word of a key that is generated for `curve`.

    The ratio of a NIST binary curve's order to the nearest power of two is within 2^-80 of 1. So a random
    key below that power is within 2^-80 of uniform over the valid keys, and is rejected as rarely.
    """
    order = curve.subgroup_order
    return (order + order // 3).bit_length() - 1 - WORD_BITS * (curve.element_words - 1)


class KeyRangeCheck(wiring.Component):
    """Accepts words least significant first. Two cycles after the last, `accepted` or `rejected` pulses.

    After that, or after `cancel`, none of its registers depends on the key.
    """

    def __init__(self, curve: Curve) -> None:
        self._curve = curve
        super().__init__(
            {
                "word_valid": In(1),
                "index": In(range(curve.element_words)),
                "word": In(WORD_BITS),
                "cancel": In(1),
                "accepted": Out(1),
                "rejected": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        curve = self._curve
        has_word, is_last_word, is_complete = Signal(), Signal(), Signal()
        is_below_order, is_nonzero = Signal(), Signal()
        key_word, order_word = Signal(WORD_BITS), Signal(WORD_BITS)
        m.d.sync += [
            has_word.eq(self.word_valid),
            key_word.eq(0),
            order_word.eq(select_constant_word(curve.subgroup_order, curve, self.index)),
            is_last_word.eq(self.index == curve.element_words - 1),
            is_complete.eq(has_word & is_last_word),
        ]
        with m.If(self.word_valid):
            m.d.sync += key_word.eq(self.word)
        with m.If(has_word):
            # If the two words are equal, the comparison of the less significant words decides.
            m.d.sync += [
                is_below_order.eq(Cat(0, key_word) < Cat(is_below_order, order_word)),
                is_nonzero.eq(is_nonzero | key_word.any()),
            ]
        with m.If(is_complete | self.cancel):
            m.d.sync += [flag.eq(0) for flag in (has_word, is_complete, is_below_order, is_nonzero)]
        m.d.comb += [
            self.accepted.eq(is_complete & is_below_order & is_nonzero),
            self.rejected.eq(is_complete & ~self.accepted),
        ]
        return m
