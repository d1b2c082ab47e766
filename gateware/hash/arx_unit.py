"""The ARX unit: a Wishbone slave that initialises the rounds, runs them, and applies the feed-forward."""

# mypy: disable-error-code="valid-type"
from amaranth import Array, Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In

from ..bus.ports import WISHBONE
from ..bus.registers import WORD_BITS, WORD_BYTES, to_words
from ..bus.slave import WishboneSlave
from .arx_registers import COMMAND, MESSAGE, REGISTER_MAP, STATE, WINDOW_WORDS, Function
from .arx_rounds import DRAIN_CYCLES, STEP_COUNT, ArxRounds

BLAKE2S_IV = (0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A, 0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19)
#: The rounds' initial state is the XOR of `STATE` and these words.
CONSTANTS = {
    Function.BLAKE2S: (*[0] * 8, *BLAKE2S_IV),
    Function.CHACHA20: (*to_words(int.from_bytes(b"expand 32-byte k", "little"), 4), *[0] * 12),
}


class ArxUnit(wiring.Component):
    """`ack` comes in an access's second cycle, or stalls until the running block is done, so nothing polls.

    A block's last cycles wipe everything but its result, which a read wipes. A reset wipes everything.
    """

    wb: In(WISHBONE)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        wb = self.wb
        bus = WishboneSlave(m, wb, REGISTER_MAP, is_pipelined=False, uses_byte_selects=False)
        reading = bus.create_read_strobe(STATE)
        writing, starting = bus.create_write_strobe(STATE), bus.create_write_strobe(COMMAND)
        m.submodules.rounds = rounds = ArxRounds()
        cycle_count, chacha = Signal(range(STEP_COUNT + DRAIN_CYCLES)), rounds.chacha
        m.d.comb += rounds.step.eq(cycle_count)

        # These control the word at `word_index`, one cycle behind the state machine.
        word_index, message_index = Signal(range(WINDOW_WORDS)), Signal(range(WINDOW_WORDS))
        loading, finishing, storing_result = Signal(), Signal(), Signal()
        message_bytes = Signal(WORD_BYTES)
        strobes = Cat(loading, finishing, storing_result, message_bytes)
        m.d.sync += [
            strobes.eq(0),
            cycle_count.eq(cycle_count + 1),
            word_index.eq(cycle_count),
            message_index.eq(cycle_count),
        ]

        def exit_after(duration: int, state: str) -> None:
            with m.If(cycle_count == duration - 1):
                m.d.sync += cycle_count.eq(0)
                m.next = state

        # LUT RAM has no reset, so a reset enters FINISH, which then wipes the result too.
        has_had_command = Signal()
        with m.FSM(init="FINISH") as fsm:
            with m.State("IDLE"):
                m.d.sync += [cycle_count.eq(0), word_index.eq(wb.adr), message_index.eq(wb.adr)]
                with m.If(bus.request & wb.we & bus.is_addressed(MESSAGE)):
                    m.d.sync += message_bytes.eq(wb.sel)
                with m.If(starting):
                    function = COMMAND["FUNCTION"].extract(bus.write_data)
                    m.d.sync += [chacha.eq(function == Function.CHACHA20), has_had_command.eq(1)]
                    m.next = "LOAD"
            with m.State("LOAD"):
                m.d.sync += loading.eq(1)
                exit_after(WINDOW_WORDS, "MIX")
            with m.State("MIX"):
                m.d.comb += rounds.mix.eq(cycle_count < STEP_COUNT)
                m.d.sync += message_index.eq(rounds.message_index)
                exit_after(STEP_COUNT + DRAIN_CYCLES, "FINISH")
            with m.State("FINISH"):
                m.d.sync += [
                    finishing.eq(1),
                    message_bytes.eq(-1),
                    storing_result.eq(has_had_command & (chacha | ~cycle_count[3])),
                ]
                exit_after(WINDOW_WORDS, "IDLE")
        m.d.comb += bus.stall.eq(~fsm.ongoing("IDLE"))

        def add_memory(name: str, address: Signal, granularity: int | None = None) -> tuple[Signal, ...]:
            """Add a LUT RAM at `address`, and return its read data, write data and write enable."""
            m.submodules[name] = memory = Memory(
                shape=WORD_BITS, depth=WINDOW_WORDS, init=[], attrs={"ram_style": "distributed"}
            )
            read_port = memory.read_port(domain="comb")
            write_port = memory.write_port(granularity=granularity)
            m.d.comb += [read_port.addr.eq(address), write_port.addr.eq(address)]
            return read_port.data, write_port.data, write_port.en

        message, new_message, write_message = add_memory("message", message_index, granularity=8)
        m.d.comb += [
            rounds.message.eq(message),
            new_message.eq(Mux(finishing, 0, bus.write_data)),
            write_message.eq(message_bytes),
        ]

        state, new_state, write_state = add_memory("state", word_index)
        constants = Array(Const(word, WORD_BITS) for function in Function for word in CONSTANTS[function])
        initial, row = state ^ constants[Cat(word_index, chacha)], word_index[2:]
        mixed = rounds.column[row]
        result = Mux(chacha, initial + mixed, state ^ mixed ^ Mux(row[0], rounds.column[3], rounds.column[2]))
        m.d.comb += [
            rounds.write_word.eq(Mux(loading, initial, 0)),
            rounds.write.eq((loading | finishing) << row),
            new_state.eq(Mux(storing_result, result, Mux(writing, bus.write_data, 0))),
            write_state.eq(finishing | reading | writing),
            wb.dat_r.eq(Mux(reading, state, 0)),
        ]
        return m
