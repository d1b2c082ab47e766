"""Steps through the microcode, and decodes its words into the datapath's control signals."""

# mypy: disable-error-code="valid-type"
from collections.abc import Callable

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ..commands.program import Program
from ..compiler.microcode import WIPE_ADDRESS, Microcode, Word

#: Returns a control signal's value for a word and a swap bit.
ControlFunction = Callable[[Word, int], int]


class Sequencer(wiring.Component):
    """No address depends on data: `swap` and the mask bits only select among a word's sets of controls.

    The ROM holds only the columns that `add_control` requires, and holds equal columns once.
    """

    start: In(1)
    program: In(Program)
    abort: In(1)
    busy: Out(1, init=1)
    swap: In(1)
    mask_bit: In(1)
    previous_mask_bit: In(1)
    advance_scalar: Out(1)
    #: The ROM's output is the idle word.
    idle: Out(1)

    def __init__(self, microcode: Microcode) -> None:
        self._microcode = microcode
        self._columns: dict[tuple[int, ...], Signal] = {}
        self._controls: list[tuple[Signal, Value]] = []
        super().__init__()
        self._use_swapped_word = Signal()

    def add_control(self, name: str, get_value: ControlFunction) -> Signal:
        """Return a register that holds `get_value(word, swap)` in the cycle in which `word` executes."""

        def add_variant(mask_bit: int) -> Value:
            if_clear = self._add_field(lambda word: get_value(word.select_variant(mask_bit), 0))
            if_set = self._add_field(lambda word: get_value(word.select_variant(mask_bit), 1))
            return Mux(self.swap, if_set, if_clear)

        value = Mux(self._use_swapped_word, add_variant(1), add_variant(0))
        signal = Signal(len(value), name=name)
        self._controls.append((signal, value))
        return signal

    def _add_field(self, get_value: Callable[[Word], int]) -> Value:
        """Return `get_value(word)` directly from the ROM, one cycle before `word` executes."""
        values = [int(get_value(word)) for word in self._microcode.words]
        columns = [
            tuple(value >> bit & 1 for value in values) for bit in range(max(values).bit_length() or 1)
        ]
        return Cat(
            self._columns.setdefault(column, Signal(name="column"))
            if len(set(column)) > 1
            else Const(column[0], 1)
            for column in columns
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        microcode = self._microcode
        idle = self._add_field(lambda word: word is microcode.words[microcode.idle_address])
        ends_loop = self._add_field(lambda word: word.loop is not None)
        jumps_to_wipe = self._add_field(lambda word: word.jumps_to_wipe)
        jump_address = self._add_field(_get_jump_address)
        repeat_count = self._add_field(lambda word: word.loop[1] if word.loop else 0)
        wait_cycles = self._add_field(lambda word: word.wait_cycles)
        advances_scalar = self._add_field(lambda word: word.advances_scalar)
        uses_previous_mask_bit = self._add_field(lambda word: word.uses_previous_mask_bit)
        m.d.comb += [
            self.advance_scalar.eq(advances_scalar),
            self._use_swapped_word.eq(Mux(uses_previous_mask_bit, self.previous_mask_bit, self.mask_bit)),
            self.idle.eq(idle),
        ]

        rows = [
            sum(bit << index for index, bit in enumerate(row)) for row in zip(*self._columns, strict=True)
        ]
        m.submodules.rom = rom = Memory(
            shape=len(self._columns), depth=len(rows), init=rows, attrs={"rom_style": "block"}
        )
        port = rom.read_port()
        m.d.comb += Cat(self._columns.values()).eq(port.data)
        m.d.sync += [signal.eq(value) for signal, value in self._controls]

        iteration = Signal(len(repeat_count))
        wait_counter, current_address = Signal(len(wait_cycles)), Signal.like(port.addr)
        restart = Signal(init=1)
        m.d.sync += [current_address.eq(port.addr), wait_counter.eq(0), restart.eq(self.abort)]
        m.d.sync += self.busy.eq(~idle | self.start | self.abort | restart)
        with m.If(restart):
            m.d.comb += port.addr.eq(0)
            m.d.sync += iteration.eq(0)
        with m.Elif(idle):
            m.d.comb += port.addr.eq(microcode.idle_address)
            for program, address in microcode.entry_addresses.items():
                with m.If(self.start & (self.program == program)):
                    m.d.comb += port.addr.eq(address)
        with m.Elif(wait_counter != wait_cycles):
            m.d.comb += port.addr.eq(current_address)
            m.d.sync += wait_counter.eq(wait_counter + 1)
        with m.Elif(jumps_to_wipe | (ends_loop & (iteration != repeat_count))):
            m.d.comb += port.addr.eq(jump_address)
            m.d.sync += iteration.eq(Mux(ends_loop, iteration + 1, 0))
        with m.Else():
            m.d.comb += port.addr.eq(current_address + 1)
            with m.If(ends_loop):
                m.d.sync += iteration.eq(0)
        return m


def _get_jump_address(word: Word) -> int:
    if word.loop:
        return word.loop[0]
    return WIPE_ADDRESS if word.jumps_to_wipe else 0
