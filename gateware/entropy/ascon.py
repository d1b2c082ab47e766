"""One round of the Ascon permutation (NIST SP 800-232), as combinational logic."""

# mypy: disable-error-code="valid-type"
from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

ROUND_COUNT = 12
STATE = data.ArrayLayout(64, 5)
ROTATIONS = (19, 28), (61, 39), (1, 6), (10, 17), (7, 41)


class AsconRound(wiring.Component):
    round_index: In(range(ROUND_COUNT))
    state_in: In(STATE)
    state_out: Out(STATE)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        a, b, c, d, e = (self.state_in[i] for i in range(STATE.length))
        c ^= Cat(self.round_index, ~self.round_index)

        # The S-box is Keccak's chi between two affine maps.
        mixed: list[Value] = [a ^ e, b, c ^ b, d, e ^ d]
        a, b, c, d, e = (mixed[i] ^ ~mixed[(i + 1) % 5] & mixed[(i + 2) % 5] for i in range(5))
        substituted = Signal(STATE)
        m.d.comb += substituted.eq(Cat(a ^ e, b ^ a, ~c, d ^ c, e))

        for i, (first, second) in enumerate(ROTATIONS):
            word = substituted[i]
            m.d.comb += self.state_out[i].eq(word ^ word.rotate_right(first) ^ word.rotate_right(second))
        return m
