"""A partial zero test of a lazy element modulo 2^255 - 19, which avoids the latency of a full reduction.

A representation of zero equals the prime times its top limb's rounded carry. After that multiple is
subtracted, the two lowest limbs are zero. One nonzero value in 2^34 also passes, so the unit implements only
`Opcode.CHECK_FAULT`, and not the exact `Opcode.REQUIRE_ZERO`.
"""

from amaranth import Module, Mux

from ...compiler.bounds import LimbBounds
from ...compiler.graph import CompileError
from ...compiler.interval import Interval
from ...compiler.limbs import LIMB_BITS, multiply_by_19
from ...compiler.opcode import Opcode
from ...compiler.target import Timing
from ..common.unit import Unit
from .limb_signals import assign_bounded, get_limb_layout, get_limbs

#: The lower limbs must total less than half of 2^255, so that rounding the top limb finds the multiple.
MAX_LIMB_WIDTH = 2 * LIMB_BITS - 1
_TWO_LIMBS = Interval.from_signed_width(2 * LIMB_BITS)


class FaultCheckUnit(Unit):
    """Its registers hold zeros between operations, because they would leak the ladder's operands."""

    TIMING = Timing(4)

    def __init__(self, operand_bounds: LimbBounds) -> None:
        limb_width = max(bound.signed_bits for bound in operand_bounds)
        if limb_width > MAX_LIMB_WIDTH:
            raise CompileError(
                f"a check_fault operand has a {limb_width}-bit limb; the maximum is {MAX_LIMB_WIDTH} bits"
            )
        self._bounds = operand_bounds
        super().__init__([Opcode.CHECK_FAULT], operand=get_limb_layout(operand_bounds), result=0)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        limbs = [Mux(self.start.check_fault, limb, 0) for limb in get_limbs(self.left)]
        first, second, top = (assign_bounded(m.d.sync, limbs[i], self._bounds[i], "limb") for i in (0, 1, -1))
        multiple = (top.shift_right(LIMB_BITS - 1) + 1).shift_right(1)
        terms = first + second.shift_left(LIMB_BITS), multiply_by_19(multiple)
        low, wrapped = (assign_bounded(m.d.sync, term, _TWO_LIMBS, "term") for term in terms)
        m.d.comb += self.failed.eq(assign_bounded(m.d.sync, low + wrapped, _TWO_LIMBS, "remainder").any())
        return m
