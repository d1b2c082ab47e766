import itertools
import random

from eccsoc.boards.xc7.bitstream.logic import (
    FALSE,
    MUX,
    TRUE,
    XOR,
    Evaluator,
    LogicGraph,
    depends_on_input,
    restrict_input,
)


def create_graph(symbol_count):
    graph = LogicGraph()
    return graph, [graph.add_symbol(index, f"input {index}") for index in range(symbol_count)]


def test_add_function_literals_equal_only_for_equal_functions():
    """Covers pin permutations, repeated pins, inverted pins and constants, against exhaustive evaluation."""
    generator = random.Random(1)
    graph, symbols = create_graph(3)
    choices = [FALSE, TRUE, *symbols, *(symbol ^ 1 for symbol in symbols)]
    pairs = set()
    for _ in range(3000):
        inputs = generator.choices(choices, k=generator.randint(0, 6))
        table = generator.getrandbits(1 << len(inputs))
        outputs = []
        for assignment in itertools.product((0, 1), repeat=3):
            values = [0, *assignment]
            row = sum((values[literal >> 1] ^ literal & 1) << pin for pin, literal in enumerate(inputs))
            outputs.append(table >> row & 1)
        pairs.add((graph.add_function(table, inputs, "LUT"), tuple(outputs)))
    literals, functions = zip(*pairs, strict=True)
    assert len(set(literals)) == len(set(functions)) == len(pairs) > 200


def test_add_function_distinguishes_each_row_of_six_inputs():
    graph, symbols = create_graph(6)
    table = 0x9E3779B97F4A7C15
    tables = [table, *(table ^ 1 << row for row in range(64))]
    assert len({graph.add_function(table, symbols, "LUT") for table in tables}) == 65


def test_add_function_collapses_buffers():
    graph, (first, second) = create_graph(2)
    assert graph.add_function(XOR, [first, TRUE], "inverter") == first ^ 1
    assert graph.add_function(MUX, [first, second, FALSE], "mux") == first


def test_restrict_input_removes_dependency():
    table = restrict_input(0xCACACACACACACACA, 2, 1)
    assert table == 0xCCCCCCCCCCCCCCCC
    assert [depends_on_input(table, index) for index in range(3)] == [False, True, False]


def test_evaluator_exceeds_recursion_limit():
    graph, (symbol,) = create_graph(1)

    def define_signal(index):
        return (yield index - 1) ^ 1 if index else symbol

    assert Evaluator(graph, define_signal).evaluate(5001) == symbol ^ 1


def test_evaluator_reports_loop():
    graph = LogicGraph()

    def define_signal(index):
        return (yield (index + 1) % 3)

    assert graph.origins[Evaluator(graph, define_signal).evaluate(0) >> 1] == "a combinational loop through 0"
