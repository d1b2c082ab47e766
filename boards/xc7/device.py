"""Project X-Ray's description of an FPGA: tiles, their wires, switches (PIPs) and sites, and nodes.

A node is a set of wires, in one or more tiles, that are one conductor. Every wire has a global index,
`Tile.first_wire` plus its index in the tile's type, and a node is identified by its lowest wire index.

Delays are rows of four values in ns: fast corner minimum and maximum, then slow corner minimum and maximum.
Resistances and capacitances are the database's raw values, and a value that it lacks is 0.
"""

import json
import pickle
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...soc.support.cache import build_cached, get_package_versions

Indices = NDArray[np.int32]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_SITE_NAME = re.compile(r"(\w+)_X(\d+)Y(\d+)")
_NO_DELAY = (0.0, 0.0, 0.0, 0.0)


@dataclass(frozen=True)
class SitePin:
    #: Index in `TileType.wire_names`.
    wire: int
    delay_ns: tuple[float, ...]
    #: The drive resistance of an output.
    resistance: float
    #: The load of an input.
    capacitance: float
    is_output: bool


@dataclass(frozen=True)
class TileSite:
    """A site of a tile type. `x` and `y` order it among the tile's sites with the same `prefix`."""

    prefix: str
    x: int
    y: int
    type: str
    pins: dict[str, SitePin]


@dataclass(frozen=True, eq=False)
class Pips:
    """The switches of a tile type, as parallel arrays. A bidirectional switch has one row per direction."""

    source: Indices
    destination: Indices
    delay_ns: Floats
    resistance: Floats
    capacitance: Floats
    is_pass_transistor: Flags
    #: Whether the switch is a route through a site, such as an unused LUT.
    is_route_through: Flags
    is_bidirectional: Flags


@dataclass(frozen=True, eq=False)
class TileType:
    name: str
    wire_names: list[str]
    wire_resistance: Floats
    wire_capacitance: Floats
    pips: Pips
    sites: list[TileSite]

    @cached_property
    def wire_indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.wire_names)}

    @cached_property
    def pip_indices(self) -> dict[tuple[int, int], int]:
        """Rows of `pips`, by source and destination wire."""
        ends = zip(self.pips.source.tolist(), self.pips.destination.tolist(), strict=True)
        return {pair: index for index, pair in enumerate(ends)}


@dataclass(frozen=True, eq=False)
class Tile:
    name: str
    index: int
    type: TileType
    grid_x: int
    grid_y: int
    first_wire: int
    #: By site name, such as SLICE_X12Y3.
    sites: dict[str, TileSite]
    #: The `bits` entry of tilegrid.json: the tile's frames and words, by configuration bus.
    bits: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Device:
    tile_types: dict[str, TileType]
    tiles: list[Tile]
    #: The node of each global wire index.
    wire_nodes: Indices

    @cached_property
    def tiles_by_name(self) -> dict[str, Tile]:
        return {tile.name: tile for tile in self.tiles}

    @cached_property
    def tiles_by_site(self) -> dict[str, Tile]:
        return {site: tile for tile in self.tiles for site in tile.sites}

    @cached_property
    def tiles_by_position(self) -> dict[tuple[int, int], Tile]:
        return {(tile.grid_x, tile.grid_y): tile for tile in self.tiles}

    @cached_property
    def first_wires(self) -> Indices:
        """`Tile.first_wire` of each tile, in ascending order."""
        return np.array([tile.first_wire for tile in self.tiles], np.int32)

    def get_node(self, tile: Tile, wire_name: str) -> int:
        return int(self.wire_nodes[tile.first_wire + tile.type.wire_indices[wire_name]])

    def get_pin_node(self, site_name: str, pin_name: str) -> int:
        tile = self.tiles_by_site[site_name]
        return int(self.wire_nodes[tile.first_wire + tile.sites[site_name].pins[pin_name].wire])

    def get_wire_tile(self, wire: int) -> Tile:
        return self.tiles[int(np.searchsorted(self.first_wires, wire, side="right")) - 1]

    def format_wire(self, wire: int) -> str:
        """Return `TILE/WIRE` for a global wire index, or for a node."""
        tile = self.get_wire_tile(wire)
        return f"{tile.name}/{tile.type.wire_names[wire - tile.first_wire]}"

    def sum_by_node(self, attribute: str) -> Floats:
        """Return each node's total of `wire_resistance` or `wire_capacitance`, indexed by node."""
        values = np.concatenate([getattr(tile.type, attribute) for tile in self.tiles])
        return np.bincount(self.wire_nodes, values, len(values)).astype(np.float64)


@cache
def load_device(database: Path, die: str) -> Device:
    """Return the fabric `die`, such as xc7a50t, of the family directory `database`, from the build cache."""

    def write_pickle(directory: Path) -> None:
        (directory / "device.pickle").write_bytes(pickle.dumps(read_device(database, die)))

    inputs = [*list_device_files(database, die), Path(__file__), *get_package_versions("numpy")]
    directory = build_cached("device", f"Reading the {die} fabric", inputs, write_pickle)
    return pickle.loads((directory / "device.pickle").read_bytes())


def list_device_files(database: Path, die: str) -> list[Path]:
    """Return the files of `database` that describe the fabric `die` and its wire delays."""
    fabric_files = [database / die / "tilegrid.json", database / die / "tileconn.json"]
    return fabric_files + sorted(database.glob("tile_type_*.json"))


