"""Adds many values with one carry chain. For plain sums, Yosys puts two or three chains in series."""

from collections.abc import Sequence

from amaranth import Module, Signal, Value

from ..common.wire import create_wire


def add_carry_save(m: Module, values: Sequence[Value], width: int) -> Value:
    """Return the low `width` bits of the sum of `values`. Each LUT level is a 6:3 or a 3:2 counter."""

    def build_full_adder(a: Value, b: Value, c: Value | int) -> tuple[Value, Value]:
        return create_wire(m, a ^ b ^ c, "sum"), create_wire(m, a & b | c & (a | b), "carry")

    def compress_words(words: Sequence[Value]) -> Sequence[Value]:
        """Return fewer words with the same sum as `words`, of which there are at most six."""
        if len(words) < 3:
            return words
        ones, twos = build_full_adder(*words[:3])
        if len(words) < 6:
            return ones, twos.shift_left(1)[:width], *words[3:]
        upper_ones, upper_twos = build_full_adder(*words[3:])
        ones, carry = build_full_adder(ones, upper_ones, 0)
        twos, fours = build_full_adder(twos, upper_twos, carry)
        return ones, twos.shift_left(1)[:width], fours.shift_left(2)[:width]

    words: Sequence[Value] = [Signal(width, name="term") for _ in values]
    m.d.comb += [word.eq(value) for word, value in zip(words, values, strict=True)]
    while len(words) > 2:
        words = [
            word for first in range(0, len(words), 6) for word in compress_words(words[first : first + 6])
        ]
    return sum(words[1:], words[0])[:width]
