"""The delays of connections that are not routed yet, for the placer.

The parts within a slice come from the same library as those of a routed design. The interconnect's part is a
function of distance, in annealer.cpp.
"""

from dataclasses import replace

from ..cells import Cell
from ..device import Device
from .cell_delays import SLICE_KINDS, CellLibrary, get_bel, get_element_name
from .routes import list_slice_pins
from .sdf import SLOW_MAX

#: The slower kind of slice stands for both.
SLICE_TYPE = "SLICEM"
#: The router assigns a critical connection one of a LUT's fastest pins, which this pin represents.
_CRITICAL_LUT_PIN = "A5"
#: What a pin of a block RAM or a DSP adds to a routed connection, being some tiles from the block's centre.
_HARD_BLOCK_PIN_NS = 0.3


class SiteDelayEstimator:
    def __init__(self, library: CellLibrary, device: Device) -> None:
        self._library = library
        sites = (site for tile_type in device.tile_types.values() for site in tile_type.sites)
        self._pins = next(site.pins for site in sites if site.type == SLICE_TYPE)

    def estimate_internal_ns(self, driver: Cell, output: str, sink: Cell, port: str) -> float:
        """Return the delay of a connection from `output` to `port` that needs no interconnect."""
        if driver.kind not in SLICE_KINDS or port == "CIN":
            return 0.0
        start = get_element_name(driver, "O0" if driver.kind == "CARRY4" else output)
        return self._get_multiplexer_ns(start, get_element_name(sink, port))

    def estimate_exit_ns(self, driver: Cell, output: str) -> float:
        """Return the delay from `output` of `driver` to its site's pin."""
        if driver.kind not in SLICE_KINDS:
            return _HARD_BLOCK_PIN_NS
        if output in ("O6", "Q"):
            return 0.0
        start = get_element_name(driver, output)
        return max(self._get_multiplexer_ns(start, f"{letter}MUX") for letter in "ABCD")

    def estimate_entry_ns(self, sink: Cell, port: str) -> float:
        """Return the delay from the interconnect to `port` of `sink`."""
        if sink.kind not in SLICE_KINDS:
            return _HARD_BLOCK_PIN_NS
        pins = list_slice_pins(replace(sink, bel=get_bel(sink)), port)
        if not pins:
            return 0.0
        pin = _CRITICAL_LUT_PIN if sink.kind == "SLICE_LUTX" and "CLK" not in sink.nets else pins[0]
        end = f"CARRY4_{port}" if sink.kind == "CARRY4" else get_element_name(sink, port)
        return self._pins[pin].delay_ns[SLOW_MAX] + self._get_multiplexer_ns(pin, end)

    def _get_multiplexer_ns(self, start: str, end: str) -> float:
        return self._library.get_multiplexer_delay(SLICE_TYPE, start, end)[SLOW_MAX]
