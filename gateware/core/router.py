"""Builds multiplexers over only the routes that the microcode uses, and builds each route's logic once."""

from collections.abc import Callable
from itertools import product

from amaranth import Module, Mux, Shape, Signal, Value

from ..backends.base import Backend
from ..backends.binary.lut_network import LUT_LAYER_PREFIX
from ..compiler.microcode import ZERO, Route, Source, Word
from ..compiler.opcode import Opcode
from .sequencer import ControlFunction

#: Returns the route that a port needs for a word and a swap bit, or None if any route will do.
RouteSelector = Callable[[Word, int], Route | None]
#: A multiplexer's inputs, each keyed by the routes that it can carry.
MuxInputs = dict[tuple[Route, ...], Value]
#: A multiplexer with this many inputs fills a LUT.
LUT_MUX_INPUT_COUNT = 4


class Router:
    """`add_control` is `Sequencer.add_control`."""

    def __init__(
        self, m: Module, backend: Backend, add_control: Callable[[str, ControlFunction], Signal]
    ) -> None:
        self.m, self.backend, self.add_control = m, backend, add_control
        self.width = Shape.cast(backend.element_shape).width
        #: The value of each route. A `Source` must be entered here before any route reads it.
        self.values: dict[Route, Value] = {}
        self._layer_count = 0

    def list_routes(self, selector: RouteSelector) -> list[Route]:
        """Return the distinct routes that `selector` returns over all words, mask bits and swap bits."""
        cases = product(self.backend.microcode.words, (0, 1), (0, 1))
        routes = (selector(word.select_variant(mask_bit), swap) for word, mask_bit, swap in cases)
        return list(dict.fromkeys(route for route in routes if route))

    def build_selector(self, name: str, selector: RouteSelector) -> Value:
        """Return the value of the route that `selector` selects in each cycle.

        The logic is a tree of full LUTs with separate controls. A multiplier's result enters at the root.
        """
        routes = self.list_routes(selector) or [ZERO]
        constants = [route for route in routes if route.kind is Opcode.CONSTANT]
        inputs: MuxInputs = {(route,): self._build_route(route) for route in routes if route not in constants}
        if constants:
            constant_inputs: MuxInputs = {(route,): self._build_route(route) for route in constants}
            inputs[tuple(constants)] = self._build_mux(name, selector, constant_inputs)
        while len(inputs) > 1:
            earliest_first = sorted(
                inputs, key=lambda group: (any(map(_reads_multiplier, group)), len(group))
            )
            groups = earliest_first[:LUT_MUX_INPUT_COUNT]
            mux_inputs = {group: inputs.pop(group) for group in groups}
            is_full_lut = len(groups) == LUT_MUX_INPUT_COUNT
            inputs[sum(groups, ())] = self._build_mux(name, selector, mux_inputs, keep_hierarchy=is_full_lut)
        return inputs.popitem()[1]

    def _build_route(self, route: Route) -> Value:
        if route not in self.values:
            assert isinstance(route.kind, Opcode)
            arguments = [self._build_route(argument) for argument in route.arguments]
            if route.kind is Opcode.CONSTANT:
                value = self.backend.encode_element(route.value)
            elif route.kind is Opcode.SELECT:
                value = Mux(self.add_control("swap", lambda _, swap: swap), arguments[1], arguments[0])
            else:
                value = self.backend.direct_operators[route.kind](*arguments)
            self.values[route] = Signal(self.width, name=route.kind.value)
            self.m.d.comb += self.values[route].eq(value)
        return self.values[route]

    def _build_mux(
        self, name: str, selector: RouteSelector, inputs: MuxInputs, keep_hierarchy: bool = False
    ) -> Value:
        def get_input_index(word: Word, swap: int) -> int:
            route = selector(word, swap)
            return next((index for index, group in enumerate(inputs) if route in group), 0)

        values = list(inputs.values())
        if len(values) == 1:
            return values[0]
        for bit in self.add_control(name, get_input_index):
            pairs = [values[first : first + 2] for first in range(0, len(values), 2)]
            values = [Mux(bit, pair[1], pair[0]) if len(pair) == 2 else pair[0] for pair in pairs]
        m, output = self.m, Signal(self.width, name=name)
        if keep_hierarchy:
            self._layer_count += 1
            self.m.submodules[f"{LUT_LAYER_PREFIX}{self._layer_count}"] = m = Module()
        m.d.comb += output.eq(values[0])
        return output


def _reads_multiplier(route: Route) -> bool:
    if route.kind is Source.UNIT:
        return str(route.value).startswith("multiplier")
    return any(map(_reads_multiplier, route.arguments))
