"""The routing graph, and the interface to search.cpp, which finds paths in it.

The graph has the switches of the interconnect, and those between it and the slices, block RAMs and DSPs. Of
the others it has only those that the initial routes use, such as the way to an I/O pad.
"""

import ctypes
import re
import weakref
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....soc.support.cache import build_cached
from ....soc.support.tools import CXX
from ..device import Flags, Floats, Indices
from ..engines import RoutingStalled
from ..timing.routes import Routes
from ..timing.sdf import FAST_MIN, SLOW_MAX
from ..timing.wire_delays import NO_INDEX, NS_PER_RC, Interconnect, RouteTrees

SOURCE = Path(__file__).with_name("search.cpp")
INTERCONNECT_TILES = ("INT_L", "INT_R")
LOGIC_TILES = ("CLBLL_L", "CLBLL_R", "CLBLM_L", "CLBLM_R")
RAM_TILES = ("BRAM_L", "BRAM_R")
_INTERFACE_TILES = ("INT_INTERFACE_L", "INT_INTERFACE_R", "BRAM_INT_INTERFACE_L", "BRAM_INT_INTERFACE_R")
_GENERAL_TILES = (*INTERCONNECT_TILES, *LOGIC_TILES, *RAM_TILES, *_INTERFACE_TILES, "DSP_L", "DSP_R")
#: The wires of cascades and constants, which need settings that the router does not write.
_SPECIAL_WIRE = re.compile("CASC|UTURN|GND|VCC")

Records = NDArray[np.void]


def _define_record(integer_fields: str, float_fields: str) -> np.dtype[np.void]:
    fields = [(name, "i4") for name in integer_fields.split()] + [
        (name, "f4") for name in float_fields.split()
    ]
    return np.dtype(fields)


#: A switch of a tile type. `destination` plus a tap's `wire_offset` is a global wire index.
_SWITCH = _define_record("destination", "slow_delay fast_delay resistance capacitance")
#: A node's range of switches in one tile, with the tile's position if it is an interconnect tile.
_TAP = _define_record("wire_offset first_switch end_switch x y", "")
_HOP = _define_record("node parent switch_index net", "slow_delay fast_delay")
#: A site pin at which a terminal may end.
PIN = _define_record("node", "slow_delay fast_delay")
#: A sink of a net: its present hop, its range of pins, and the interconnect tile that leads to them.
#: `x` is negative for a dedicated route, which stays. `min_delay` is in the fast corner, for hold.
TERMINAL = _define_record("hop first_pin end_pin x y is_selected", "criticality min_delay")


