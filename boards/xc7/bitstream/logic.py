"""Combinational logic in a normal form, in which a netlist and a configured FPGA can be compared.

A function of up to six signals is reduced to its distinct, non-constant inputs in a fixed order, with the
inputs and output free of inversions, and is stored once (structural hashing). So pin permutations, buffers,
inverters, constants and duplicated cells change nothing, and two signals with the same literal are equal for
every input. The converse does not hold: logic that was resynthesised gets other literals.
"""

from collections.abc import Callable, Generator, Hashable, Sequence
from functools import cache
from typing import Generic, TypeVar

#: Twice the index of a vertex in a `LogicGraph`, plus 1 if it is inverted. Vertex 0 is the constant 0.
Literal = int
FALSE, TRUE = 0, 1

#: Truth tables. Input 0 is the least significant bit of the index, and MUX takes (if 0, if 1, select).
OR, XOR, MUX = 0b1110, 0b0110, 0b11001010

_ALL_ROWS = (1 << 64) - 1
#: For each input, the rows of a six-input truth table in which it is 1.
_INPUT_ROWS = [sum(1 << row for row in range(64) if row >> index & 1) for index in range(6)]

Key = TypeVar("Key", bound=Hashable)
#: Yields the key of each signal that it needs, is sent that signal's literal, and returns its own.
Definition = Generator[Key, Literal, Literal]


class LogicGraph:
    def __init__(self) -> None:
        self._vertices: dict[Hashable, int] = {}
        #: By vertex: its input literals, and a description of whatever first produced it.
        self.inputs: list[tuple[Literal, ...]] = [()]
        self.origins = ["constant"]

    def add_symbol(self, key: Hashable, origin: str, inputs: Sequence[Literal] = ()) -> Literal:
        """Return the literal of an uninterpreted function `key` of `inputs`, such as a flip-flop's output."""
        vertex = self._vertices.setdefault((key, *inputs), len(self.inputs))
        if vertex == len(self.inputs):
            self.inputs.append(tuple(inputs))
            self.origins.append(origin)
        return 2 * vertex

    def add_fault(self, description: str) -> Literal:
        """Return a literal that equals no signal of a netlist."""
        return self.add_symbol(("fault", description), description)

    def add_function(self, table: int, inputs: Sequence[Literal], origin: str) -> Literal:
        vertices = [0, *sorted({literal >> 1 for literal in inputs} - {0})]
        local_inputs = tuple(2 * vertices.index(literal >> 1) + (literal & 1) for literal in inputs)
        table, support, is_inverted = _normalise_function(table, local_inputs)
        literals = [2 * vertices[index] for index in support]
        if len(literals) > 1:
            return self.add_symbol(("table", table), origin, literals) ^ is_inverted
        return (literals[0] if literals else FALSE) ^ is_inverted


class Evaluator(Generic[Key]):
    """Evaluates signals on demand, with an explicit stack: a carry chain exceeds Python's recursion limit."""

    def __init__(self, graph: LogicGraph, define_signal: Callable[[Key], Definition[Key]]) -> None:
        self._graph, self._define_signal = graph, define_signal
        self.literals: dict[Key, Literal] = {}

    def evaluate(self, key: Key) -> Literal:
        if key in self.literals:
            return self.literals[key]
        stack = {key: self._define_signal(key)}
        literal = None
        while stack:
            current = next(reversed(stack))
            try:
                needed = next(stack[current]) if literal is None else stack[current].send(literal)
            except StopIteration as stop:
                literal = self.literals[current] = stop.value
                stack.popitem()
                continue
            literal = self.literals.get(needed)
            if needed in stack:
                literal = self._graph.add_fault(f"a combinational loop through {needed}")
            elif literal is None:
                stack[needed] = self._define_signal(needed)
        return self.literals[key]


def restrict_input(table: int, index: int, value: int) -> int:
    """Return the 64-row `table` with the input `index` fixed at `value`."""
    rows = (table >> (value << index)) & ~_INPUT_ROWS[index] & _ALL_ROWS
    return rows | rows << (1 << index)


def depends_on_input(table: int, index: int) -> bool:
    return restrict_input(table, index, 0) != table


@cache
def _normalise_function(table: int, inputs: tuple[Literal, ...]) -> tuple[int, tuple[int, ...], int]:
    """Return the normal form's table, the vertices (1 to 6) that it depends on, and its output inversion."""
    table = _compose_table(table, inputs)
    support = tuple(index + 1 for index in range(6) if depends_on_input(table, index))
    compacted = [2 * (support.index(vertex) + 1) if vertex in support else FALSE for vertex in range(1, 7)]
    table = _compose_table(table, compacted)
    return (table ^ _ALL_ROWS, support, 1) if table & 1 else (table, support, 0)


def _compose_table(table: int, inputs: Sequence[Literal]) -> int:
    """Return the 64-row table, over the vertices 1 to 6, of `table` applied to `inputs`."""
    cofactors = [_ALL_ROWS * (table >> row & 1) for row in range(1 << len(inputs))]
    for literal in inputs:
        rows = (_INPUT_ROWS[(literal >> 1) - 1] if literal > TRUE else 0) ^ _ALL_ROWS * (literal & 1)
        cofactors = [
            low & ~rows | high & rows for low, high in zip(cofactors[::2], cofactors[1::2], strict=True)
        ]
    return cofactors[0]
