"""Interconnect delays: Project X-Ray's intrinsic delays plus the Elmore delay of each RC tree.

A buffered switch isolates its input from its load, and a pass transistor does not. A node's resistance sees
half of its own capacitance (the pi model).
"""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..device import Device, Flags, Floats, Indices
from .graph import sort_arcs

#: The database's resistances are in ohms and its capacitances in femtofarads.
NS_PER_RC = 1e-6
NO_INDEX = -1

#: Most of a long vertical line's RC is in its switches' intrinsic delay already. Project X-Ray's comparison
#: with Vivado (utils/create_timing_worksheet_db.py) counts two of its wires.
_LONG_VERTICAL_WIRE = re.compile(r"LVB?(_L)?\d+")
_COUNTED_LONG_WIRES = 2

#: The database has no delay for the clock spine, from a global buffer to each clock region. This is added to
#: the buffer of each region, so that the skew between regions covers that in Vivado's reports.
CLOCK_SPINE_SPREAD_NS = (0.0, 0.12, 0.0, 0.22)
_REGION_BUFFER_OUTPUT = "CLK_HROW_CK_HCLK_OUT_"


@dataclass(frozen=True)
class RouteTrees:
    """The routes of many nets, as parallel arrays with one row per hop. A hop is a switch and its node."""

    nodes: Indices
    #: The previous hop, or `NO_INDEX` for a root, whose node a site's output drives.
    parents: Indices
    #: A row of `Interconnect`'s switch arrays, or `NO_INDEX` for a root or a gap.
    switches: Indices

    @property
    def is_gap(self) -> Flags:
        """Whether no switch joins each hop to its parent, as in a connection that is not routed yet."""
        return (self.switches == NO_INDEX) & (self.parents != NO_INDEX)

    @property
    def source_nodes(self) -> Indices:
        return get_source_nodes(self.nodes, self.parents)


def get_source_nodes(nodes: Indices, parents: Indices) -> Indices:
    """Return the node that drives each hop, or `NO_INDEX` for a root."""
    return np.where(parents == NO_INDEX, NO_INDEX, nodes[parents])


