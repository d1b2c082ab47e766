"""Hides the data connections from nextpnr's router, which takes many minutes on them, and restores them.

nextpnr still routes the clocks, the constants, the I/O, and the connections that need no interconnect. A
restored connection has a gap in its route, straight from its driver's site pin to its sink's, which our
router then closes. The settings of the slices' multiplexers at both ends are written here.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..cells import Cell, parse_cells
from ..device import Device
from ..timing.cell_delays import SLICE_KINDS, TIMED_KINDS
from ..timing.graph import Pin, list_connections
from ..timing.route_syntax import RouteSyntax
from ..timing.routes import list_slice_pins
from .luts import LUT_PINS, get_slice_feature

_DEDICATED_PORT = re.compile(r"CIN|[ABP]CIN\d+|CARRYCASCIN|MULTSIGNIN|CASCADEIN[AB]|S[0-3]")
#: nextpnr configures these ports by whether they have a net, so they get one that has no driver.
_CONFIGURED_PORTS = ("CE", "SR", "WA7", "WA8")
_UNDRIVEN_NET = "$detached"
#: The letter of the slice's outputs that each wide multiplexer reaches.
_MULTIPLEXER_LETTERS = {"F7AMUX": "A", "F8MUX": "B", "F7BMUX": "C"}


@dataclass(frozen=True)
class DetachedSink:
    driver: Pin
    sink: Pin
    #: For a LUT's pin, the logical inputs that it carries.
    logical_inputs: str


def detach_sinks(module: dict[str, Any], device: Device) -> list[DetachedSink]:
    """Disconnect the sinks in the placed `module` that our router will connect, and return them."""
    cells, nets = parse_cells(module, device), module["netnames"]
    undriven_bits = [max(bit for net in nets.values() for bit in net["bits"]) + 1]
    nets[_UNDRIVEN_NET] = {"bits": undriven_bits, "attributes": {}}
    sinks = []
    for driver, (name, port) in list_connections(cells):
        if _needs_interconnect(cells[driver[0]], driver[1], cells[name], port):
            cell = module["cells"][name]
            cell["connections"][port] = undriven_bits if port in _CONFIGURED_PORTS else []
            logical_inputs = (
                cell["attributes"].pop(f"X_ORIG_PORT_{port}", "") if _is_lut_pin(cells[name], port) else ""
            )
            sinks.append(DetachedSink(driver, (name, port), logical_inputs))
    return sinks


def attach_sinks(module: dict[str, Any], sinks: Iterable[DetachedSink], device: Device) -> set[str]:
    """Reconnect `sinks` in the `module` that nextpnr has routed. Return the FASM features that they need."""
    cells, syntax = parse_cells(module, device), RouteSyntax(device)
    lut_pins = _LutPinAllocator(cells)
    features, triples = set(), defaultdict(set)
    for detached in sinks:
        (driver_name, output), (name, port) = detached.driver, detached.sink
        driver, cell, entry = cells[driver_name], cells[name], module["cells"][name]
        if _is_lut_pin(cell, port):
            port = lut_pins.allocate_pin(cell, port)
            if detached.logical_inputs:
                entry["attributes"][f"X_ORIG_PORT_{port}"] = detached.logical_inputs
        entry["connections"][port] = module["cells"][driver_name]["connections"][output]
        entry["port_directions"][port] = "input"
        exit_pin, exit_feature = _select_exit(driver, output)
        entry_pin, entry_feature = _select_entry(cell, port)
        features |= {
            f"{get_slice_feature(end.site, device)}.{feature}"
            for end, feature in ((driver, exit_feature), (cell, entry_feature))
            if feature
        }
        start, end = (driver.site, exit_pin), (cell.site, entry_pin)
        triples[driver.nets[output].name].update(
            syntax.format_gap(start, _get_pin_wire(*start, device), end, _get_pin_wire(*end, device))
        )
    for net, new_triples in triples.items():
        attributes = module["netnames"][net]["attributes"]
        attributes["ROUTING"] = syntax.merge_routing(attributes.get("ROUTING", ""), sorted(new_triples))
    return features


class _LutPinAllocator:
    """nextpnr may have moved a constant or an input pad's net onto the pin of a detached input."""

    def __init__(self, cells: Mapping[str, Cell]) -> None:
        self._routed_pins: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._moved_pins: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        for cell in cells.values():
            if cell.kind == "SLICE_LUTX":
                self._routed_pins[cell.site, cell.bel[0]] |= cell.nets.keys() & LUT_PINS

    def allocate_pin(self, cell: Cell, port: str) -> str:
        """Return the pin for the input that was on `port`. Two cells in one LUT get the same pin."""
        position = cell.site, cell.bel[0]
        routed_pins, moved_pins = self._routed_pins[position], self._moved_pins[position]
        if port not in moved_pins:
            used_pins = {*routed_pins, *moved_pins.values()}
            moved_pins[port] = next(pin for pin in (port, *LUT_PINS) if pin not in used_pins)
        return moved_pins[port]


