"""The netlist's side of the comparison: a literal for each net."""

from collections import defaultdict
from collections.abc import Generator, Iterable

from ....soc.support.errors import BuildError
from .logic import FALSE, MUX, OR, TRUE, XOR, Definition, Evaluator, Literal, LogicGraph
from .netlist import Netlist, Primitive, Signal
from .primitives import lut_ram

FLIP_FLOP_TYPES = {f"FD{kind}E{edge}" for kind in "RSCP" for edge in ("", "_1")}
PAD_TYPES = {"IBUF", "OBUF", "OBUFT", "IOBUF"}
HARD_BLOCK_TYPES = {"DSP48E1", "RAMB18E1", "RAMB36E1", "PLLE2_ADV"}
_LUT_INPUTS = {f"LUT{width}": [f"I{index}" for index in range(width)] for width in range(1, 7)}
#: The inputs of each cell that has one output, and its truth table unless the INIT parameter defines it.
_GATES: dict[str, tuple[list[str], int | None]] = {
    **{name: (ports, None) for name, ports in _LUT_INPUTS.items()},
    "INV": (["I"], 0b01),
    "BUFG": (["I"], 0b10),
    "MUXF7": (["I0", "I1", "S"], MUX),
    "MUXF8": (["I0", "I1", "S"], MUX),
    "GND": ([], 0),
    "VCC": ([], 1),
}
_TYPES = {*_GATES, "CARRY4", *lut_ram.TYPES, *FLIP_FLOP_TYPES, *PAD_TYPES, *HARD_BLOCK_TYPES}

#: A net, or a CARRY4 and a stage, which stands for the carry into that stage.
_Key = Signal | tuple[Primitive, int]


class Reference:
    """The outputs of flip-flops, hard blocks, pads and the LUTs of ring oscillators are symbols."""

    def __init__(self, netlist: Netlist, graph: LogicGraph) -> None:
        self._netlist, self._graph = netlist, graph
        for cell in netlist.cells.values():
            if cell.type not in _TYPES:
                raise BuildError(f"the bitstream check does not support {cell.type}, the type of {cell.name}")
        self._drivers = {
            signal: (cell, port, index)
            for cell in netlist.cells.values()
            for port, signals in cell.outputs.items()
            for index, signal in enumerate(signals)
        }
        self.looped_luts = _find_looped_luts(netlist.cells.values())
        self._evaluator: Evaluator[_Key] = Evaluator(graph, self._define_signal)
        self._evaluator.literals |= {"0": FALSE, "1": TRUE, "x": FALSE, "z": FALSE}
        self._names = {FALSE: "constant 0", TRUE: "constant 1"}
        for signal in self._drivers:
            self._names.setdefault(self.get_literal(signal), netlist.net_names.get(signal, f"net {signal}"))
        #: The vertices below this index are the netlist's.
        self.vertex_count = len(graph.inputs)

    def get_literal(self, signal: Signal) -> Literal:
        return self._evaluator.evaluate(signal)

    def is_defined(self, signal: Signal) -> bool:
        return signal in ("0", "1") or signal in self._drivers

    def get_gate_literal(self, cell: Primitive) -> Literal:
        """Return the function of the gate `cell`, even if its output is a symbol."""
        ports, _ = _GATES[cell.type]
        return self._add_gate(cell, [self.get_literal(cell.get_signal(port)) for port in ports])

    def format_literal(self, literal: Literal) -> str:
        if literal in self._names:
            return self._names[literal]
        if literal ^ 1 in self._names:
            return f"the inverse of {self._names[literal ^ 1]}"
        return self._graph.origins[literal >> 1]

    def _define_signal(self, key: _Key) -> Definition[_Key]:
        if isinstance(key, tuple):
            return (yield from self._define_carry(*key))
        if key not in self._drivers:
            return FALSE
        cell, port, index = self._drivers[key]
        if cell.type in _GATES and cell not in self.looped_luts:
            inputs = yield from _get_literals(map(cell.get_signal, _GATES[cell.type][0]))
            return self._add_gate(cell, inputs)
        if cell.type == "CARRY4":
            if port == "CO":
                return (yield cell, index + 1)
            inputs = yield from _get_literals([cell.get_signal("S", index), (cell, index)])
            return self._graph.add_function(XOR, inputs, cell.name)
        if cell.type in lut_ram.TYPES:
            return (yield from self._define_read(cell, lut_ram.get_read_port(cell, port, index)))
        return self._graph.add_symbol(("net", key), cell.name)

    def _define_carry(self, cell: Primitive, stage: int) -> Definition[_Key]:
        if stage == 0:
            inputs = yield from _get_literals(map(cell.get_signal, ["CI", "CYINIT"]))
            return self._graph.add_function(OR, inputs, cell.name)
        keys: list[_Key] = [
            cell.get_signal("DI", stage - 1),
            (cell, stage - 1),
            cell.get_signal("S", stage - 1),
        ]
        return self._graph.add_function(MUX, (yield from _get_literals(keys)), cell.name)

    def _define_read(self, cell: Primitive, port: lut_ram.ReadPort) -> Definition[_Key]:
        address = yield from _get_literals(port.address)
        values = [
            self._graph.add_symbol(("bank", cell.name, bank), cell.name, address) for bank in port.banks
        ]
        for select in (yield from _get_literals(port.selects)):
            pairs = zip(values[::2], values[1::2], strict=True)
            values = [self._graph.add_function(MUX, [*pair, select], cell.name) for pair in pairs]
        return values[0]

    def _add_gate(self, cell: Primitive, inputs: list[Literal]) -> Literal:
        table = _GATES[cell.type][1]
        return self._graph.add_function(
            cell.get_integer("INIT") if table is None else table, inputs, cell.name
        )


def _get_literals(keys: Iterable[_Key]) -> Generator[_Key, Literal, list[Literal]]:
    literals = []
    for key in keys:
        literals.append((yield key))
    return literals


def _find_looped_luts(cells: Iterable[Primitive]) -> set[Primitive]:
    """Return the LUTs that remain when those with no LUT before them, or none after, are removed in turn."""
    luts = {cell.get_signal("O"): cell for cell in cells if cell.type in _LUT_INPUTS}
    edges = {
        (luts[signal], cell)
        for cell in luts.values()
        for signals in cell.inputs.values()
        for signal in signals
        if signal in luts
    }
    remaining = set(luts.values())
    for directed_edges in edges, {(second, first) for first, second in edges}:
        successors, predecessor_counts = defaultdict(list), dict.fromkeys(remaining, 0)
        for first, second in directed_edges:
            if first in remaining and second in remaining:
                successors[first].append(second)
                predecessor_counts[second] += 1
        removable = [cell for cell, count in predecessor_counts.items() if count == 0]
        while removable:
            remaining.remove(cell := removable.pop())
            for successor in successors[cell]:
                predecessor_counts[successor] -= 1
                if predecessor_counts[successor] == 0:
                    removable.append(successor)
    return remaining
