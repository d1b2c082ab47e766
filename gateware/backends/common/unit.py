"""The interface between a functional unit and the datapath."""

from collections.abc import Callable, Iterable

from amaranth import Module, ShapeLike, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...curves.curve import Curve


def get_point_layout(curve: Curve) -> data.ArrayLayout:
    return data.ArrayLayout(32 * curve.element_words, len(curve.coordinates))


class Unit(wiring.Component):
    """A functional unit with fixed latencies and no back-pressure.

    The wipe holds the unit in reset with zeros on its ports, and a register without a reset must have lost
    its value by the end of the wipe. The exception is the unit that holds the command's result, which is
    reset when the result is cleared.

    Members
    -------
    start
        One field for each of `mnemonics`. A pulse starts that operation.
    left, right
        The operands, valid only in the cycle of the pulse.
    random_bit
        For a unit that masks a register. The result does not depend on it.
    result, failed
        The result, and whether the operation's check failed. Valid only in the last cycle of the latency.
    point, parity
        In the unit that holds it, the command's result, and the parity of the values written to it.
    """

    def __init__(
        self, mnemonics: Iterable[str], *, operand: ShapeLike, result: ShapeLike, point: ShapeLike = 0
    ) -> None:
        super().__init__(
            {
                "start": In(data.StructLayout(dict.fromkeys(map(str, mnemonics), 1))),
                "left": In(operand),
                "right": In(operand),
                "random_bit": In(1),
                "result": Out(result),
                "failed": Out(1),
                "point": Out(point),
                "parity": Out(1),
            }
        )


class CombinationalUnit(Unit):
    """A stateless unit, whose result is `function(left, right)` in the same cycle."""

    def __init__(
        self, function: Callable[[Value, Value], Value], *, operand: ShapeLike, result: ShapeLike
    ) -> None:
        super().__init__([], operand=operand, result=result)
        self._function = function

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.d.comb += self.result.eq(self._function(self.left, self.right))
        return m
