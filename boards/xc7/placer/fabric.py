"""An FPGA's sites, as the one-dimensional array of positions that the annealer uses.

The array holds the columns of each kind of site consecutively, padded to equal height. A slice has four
positions. A DSP and an 18 Kb block RAM have one each.
"""

import json
import re
from dataclasses import dataclass
from enum import IntFlag
from pathlib import Path

#: One for each of the LUTs A to D.
SLICE_POSITION_COUNT = 4


class Capability(IntFlag):
    LOGIC = 1
    LUT_RAM = 2
    DSP = 4
    BLOCK_RAM = 8


@dataclass(frozen=True)
class Site:
    #: A key of `SITE_HEIGHTS`. `column` and `row` are the X and Y in the site's name.
    kind: str
    column: int
    row: int
    tile: str
    capabilities: Capability

    @property
    def name(self) -> str:
        return f"{self.kind}_X{self.column}Y{self.row}"

    @property
    def x(self) -> int:
        """In interconnect tiles, as is `y`."""
        return int(self.tile.rpartition("_X")[2].partition("Y")[0])

    @property
    def y(self) -> float:
        return (self.row + 0.5) * SITE_HEIGHTS[self.kind]


#: The height of each kind of site, in interconnect tiles.
SITE_HEIGHTS = {"SLICE": 1.0, "DSP48": 2.5, "RAMB18": 2.5}
_CAPABILITIES = {
    "SLICEL": Capability.LOGIC,
    "SLICEM": Capability.LOGIC | Capability.LUT_RAM,
    "DSP48E1": Capability.DSP,
    "FIFO18E1": Capability.BLOCK_RAM,
    "RAMB18E1": Capability.BLOCK_RAM,
}


class Fabric:
    def __init__(self, tilegrid: Path) -> None:
        grid = json.loads(tilegrid.read_text())
        self.sites = sites = [
            Site(match[1], int(match[2]), int(match[3]), name, _CAPABILITIES[kind])
            for name, tile in grid.items()
            for site, kind in tile["sites"].items()
            if kind in _CAPABILITIES and (match := re.fullmatch(r"(\w+)_X(\d+)Y(\d+)", site))
        ]
        self.positions: list[Site | None] = []
        #: For each kind in `SITE_HEIGHTS`: positions per column, tiles per column, and tiles per position.
        self.grids: list[tuple[int, float, float]] = []
        width = max(site.x for site in sites)
        for kind, site_height in SITE_HEIGHTS.items():
            sites_by_coordinate = {(site.column, site.row): site for site in sites if site.kind == kind}
            site_size = SLICE_POSITION_COUNT if kind == "SLICE" else 1
            column_count = max(column for column, _ in sites_by_coordinate) + 1
            # Empty rows end each column, so that no cascade continues into the next. They keep the alignment.
            row_count = (
                max(row for _, row in sites_by_coordinate) // SLICE_POSITION_COUNT + 2
            ) * SLICE_POSITION_COUNT
            self.grids.append((row_count * site_size, width / column_count, site_height / site_size))
            self.positions += [
                sites_by_coordinate.get((column, row))
                for column in range(column_count)
                for row in range(row_count)
                for _ in range(site_size)
            ]
