"""The bitstream's side of the comparison: a literal for each signal of the configured FPGA.

The slice follows UG474, and the clock buffers UG472. Nothing here depends on what an engine reports, except
which of the netlist's symbols each flip-flop, memory and hard block stands for.
"""

from typing import NamedTuple

from ..device import Device, Tile
from .features import Configuration
from .interconnect import Interconnect
from .logic import (
    FALSE,
    MUX,
    TRUE,
    XOR,
    Definition,
    Evaluator,
    Literal,
    LogicGraph,
    depends_on_input,
    restrict_input,
)
from .netlist import Primitive
from .primitives import lut_ram


class Element(NamedTuple):
    """A site's pin, such as AX, or the output of an element within it, such as A6LUT or AFFMUX."""

    site: str
    name: str

    def __str__(self) -> str:
        return f"{self.site}/{self.name}"


#: An element, or a node of the interconnect.
Key = Element | int

_MODELLED_SITES = {"SLICE", "TIEOFF", "BUFGCTRL", "BUFHCE", "ILOGIC", "OLOGIC"}
#: The wide muxes, by the letter of the outputs that they reach: inputs if 0 and if 1, and the select.
_WIDE_MUXES = {"A": ("B6LUT", "A6LUT", "AX"), "B": ("CWIDE", "AWIDE", "BX"), "C": ("D6LUT", "C6LUT", "CX")}


def _list_slice_muxes() -> dict[str, dict[str, str]]:
    """Return the inputs of each mux in a slice, by the feature that selects them."""
    muxes = {
        "PRECYINIT": {"PRECYINIT.AX": "AX", "PRECYINIT.CIN": "CIN", "PRECYINIT.C0": "0", "PRECYINIT.C1": "1"}
    }
    for letter in "ABCD":
        shared = {"O6": "6LUT", "O5": "5LUT", "XOR": "XOR", "CY": "CY", "F7": "WIDE", "F8": "WIDE"}
        inputs = {
            "FFMUX": shared | {f"{letter}X": "X"},
            "OUTMUX": shared | {f"{letter}5Q": "5FF"},
            "5FFMUX": {"IN_A": "5LUT", "IN_B": "X"},
        }
        for mux, choices in inputs.items():
            muxes[letter + mux] = {
                f"{letter}{mux}.{choice}": letter + name for choice, name in choices.items()
            }
    muxes["ADI1"] = {"ALUT.DI1MUX.AI": "AI", "ALUT.DI1MUX.BDI1_BMC31": "BDI1"}
    muxes["BDI1"] = {"BLUT.DI1MUX.BI": "BI", "BLUT.DI1MUX.DI_CMC31": "DI"}
    muxes["CDI1"] = {"CLUT.DI1MUX.CI": "CI", "CLUT.DI1MUX.DI_DMC31": "DI"}
    return muxes


_SLICE_MUXES = _list_slice_muxes()
#: The muxes of a slice that have one bit: its feature, and the inputs if it is clear and if it is set.
_SLICE_SWITCHES = {
    "CEUSEDMUX": ("CEUSEDMUX", "1", "CE"),
    "SRUSEDMUX": ("SRUSEDMUX", "0", "SR"),
    "WEMUX": ("WEMUX.CE", "WE", "CE"),
    **{f"{letter}CY0": (f"CARRY4.{letter}CY0", f"{letter}X", f"{letter}5LUT") for letter in "ABCD"},
}
#: The elements of a slice that are another's output under a second name.
_SLICE_ALIASES = {
    "COUT": "DCY",
    "DDI1": "DI",
    **{letter: f"{letter}6LUT" for letter in "ABCD"},
    **{f"{letter}Q": f"{letter}FF" for letter in "ABCD"},
    **{f"{letter}MUX": f"{letter}OUTMUX" for letter in "ABCD"},
}
_CARRY_INPUTS = {"A": "PRECYINIT", "B": "ACY", "C": "BCY", "D": "CCY"}