class Interconnect:
    """The electrical data of `device`. The switch arrays concatenate those of its tile types."""

    def __init__(self, device: Device) -> None:
        self.device = device
        types = list(device.tile_types.values())
        wire_counts = [len(tile_type.wire_names) for tile_type in types]
        first_type_wires = dict(zip(types, np.cumsum([0, *wire_counts]).tolist(), strict=False))
        tile_wire_counts = [len(tile.type.wire_names) for tile in device.tiles]
        #: The tile of each wire.
        self.wire_tiles = np.repeat(np.arange(len(device.tiles), dtype=np.int32), tile_wire_counts)
        #: Add a tile's offset to a wire's index among all tile types' wires, to get its global index.
        self.tile_offsets = np.array(
            [tile.first_wire - first_type_wires[tile.type] for tile in device.tiles], np.int32
        )
        #: Each wire's index among all tile types' wires.
        self.type_wires = np.arange(len(self.wire_tiles), dtype=np.int32) - self.tile_offsets[self.wire_tiles]
        self.type_wire_names = [name for tile_type in types for name in tile_type.wire_names]

        pips = [tile_type.pips for tile_type in types]
        self.switch_sources = np.concatenate([t.pips.source + first_type_wires[t] for t in types])
        self.switch_destinations = np.concatenate([t.pips.destination + first_type_wires[t] for t in types])
        self.switch_tile_types = np.repeat([t.name for t in types], [len(p.source) for p in pips])
        self.switch_delays = np.concatenate([p.delay_ns for p in pips])
        is_buffer_output = np.char.startswith(self.type_wire_names, _REGION_BUFFER_OUTPUT)
        self.switch_delays[is_buffer_output[self.switch_destinations]] += CLOCK_SPINE_SPREAD_NS
        self.switch_resistances = np.concatenate([p.resistance for p in pips])
        self.is_pass_transistor = np.concatenate([p.is_pass_transistor for p in pips])
        self.is_route_through = np.concatenate([p.is_route_through for p in pips])
        self.switch_capacitances = np.concatenate([p.capacitance for p in pips]) * ~self.is_pass_transistor

        # Row 0 stands for no pin.
        pins = [(t, pin) for t in types for site in t.sites for pin in site.pins.values()]
        self.pin_delays = np.array([(0, 0, 0, 0), *(pin.delay_ns for _, pin in pins)], np.float64)
        self.pin_resistances = np.array([0, *(pin.resistance for _, pin in pins)], np.float64)
        self.pin_capacitances = np.array([0, *(pin.capacitance for _, pin in pins)], np.float64)
        type_wire_pins = np.zeros(sum(wire_counts), np.int32)
        type_wire_pins[[first_type_wires[t] + pin.wire for t, pin in pins]] = np.arange(1, len(pins) + 1)
        wire_pins = type_wire_pins[self.type_wires]
        #: The site pin on each node, as a row of the pin arrays.
        self.node_pins = np.zeros(len(wire_pins), np.int32)
        self.node_pins[device.wire_nodes[wire_pins > 0]] = wire_pins[wire_pins > 0]

        is_long = np.array([bool(_LONG_VERTICAL_WIRE.fullmatch(name)) for name in self.type_wire_names])
        self.node_resistances = self._sum_nodes([t.wire_resistance for t in types], is_long)
        self.node_capacitances = self._sum_nodes([t.wire_capacitance for t in types], is_long)

    def _sum_nodes(self, values_by_type: list[Floats], is_long: Flags) -> Floats:
        values, wire_nodes = np.concatenate(values_by_type)[self.type_wires], self.device.wire_nodes
        totals = np.bincount(wire_nodes, values, len(values)).astype(np.float64)
        long_wires = np.flatnonzero(is_long[self.type_wires] & (values > 0))
        totals[wire_nodes[long_wires]] = _COUNTED_LONG_WIRES * values[long_wires]
        return totals

    def find_switches(
        self, source_nodes: Indices | None, nodes: Indices, is_allowed: Flags | None = None
    ) -> tuple[Indices, Indices]:
        """Return the switch from each of `source_nodes` to the same row of `nodes`, and its tile.

        Both are `NO_INDEX` where no switch exists. `nodes` has no duplicates. Without `source_nodes`, return
        any switch for which `is_allowed` is set.
        """
        wire_nodes = self.device.wire_nodes
        node_rows = np.full(len(wire_nodes), NO_INDEX, np.int32)
        node_rows[nodes] = np.arange(len(nodes))
        wires = np.flatnonzero(node_rows[wire_nodes] != NO_INDEX)
        order = np.argsort(self.switch_destinations, kind="stable")
        bounds = np.searchsorted(self.switch_destinations[order], np.arange(len(self.type_wire_names) + 1))
        positions, ends = bounds[self.type_wires[wires]], bounds[self.type_wires[wires] + 1]
        switches, tiles = np.full((2, len(nodes)), NO_INDEX, np.int32)
        # Each iteration tests the next switch into every wire.
        while (is_pending := positions < ends).any():
            wires, positions, ends = wires[is_pending], positions[is_pending], ends[is_pending]
            candidates, rows = order[positions], node_rows[wire_nodes[wires]]
            source_wires = self.switch_sources[candidates] + self.tile_offsets[self.wire_tiles[wires]]
            is_match = np.ones(len(rows), np.bool_) if is_allowed is None else is_allowed[candidates]
            if source_nodes is not None:
                is_match &= wire_nodes[source_wires] == source_nodes[rows]
            switches[rows[is_match]] = candidates[is_match]
            tiles[rows[is_match]] = self.wire_tiles[wires[is_match]]
            positions = positions + 1
        return switches, tiles

    def compute_delays(self, trees: RouteTrees, root_delays: Floats | float = 0.0) -> Floats:
        """Return the delay to each hop's node, and through any site pin on it.

        `root_delays` has a row for each hop: the delay up to a root's site pin, and 0 for any other hop.
        """
        nodes, parents, switches = trees.nodes, trees.parents, trees.switches
        is_root = parents == NO_INDEX
        hops = np.arange(len(nodes), dtype=np.int32)
        levels, _ = sort_arcs(parents, hops, hops[~is_root])
        pins, capacitances = self.node_pins[nodes], self.node_capacitances[nodes]

        loads = self.pin_capacitances[pins]
        for level in reversed(levels):
            passed_loads = (loads[level] + capacitances[level]) * self.is_pass_transistor[switches[level]]
            np.add.at(loads, parents[level], passed_loads + self.switch_capacitances[switches[level]])

        # A route through a site ends at an output pin, as a root does.
        is_site_output, has_switch = is_root | self.is_route_through[switches], switches != NO_INDEX
        drive = self.switch_resistances[switches] * has_switch
        drive += np.where(is_site_output, self.pin_resistances[pins], 0)
        rc = drive * (loads + capacitances) + self.node_resistances[nodes] * (loads + capacitances / 2)
        delays = self.switch_delays[switches] * has_switch[:, None] + self.pin_delays[pins]
        delays += NS_PER_RC * rc[:, None] + root_delays
        for level in levels:
            delays[level] += delays[parents[level]]
        return delays


@cache
def load_interconnect(device: Device) -> Interconnect:
    return Interconnect(device)
