"""Feeds the scalar to the core: as swap bits for the ladder, or as blinded digits for the table.

No register here holds an unmasked bit of the key. Each has a fresh mask bit or the blind added.
"""

from collections.abc import Mapping

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..bus.ports import RANDOM_BIT_COUNT
from ..commands.program import Program
from ..curves.curve import Curve
from .scalar_encoder import STORED_BITS


class ScalarReader(wiring.Component):
    """`bit_counts` is how many times each program advances. `window_width` is 0 if there is no table.

    Members
    -------
    running
        While it is low, no register depends on the key.
    advance
        A pulse advances to the scalar's next bit.
    swap
        Selects the point that the ladder doubles next.
    mask_bit, previous_mask_bit
        Whether the results of this step, and of the previous step, exchange registers.
    digit
        For the table: the last `window_width` bits of `DigitRecoding.recode_scalar`.
    parity_error
        The stored word or this component's state has the wrong parity.
    at_end
        The reader has advanced `bit_counts[program]` times.
    """

    def __init__(
        self, curve: Curve, bit_counts: Mapping[Program, int], *, window_width: int, masked_swap: bool
    ) -> None:
        self._curve, self._bit_counts, self._masked_swap = curve, bit_counts, masked_swap
        self._recoding = curve.get_recoding(window_width)
        super().__init__(
            {
                "running": In(1),
                "program": In(Program),
                "random_bits": In(RANDOM_BIT_COUNT),
                "advance": In(1),
                "swap": Out(1),
                "mask_bit": Out(1),
                "previous_mask_bit": Out(1),
                "digit": Out(window_width),
                "parity_error": Out(1),
                "at_end": Out(1),
                "key_address": Out(range(curve.element_words)),
                "key_word": In(STORED_BITS),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        top_bit, recoding = self._curve.top_bit, self._recoding
        # The ladder reads the scalar downwards, and the table reads it upwards.
        end_positions = {program: top_bit - count for program, count in self._bit_counts.items()}
        uses_table: Value = Value.cast(0)
        if recoding.window_width:
            end_positions[Program.PUBLIC_KEY] = recoding.low_bit + self._bit_counts[Program.PUBLIC_KEY]
            uses_table = self.program == Program.PUBLIC_KEY
        # It is wide enough that positions below 0 wrap to above `top_bit`.
        position = Signal(range(max(*end_positions.values(), top_bit + 1 - min(end_positions.values())) + 1))
        in_range, bit = Signal(), Signal()
        m.d.comb += [
            self.key_address.eq(position[5:]),
            in_range.eq(position <= top_bit),
            bit.eq(in_range & self.key_word.bit_select(position[:5], 1)),
            self.at_end.eq(
                Cat(
                    (self.program == program) & (position == end % 2 ** len(position))
                    for program, end in end_positions.items()
                ).any()
            ),
        ]

        # `mask_bit` XOR the previous bit of the scalar, or for the table, XOR the carry.
        masked_bit = Signal()
        table_updates: list[tuple[Signal, Value]] = []
        next_mask_bit = self.random_bits[0] & (uses_table | self._masked_swap)
        next_swap, saved_bit = bit ^ masked_bit, bit
        if recoding.window_width:
            carry, table_updates = self._build_blinding(m, position, bit, masked_bit ^ self.mask_bit)
            # A table needs no swap bit. A random one masks the state's parity.
            next_swap, saved_bit = Mux(uses_table, next_mask_bit, next_swap), Mux(uses_table, carry, bit)
            table_updates = [(register, Mux(uses_table, value, 0)) for register, value in table_updates]
        updates = [
            (self.swap, next_swap),
            (self.mask_bit, next_mask_bit),
            (masked_bit, saved_bit ^ next_mask_bit),
            *table_updates,
        ]
        state = Cat(register for register, _ in updates)
        next_state = Cat(value[: len(register)] for register, value in updates)

        parity = Signal()
        m.d.sync += self.parity_error.eq(
            state.xor() ^ parity | self.advance & in_range & ~self.key_word.xor()
        )
        with m.If(~self.running):
            m.d.sync += [value.eq(0) for value in (state, parity, self.previous_mask_bit, self.parity_error)]
            m.d.sync += position.eq(Mux(uses_table, recoding.low_bit, top_bit))
        with m.Elif(self.advance):
            m.d.sync += [
                state.eq(next_state),
                parity.eq(next_state.xor()),
                self.previous_mask_bit.eq(self.mask_bit),
            ]
            m.d.sync += position.eq(position + Mux(uses_table, 1, -1))
        return m

    def _build_blinding(
        self, m: Module, position: Value, bit: Value, carry: Value
    ) -> tuple[Value, list[tuple[Signal, Value]]]:
        """Add one bit of the blind to `bit`. Return the carry-out, and two registers with next values."""
        recoding = self._recoding
        blind = Signal(recoding.blind_bits)
        # The blind is drawn during its first repetition, and then rotates.
        blind_bit, addend = Signal(), Signal()
        m.d.comb += [
            blind_bit.eq(
                Mux(position < recoding.low_bit + recoding.blind_bits, self.random_bits[1], blind[-1])
            ),
            addend.eq(blind_bit & (position != recoding.low_bit + recoding.sum_bits - 1)),
        ]
        updates = [(blind, Cat(blind_bit, blind)), (self.digit, Cat(bit ^ addend ^ carry, self.digit))]
        return Mux(bit ^ addend, carry, bit), updates
