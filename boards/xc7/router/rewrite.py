"""Writes new routes and LUT pin orders into nextpnr's routed netlist and its FASM."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..device import Device, Indices, Tile
from ..timing.route_syntax import RouteSyntax, get_switch_source, split_routing
from ..timing.routes import Routes
from ..timing.wire_delays import NO_INDEX, Interconnect, RouteTrees
from .luts import Lut, compute_lut_init, get_slice_feature, move_lut_inputs
from .search import INTERCONNECT_TILES, LOGIC_TILES, RAM_TILES

#: A tile, and the names of a switch's source and destination in it.
Switch = tuple[Tile, str, str]

_INIT_SUFFIX = ".INIT[63:0]"


def rewrite_design(
    module: dict[str, Any], fasm: str, old: Routes, new: Routes, luts: list[Lut], interconnect: Interconnect
) -> str:
    """Change `module` from the `old` routes to the `new` ones, and return `fasm` changed likewise."""
    device = interconnect.device
    old_switches, new_switches = (_list_switches(routes.trees, interconnect) for routes in (old, new))
    old_entries, new_entries = (routes.trees.nodes[routes.entry_hops].tolist() for routes in (old, new))
    moved_nodes = {
        node: new_node for node, new_node in zip(old_entries, new_entries, strict=True) if node != new_node
    }
    _rewrite_routing(module, old, new, new_switches, moved_nodes, device)
    for lut in luts:
        move_lut_inputs(lut, moved_nodes, module)

    removed, added = {*old_switches.values()}, {*new_switches.values()}
    removed, added = removed - added, added - removed
    inits = {f"{lut.feature}{_INIT_SUFFIX}": compute_lut_init(lut, module) for lut in luts}
    removed_features = {*map(_format_feature, removed), *_list_route_through_inits(removed, device), *inits}
    lines = [line for line in fasm.splitlines() if line.partition(" ")[0] not in removed_features]
    lines += [f"{feature} = 64'b{init:064b}" for feature, init in inits.items()]
    # The other tiles' switches are always on.
    lines += sorted(_format_feature(s) for s in added if s[0].type.name in INTERCONNECT_TILES + RAM_TILES)
    return "\n".join([*lines, ""])


def _format_feature(switch: Switch) -> str:
    tile, source, destination = switch
    return f"{tile.name}.{destination}.{source}"


def _list_switches(trees: RouteTrees, interconnect: Interconnect) -> dict[int, Switch]:
    """Return the switch of each hop that has one."""
    switches, tiles = interconnect.find_switches(trees.source_nodes, trees.nodes)
    hops = np.flatnonzero(switches != NO_INDEX)
    columns: list[Indices] = [hops.astype(np.int32), tiles[hops]]
    columns += [
        ends[switches[hops]] for ends in (interconnect.switch_sources, interconnect.switch_destinations)
    ]
    names, device_tiles = interconnect.type_wire_names, interconnect.device.tiles
    return {
        hop: (device_tiles[tile], names[source], names[destination])
        for hop, tile, source, destination in zip(*(column.tolist() for column in columns), strict=True)
    }


def _list_route_through_inits(switches: set[Switch], device: Device) -> Iterator[str]:
    """Yield the INIT feature of each otherwise empty LUT that one of `switches` passes through."""
    for tile, source, destination in switches:
        if tile.type.name in LOGIC_TILES and source[:-1] == destination:
            for name, site in tile.sites.items():
                if site.pins[destination[-1]].wire == tile.type.wire_indices[destination]:
                    yield f"{get_slice_feature(name, device)}.{destination[-1]}LUT{_INIT_SUFFIX}"


def _rewrite_routing(
    module: dict[str, Any],
    old: Routes,
    new: Routes,
    switches: Mapping[int, Switch],
    moved_nodes: Mapping[int, int],
    device: Device,
) -> None:
    syntax = RouteSyntax(device)
    old_bounds, new_bounds = (np.searchsorted(r.hop_nets, np.arange(len(old.nets) + 1)) for r in (old, new))
    for index, net in enumerate(old.nets):
        old_hops = slice(old_bounds[index], old_bounds[index + 1])
        replaced_nodes = set(old.trees.nodes[old_hops][old.trees.parents[old_hops] != NO_INDEX].tolist())
        if not replaced_nodes:
            continue
        uses_positions = "SITEWIRE/" not in net.routing
        triples = []
        for wire, switch, strength in split_routing(net.routing):
            if syntax.parse_wire(wire) in replaced_nodes:
                continue
            source = syntax.parse_wire(get_switch_source(switch)) if switch else None
            if isinstance(source, int) and source in moved_nodes:
                # As in nextpnr, a pseudo-switch leads from the physical pin to the site's wire.
                switch = syntax.format_switch(moved_nodes[source], wire, uses_positions)
            triples.append(f"{wire};{switch};{strength}")
        triples += [
            syntax.format_hop(*switches[hop], uses_positions)
            for hop in range(new_bounds[index], new_bounds[index + 1])
            if hop in switches
        ]
        module["netnames"][net.name]["attributes"]["ROUTING"] = ";".join(triples)
