"""The engines' names for a BEL, the place of one cell in a site.

nextpnr-xilinx writes `SLICE_X5Y120/A6LUT`. nextpnr-himbaechel writes the tile's grid position and the site's
position in its tile: `X14Y31/SLICE_X1Y0.A6LUT`. An I/O BEL's name also holds its site type, such as IOB33.
"""

import re
from functools import cache

from .device import Device, Tile

_HIMBAECHEL_NAME = re.compile(r"X(\d+)Y(\d+)/(?:(\w+)\.)?(?:\w+\.)?(\w+)")
_SITE_NAME = re.compile(r"(\w+)_X(\d+)Y(\d+)")


def parse_bel_name(name: str, device: Device) -> tuple[str, str]:
    """Return the site and the BEL, such as SLICE_X5Y120 and A6LUT. A constant's driver has a tile as site."""
    match = _HIMBAECHEL_NAME.fullmatch(name)
    if not match:
        site, *_, bel = name.split("/")
        return site, bel
    tile = device.tiles_by_position[int(match[1]), int(match[2])]
    sites = {relative_name: site for site, relative_name in get_relative_site_names(tile).items()}
    return sites[match[3]] if match[3] else tile.name, match[4]


def format_himbaechel_bel_name(site: str, bel: str, device: Device) -> str:
    tile = device.tiles_by_site[site]
    return f"X{tile.grid_x}Y{tile.grid_y}/{get_relative_site_names(tile)[site]}.{bel}"


@cache
def get_relative_site_names(tile: Tile) -> dict[str, str]:
    """Return nextpnr-himbaechel's name for each site of `tile`, such as SLICE_X1Y0 for SLICE_X5Y120."""
    positions = {site: _SITE_NAME.findall(site)[0] for site in tile.sites}
    names = {}
    for site, (prefix, x, y) in positions.items():
        siblings = [position for position in positions.values() if position[0] == prefix]
        min_x, min_y = (min(int(position[axis]) for position in siblings) for axis in (1, 2))
        names[site] = f"{prefix}_X{int(x) - min_x}Y{int(y) - min_y}"
    return names