def get_feature_prefix(tile: Tile, site_name: str) -> str:
    """Return what precedes the names of the features of the site `site_name` within `tile`."""
    site = tile.sites[site_name]
    if site.prefix == "SLICE":
        return f"{site.type}_X{site.x}."
    if site.prefix in ("BUFGCTRL", "BUFHCE"):
        return f"{site.prefix}.{site.prefix}_X{site.x}Y{site.y}."
    # An I/O tile's Y0 is its upper site, which has the even number. This holds in the one-site tiles too.
    return f"{site.prefix}_Y{int(site_name[-1]) % 2}."


class Circuit:
    def __init__(
        self, device: Device, configuration: Configuration, interconnect: Interconnect, graph: LogicGraph
    ) -> None:
        self._device, self._configuration = device, configuration
        self._interconnect, self._graph = interconnect, graph
        self._evaluator: Evaluator[Key] = Evaluator(graph, self._define_signal)
        self._outputs: dict[int, Element | None] = {
            device.wire_nodes.item(tile.first_wire + pin.wire): Element(site_name, pin_name)
            for tile in device.tiles
            for site_name, site in tile.sites.items()
            if site.prefix in _MODELLED_SITES
            for pin_name, pin in site.pins.items()
            if pin.is_output
        }
        self._site_features: dict[str, dict[str, int]] = {}
        #: The netlist's RAM in each LUT, by site and letter.
        self.lut_rams: dict[tuple[str, str], Primitive] = {}
        #: The site, letter and half (true for the upper) of each RAM bank that was read, in that order.
        self.read_banks: list[tuple[str, str, bool]] = []

    def bind_symbol(self, key: Key, literal: Literal) -> None:
        """Make `literal` the value of `key`. Call this before `get_literal`."""
        self._evaluator.literals[key] = literal
        if isinstance(key, int):
            self._outputs[key] = None

    def get_literal(self, key: Key) -> Literal:
        return self._evaluator.evaluate(key)

    def get_features(self, site_name: str) -> dict[str, int]:
        if site_name not in self._site_features:
            tile = self._device.tiles_by_site[site_name]
            prefix, features = (
                get_feature_prefix(tile, site_name),
                self._configuration.features.get(tile.name, {}),
            )
            self._site_features[site_name] = {
                name.removeprefix(prefix): value
                for name, value in features.items()
                if name.startswith(prefix)
            }
        return self._site_features[site_name]

    def _define_signal(self, key: Key) -> Definition[Key]:
        if isinstance(key, int):
            root = self._interconnect.trace_node(key, self._outputs)
            if root not in self._outputs:
                return self._graph.add_fault(f"the undriven wire {self._device.format_wire(root)}")
            return (yield self._outputs[root] or root)
        if key.name in ("0", "1", "HARD0", "HARD1"):
            return int(key.name[-1])
        site = self._device.tiles_by_site[key.site].sites[key.site]
        if key.name in site.pins and not site.pins[key.name].is_output:
            return (yield self._device.get_pin_node(*key))
        if site.prefix == "SLICE":
            return (yield from self._define_slice_signal(key))
        return (yield from self._define_buffer_output(key, site.prefix))

    def _define_slice_signal(self, element: Element) -> Definition[Key]:
        site, name = element
        features = self.get_features(site)
        letter, kind = name[0], name[1:]
        if name in _SLICE_ALIASES:
            return (yield Element(site, _SLICE_ALIASES[name]))
        if name in _SLICE_SWITCHES:
            feature, *inputs = _SLICE_SWITCHES[name]
            return (yield Element(site, inputs[feature in features]))
        if name in _SLICE_MUXES:
            inputs = [source for feature, source in _SLICE_MUXES[name].items() if feature in features]
            if len(inputs) != 1:
                return self._graph.add_fault(f"the mux {element}, which selects {len(inputs)} inputs")
            return (yield Element(site, inputs[0]))
        if name == "CLKINV":
            return (yield Element(site, "CLK")) ^ ("CLKINV" in features)
        if kind in ("5LUT", "6LUT"):
            return (yield Element(site, f"{letter}O{kind[0]}"))
        if kind in ("O5", "O6"):
            return (yield from self._define_lut_output(site, letter, int(kind[1])))
        if kind == "WIDE":
            return (yield from self._define_gate(element, MUX, *_WIDE_MUXES[letter]))
        if kind == "XOR":
            return (yield from self._define_gate(element, XOR, f"{letter}6LUT", _CARRY_INPUTS[letter]))
        if kind == "CY":
            return (
                yield from self._define_gate(element, MUX, f"{name}0", _CARRY_INPUTS[letter], f"{letter}6LUT")
            )
        return self._graph.add_fault(f"{element}, which holds no cell of the netlist")

    def _define_gate(self, element: Element, table: int, *input_names: str) -> Definition[Key]:
        inputs = []
        for name in input_names:
            inputs.append((yield Element(element.site, name)))
        return self._graph.add_function(table, inputs, str(element))

    def _define_lut_output(self, site: str, letter: str, input_count: int) -> Definition[Key]:
        """O5 reads the lower half of the table, and O6 the half that the pin 6 selects."""
        features, origin = self.get_features(site), f"{site}/{letter}{input_count}LUT"
        if f"{letter}LUT.SRL" in features:
            return self._graph.add_fault(f"{origin}, which is a shift register")
        if f"{letter}LUT.RAM" in features:
            return (yield from self._define_ram_output(site, letter, input_count, origin))
        table = features.get(f"{letter}LUT.INIT", 0)
        if input_count == 5:
            table = restrict_input(table, 5, 0)
        inputs = [FALSE] * 6
        # A pin that only the LUT's other output depends on may be driven by this one, so it is not evaluated.
        for index in reversed(range(6)):
            if depends_on_input(table, index):
                inputs[index] = yield Element(site, f"{letter}{index + 1}")
                if inputs[index] in (FALSE, TRUE):
                    table = restrict_input(table, index, inputs[index])
        return self._graph.add_function(table, inputs, origin)

    def _define_ram_output(self, site: str, letter: str, input_count: int, origin: str) -> Definition[Key]:
        cell = self.lut_rams.get((site, letter))
        if cell is None:
            return self._graph.add_fault(f"{origin}, which is a RAM that the netlist does not have")
        address = []
        for index in range(input_count):
            address.append((yield Element(site, f"{letter}{index + 1}")))
        is_upper_half = input_count == 6
        if cell.type == "RAM32M" and is_upper_half and address.pop() != TRUE:
            return self._graph.add_fault(
                f"{origin}, a half of a RAM32M whose pin {letter}6 is not constant 1"
            )
        self.read_banks.append((site, letter, is_upper_half))
        bank = lut_ram.get_bank_index(cell, letter, is_upper_half)
        return self._graph.add_symbol(("bank", cell.name, bank), f"{origin} (the RAM {cell.name})", address)

    def _define_buffer_output(self, element: Element, site_prefix: str) -> Definition[Key]:
        """Clock buffers and I/O logic are modelled only in the modes in which they pass one input on."""
        site, features = element.site, self.get_features(element.site)

        def get_input(pin: str) -> Definition[Key]:
            return (yield Element(site, pin)) ^ (f"ZINV_{pin}" not in features)

        match site_prefix, element.name:
            case "BUFGCTRL", "O" if "IN_USE" in features:
                controls = []
                for pin in "CE0", "S0", "S1":
                    controls.append((yield from get_input(pin)))
                if controls == [TRUE, TRUE, FALSE]:
                    return (yield Element(site, "I0"))
            case "BUFHCE", "O" if "IN_USE" in features:
                if (yield from get_input("CE")) == TRUE:
                    return (yield Element(site, "I"))
            case "ILOGIC", "O" if "IDELMUXE3.P0" not in features:
                return (yield from get_input("D"))
            case "OLOGIC", "OQ" if {"OQUSED", "OMUX.D1"} <= features.keys():
                return (yield Element(site, "D1")) ^ ("IS_D1_INVERTED" in features)
            case "OLOGIC", "TQ" if "OSERDES.DATA_RATE_TQ.BUF" in features:
                return (yield from get_input("T1"))
        return self._graph.add_fault(f"{element}, which is not configured as a buffer")
