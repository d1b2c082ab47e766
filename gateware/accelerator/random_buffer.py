"""Collects the DRBG's blocks into the core's mask, and passes a generated key to the key store."""

from math import ceil

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..bus.registers import WORD_BITS
from ..curves.curve import Curve
from ..entropy.drbg import BLOCK_BITS
from .key_range import count_generated_top_bits, has_key_range

BLOCK_WORDS = BLOCK_BITS // WORD_BITS


class RandomBuffer(wiring.Component):
    """A shift register of DRBG blocks.

    Members
    -------
    block, block_valid
        The DRBG's output.
    wipe
        Zeroes the buffer. It is high after a reset.
    mask, has_mask
        `has_mask` is high once every bit of `mask` comes from a block that was not used for a key.
    is_key_block
        The block on `block` is part of a key. Its words then appear on `key_word`, one in each cycle in which
        `key_word_valid` is high, selected by the key store's `key_word_index`.
    cancel
        Stops the transfer of key words.
    """

    def __init__(self, curve: Curve) -> None:
        self._curve = curve
        super().__init__(
            {
                "block": In(BLOCK_BITS),
                "block_valid": In(1),
                "wipe": In(1, init=1),
                "mask": Out(curve.bits),
                "has_mask": Out(1),
                "is_key_block": In(1),
                "key_word_index": In(range(curve.element_words)),
                "key_word": Out(WORD_BITS),
                "key_word_valid": Out(1),
                "cancel": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        curve = self._curve
        block_count = ceil(curve.bits / BLOCK_BITS)
        words = Signal(block_count * BLOCK_BITS, reset_less=True)
        # Unary counters of the mask's blocks, and of the key block's words that have not been transferred.
        mask_blocks, pending_key_words = Signal(block_count), Signal(BLOCK_WORDS)

        m.d.sync += pending_key_words.eq(pending_key_words >> 1)
        with m.If(self.wipe):
            m.d.sync += [words.eq(0), mask_blocks.eq(0)]
        with m.Elif(self.block_valid):
            m.d.sync += words.eq(Cat(words[BLOCK_BITS:], self.block))
            with m.If(self.is_key_block):
                m.d.sync += pending_key_words.eq(-1)
            with m.Else():
                m.d.sync += mask_blocks.eq(Cat(1, mask_blocks))
        with m.If(self.cancel):
            m.d.sync += pending_key_words.eq(0)

        key_word = words[-BLOCK_BITS:].word_select(self.key_word_index[: exact_log2(BLOCK_WORDS)], WORD_BITS)
        if has_key_range(curve):
            is_last_word = self.key_word_index == curve.element_words - 1
            key_word = Mux(is_last_word, key_word[: count_generated_top_bits(curve)], key_word)
        m.d.comb += [
            self.mask.eq(words),
            self.has_mask.eq(mask_blocks[-1]),
            self.key_word.eq(key_word),
            self.key_word_valid.eq(pending_key_words[0]),
        ]
        return m
