"""The unit for the operations that need a fully reduced operand: output, and inversion by divsteps."""

from amaranth import Module, Signal

from ...compiler.bounds import Bounds
from ...compiler.divsteps_bounds import split_wide_limbs
from ...compiler.limbs import LIMB_BITS, LIMB_COUNT
from ...compiler.opcode import Opcode
from ...compiler.target import Timing, UnitTimings
from ..common.unit import Unit
from .divsteps import DivstepsInverter
from .limb_signals import get_limb_layout, pack_limbs
from .reducer import LimbReducer


class LimbOutputUnit(Unit):
    """`point` holds the reduced operand until the next operation. An output's check fails if it is zero."""

    def __init__(self, bounds: Bounds, *, has_inverter: bool) -> None:
        self._operand_bounds, self._has_inverter = bounds.operand, has_inverter
        super().__init__(
            self.get_timings(has_inverter=has_inverter),
            operand=get_limb_layout(bounds.operand),
            result=get_limb_layout(bounds.stored),
            point=LIMB_COUNT * LIMB_BITS,
        )

    @staticmethod
    def get_timings(*, has_inverter: bool) -> UnitTimings:
        latencies = {Opcode.OUTPUT.format_mnemonic("u"): LimbReducer.LATENCY + 1}
        if has_inverter:
            latencies[Opcode.INVERT] = LimbReducer.LATENCY + DivstepsInverter.LATENCY
        return {mnemonic: Timing(latency, interval=latency) for mnemonic, latency in latencies.items()}

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.reducer = reducer = LimbReducer(self._operand_bounds)
        m.d.comb += [
            reducer.start.eq(self.start.as_value().any()),
            reducer.operand.eq(self.left),
            self.point.eq(reducer.residue),
            self.failed.eq(reducer.is_zero),
            self.parity.eq(reducer.parity),
        ]
        if self._has_inverter:
            m.submodules.inverter = inverter = DivstepsInverter()
            is_inverting = Signal()
            with m.If(reducer.start):
                m.d.sync += is_inverting.eq(self.start.invert)
            m.d.comb += [
                inverter.start.eq(is_inverting & reducer.finishing),
                inverter.operand.eq(reducer.residue),
                self.result.eq(pack_limbs(split_wide_limbs(inverter.result), self.result.shape())),
            ]
        return m
