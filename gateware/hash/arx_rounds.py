"""The ten double rounds that BLAKE2s (RFC 7693) and ChaCha20 (RFC 8439) share.

A step takes one cycle and computes half a G function. The two algorithms differ only in their rotations and
in the message. Each row of the 4 x 4 state is a LUT RAM, so the switch from columns to diagonals changes
addresses and moves no data.
"""

# mypy: disable-error-code="valid-type"
from amaranth import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ..bus.registers import WORD_BITS

SIGMA = (
    (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15),
    (14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3),
    (11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4),
    (7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8),
    (9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13),
    (2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9),
    (12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11),
    (13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10),
    (6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5),
    (10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0),
)
STEP = data.StructLayout({"lane_offset": 2, "half": 1, "diagonal": 1, "round": 4})
STEP_COUNT = 16 * len(SIGMA)
#: The idle cycles that the pipeline needs between the last step and the next access.
DRAIN_CYCLES = 2


def _get_message_index(step_index: int) -> int:
    step = STEP.from_bits(step_index)
    return SIGMA[step.round][8 * step.diagonal + 2 * ((step.lane_offset + step.round) % 4) + step.half]


class ArxRounds(wiring.Component):
    """With `mix`, runs `step`. Otherwise `step` addresses a word of the state, with a latency of one cycle.

    `column` then has the four words of that word's column, and `write` stores `write_word` in the rows whose
    bits are set. `message` must be the word at the previous cycle's `message_index`.
    """

    chacha: In(1)
    mix: In(1)
    step: In(STEP)
    message_index: Out(4)
    message: In(WORD_BITS)
    column: Out(data.ArrayLayout(WORD_BITS, 4))
    write: In(4)
    write_word: In(WORD_BITS)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        step = self.step
        indices = [_get_message_index(step_index) for step_index in range(STEP_COUNT)]
        for bit, signal in enumerate(self.message_index):
            bit_plane = Const(
                sum((index >> bit & 1) << step_index for step_index, index in enumerate(indices)), STEP_COUNT
            )
            m.d.comb += signal.eq(bit_plane.bit_select(step.as_value(), 1))

        def add_register(name: str, value: Value) -> Signal:
            signal = Signal(len(value), name=name)
            m.d.sync += signal.eq(value)
            return signal

        # Each round starts one lane later. In that order, no step has a read-after-write hazard.
        mixing, lane = [self.mix], [step.lane_offset + step.round[:2]]
        diagonal, half = [step.diagonal], [step.half]
        for stage in range(3):
            for name, chain in {"mixing": mixing, "lane": lane, "diagonal": diagonal, "half": half}.items():
                chain.append(add_register(f"{name}{stage + 1}", chain[stage][:2]))

        def add_address_register(row: int, stage: int) -> Signal:
            previous_stage = stage - 1
            mixing_address = (lane[previous_stage] + Mux(diagonal[previous_stage], row, 0))[:2]
            return add_register(
                f"address_{'abcd'[row]}{stage}", Mux(mixing[previous_stage], mixing_address, step.lane_offset)
            )

        def rotate_word(value: Value, stage: int, amounts: tuple[int, int]) -> Value:
            choices = [*map(value.rotate_right, amounts), *map(value.rotate_left, amounts)]
            return Array(choices)[Cat(half[stage], self.chacha)]

        a, b, c, d = self.column
        new_a, new_c = Signal(WORD_BITS), Signal(WORD_BITS)
        partial_sum = add_register("partial_sum", (a + Mux(self.chacha, 0, self.message))[:WORD_BITS])
        m.d.comb += new_a.eq(partial_sum + b)
        new_d = rotate_word(d ^ new_a, 2, (16, 8))
        m.d.comb += new_c.eq(c + add_register("delayed_d", new_d))
        new_b = rotate_word(add_register("delayed_b", b) ^ new_c, 3, (12, 7))

        # Each row's new word, and the stages that read and write it.
        for row, (new_word, read_stage, write_stage) in enumerate(
            [(new_a, 1, 2), (new_b, 2, 3), (new_c, 3, 3), (new_d, 2, 2)]
        ):
            m.submodules["abcd"[row]] = memory = Memory(
                shape=WORD_BITS, depth=4, init=[], attrs={"ram_style": "distributed"}
            )
            read_port, write_port = memory.read_port(domain="comb"), memory.write_port()
            m.d.comb += [
                read_port.addr.eq(add_address_register(row, read_stage)),
                self.column[row].eq(read_port.data),
                write_port.addr.eq(
                    read_port.addr if read_stage == write_stage else add_address_register(row, write_stage)
                ),
                write_port.data.eq(Mux(mixing[write_stage], new_word, self.write_word)),
                write_port.en.eq(mixing[write_stage] | self.write[row]),
            ]
        return m
