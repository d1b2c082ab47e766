"""A ROM of precomputed points. It has no cache, so a read takes the same time at every address."""

from collections.abc import Callable
from functools import reduce
from itertools import chain, cycle, islice
from operator import xor
from typing import ClassVar

from amaranth import Cat, Const, Module, Mux, ShapeLike, Signal, Value
from amaranth.lib.memory import Memory

from ...compiler.opcode import Opcode
from ...compiler.target import Timing, UnitTimings
from ...curves.base_table import Table
from .unit import Unit

MAX_ENTRY_LENGTH = 3


class TableUnit(Unit):
    """`Opcode.LOOK_UP` reads one element of the entry that `digit` selects in the current row.

    A pulse on `advance_row` selects the next row, or row 0 if it is the first pulse after the wipe. If each
    row's second half is its first half, reversed and XORed with constant masks, only the first is stored.
    `failed` is low only in the last row.
    """

    #: The stages are the address, the block RAM, an output register and the write.
    TIMINGS: ClassVar[UnitTimings] = {
        Opcode.LOOK_UP.format_mnemonic(index): Timing(4) for index in range(MAX_ENTRY_LENGTH)
    }

    def __init__(
        self, table: Table, bits: int, encode_element: Callable[[Value], Value], element_shape: ShapeLike
    ) -> None:
        super().__init__(list(self.TIMINGS)[: len(table[0][0])], operand=0, result=element_shape)
        self._table, self._bits, self._encode_element = table, bits, encode_element
        self.digit = Signal(range(len(table[-1])))
        self.advance_row = Signal()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        starts = self.start.as_value()
        mirror_masks = _find_mirror_masks(self._table)
        index_bits = len(self.digit) - 1 if mirror_masks else len(self.digit)
        rows = [islice(cycle(row), 1 << index_bits) for row in self._table]
        contents = [element for column in zip(*chain(*rows), strict=True) for element in column]
        m.submodules.rom = rom = Memory(shape=self._bits, depth=len(contents), init=contents)
        port = rom.read_port()

        is_mirrored = self.digit[-1] if mirror_masks else Const(0)
        entry_index = self.digit[:index_bits] ^ is_mirrored.replicate(index_bits)
        # One more than the current row's index.
        row_count = Signal(range(len(self._table) + 1))
        # For each pipeline stage, the element that a mirrored read is for, one-hot.
        mirrored_reads = [Signal(len(starts), name="mirrored_read") for _ in range(2)]
        m.d.sync += [row_count.eq(row_count + self.advance_row), port.addr.eq(0)]
        m.d.sync += [
            mirrored_reads[0].eq(Mux(is_mirrored, starts, 0)),
            mirrored_reads[1].eq(mirrored_reads[0]),
        ]
        for index, start in enumerate(starts):
            with m.If(start):
                m.d.sync += port.addr.eq(Cat(entry_index, row_count + (index * len(self._table) - 1)))
        element = Signal(self._bits)
        masks = (Mux(enable, mask, 0) for enable, mask in zip(mirrored_reads[1], mirror_masks, strict=False))
        m.d.sync += element.eq(reduce(xor, masks, port.data))
        m.d.comb += [
            self.result.eq(self._encode_element(element)),
            self.failed.eq(row_count != len(self._table)),
        ]
        return m


def _find_mirror_masks(table: Table) -> tuple[int, ...]:
    """Return the XOR of each element of an entry with its mirror entry's, or () if that is not constant."""
    pairs = (
        pair for row in table if 2 * len(row) > len(table[-1]) for pair in zip(row, row[::-1], strict=True)
    )
    masks = {tuple(map(xor, *pair)) for pair in pairs}
    return masks.pop() if len(masks) == 1 else ()
