"""The LUTs of a placed design: their pins, and their truth tables under a pin order."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..cells import Cell
from ..device import Device

LUT_PINS = ("A1", "A2", "A3", "A4", "A5", "A6")

_ADDRESSES = np.arange(1 << len(LUT_PINS), dtype=np.uint64)
_LOWER_HALF = (1 << len(_ADDRESSES) // 2) - 1


@dataclass(frozen=True)
class Lut:
    """One of a slice's four LUTs, which holds one cell or two."""

    #: Its prefix in FASM.
    feature: str
    cells: list[Cell]
    #: The nodes of `LUT_PINS`.
    pin_nodes: list[int]

    @property
    def permutable_nodes(self) -> list[int]:
        """A memory's pins are fixed. So is A6 where it selects between the halves of two cells."""
        if any("CLK" in cell.nets for cell in self.cells):
            return []
        return self.pin_nodes[:-1] if any(cell.bel[1] == "5" for cell in self.cells) else self.pin_nodes


def list_luts(cells: Mapping[str, Cell], device: Device) -> list[Lut]:
    cells_by_position = defaultdict(list)
    for cell in cells.values():
        if cell.kind == "SLICE_LUTX":
            cells_by_position[cell.site, cell.bel[0]].append(cell)
    return [
        Lut(
            f"{get_slice_feature(site, device)}.{letter}LUT",
            members,
            [device.get_pin_node(site, letter + pin[1]) for pin in LUT_PINS],
        )
        for (site, letter), members in cells_by_position.items()
    ]


def get_slice_feature(site: str, device: Device) -> str:
    """Return the prefix of the slice `site` in FASM."""
    tile = device.tiles_by_site[site]
    return f"{tile.name}.{tile.sites[site].type}_X{tile.sites[site].x}"


def move_lut_inputs(lut: Lut, moved_nodes: Mapping[int, int], module: dict[str, Any]) -> None:
    """Move the inputs of `lut` in `module`. `moved_nodes` has the new node of each pin that moves."""
    new_pins = [LUT_PINS[lut.pin_nodes.index(moved_nodes.get(node, node))] for node in lut.pin_nodes]
    for cell in lut.cells:
        entry = module["cells"][cell.name]
        connections = {}
        logical_inputs: dict[str, list[str]] = defaultdict(list)
        for pin, new_pin in zip(LUT_PINS, new_pins, strict=True):
            logical_inputs[new_pin] += entry["attributes"].pop(f"X_ORIG_PORT_{pin}", "").split()
            if bits := entry["connections"].get(pin):
                connections[new_pin], entry["connections"][pin] = bits, []
        entry["connections"] |= connections
        entry["port_directions"] |= dict.fromkeys(connections, "input")
        entry["attributes"] |= {
            f"X_ORIG_PORT_{pin}": " ".join(names) for pin, names in logical_inputs.items() if names
        }


def compute_lut_init(lut: Lut, module: dict[str, Any]) -> int:
    """Return the 64-bit truth table of `lut`, for the pin order in `module`."""
    tables = {cell.bel[1]: _compute_cell_table(module["cells"][cell.name]) for cell in lut.cells}
    if len(tables) == 1:
        return next(iter(tables.values()))
    return tables["6"] & ~_LOWER_HALF | tables["5"] & _LOWER_HALF


def _compute_cell_table(entry: dict[str, Any]) -> int:
    """X_ORIG_PORT_An lists the logical inputs on pin An, such as I2 or RADR2 for bit 2 of INIT's address."""
    logical_addresses = np.zeros_like(_ADDRESSES)
    for index, pin in enumerate(LUT_PINS):
        for bit in re.findall(r"\d", entry["attributes"].get(f"X_ORIG_PORT_{pin}", "")):
            logical_addresses |= (_ADDRESSES >> index & 1) << int(bit)
    init = np.uint64(int(entry["parameters"].get("INIT", "0").replace("x", "0"), 2))
    return int(((init >> logical_addresses & 1) << _ADDRESSES).sum())
