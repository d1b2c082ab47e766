"""Completes and improves the routes of nextpnr, on the delays of the timing analysis.

Each round reroutes some connections, lets them take other nets' wires and LUT pins, and negotiates until no
node is shared. The best legal state is kept, which may be nextpnr's own.
"""

import logging
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from ..cells import Cell, parse_cells
from ..device import Device, Floats, Indices
from ..engines import RoutingStalled
from ..timing.analysis import TimingModel, build_timing_model
from ..timing.checks import HOLD_CORNERS
from ..timing.route_syntax import RouteSyntax, split_routing
from ..timing.routes import Routes
from ..timing.sdf import FAST_MIN
from ..timing.wire_delays import NO_INDEX, Interconnect, load_interconnect
from .detachment import DetachedSink, attach_sinks
from .luts import Lut, list_luts
from .rewrite import rewrite_design
from .search import PathSearch, Records
from .terminals import create_terminals

_logger = logging.getLogger(__name__)

#: The rounds end at this count, or after so many in a row that shorten the period by less than the ratio.
MAX_ROUND_COUNT, MAX_IDLE_ROUND_COUNT, MIN_GAIN_RATIO = 8, 2, 0.003
#: Progress is a fall of the overused nodes to this fraction. A round fails after so many iterations without
#: it, or once those iterations' overused nodes add up to the second limit, which bounds their run time.
PROGRESS_RATIO, STALL_ITERATION_COUNT, STALL_NODE_COUNT = 0.8, 30, 30_000
#: The cost of sharing a node starts low in each round, and grows by a factor in each iteration.
INITIAL_PRESENT_WEIGHT, PRESENT_GROWTH, MAX_PRESENT_WEIGHT = 0.5, 1.4, 1000
HISTORY_WEIGHT, HISTORY_DECAY = 0.1, 0.5
#: A connection's criticality is its longest path's fraction of the clock's period, to this power.
CRITICALITY_EXPONENT, MAX_CRITICALITY = 8, 0.99
#: The fraction of its criticality that a connection keeps in each iteration after it has gained slack.
CRITICALITY_MEMORY = 0.9
#: Connections above this criticality are rerouted in the first iterations of a round.
SELECTED_CRITICALITY, SELECTING_ITERATIONS = 0.4, 6
#: A clock of fixed frequency is not optimised beyond this fraction of its period.
SUFFICIENT_PERIOD_RATIO = 0.95
#: The hold slack that a detour aims for, and what each failed check adds to it.
HOLD_MARGIN_NS, HOLD_MARGIN_STEP_NS = 0.01, 0.01
#: While nodes are overused, hold is checked once in this many iterations.
HOLD_CHECK_INTERVAL = 5
#: The fast-corner delay that a detour adds for each ns in the slow corner, at most.
FAST_DETOUR_RATIO = 0.45


@dataclass(frozen=True, order=True)
class Score:
    """The quality of a legal routing. Lower is better."""

    hold_violation_ns: float
    #: By how much the clocks of fixed frequency exceed their periods.
    setup_violation_ns: float
    #: The sum of the other clocks' periods.
    period_ns: float


def reroute_design(
    module: dict[str, Any],
    fasm: str,
    device: Device,
    database: Path,
    required_periods_ns: Mapping[str, float],
    detached_sinks: Sequence[DetachedSink] = (),
) -> str:
    """Reroute nextpnr's routed `module` in place, with `detached_sinks`, and return its `fasm` to match.

    `required_periods_ns` has the clocks of fixed frequency, by net name. Any other is maximised.
    Raise `RoutingStalled` if the design is too congested.
    """
    features = attach_sinks(module, detached_sinks, device) - set(fasm.splitlines())
    cells = parse_cells(module, device)
    model, interconnect = build_timing_model(cells, device, database, True), load_interconnect(device)
    luts = list_luts(cells, device)
    blocked_nodes = _list_unmodelled_nodes(cells, model.routes, device)
    routes = _Negotiation(model, luts, blocked_nodes, interconnect, required_periods_ns).find_best_routes()
    return rewrite_design(
        module, "\n".join([fasm, *sorted(features)]), model.routes, routes, luts, interconnect
    )


