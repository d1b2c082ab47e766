"""The ROUTING attribute of a net in nextpnr: triples of wire, switch and strength, joined by `;`.

|               | nextpnr-xilinx                | nextpnr-himbaechel                     |
|---------------|-------------------------------|----------------------------------------|
| Tile wire     | `INT_L_X2Y3/IMUX_L4`          | `X11Y152/IMUX_L4`, by grid position    |
| Site wire     | `SITEWIRE/SLICE_X3Y3/A1`      | `X10Y152/SLICE_X1Y0.A1`, relative site |
| Switch        | `SOURCE->DESTINATION`         | `TILE/DESTINATION/SOURCE`              |
| Site's switch | `SITEPIP/SITE/ELEMENT/SOURCE` | The same                               |
"""

from functools import cache

from ..bel_names import get_relative_site_names
from ..device import Device, Tile

#: A site's name, such as SLICE_X3Y3, and a wire in it.
SiteWire = tuple[str, str]
#: A node, or a wire in a site.
Wire = int | SiteWire
#: The names of a wire and of the switch that drives it, and their strength.
Triple = tuple[str, str, str]


class RouteSyntax:
    """Parses the wire names of either engine, for `device`."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._tiles = device.tiles_by_name | {_format_position(tile): tile for tile in device.tiles}
        self._wire_nodes = device.wire_nodes.data

    def parse_wire(self, name: str) -> Wire:
        """Raise `KeyError` or `ValueError` if the device has no wire `name`."""
        prefix, wire = name.split("/", 1)
        if prefix == "SITEWIRE":
            site, wire = wire.split("/")
            return site, wire
        tile = self._tiles[prefix]
        if "." in wire:
            relative_site, wire = wire.split(".")
            return _map_relative_sites(tile)[relative_site], wire
        return self._wire_nodes[tile.first_wire + tile.type.wire_indices[wire]]

    def format_hop(self, tile: Tile, source: str, destination: str, uses_positions: bool) -> str:
        """Return the triple for the switch between two wires of `tile`.

        `uses_positions` selects the syntax of nextpnr-himbaechel.
        """
        prefix = _format_position(tile) if uses_positions else tile.name
        wire = f"{prefix}/{destination}"
        return f"{wire};{wire}/{source};1" if uses_positions else f"{wire};{prefix}/{source}->{wire};1"

    def format_switch(self, source_node: int, destination: str, uses_positions: bool) -> str:
        """Return the name of the switch from a site pin's node, which is one wire, to wire `destination`."""
        source = self._device.format_wire(source_node)
        return f"{destination}/{source.partition('/')[2]}" if uses_positions else f"{source}->{destination}"

    def format_gap(self, start: SiteWire, start_wire: str, end: SiteWire, end_wire: str) -> list[Triple]:
        """Return a route for nextpnr-himbaechel between two site pins, whose tile wires have those names.

        It has a switch between the two tile wires, which the device lacks.
        """
        (first_tile, first_pin), (last_tile, last_pin) = (
            self._locate_site_wire(*pin) for pin in (start, end)
        )
        source, sink = f"{first_tile}/{start_wire}", f"{last_tile}/{end_wire}"
        return [
            (f"{first_tile}/{first_pin}", "", "1"),
            (source, f"{source}/{first_pin}", "1"),
            (sink, f"{source}->{sink}", "1"),
            (f"{last_tile}/{last_pin}", f"{last_tile}/{last_pin}/{end_wire}", "1"),
        ]

    def merge_routing(self, routing: str, new_triples: list[Triple]) -> str:
        """Return `routing` with those of `new_triples` whose wire it lacks."""
        triples = {self.parse_wire(triple[0]): triple for triple in [*new_triples, *split_routing(routing)]}
        return ";".join(field for triple in triples.values() for field in triple)

    def _locate_site_wire(self, site: str, wire: str) -> tuple[str, str]:
        tile = self._device.tiles_by_site[site]
        return _format_position(tile), f"{get_relative_site_names(tile)[site]}.{wire}"


def split_routing(routing: str) -> list[Triple]:
    """Return the wire, the switch and the strength of each triple. Raise `ValueError` on a partial one."""
    fields = routing.split(";") if routing.strip() else []
    return list(zip(fields[::3], fields[1::3], fields[2::3], strict=True))


def get_switch_source(switch: str) -> str:
    """Return the name of the wire that drives `switch`. Raise `ValueError` for an unknown syntax."""
    if "->" in switch:
        return switch.partition("->")[0]
    if switch.startswith("SITEPIP/"):
        _, site, _, source = switch.split("/")
        return f"SITEWIRE/{site}/{source}"
    tile, _, source = switch.split("/")
    return f"{tile}/{source}"


def _format_position(tile: Tile) -> str:
    return f"X{tile.grid_x}Y{tile.grid_y}"


@cache
def _map_relative_sites(tile: Tile) -> dict[str, str]:
    return {relative_name: site for site, relative_name in get_relative_site_names(tile).items()}
