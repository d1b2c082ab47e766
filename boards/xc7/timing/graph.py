"""The timing graph: a design's pins, the arcs between them, and where each clock's paths start and end."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..cells import Cell, Net
from ..device import Floats, Indices
from .cell_delays import TIMED_KINDS, CellTiming
from .sdf import Delay

#: A cell's name and one of its ports.
Pin = tuple[str, str]
#: A net's driver and one of its sinks.
Connection = tuple[Pin, Pin]

#: The columns of `Endpoints.values` for captures.
SETUP, FAST_HOLD, SLOW_HOLD = range(3)


@dataclass(frozen=True)
class Endpoints:
    """The launching outputs, or the capturing inputs, of one clock."""

    pins: Indices
    #: The clock input of each.
    clock_pins: Indices
    #: A launch's clock-to-output delay, or a capture's setup and hold times.
    values: Floats


@dataclass(frozen=True)
class Clock:
    launches: Endpoints
    captures: Endpoints
    #: By cell name, the shortest period that the cell's internal paths allow.
    internal_periods_ns: dict[str, float]


@dataclass(frozen=True)
class TimingGraph:
    """The first arcs are `connections`, in order. The others are within cells."""

    pins: list[Pin]
    connections: list[Connection]
    sources: Indices
    destinations: Indices
    #: The delays of the arcs within cells.
    cell_delays: Floats
    #: Groups of arcs, each after all that lead to it. Those in combinational loops are in none.
    levels: list[Indices]
    #: By the name of the clock's net.
    clocks: dict[str, Clock]
    #: The names of the cells in combinational loops.
    looped_cells: set[str]


#: Arcs, with the pins at which they start and end. No two end at the same pin.
ArcBatch = tuple[Indices, Indices, Indices]


class Cone:
    """The arcs of `graph` that are on a path from one of `start_pins` to one of `end_pins`."""

    def __init__(self, graph: TimingGraph, start_pins: Indices, end_pins: Indices) -> None:
        self._graph = graph
        levels = self._select_reached(graph.levels, start_pins, graph.sources, graph.destinations)
        self._levels = self._select_reached(levels[::-1], end_pins, graph.destinations, graph.sources)[::-1]
        self.arcs = np.concatenate([np.empty(0, np.int32), *self._levels])

    @cached_property
    def forward_batches(self) -> list[ArcBatch]:
        return _split_levels(self._levels, self._graph.sources, self._graph.destinations)

    @cached_property
    def backward_batches(self) -> list[ArcBatch]:
        return _split_levels(self._levels[::-1], self._graph.destinations, self._graph.sources)

    def _select_reached(
        self, levels: list[Indices], pins: Indices, starts: Indices, ends: Indices
    ) -> list[Indices]:
        is_reached = np.zeros(len(self._graph.pins), np.bool_)
        is_reached[pins] = True
        selected = []
        for level in levels:
            selected.append(level[is_reached[starts[level]]])
            is_reached[ends[selected[-1]]] = True
        return selected


def _split_levels(levels: list[Indices], starts: Indices, ends: Indices) -> list[ArcBatch]:
    batches = []
    for level in levels:
        arcs = level[np.argsort(ends[level], kind="stable")]
        ranks = np.arange(len(arcs)) - np.searchsorted(ends[arcs], ends[arcs])
        by_rank = np.split(arcs[np.argsort(ranks, kind="stable")], np.cumsum(np.bincount(ranks))[:-1])
        batches += [(batch, starts[batch], ends[batch]) for batch in by_rank]
    return batches


def is_constant(net: Net) -> bool:
    return net.name.startswith("$PACKER")


def list_connections(cells: Mapping[str, Cell]) -> list[Connection]:
    """Return a connection for every input of a timed cell that is not tied to a constant."""
    drivers = {cell.nets[port]: (cell.name, port) for cell in cells.values() for port in cell.outputs}
    return [
        (drivers[net], (cell.name, port))
        for cell in cells.values()
        if cell.kind in TIMED_KINDS
        for port, net in cell.nets.items()
        if port not in cell.outputs and net in drivers and not is_constant(net)
    ]


def build_timing_graph(
    cells: Mapping[str, Cell], connections: list[Connection], get_timing: Callable[[Cell], CellTiming]
) -> TimingGraph:
    indices: dict[Pin, int] = defaultdict(lambda: len(indices))
    arcs = [(indices[driver], indices[sink]) for driver, sink in connections]
    cell_delays: list[Delay] = []
    launches, captures = defaultdict(list), defaultdict(list)
    internal_periods_ns: dict[str, dict[str, float]] = defaultdict(dict)
    for name, cell in cells.items():
        timing = get_timing(cell)
        clocks = {port: net.name for port, net in cell.nets.items() if not is_constant(net)}
        arcs += [(indices[name, start], indices[name, end]) for start, end in timing.paths]
        cell_delays += timing.paths.values()
        for (clock_port, port), delay in timing.launches.items():
            if clock_port in clocks:
                launches[clocks[clock_port]].append((indices[name, port], indices[name, clock_port], delay))
        for port, check in timing.checks.items():
            if check.clock_port in clocks and port in clocks:
                times = check.setup_ns, check.fast_hold_ns, check.slow_hold_ns
                row = indices[name, port], indices[name, check.clock_port], times
                captures[clocks[check.clock_port]].append(row)
        if timing.internal_period_ns and "CLK" in clocks:
            internal_periods_ns[clocks["CLK"]][name] = timing.internal_period_ns

    pins = list(indices)
    sources, destinations = np.array(arcs, np.int32).reshape(-1, 2).T.copy()
    levels, looped_arcs = _sort_around_loops(sources, destinations)
    return TimingGraph(
        pins,
        connections,
        sources,
        destinations,
        np.array(cell_delays, np.float64).reshape(-1, 4),
        levels,
        {
            net: Clock(
                _collect_endpoints(launches[net], 4),
                _collect_endpoints(captures[net], 3),
                internal_periods_ns[net],
            )
            for net in sorted({*launches, *captures})
        },
        {pins[pin][0] for pin in sources[looped_arcs]},
    )


def sort_arcs(sources: Indices, destinations: Indices, arcs: Indices) -> tuple[list[Indices], Indices]:
    """Group `arcs` into topological levels. Also return those that are in a cycle or after one."""
    levels = []
    vertex_count = max(sources.max(initial=0), destinations.max(initial=0)) + 1
    while len(arcs):
        has_input = np.zeros(vertex_count, np.bool_)
        has_input[destinations[arcs]] = True
        is_blocked = has_input[sources[arcs]]
        if is_blocked.all():
            break
        levels.append(arcs[~is_blocked])
        arcs = arcs[is_blocked]
    return levels, arcs


def _sort_around_loops(sources: Indices, destinations: Indices) -> tuple[list[Indices], Indices]:
    """Return the levels of the arcs that are outside combinational loops, and the other arcs."""
    levels, blocked_arcs = sort_arcs(sources, destinations, np.arange(len(sources), dtype=np.int32))
    # What cannot be sorted from either end is in a loop.
    _, looped_arcs = sort_arcs(destinations, sources, blocked_arcs)
    later_levels, _ = sort_arcs(sources, destinations, np.setdiff1d(blocked_arcs, looped_arcs))
    return levels + later_levels, looped_arcs


def _collect_endpoints(rows: Iterable[tuple[int, int, tuple[float, ...]]], value_count: int) -> Endpoints:
    table = np.array([(pin, clock_pin, *values) for pin, clock_pin, values in rows], np.float64)
    table = table.reshape(-1, 2 + value_count)
    return Endpoints(table[:, 0].astype(np.int32), table[:, 1].astype(np.int32), table[:, 2:])