class PathSearch:
    """Reroutes the nets of `routes`, around `blocked_nodes`. `pins` has the pins of every terminal."""

    def __init__(
        self, interconnect: Interconnect, routes: Routes, blocked_nodes: Indices, pins: Records
    ) -> None:
        self._interconnect, self._library = interconnect, _load_library()
        device, trees = interconnect.device, routes.trees
        #: The graph's switches are in order of their source, and its nodes are numbered densely.
        self._switch_rows = np.lexsort((~select_general_switches(interconnect), interconnect.switch_sources))
        self._switch_indices = np.argsort(self._switch_rows)
        tap_wires, taps = self._list_taps(trees)
        is_used = np.zeros(len(device.wire_nodes), np.bool_)
        for nodes in device.wire_nodes[tap_wires], trees.nodes, pins["node"]:
            is_used[nodes] = True
        self._device_nodes = np.flatnonzero(is_used).astype(np.int32)
        self._dense_nodes = np.where(is_used, np.cumsum(is_used) - 1, NO_INDEX).astype(np.int32)
        self._pins = pins.copy()
        self._pins["node"] = self._dense_nodes[pins["node"]]

        tap_nodes = self._dense_nodes[device.wire_nodes[tap_wires]]
        order = np.argsort(tap_nodes, kind="stable")
        available_nodes = self._dense_nodes.copy()
        available_nodes[blocked_nodes] = NO_INDEX
        # The library keeps pointers to these.
        self._arrays = [
            (interconnect.node_resistances[self._device_nodes] * NS_PER_RC).astype(np.float32),
            interconnect.node_capacitances[self._device_nodes].astype(np.float32),
            np.searchsorted(tap_nodes[order], np.arange(len(self._device_nodes) + 1)).astype(np.int32),
            taps[order],
            self._list_switches(),
            available_nodes[device.wire_nodes],
        ]
        self._router = ctypes.c_void_p(
            self._library.create_router(len(self._device_nodes), *(array.ctypes for array in self._arrays))
        )
        weakref.finalize(self, self._library.destroy_router, self._router)

    def route_nets(
        self,
        routes: Routes,
        hop_delays: Floats,
        terminals: Records,
        present_weight: float,
        history_weight: float,
    ) -> tuple[Routes, int]:
        """Reroute the `terminals` that are selected or congested, and set their `hop`.

        Return `routes` with new trees, and the number of nodes that several nets use. `present_weight`
        multiplies the cost of a node for each other net on it, and `history_weight` is added to the cost of
        each node that ends up overused.
        """
        trees = routes.trees
        hops = np.empty(len(trees.nodes), _HOP)
        hops["node"], hops["parent"], hops["net"] = (
            self._dense_nodes[trees.nodes],
            trees.parents,
            routes.hop_nets,
        )
        hops["switch_index"] = np.where(
            trees.switches == NO_INDEX, NO_INDEX, self._switch_indices[trees.switches]
        )
        # The search adds a pin's delay itself.
        wire_delays = hop_delays - self._interconnect.pin_delays[self._interconnect.node_pins[trees.nodes]]
        hops["slow_delay"], hops["fast_delay"] = wire_delays[:, SLOW_MAX], wire_delays[:, FAST_MIN]
        overused_count = self._library.route_nets(
            *(self._router, hops.ctypes, len(hops), terminals.ctypes, len(terminals), self._pins.ctypes),
            *(ctypes.c_float(present_weight), ctypes.c_float(history_weight)),
        )
        if overused_count < 0:
            net = routes.nets[~overused_count]
            raise RoutingStalled(f"the clocks and the constants leave no path for net {net.name}")
        hops = np.empty(self._library.get_hop_count(self._router), _HOP)
        self._library.copy_hops(self._router, hops.ctypes)
        switches = np.where(
            hops["switch_index"] == NO_INDEX, NO_INDEX, self._switch_rows[hops["switch_index"]]
        )
        trees = RouteTrees(self._device_nodes[hops["node"]], hops["parent"].copy(), switches.astype(np.int32))
        return replace(routes, trees=trees, hop_nets=hops["net"].copy()), overused_count

    def scale_history(self, factor: float) -> None:
        self._library.scale_history(self._router, ctypes.c_float(factor))

    def _list_taps(self, trees: RouteTrees) -> tuple[Indices, Records]:
        """Return the graph's taps, and the global wire of each."""
        interconnect = self._interconnect
        is_general = select_general_switches(interconnect)
        sources, type_wire_count = interconnect.switch_sources, len(interconnect.type_wire_names)
        firsts = np.searchsorted(sources[self._switch_rows], np.arange(type_wire_count))
        counts = np.bincount(sources[is_general], minlength=type_wire_count)
        general_wires = np.flatnonzero(counts[interconnect.type_wires])
        type_wires = interconnect.type_wires[general_wires]

        # A route through a LUT is discarded, as it is slow and needs a truth table.
        is_logic = np.isin(interconnect.switch_tile_types, LOGIC_TILES)
        hops = np.flatnonzero((trees.switches != NO_INDEX) & ~(is_general | is_logic)[trees.switches])
        switches, tiles = interconnect.find_switches(trees.nodes[trees.parents[hops]], trees.nodes[hops])
        wires = np.concatenate([general_wires, sources[switches] + interconnect.tile_offsets[tiles]])
        taps = np.empty(len(wires), _TAP)
        taps["wire_offset"] = interconnect.tile_offsets[interconnect.wire_tiles[wires]]
        taps["first_switch"] = np.concatenate([firsts[type_wires], self._switch_indices[switches]])
        taps["end_switch"] = taps["first_switch"] + np.concatenate(
            [counts[type_wires], np.ones_like(switches)]
        )
        taps["x"], taps["y"] = get_interconnect_positions(interconnect)[interconnect.wire_tiles[wires]].T
        return wires.astype(np.int32), taps

    def _list_switches(self) -> Records:
        interconnect = self._interconnect
        switches = np.empty(len(self._switch_rows), _SWITCH)
        switches["destination"] = interconnect.switch_destinations
        switches["slow_delay"] = interconnect.switch_delays[:, SLOW_MAX]
        switches["fast_delay"] = interconnect.switch_delays[:, FAST_MIN]
        switches["resistance"] = interconnect.switch_resistances * NS_PER_RC
        switches["capacitance"] = interconnect.switch_capacitances
        return switches[self._switch_rows]


def select_general_switches(interconnect: Interconnect) -> Flags:
    """Return whether any net may use each switch."""
    is_special = np.array([bool(_SPECIAL_WIRE.search(name)) for name in interconnect.type_wire_names])
    is_excluded = is_special[interconnect.switch_sources] | is_special[interconnect.switch_destinations]
    return (
        np.isin(interconnect.switch_tile_types, _GENERAL_TILES)
        & ~is_excluded
        & ~interconnect.is_route_through
    )


def get_interconnect_positions(interconnect: Interconnect) -> Indices:
    """Return each tile's column and row among the interconnect tiles, or `NO_INDEX` for another tile."""
    return np.array(
        [
            tile.name.rpartition("_X")[2].split("Y")
            if tile.type.name in INTERCONNECT_TILES
            else (NO_INDEX,) * 2
            for tile in interconnect.device.tiles
        ]
    ).astype(np.int32)


@cache
def _load_library() -> Any:
    def compile_library(directory: Path) -> None:
        flags = "-std=c++17", "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"
        CXX.run(*flags, SOURCE, "-o", directory / "search.so")

    directory = build_cached("router", "Compiling the router", [SOURCE, CXX], compile_library)
    library = ctypes.CDLL(str(directory / "search.so"))
    library.create_router.restype = ctypes.c_void_p
    return library
