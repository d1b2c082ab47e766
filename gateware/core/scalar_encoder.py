"""Converts a private key to its stored form: `Curve.derive_scalar(key)` in words, each with a parity bit."""

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..bus.registers import WORD_BITS, to_words
from ..curves.curve import Curve, ScalarRule

#: The parity is odd, so that a wiped word is invalid.
STORED_BITS = WORD_BITS + 1


def select_constant_word(constant: int, curve: Curve, index: Value) -> Value:
    """Return word `index` of `constant`, which has the width of an element of `curve`."""
    return Array(Const(word, WORD_BITS) for word in to_words(constant, curve.element_words))[index]


class ScalarEncoder(wiring.Component):
    """Accepts the key's words in order, least significant first, in the cycles in which `word_valid` is high.

    `stored` is the encoded word one cycle later, and zero in other cycles. After the last word, or a pulse on
    `cancel`, no register depends on the key.
    """

    def __init__(self, curve: Curve) -> None:
        self._curve = curve
        super().__init__(
            {
                "word_valid": In(1),
                "index": In(range(curve.element_words)),
                "word": In(WORD_BITS),
                "cancel": In(1),
                "stored": Out(STORED_BITS),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        curve = self._curve
        offset = select_constant_word(curve.scalar_offset, curve, self.index)
        total, word, stored_valid = Signal(WORD_BITS + 1), Signal(WORD_BITS), Signal()
        if curve.scalar_rule is ScalarRule.CLAMPED:
            m.d.comb += total.eq(self.word & select_constant_word(curve.key_mask, curve, self.index) | offset)
        else:
            carry = Signal()
            m.d.comb += total.eq((Cat(carry, self.word) + Cat(carry, offset))[1:])
            with m.If(self.word_valid | self.cancel):
                m.d.sync += carry.eq(total[-1] & ~self.cancel & (self.index != curve.element_words - 1))
        m.d.sync += [word.eq(Mux(self.word_valid, total, 0)), stored_valid.eq(self.word_valid)]
        m.d.comb += self.stored.eq(Cat(word, stored_valid ^ word.xor()))
        return m