def _list_unmodelled_nodes(cells: Mapping[str, Cell], routes: Routes, device: Device) -> Indices:
    """Return the nodes of the nets that `routes` lacks, such as the constants."""
    syntax, nodes = RouteSyntax(device), []
    for net in {net for cell in cells.values() for net in cell.nets.values()} - set(routes.nets):
        for name, _, _ in split_routing(net.routing):
            # The engines invent wires that distribute the constants.
            with suppress(KeyError):
                if isinstance(wire := syntax.parse_wire(name), int):
                    nodes.append(wire)
    return np.array(nodes, np.int32)


class _Negotiation:
    def __init__(
        self,
        model: TimingModel,
        luts: list[Lut],
        blocked_nodes: Indices,
        interconnect: Interconnect,
        required_periods_ns: Mapping[str, float],
    ) -> None:
        self._model, self._interconnect, self._required_periods_ns = model, interconnect, required_periods_ns
        graph, routes = model.graph, model.routes
        is_clock = np.array([net.name in graph.clocks for net in routes.nets], np.bool_)
        terminals = create_terminals(routes, luts, is_clock, interconnect)
        self._terminals: Records = terminals.records
        self._connection_terminals = terminals.connection_terminals
        clock_nodes = routes.trees.nodes[is_clock[routes.hop_nets]]
        self._search = PathSearch(
            interconnect, routes, np.concatenate([blocked_nodes, clock_nodes]), terminals.pins
        )
        # A detour for hold goes into a path's first connection.
        launch_pins = np.concatenate([clock.launches.pins for clock in graph.clocks.values()])
        self._is_first_connection = np.isin(graph.sources[: len(graph.connections)], launch_pins)
        self._hold_margins_ns = np.full(len(self._terminals), HOLD_MARGIN_NS)
        self._overused_count = 0
        self._set_routes(routes)

    def find_best_routes(self) -> Routes:
        initial_score = self._update_timing(True)
        best = None if self._routes.trees.is_gap.any() else (initial_score, self._routes)
        idle_round_count = 0
        for round_index in range(MAX_ROUND_COUNT):
            score = self._run_round(is_first=not round_index)
            idle_round_count += 1
            if score and (not best or score < best[0]):
                if not best or score < replace(best[0], period_ns=best[0].period_ns * (1 - MIN_GAIN_RATIO)):
                    idle_round_count = 0
                best = score, self._routes
            if not best:
                raise RoutingStalled(f"{self._overused_count:,} wires stayed overused")
            if idle_round_count == MAX_IDLE_ROUND_COUNT:
                break
            if not score:
                self._terminals["hop"] = best[1].entry_hops
                self._set_routes(best[1])
                self._update_timing(True)
            self._search.scale_history(HISTORY_DECAY)
        assert best
        return best[1]

    def _run_round(self, is_first: bool) -> Score | None:
        """Return the score of the legal routes that the round ends with, or `None` if it finds none."""
        terminals, present_weight = self._terminals, INITIAL_PRESENT_WEIGHT
        progress_count, stalled_counts = math.inf, []
        for iteration in count():
            if iteration < SELECTING_ITERATIONS:
                terminals["is_selected"] |= terminals["criticality"] > SELECTED_CRITICALITY
            if is_first and not iteration:
                terminals["is_selected"] = True
            routes, self._overused_count = self._search.route_nets(
                self._routes, self._hop_delays, terminals, present_weight, HISTORY_WEIGHT
            )
            self._set_routes(routes)
            is_legal = not self._overused_count
            score = self._update_timing(is_legal or iteration % HOLD_CHECK_INTERVAL == 0)
            _logger.debug("iteration %d: %d overused nodes, %s", iteration, self._overused_count, score)
            stalled_counts.append(self._overused_count)
            if self._overused_count < PROGRESS_RATIO * progress_count:
                progress_count, stalled_counts = self._overused_count, []
            is_stalled = (
                len(stalled_counts) == STALL_ITERATION_COUNT or sum(stalled_counts) > STALL_NODE_COUNT
            )
            if is_stalled or (is_legal and not score.hold_violation_ns):
                break
            present_weight = min(present_weight * PRESENT_GROWTH, MAX_PRESENT_WEIGHT)
        return score if is_legal else None

    def _set_routes(self, routes: Routes) -> None:
        entry_hops = self._terminals["hop"].copy()
        is_routed = self._connection_terminals != NO_INDEX
        connection_hops = np.where(is_routed, entry_hops[self._connection_terminals], NO_INDEX)
        self._routes = replace(routes, entry_hops=entry_hops, connection_hops=connection_hops)
        self._hop_delays = self._routes.compute_hop_delays(self._interconnect)
        self._delays = self._routes.get_connection_delays(self._hop_delays)

    def _update_timing(self, checks_hold: bool) -> Score:
        """Update the terminals' criticalities. With `checks_hold`, select those that fail a hold check."""
        checks, terminals = self._model.checks, self._terminals
        ratios = np.zeros(len(self._delays))
        setup_violation_ns = free_period_ns = 0.0
        for name in self._model.graph.clocks:
            totals = np.maximum(
                checks.create_setup_problem(name, self._delays).compute_connection_totals(),
                checks.create_crossing_problem(name, self._delays).compute_connection_totals(),
            )
            period_ns = float(totals.max(initial=1e-3))
            if required_ns := self._required_periods_ns.get(name):
                setup_violation_ns += max(0.0, period_ns - required_ns)
                period_ns = max(period_ns, SUFFICIENT_PERIOD_RATIO * required_ns)
            else:
                free_period_ns += period_ns
            ratios = np.maximum(ratios, totals / period_ns)
        criticalities = MAX_CRITICALITY * self._collect_maxima(ratios, 0) ** CRITICALITY_EXPONENT
        terminals["criticality"] = np.maximum(
            criticalities,
            CRITICALITY_MEMORY * terminals["criticality"] + (1 - CRITICALITY_MEMORY) * criticalities,
        )
        terminals["is_selected"] = False
        hold_violation_ns = self._update_min_delays() if checks_hold else 0.0
        return Score(hold_violation_ns, setup_violation_ns, round(free_period_ns, 3))

    def _update_min_delays(self) -> float:
        """Set the terminals' minimum delays, select those below theirs, and return the worst violation."""
        shortfalls = np.full(len(self._delays), -np.inf)
        for name in self._model.graph.clocks:
            for corner in HOLD_CORNERS:
                totals = self._model.checks.create_hold_problem(
                    name, self._delays, corner
                ).compute_connection_totals()
                if corner == "slow":
                    totals = np.where(totals > 0, FAST_DETOUR_RATIO * totals, totals / 4)
                shortfalls = np.maximum(shortfalls, totals)
        terminals = self._terminals
        terminal_shortfalls = self._collect_maxima(
            np.where(self._is_first_connection, shortfalls, -np.inf), -np.inf
        )
        fast_delays = self._hop_delays[terminals["hop"], FAST_MIN]
        self._hold_margins_ns[terminal_shortfalls > 0] += HOLD_MARGIN_STEP_NS
        terminals["min_delay"] = np.maximum(0, fast_delays + terminal_shortfalls + self._hold_margins_ns)
        terminals["is_selected"] = terminal_shortfalls > 0
        return max(0.0, float(shortfalls.max(initial=0)))

    def _collect_maxima(self, connection_values: Floats, initial: float) -> Floats:
        """Return the maximum of `connection_values` for each terminal."""
        maxima, is_routed = (
            np.full(len(self._terminals), float(initial)),
            self._connection_terminals != NO_INDEX,
        )
        np.maximum.at(maxima, self._connection_terminals[is_routed], connection_values[is_routed])
        return maxima
