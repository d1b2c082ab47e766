"""Setup and hold checks, with clock skew and the removal of common clock path pessimism.

Every check is a longest-path problem: maximise launch value + arc weights + capture value. For setup the sum
is the period that the path needs. For hold the weights are negated minimum delays, and the sum is the
negated slack.

A launch takes the late clock arrival and a capture the early one, or the reverse for hold. The part of the
clock tree that both share cannot be early and late at once, so its spread is credited back. That credit
depends on the pair, so the problem is solved once for each way in which a pair can diverge: the branches of
the clock tree are numbered in binary, and a scenario pairs the launches that have one value of a bit with
the captures that have the other. A pair gets its exact credit in the scenario of the first bit that differs,
and a larger one in any later scenario, so the maximum over the scenarios is exact.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from ..device import Floats, Indices
from .graph import FAST_HOLD, SETUP, SLOW_HOLD, ArcBatch, Cone, Endpoints, TimingGraph
from .sdf import FAST_MAX, FAST_MIN, SLOW_MAX, SLOW_MIN
from .wire_delays import NO_INDEX, RouteTrees

#: Added to every setup check. Vivado's formula, sqrt(TSJ^2 + DJ^2) / 2 with its system jitter of 0.071 ns,
#: gives this for a PLL whose discrete jitter is 0.23 ns.
JITTER_NS = 0.12

#: The columns of a delay's minimum and maximum, and of the hold time, by corner.
HOLD_CORNERS = {"fast": (FAST_MIN, FAST_MAX, FAST_HOLD), "slow": (SLOW_MIN, SLOW_MAX, SLOW_HOLD)}


@dataclass(frozen=True)
class ClockArrivals:
    """The clock at a set of endpoints. `bits` and `spreads` have one column per scenario pair."""

    delays: Floats
    #: The binary number of each endpoint's branch, padded with `NO_INDEX`.
    bits: Indices
    #: The delays up to the branch point of each bit. The last column is the endpoint's own site pin.
    common_delays: Floats


@dataclass(frozen=True)
class PathProblem:
    """Longest paths from `launches` to `captures`, with one column of values per scenario."""

    graph: TimingGraph
    cone: Cone
    #: By arc.
    weights: Floats
    launches: Endpoints
    captures: Endpoints
    #: The clock's part of each endpoint's value: arrival and credit. It is -inf outside the scenario.
    launch_clock_values: Floats
    capture_clock_values: Floats
    #: The cell's part: its clock-to-output delay, or its setup or hold time.
    launch_cell_values: Floats
    capture_cell_values: Floats
    jitter_ns: float = 0.0

    @cached_property
    def arrivals(self) -> Floats:
        """The longest path to each pin, by scenario."""
        values = self.launch_clock_values + self.launch_cell_values[:, None]
        return self._propagate_delays(self.launches.pins, values, self.cone.forward_batches)

    @cached_property
    def capture_totals(self) -> Floats:
        """The longest path to each capture, by scenario."""
        return self.arrivals[self.captures.pins] + self._capture_values

    @property
    def worst_total(self) -> float:
        return float(self.capture_totals.max(initial=-np.inf))

    def compute_connection_totals(self) -> Floats:
        """Return the longest path through each connection, or -inf where there is none."""
        graph, count = self.graph, len(self.graph.connections)
        arcs = self.cone.arcs[self.cone.arcs < count]
        remainders = self._propagate_delays(
            self.captures.pins, self._capture_values, self.cone.backward_batches
        )
        totals = np.full(count, -np.inf)
        totals[arcs] = (self.arrivals[graph.sources[arcs]] + remainders[graph.destinations[arcs]]).max(axis=1)
        return totals + self.weights[:count]

    @property
    def _capture_values(self) -> Floats:
        return self.capture_clock_values + self.capture_cell_values[:, None] + self.jitter_ns

    def _propagate_delays(self, pins: Indices, values: Floats, batches: list[ArcBatch]) -> Floats:
        totals = np.full((len(self.graph.pins), values.shape[1]), -np.inf, np.float32)
        totals[pins] = values
        weights = self.weights.astype(np.float32)[:, None]
        for arcs, starts, ends in batches:
            totals[ends] = np.maximum(totals[ends], totals[starts] + weights[arcs])
        return cast(Floats, totals)


class TimingChecks:
    """Creates the path problems of `graph`.

    `connection_hops` gives each connection's last hop in `trees`, and `hop_delays` and `connection_delays`
    are the routed delays. They fix the clock arrivals. Each problem takes the data paths' delays anew.
    """

    def __init__(
        self,
        graph: TimingGraph,
        trees: RouteTrees,
        connection_hops: Indices,
        hop_delays: Floats,
        connection_delays: Floats,
    ) -> None:
        self._graph = graph
        pin_connections = np.full(len(graph.pins), NO_INDEX, np.int32)
        pin_connections[graph.destinations[: len(graph.connections)]] = np.arange(len(graph.connections))
        self._arrivals: dict[str, tuple[ClockArrivals, ClockArrivals]] = {}
        self._cones: dict[str, Cone] = {}
        self._crossing_cones: dict[str, Cone] = {}
        for name, clock in graph.clocks.items():
            self._cones[name] = Cone(graph, clock.launches.pins, clock.captures.pins)
            self._crossing_cones[name] = Cone(graph, self._get_other_launches(name).pins, clock.captures.pins)
            ends = pin_connections[clock.launches.clock_pins], pin_connections[clock.captures.clock_pins]
            leaves = np.unique(connection_hops[np.concatenate(ends)])
            bits, branch_hops = number_branches(trees.parents, leaves)
            rows = [np.searchsorted(leaves, connection_hops[connections]) for connections in ends]
            launch_arrivals, capture_arrivals = (
                ClockArrivals(connection_delays[connections], bits[row], hop_delays[branch_hops[row]])
                for connections, row in zip(ends, rows, strict=True)
            )
            self._arrivals[name] = launch_arrivals, capture_arrivals

    def create_setup_problem(self, clock_name: str, connection_delays: Floats) -> PathProblem:
        """Return the problem whose totals are the periods that the paths within the clock need."""
        clock, (launch, capture) = self._graph.clocks[clock_name], self._arrivals[clock_name]
        launch_values, capture_values = _pair_scenarios(launch, capture, SLOW_MIN, SLOW_MAX)
        return PathProblem(
            self._graph,
            self._cones[clock_name],
            self._get_weights(connection_delays, SLOW_MAX),
            clock.launches,
            clock.captures,
            launch_values + launch.delays[:, [SLOW_MAX]],
            capture_values - capture.delays[:, [SLOW_MIN]],
            clock.launches.values[:, SLOW_MAX],
            clock.captures.values[:, SETUP],
            JITTER_NS,
        )

    def create_hold_problem(self, clock_name: str, connection_delays: Floats, corner: str) -> PathProblem:
        """Return the problem whose totals are the negated hold slacks of the paths within the clock."""
        clock, (launch, capture) = self._graph.clocks[clock_name], self._arrivals[clock_name]
        early, late, hold = HOLD_CORNERS[corner]
        launch_values, capture_values = _pair_scenarios(launch, capture, early, late)
        return PathProblem(
            self._graph,
            self._cones[clock_name],
            -self._get_weights(connection_delays, early),
            clock.launches,
            clock.captures,
            launch_values - launch.delays[:, [early]],
            capture_values + capture.delays[:, [late]],
            -clock.launches.values[:, early],
            clock.captures.values[:, hold],
        )

    def create_crossing_problem(self, clock_name: str, connection_delays: Floats) -> PathProblem:
        """Return the problem whose totals are the data path delays from every other clock to this one.

        As with Vivado's `set_max_delay -datapath_only`, the clock trees are left out.
        """
        launches, captures = self._get_other_launches(clock_name), self._graph.clocks[clock_name].captures
        return PathProblem(
            self._graph,
            self._crossing_cones[clock_name],
            self._get_weights(connection_delays, SLOW_MAX),
            launches,
            captures,
            np.zeros((len(launches.pins), 1)),
            np.zeros((len(captures.pins), 1)),
            launches.values[:, SLOW_MAX],
            captures.values[:, SETUP],
            JITTER_NS,
        )

    def _get_other_launches(self, clock_name: str) -> Endpoints:
        others = [clock.launches for name, clock in self._graph.clocks.items() if name != clock_name]
        return Endpoints(
            np.concatenate([np.empty(0, np.int32), *(other.pins for other in others)]),
            np.concatenate([np.empty(0, np.int32), *(other.clock_pins for other in others)]),
            np.concatenate([np.empty((0, 4)), *(other.values for other in others)]),
        )

    def _get_weights(self, connection_delays: Floats, column: int) -> Floats:
        return np.concatenate([connection_delays[:, column], self._graph.cell_delays[:, column]])


def number_branches(parents: Indices, leaves: Indices) -> tuple[Indices, Indices]:
    """Give each of `leaves` a binary number whose prefixes follow the tree that `parents` describes.

    Return the bits, padded with `NO_INDEX`, and the hop at which each bit branches, padded with the leaf.
    The hops have one more column than the bits.
    """
    children = defaultdict(list)
    for leaf in leaves.tolist():
        hop = leaf
        while hop != NO_INDEX:
            parent = int(parents[hop])
            children[parent].append(hop)
            hop = parent if len(children[parent]) == 1 else NO_INDEX
    codes: dict[int, list[tuple[int, int]]] = {NO_INDEX: []}
    pending = [NO_INDEX]
    while pending:
        hop = pending.pop()
        bit_count = max(len(children[hop]) - 1, 0).bit_length()
        for rank, child in enumerate(children[hop]):
            codes[child] = codes[hop] + [(rank >> bit & 1, hop) for bit in range(bit_count)]
            pending.append(child)
    width = max((len(codes[leaf]) for leaf in leaves.tolist()), default=0) + 1
    table = np.array(
        [codes[leaf] + [(NO_INDEX, leaf)] * (width - len(codes[leaf])) for leaf in leaves.tolist()], np.int32
    ).reshape(-1, width, 2)
    return table[:, :-1, 0], table[:, :, 1]


def _pair_scenarios(launch: ClockArrivals, capture: ClockArrivals, early: int, late: int) -> list[Floats]:
    """Return the launches' negated credits and the captures' zeros, with -inf outside each scenario."""
    credits = launch.common_delays[:, :, late] - launch.common_delays[:, :, early]
    # The last scenario has every pair, and is exact for those on one site pin.
    launch_columns = [np.where(launch.bits == bit, -credits[:, :-1], -np.inf) for bit in (0, 1)]
    capture_columns = [np.where(capture.bits == bit, 0.0, -np.inf) for bit in (1, 0)]
    return [
        np.hstack([*launch_columns, -credits[:, -1:]]),
        np.hstack([*capture_columns, np.zeros((len(capture.bits), 1))]),
    ]
