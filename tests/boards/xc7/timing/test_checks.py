"""The checks on random designs and clock trees, against an enumeration of every path."""

import numpy as np
import pytest

from eccsoc.boards.xc7.cells import Cell, Net
from eccsoc.boards.xc7.timing.cell_delays import CellTiming, Check
from eccsoc.boards.xc7.timing.checks import HOLD_CORNERS, JITTER_NS, TimingChecks
from eccsoc.boards.xc7.timing.graph import build_timing_graph, list_connections
from eccsoc.boards.xc7.timing.sdf import SLOW_MAX, SLOW_MIN
from eccsoc.boards.xc7.timing.wire_delays import RouteTrees

REGISTER_COUNT, LUT_COUNT, TREE_HOP_COUNT = 14, 10, 12
REGISTER = CellTiming(launches={("CK", "Q"): (0.1, 0.2, 0.3, 0.4)}, checks={"D": Check("CK", 0.05, 0.2)})
LUT = CellTiming(paths={("A1", "O6"): (0.1, 0.1, 0.2, 0.3), ("A2", "O6"): (0.2, 0.3, 0.4, 0.5)})


class RandomDesign:
    """Registers on the clocks `first` and `second`, each with its own random tree, and LUTs between them."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        names = [f"register{index}" for index in range(REGISTER_COUNT)]
        nets = {name: Net(name, "") for name in [*names, "first", "second"]}
        self.cells = {}
        for clock in "first", "second":
            self._add_cell(clock, "BUFGCTRL", {"O": nets[clock]})
        for index in range(LUT_COUNT):
            inputs = {port: nets[rng.choice(names)] for port in ("A1", "A2")}
            names.append(name := f"lut{index}")
            self._add_cell(name, "SLICE_LUTX", inputs | {"O6": nets.setdefault(name, Net(name, ""))})
        for index, name in enumerate(names[:REGISTER_COUNT]):
            clock = nets["first" if index % 4 else "second"]
            self._add_cell(name, "SLICE_FFX", {"CK": clock, "D": nets[rng.choice(names)], "Q": nets[name]})
        self.connections = list_connections(self.cells)
        timings = {"SLICE_FFX": REGISTER, "SLICE_LUTX": LUT, "BUFGCTRL": CellTiming()}
        graph = build_timing_graph(self.cells, self.connections, lambda cell: timings[cell.kind])

        # Each tree has inner hops, then as many leaves.
        parents = [-1] + [rng.integers(min(hop, TREE_HOP_COUNT // 2)) for hop in range(1, TREE_HOP_COUNT)]
        self.parents = np.array(parents + [-1 if hop < 0 else hop + TREE_HOP_COUNT for hop in parents])
        self.hop_delays = np.sort(rng.random((len(self.parents), 4)))
        for hop in np.flatnonzero(self.parents >= 0):
            self.hop_delays[hop] += self.hop_delays[self.parents[hop]]
        self.hops = rng.integers(TREE_HOP_COUNT // 2, TREE_HOP_COUNT, len(self.connections))
        self.hops += [TREE_HOP_COUNT * (driver[0] == "second") for driver, _ in self.connections]
        is_clock = np.array([sink[1] == "CK" for _, sink in self.connections])
        self.delays = np.where(
            is_clock[:, None], self.hop_delays[self.hops], np.sort(rng.random((len(self.hops), 4)))
        )
        trees = RouteTrees(self.parents, self.parents, self.parents)
        self.checks = TimingChecks(graph, trees, self.hops, self.hop_delays, self.delays)
        self._indices = {sink: index for index, (_, sink) in enumerate(self.connections)}

    def list_paths(self, launch_clock, capture_clock):
        """Yield each path's two clock hops, its connections, and its delays from the launching clock pin."""
        for name, cell in self.cells.items():
            if cell.kind == "SLICE_FFX" and cell.nets["CK"].name == capture_clock:
                for start, connections, delay in self._list_paths_to((name, "D")):
                    if self.cells[start].nets["CK"].name == launch_clock:
                        yield (
                            *(self.hops[self._indices[end, "CK"]] for end in (start, name)),
                            connections,
                            delay,
                        )

    def get_common_spread(self, first, second, early, late):
        while first != second:
            first, second = self.parents[max(first, second)], min(first, second)
        return self.hop_delays[first, late] - self.hop_delays[first, early]

    def _list_paths_to(self, sink):
        index = self._indices[sink]
        (driver, _), _ = self.connections[index]
        if driver.startswith("register"):
            yield driver, [index], self.delays[index] + REGISTER.launches["CK", "Q"]
            return
        for (port, _), lut_delay in LUT.paths.items():
            for start, connections, delay in self._list_paths_to((driver, port)):
                yield start, [*connections, index], delay + lut_delay + self.delays[index]

    def _add_cell(self, name, kind, nets):
        self.cells[name] = Cell(name, kind, "", "", {}, {}, nets, [list(nets)[-1]])


def assert_totals_match(problem, path_totals):
    expected = np.full(len(problem.graph.connections), -np.inf)
    for connections, total in path_totals:
        expected[connections] = np.maximum(expected[connections], total)
    assert np.isfinite(expected).any()
    assert problem.compute_connection_totals() == pytest.approx(expected, abs=1e-5)
    assert problem.capture_totals.max() == pytest.approx(expected.max(), abs=1e-5)


@pytest.fixture(params=range(8))
def design(request):
    return RandomDesign(request.param)


def test_setup_credits_common_clock_path(design):
    totals = []
    for launch, capture, connections, delay in design.list_paths("first", "first"):
        skew = design.hop_delays[launch, SLOW_MAX] - design.hop_delays[capture, SLOW_MIN]
        skew -= design.get_common_spread(launch, capture, SLOW_MIN, SLOW_MAX)
        totals.append((connections, delay[SLOW_MAX] + REGISTER.checks["D"].setup_ns + skew + JITTER_NS))
    assert_totals_match(design.checks.create_setup_problem("first", design.delays), totals)


@pytest.mark.parametrize("corner", HOLD_CORNERS)
def test_hold_credits_common_clock_path(design, corner):
    (early, late, _), totals = HOLD_CORNERS[corner], []
    for launch, capture, connections, delay in design.list_paths("first", "first"):
        skew = design.hop_delays[capture, late] - design.hop_delays[launch, early]
        skew -= design.get_common_spread(launch, capture, early, late)
        totals.append((connections, getattr(REGISTER.checks["D"], f"{corner}_hold_ns") + skew - delay[early]))
    assert_totals_match(design.checks.create_hold_problem("first", design.delays, corner), totals)


def test_crossing_counts_data_path_only(design):
    totals = [
        (connections, delay[SLOW_MAX] + REGISTER.checks["D"].setup_ns + JITTER_NS)
        for _, _, connections, delay in design.list_paths("second", "first")
    ]
    assert_totals_match(design.checks.create_crossing_problem("first", design.delays), totals)
