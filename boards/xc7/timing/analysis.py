"""Times a routed design: every path between two registers, but those through combinational loops."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..cells import Cell
from ..device import Device, Floats
from .cell_delays import load_cell_library
from .checks import HOLD_CORNERS, JITTER_NS, TimingChecks
from .graph import TimingGraph, build_timing_graph, list_connections
from .paths import Step, TimingPath, describe_cell, trace_worst_paths
from .routes import Routes, get_slice_type, read_routes
from .wire_delays import load_interconnect

SETUP_PATH_COUNT, HOLD_PATH_COUNT, CROSSING_PATH_COUNT = 20, 3, 3


@dataclass(frozen=True)
class ClockTiming:
    """The paths that one clock captures, worst first."""

    setup_paths: list[TimingPath]
    hold_paths: list[TimingPath]
    #: From other clocks. Each must take at most one period of this clock.
    crossing_paths: list[TimingPath]

    @property
    def critical_path(self) -> TimingPath:
        return max(self.setup_paths + self.crossing_paths, key=lambda path: path.ns)

    @property
    def fmax_mhz(self) -> float:
        """The highest frequency that meets every setup check, with skew and jitter."""
        return 1000 / self.critical_path.ns

    @property
    def hold_slack_ns(self) -> float:
        """Negative if a hold check fails, which it then does at every frequency."""
        return min((path.ns for path in self.hold_paths), default=float("inf"))

    def format_report(self, clock_name: str) -> str:
        sections = {
            f"{clock_name}: {self.fmax_mhz:.1f} MHz; setup paths, with their period": self.setup_paths,
            f"{clock_name}: paths from other clocks, with their delay": self.crossing_paths,
            f"{clock_name}: hold paths, with their slack": self.hold_paths,
        }
        return "".join(
            "\n\n".join([heading, *map(str, paths)]) + "\n\n\n"
            for heading, paths in sections.items()
            if paths
        )


@dataclass(frozen=True)
class Timing:
    #: By the name of the clock's net. A clock that captures no path is missing.
    clocks: dict[str, ClockTiming]
    #: The names of the cells in combinational loops.
    looped_cells: set[str]


@dataclass(frozen=True)
class TimingModel:
    graph: TimingGraph
    routes: Routes
    connection_delays: Floats
    checks: TimingChecks


def build_timing_model(
    cells: Mapping[str, Cell], device: Device, database: Path, is_incomplete: bool = False
) -> TimingModel:
    """Return the model of the routed `cells`. `read_routes` explains `is_incomplete` and the errors."""
    library, interconnect = load_cell_library(database), load_interconnect(device)
    connections = list_connections(cells)
    routes = read_routes(cells, connections, interconnect, library, is_incomplete)
    graph = build_timing_graph(
        cells, connections, lambda cell: library.get_timing(cell, get_slice_type(device, cell))
    )
    hop_delays = routes.compute_hop_delays(interconnect)
    delays = routes.get_connection_delays(hop_delays)
    checks = TimingChecks(graph, routes.trees, routes.connection_hops, hop_delays, delays)
    return TimingModel(graph, routes, delays, checks)


def analyse_timing(cells: Mapping[str, Cell], device: Device, database: Path) -> Timing:
    """Time the routed `cells` on `device`, with the cell delays of Project X-Ray's `database`."""
    model = build_timing_model(cells, device, database)
    clocks = {name: _analyse_clock(model, cells, name) for name in model.graph.clocks}
    return Timing(
        {name: clock for name, clock in clocks.items() if clock.setup_paths or clock.crossing_paths},
        model.graph.looped_cells,
    )


def _analyse_clock(model: TimingModel, cells: Mapping[str, Cell], name: str) -> ClockTiming:
    checks, delays = model.checks, model.connection_delays
    setup_paths = trace_worst_paths(checks.create_setup_problem(name, delays), cells, SETUP_PATH_COUNT)
    if periods_ns := model.graph.clocks[name].internal_periods_ns:
        cell_name = max(periods_ns, key=periods_ns.__getitem__)
        internal_step = Step(periods_ns[cell_name], f"inside {describe_cell(cells[cell_name])}")
        setup_paths.append(TimingPath(cell_name, "itself", [internal_step, Step(JITTER_NS, "clock jitter")]))
    hold_paths = [
        TimingPath(path.start, f"{path.end} ({corner} corner)", path.steps)
        for corner in HOLD_CORNERS
        for path in trace_worst_paths(
            checks.create_hold_problem(name, delays, corner), cells, HOLD_PATH_COUNT, is_hold=True
        )
    ]
    return ClockTiming(
        sorted(setup_paths, key=lambda path: -path.ns),
        sorted(hold_paths, key=lambda path: path.ns),
        trace_worst_paths(checks.create_crossing_problem(name, delays), cells, CROSSING_PATH_COUNT),
    )
