"""The switches that a configuration turns on, and the site output to which they connect each node."""

import re
from collections import defaultdict
from collections.abc import Container
from functools import cache
from pathlib import Path

import numpy as np

from ..device import Device, Tile, TileType
from .features import Configuration, get_pattern_type, read_patterns

_ADDRESS_CASCADE = re.compile(r"\w+\.(BRAM_CASCIN(?:TOP|BOT)_ADDR(ARD|BWR)\w+)")
_DISABLED_BUFFER = "the switch {}.{} is on, but its buffer {} is off"


class Interconnect:
    def __init__(self, device: Device, configuration: Configuration, database: Path) -> None:
        self._device = device
        #: Shorts, and switches whose buffers are off.
        self.errors: list[str] = []
        #: By node, the node that drives it through a switch that is on.
        self._drivers: dict[int, int] = {}
        tiles_by_type = defaultdict(list)
        for tile in device.tiles:
            tiles_by_type[tile.type, get_pattern_type(tile)].append(tile)
        fixed_switches = []
        for (tile_type, pattern_type), tiles in tiles_by_type.items():
            feature_names = frozenset(read_patterns(database, pattern_type).names)
            switches = _list_configurable_switches(tile_type, feature_names)
            for tile in tiles:
                features = configuration.features.get(tile.name, {})
                for name in [name for name in features if name in switches]:
                    self._add_switch(tile, *switches[name])
                    self.errors += [
                        _DISABLED_BUFFER.format(tile.name, name, enable)
                        for enable in _list_enables(name, feature_names)
                        if enable not in features
                    ]
            first_wires = np.array([tile.first_wire for tile in tiles])[:, None, None]
            wires = first_wires + _list_fixed_switches(tile_type, switches)
            fixed_switches.append(device.wire_nodes[wires].reshape(-1, 2))
        sources, destinations = np.concatenate(fixed_switches).T
        order = np.argsort(destinations)
        self._fixed_sources, self._fixed_destinations = sources[order], destinations[order]
        self._roots: dict[int, int] = {}
        self._check_address_cascades(configuration)

    @property
    def switch_count(self) -> int:
        return len(self._drivers)

    def trace_node(self, node: int, outputs: Container[int]) -> int:
        """Return the first node upstream of `node` that is in `outputs`, has no driver, or closes a loop."""
        path = set()
        while node not in self._roots and node not in outputs and node not in path:
            path.add(node)
            driver = self._drivers.get(node)
            if driver is None:
                driver = self._get_fixed_driver(node, outputs)
            node = node if driver is None else driver
        root = self._roots.get(node, node)
        self._roots |= dict.fromkeys(path, root)
        return root

    def _get_fixed_driver(self, node: int, outputs: Container[int]) -> int | None:
        first, end = self._fixed_destinations.searchsorted(np.array([node, node + 1], np.int32))
        sources = self._fixed_sources[first:end].tolist()
        if len(sources) > 1:
            # A block RAM's 18 Kb and 36 Kb sites share their outputs. Other such muxes have unknown bits.
            sources = [source for source in sources if source in outputs]
        return sources[0] if len(sources) == 1 else None

    def _check_address_cascades(self, configuration: Configuration) -> None:
        """A block RAM may take an address from a neighbouring tile, whose buffer for that must be on."""
        for tile_name, features in configuration.features.items():
            for match in filter(
                None, map(_ADDRESS_CASCADE.fullmatch, features if "BRAM" in tile_name else [])
            ):
                node = self._device.get_node(self._device.tiles_by_name[tile_name], match[1])
                if (driver := self._get_fixed_driver(node, ())) is not None:
                    enable = f"{self._device.get_wire_tile(driver).name}.CASCOUT_{match[2]}_ACTIVE"
                    if not configuration.get_value(enable):
                        self.errors.append(_DISABLED_BUFFER.format(tile_name, match[0], enable))

    def _add_switch(self, tile: Tile, source_wire: int, destination_wire: int) -> None:
        nodes = self._device.wire_nodes
        source, destination = (
            nodes.item(tile.first_wire + source_wire),
            nodes.item(tile.first_wire + destination_wire),
        )
        if self._drivers.setdefault(destination, source) != source:
            wires = [
                tile.first_wire + destination_wire,
                self._drivers[destination],
                tile.first_wire + source_wire,
            ]
            self.errors.append(
                "short: {} is driven by both {} and {}".format(*map(self._device.format_wire, wires))
            )


def _list_configurable_switches(
    tile_type: TileType, feature_names: frozenset[str]
) -> dict[str, tuple[int, int]]:
    """Return the source and destination wire of each switch that has bits, by its feature's name."""
    names = tile_type.wire_names
    switches = {f"{names[pair[1]]}.{names[pair[0]]}": pair for pair in tile_type.pip_indices}
    return {name: pair for name, pair in switches.items() if name in feature_names}


def _list_fixed_switches(tile_type: TileType, configurable: dict[str, tuple[int, int]]) -> np.ndarray:
    """Return the source and destination wire of each connection that holds when no switch overrides it.

    A mux with no switch on is open, except that the muxes before a site's inputs pull up to 1, and a DSP's
    tie-off muxes pass the interconnect's signal.
    """
    muxes, pairs = {destination for _, destination in configurable.values()}, set(configurable.values())
    fixed = [
        (source, destination)
        for (source, destination), row in tile_type.pip_indices.items()
        if (source, destination) not in pairs and not tile_type.pips.is_route_through[row]
        if destination not in muxes or tile_type.wire_names[source].startswith(("VCC_WIRE", "DSP_"))
    ]
    return np.array(fixed, np.int64).reshape(-1, 2)


@cache
def _list_enables(switch: str, feature_names: frozenset[str]) -> list[str]:
    """Return the features that power the buffers on either side of the clock switch `switch`."""
    source = switch.partition(".")[2]
    enables = [f"{source}_ACTIVE", f"{source}_USED", f"ENABLE_BUFFER.{source}"]
    if source.startswith("CLK_BUFG_REBUF_R_CK_"):
        track = source.split("_")[-2]
        enables += [f"{track}_ENABLE_ABOVE", f"{track}_ENABLE_BELOW"]
    return [enable for enable in enables if enable in feature_names]
