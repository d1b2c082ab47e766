"""Checks values and holds the result, for fields whose elements are stored fully reduced."""

from collections.abc import Sequence

from amaranth import Cat, Module, Mux, Signal

from ...compiler.opcode import EXACT_CHECK_OPCODES, Opcode
from ...compiler.target import Timing, UnitTimings
from ...curves.curve import Curve
from ...curves.fields import BinaryField
from .unit import Unit, get_point_layout

#: A reduction of this many bits takes two levels of LUTs.
CHUNK_BITS = 30


class OutputUnit(Unit):
    """Each `Opcode.OUTPUT` sets one coordinate of `point`, and its check fails if the value is zero."""

    def __init__(self, curve: Curve) -> None:
        self._curve = curve
        super().__init__(
            self.get_timings(curve.coordinates), operand=curve.bits, result=0, point=get_point_layout(curve)
        )

    @staticmethod
    def get_timings(coordinates: Sequence[str]) -> UnitTimings:
        outputs = map(Opcode.OUTPUT.format_mnemonic, coordinates)
        return dict.fromkeys([*outputs, *EXACT_CHECK_OPCODES], Timing(2))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        output_starts = [self.start[Opcode.OUTPUT.format_mnemonic(name)] for name in self._curve.coordinates]
        for coordinate, start in zip(self.point, output_starts, strict=True):
            with m.If(start):
                m.d.sync += coordinate.eq(self.left)
        # A full-width zero test, after the register read and the bus's adder, would be the critical path.
        chunks = [self.left[low : low + CHUNK_BITS] for low in range(0, len(self.left), CHUNK_BITS)]
        nonzero_chunks, trace, started = Signal(len(chunks)), Signal(), Signal.like(self.start)
        is_starting = self.start.as_value().any()
        m.d.sync += nonzero_chunks.eq(Mux(is_starting, Cat(chunk.any() for chunk in chunks), 0))
        m.d.sync += started.eq(self.start)
        chunk_parities = Signal(len(chunks))
        m.d.sync += chunk_parities.eq(Mux(Cat(output_starts).any(), Cat(chunk.xor() for chunk in chunks), 0))
        m.d.sync += self.parity.eq(self.parity ^ chunk_parities.xor())
        if isinstance(self._curve.field, BinaryField):
            m.d.sync += trace.eq(is_starting & (self.left & self._curve.field.trace_mask).xor())
        m.d.comb += self.failed.eq(
            Mux(started.require_zero_trace, trace, nonzero_chunks.any() == started.require_zero)
        )
        return m