def read_device(database: Path, die: str) -> Device:
    """Parse the fabric `die` of the family directory `database`."""
    grid = json.loads((database / die / "tilegrid.json").read_text())
    type_names = sorted({entry["type"] for entry in grid.values()})
    tile_types = {name: _read_tile_type(database / f"tile_type_{name}.json") for name in type_names}
    tiles, wire_count = [], 0
    for index, (name, entry) in enumerate(grid.items()):
        tile_type = tile_types[entry["type"]]
        sites = _match_sites(list(entry["sites"]), tile_type.sites)
        position = entry["grid_x"], entry["grid_y"]
        tiles.append(Tile(name, index, tile_type, *position, wire_count, sites, entry.get("bits", {})))
        wire_count += len(tile_type.wire_names)
    rules = json.loads((database / die / "tileconn.json").read_text())
    return Device(tile_types, tiles, _label_components(wire_count, *_list_connections(tiles, rules)))


def _read_tile_type(path: Path) -> TileType:
    data = json.loads(path.read_text())
    indices = {name: index for index, name in enumerate(data["wires"])}
    rows = []
    for pip in data["pips"].values():
        source, destination = indices[pip["src_wire"]], indices[pip["dst_wire"]]
        rows.append((source, destination, pip.get("src_to_dst") or {}, pip))
        if not int(pip["is_directional"]):
            rows.append((destination, source, pip.get("dst_to_src") or {}, pip))
    pips = Pips(
        source=np.array([row[0] for row in rows], np.int32),
        destination=np.array([row[1] for row in rows], np.int32),
        delay_ns=np.array([row[2].get("delay") or _NO_DELAY for row in rows], np.float64).reshape(-1, 4),
        resistance=np.array([row[2].get("res") or 0 for row in rows], np.float64),
        capacitance=np.array([row[2].get("in_cap") or 0 for row in rows], np.float64),
        is_pass_transistor=np.array([int(row[3].get("is_pass_transistor", 0)) for row in rows], np.bool_),
        is_route_through=np.array([int(row[3]["is_pseudo"]) for row in rows], np.bool_),
        is_bidirectional=np.array([not int(row[3]["is_directional"]) for row in rows], np.bool_),
    )
    wires = [wire or {} for wire in data["wires"].values()]
    return TileType(
        name=data["tile_type"],
        wire_names=list(indices),
        wire_resistance=np.array([wire.get("res", 0) for wire in wires], np.float64),
        wire_capacitance=np.array([wire.get("cap", 0) for wire in wires], np.float64),
        pips=pips,
        sites=[_parse_site(site, indices) for site in data["sites"]],
    )


def _parse_site(site: dict[str, Any], wire_indices: dict[str, int]) -> TileSite:
    pins = {
        name: SitePin(
            wire=wire_indices[pin["wire"]],
            delay_ns=tuple(map(float, pin.get("delay") or _NO_DELAY)),
            resistance=float(pin.get("res") or 0),
            capacitance=float(pin.get("cap") or 0),
            is_output="res" in pin,
        )
        for name, pin in site["site_pins"].items()
        if pin
    }
    return TileSite(site["prefix"], site["x_coord"], site["y_coord"], site["type"], pins)


def _match_sites(names: list[str], sites: list[TileSite]) -> dict[str, TileSite]:
    """Pair a tile's site `names` with its type's `sites`: both have the same order of prefix, x and y."""

    def parse_name(name: str) -> tuple[str, int, int]:
        prefix, x, y = _SITE_NAME.findall(name)[0]
        return prefix, int(x), int(y)

    ordered_sites = sorted(sites, key=lambda site: (site.prefix, site.x, site.y))
    return dict(zip(sorted(names, key=parse_name), ordered_sites, strict=True))


def _list_connections(tiles: list[Tile], rules: list[dict[str, Any]]) -> tuple[Indices, Indices]:
    """Return the two global wire indices of every connection that the `rules` of tileconn.json make."""
    by_position = {(tile.grid_x, tile.grid_y): tile for tile in tiles}
    by_type = defaultdict(list)
    for tile in tiles:
        by_type[tile.type.name].append(tile)
    connections = [np.empty((0, 2), np.int32)]
    for rule in rules:
        (dx, dy), (first_type, second_type) = rule["grid_deltas"], rule["tile_types"]
        pairs = [
            (tile, neighbour)
            for tile in by_type[first_type]
            if (neighbour := by_position.get((tile.grid_x + dx, tile.grid_y + dy)))
            and neighbour.type.name == second_type
        ]
        if not pairs:
            continue
        first_indices, second_indices = (tile.type.wire_indices for tile in pairs[0])
        offsets = [
            (first_indices[first], second_indices[second])
            for first, second in rule["wire_pairs"]
            if first in first_indices and second in second_indices
        ]
        bases = np.array([(tile.first_wire, neighbour.first_wire) for tile, neighbour in pairs], np.int32)
        connections.append((bases[:, None] + np.array(offsets, np.int32).reshape(-1, 2)).reshape(-1, 2))
    joined = np.concatenate(connections)
    return joined[:, 0], joined[:, 1]


def _label_components(vertex_count: int, first: Indices, second: Indices) -> Indices:
    """Return the lowest vertex of each vertex's connected component, by hooking and pointer jumping."""
    labels = np.arange(vertex_count, dtype=np.int32)
    while len(first):
        np.minimum.at(labels, np.maximum(first, second), np.minimum(first, second))
        while not np.array_equal(roots := labels[labels], labels):
            labels = roots
        first, second = labels[first], labels[second]
        is_pending = first != second
        first, second = first[is_pending], second[is_pending]
    return labels