def _is_lut_pin(cell: Cell, port: str) -> bool:
    return cell.kind == "SLICE_LUTX" and port in LUT_PINS


def _get_output_letter(cell: Cell, output: str) -> str:
    if cell.kind == "CARRY4":
        return "ABCD"[int(output[-1])]
    return _MULTIPLEXER_LETTERS.get(cell.bel, cell.bel[0])


def _needs_interconnect(driver: Cell, output: str, cell: Cell, port: str) -> bool:
    """Return whether the connection is between two timed cells, and has no dedicated wire."""
    if driver.kind not in TIMED_KINDS or "CLK" in port or port == "CK":
        return False
    if cell.kind == "SELMUX2_1":
        return port == "S0"
    if _DEDICATED_PORT.fullmatch(port):
        return False
    if driver.site != cell.site or driver.kind not in SLICE_KINDS - {"SLICE_FFX"}:
        return True
    letter = _get_output_letter(driver, output)
    if cell.kind == "CARRY4" and port.startswith("DI"):
        return driver.bel != f"{'ABCD'[int(port[-1])]}5LUT"
    if cell.kind == "SLICE_FFX" and port == "D":
        return cell.bel != f"{letter}FF" and (cell.bel, output) != (f"{letter}5FF", "O5")
    return True


def _select_exit(cell: Cell, output: str) -> tuple[str, str]:
    """Return the site's pin for `output` of `cell`, and any FASM feature that selects it."""
    if cell.kind not in SLICE_KINDS:
        return output, ""
    letter = _get_output_letter(cell, output)
    if cell.bel in (f"{letter}6LUT", f"{letter}FF"):
        return letter + ("Q" if cell.kind == "SLICE_FFX" else ""), ""
    sources = {
        "SLICE_LUTX": "O5",
        "SLICE_FFX": f"{letter}5Q",
        "SELMUX2_1": cell.bel[:2],
        "CARRY4": "CY" if output.startswith("CO") else "XOR",
    }
    return f"{letter}MUX", f"{letter}OUTMUX.{sources[cell.kind]}"


def _select_entry(cell: Cell, port: str) -> tuple[str, str]:
    """Return the site's pin for the input `port` of `cell`, and any FASM feature that selects it."""
    if cell.kind not in SLICE_KINDS:
        return port, ""
    pin, letter = list_slice_pins(cell, port)[0], cell.bel[0]
    if cell.kind == "SLICE_FFX" and port == "D":
        return pin, f"{cell.bel}MUX.{'IN_B' if '5' in cell.bel else pin}"
    if cell.kind == "SLICE_LUTX" and port == "DI1" and letter != "D":
        return pin, f"{letter}LUT.DI1MUX.{pin}"
    return pin, "PRECYINIT.AX" if port == "CYINIT" else ""


def _get_pin_wire(site: str, pin: str, device: Device) -> str:
    """Return the name of the tile's wire on `pin` of `site`."""
    tile = device.tiles_by_site[site]
    if tile.sites[site].type == "FIFO18E1":
        # The database names this site's pins for a FIFO, and its wires for a block RAM.
        return f"BRAM_FIFO18_{pin}"
    return tile.type.wire_names[tile.sites[site].pins[pin].wire]
