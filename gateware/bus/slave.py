"""The Wishbone slave of every peripheral: the handshake, the address decoder and the read multiplexer."""

from collections.abc import Mapping

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.utils import exact_log2

from .registers import WORD_BITS, WORD_BYTES, Register, RegisterMap, count_words, get_word_offset


def pack_fields(register: Register, **field_values: Value | int) -> Value:
    """Return a word of `register` with the fields in `field_values`, and zeros elsewhere."""
    word = Value.cast(0)
    for field_name, value in field_values.items():
        word |= Value.cast(value).shift_left(register[field_name].shift)
    return word


class WishboneSlave:
    """Adds a slave for `register_map` on the port `wb` to the module `m`.

    An access is decoded in one cycle and executed in the next, in which its strobes are high. It is not
    decoded while `stall` is high. With `is_pipelined`, `ack` follows one cycle after the strobes and the
    write data is registered. Otherwise `ack` coincides with them.

    With `uses_byte_selects`, a write of fewer than 4 bytes raises no write strobe. Otherwise it is treated
    as a write of the full word.
    """

    def __init__(
        self,
        m: Module,
        wb: wiring.PureInterface,
        register_map: RegisterMap,
        *,
        is_pipelined: bool = True,
        uses_byte_selects: bool = True,
    ) -> None:
        self._m, self._wb, self._register_map, self._is_pipelined = m, wb, register_map, is_pipelined
        self.stall = Signal(name="stall")
        #: High in the cycle in which an access is decoded.
        self.request = Signal(name="request")
        self.is_word_write = wb.we & wb.sel.all() if uses_byte_selects else wb.we
        #: The data of a write, valid while its strobe is high.
        self.write_data = wb.dat_w
        #: The read data is the OR of these terms. Each is zero unless its register is addressed.
        self._read_terms: list[Value] = []

        if is_pipelined:
            executing = Signal()
            m.d.comb += self.request.eq(wb.cyc & wb.stb & ~executing & ~wb.ack & ~self.stall)
            m.d.sync += [executing.eq(self.request), wb.ack.eq(executing)]
            # The register is cleared after one cycle, since the word may be secret.
            self.write_data = Signal(WORD_BITS, name="write_data")
            m.d.sync += self.write_data.eq(Mux(self.request, wb.dat_w, 0))
        else:
            m.d.comb += self.request.eq(wb.cyc & wb.stb & ~wb.ack & ~self.stall)
            m.d.sync += wb.ack.eq(self.request)

    def is_addressed(self, register: Register, coordinate_index: int = 0, word_index: int = 0) -> Value:
        """Return whether the address selects `register`, or the indicated word of that register window."""
        register_map = self._register_map
        if register not in register_map.registers:
            raise ValueError(f"register {register.name} is not in the register map {register_map.name}")
        low_bit = exact_log2(register_map.alignment_bytes // WORD_BYTES)
        high_bit = exact_log2(register_map.size_bytes // WORD_BYTES)
        offset = get_word_offset(register, coordinate_index, word_index)
        return self._wb.adr[low_bit:high_bit] == offset // register_map.alignment_bytes

    def is_in_window(self, window: Register, coordinate_index: int, word_count: int) -> Value:
        """Return whether the address selects one of the first `word_count` words of a coordinate."""
        return Cat(self.is_addressed(window, coordinate_index, index) for index in range(word_count)).any()

    def create_strobe(self, name: str, condition: Value) -> Signal:
        """Return a signal that is high while an access executes that met `condition` when it was decoded."""
        strobe = Signal(name=name)
        self._m.d.sync += strobe.eq(self.request & condition)
        return strobe

    def create_write_strobe(self, register: Register, enable: Value | int = 1) -> Signal:
        """Return the strobe of the writes to `register` that are decoded while `enable` is high."""
        condition = self.is_word_write & enable & self.is_addressed(register)
        return self.create_strobe(f"write_{register.name.lower()}", condition)

    def create_read_strobe(self, register: Register) -> Signal:
        return self.create_strobe(f"read_{register.name.lower()}", ~self._wb.we & self.is_addressed(register))

    def add_write_window(
        self, window: Register, coordinate_index: int, target: Value, enable: Value | int = 1
    ) -> None:
        """Store each word that is written to a coordinate of `window` in `target`, if `enable` is high."""
        for index in range(count_words(len(target))):
            condition = self.is_word_write & enable & self.is_addressed(window, coordinate_index, index)
            with self._m.If(self.create_strobe(f"write_{window.name.lower()}", condition)):
                self._m.d.sync += target[WORD_BITS * index :][:WORD_BITS].eq(self.write_data)

    def add_read_register(self, register: Register, value: Value) -> Value:
        """Make `register` read `value`, and return the condition under which `value` is sampled.

        In a pipelined slave, that is the strobe of the register's reads.
        """
        is_selected = self.create_read_strobe(register) if self._is_pipelined else self.is_addressed(register)
        self._read_terms.append(Mux(is_selected, value, 0))
        return is_selected

    def add_read_window(
        self, window: Register, coordinate_index: int, value: Value, enable: Value | int = 1
    ) -> None:
        """Make a coordinate of `window` read `value` while `enable` is high, and zero otherwise."""
        if not self._is_pipelined:
            raise ValueError(f"the read window {window.name} needs a slave with is_pipelined=True")
        word_count = count_words(len(value))
        word_index = Signal(range(word_count))
        self._m.d.sync += word_index.eq(self._wb.adr)
        condition = ~self._wb.we & self.is_in_window(window, coordinate_index, word_count) & enable
        is_selected = self.create_strobe(f"read_{window.name.lower()}", condition)
        self._read_terms.append(Mux(is_selected, value.word_select(word_index, WORD_BITS), 0))

    def drive_read_data(self, register_values: Mapping[Register, Value]) -> None:
        """Add the read registers `register_values`, and drive `dat_r` from all of them. Call this last."""
        for register, value in register_values.items():
            self.add_read_register(register, value)
        read_data = Value.cast(0)
        for term in self._read_terms:
            read_data |= term
        self._m.d.sync += self._wb.dat_r.eq(read_data)
