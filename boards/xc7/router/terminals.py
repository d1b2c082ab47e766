"""The sinks that the router connects, with the pins among which each may choose."""

from dataclasses import dataclass

import numpy as np

from ..device import Flags, Indices
from ..timing.routes import Routes
from ..timing.sdf import FAST_MIN, SLOW_MAX
from ..timing.wire_delays import NO_INDEX, Interconnect
from .luts import Lut
from .search import PIN, TERMINAL, Records, get_interconnect_positions, select_general_switches


@dataclass(frozen=True)
class Terminals:
    """One terminal for each of `Routes.entry_hops`."""

    records: Records
    pins: Records
    #: By connection: its terminal, or `NO_INDEX` if it stays within a slice.
    connection_terminals: Indices


def create_terminals(
    routes: Routes, luts: list[Lut], is_fixed_net: Flags, interconnect: Interconnect
) -> Terminals:
    """Return the terminals of `routes`. Those of a net for which `is_fixed_net` is set are never rerouted."""
    trees, hops = routes.trees, routes.entry_hops
    choices = {node: nodes for lut in luts for nodes in [lut.permutable_nodes] for node in nodes}
    pin_lists = [choices.get(node, [node]) for node in trees.nodes[hops].tolist()]
    pins = np.zeros(sum(map(len, pin_lists)), PIN)
    pins["node"] = [node for nodes in pin_lists for node in nodes]
    pin_delays = interconnect.pin_delays[interconnect.node_pins[pins["node"]]]
    pins["slow_delay"], pins["fast_delay"] = pin_delays[:, SLOW_MAX], pin_delays[:, FAST_MIN]

    records = np.zeros(len(hops), TERMINAL)
    records["hop"] = hops
    records["end_pin"] = np.cumsum([len(nodes) for nodes in pin_lists])
    records["first_pin"][1:] = records["end_pin"][:-1]
    positions = _find_entry_positions(routes, interconnect)
    positions[is_fixed_net[routes.hop_nets[hops]]] = NO_INDEX
    records["x"], records["y"] = positions.T
    is_routed = routes.connection_hops != NO_INDEX
    connection_terminals = np.where(is_routed, np.searchsorted(hops, routes.connection_hops), NO_INDEX)
    return Terminals(records, pins, connection_terminals.astype(np.int32))


def _find_entry_positions(routes: Routes, interconnect: Interconnect) -> Indices:
    """Return the last interconnect tile on the way to each entry hop, or `NO_INDEX` for a dedicated route."""
    trees = routes.trees
    tile_positions = np.vstack([get_interconnect_positions(interconnect), (NO_INDEX, NO_INDEX)])
    hop_positions = tile_positions[interconnect.find_switches(trees.source_nodes, trees.nodes)[1]]

    # Across a gap, any switch into a pin leads back to the same tile.
    gaps, is_general = np.flatnonzero(trees.is_gap), select_general_switches(interconnect)
    nodes = trees.nodes[gaps]
    while len(gaps):
        distinct_nodes, rows = np.unique(nodes, return_inverse=True)
        switches, tiles = (
            column[rows] for column in interconnect.find_switches(None, distinct_nodes, is_general)
        )
        hop_positions[gaps] = tile_positions[tiles]
        is_pending = (tile_positions[tiles, 0] == NO_INDEX) & (switches != NO_INDEX)
        source_wires = (interconnect.switch_sources[switches] + interconnect.tile_offsets[tiles])[is_pending]
        gaps, nodes = gaps[is_pending], interconnect.device.wire_nodes[source_wires]

    hops = routes.entry_hops.copy()
    while (is_pending := (hop_positions[hops, 0] == NO_INDEX) & (trees.parents[hops] != NO_INDEX)).any():
        hops[is_pending] = trees.parents[hops[is_pending]]
    return hop_positions[hops]
