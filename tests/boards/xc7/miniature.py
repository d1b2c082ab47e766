"""A database of one logic tile and one interconnect tile, and a builder of routed designs on it.

Every slice output reaches every track, every track reaches the next one, and every track reaches every slice
input. Delays are round numbers, so that tests can state what they expect.
"""

import json
from collections import defaultdict
from itertools import count, pairwise

from eccsoc.boards.xc7.cells import parse_cells
from eccsoc.boards.xc7.device import read_device

SITE = "SLICE_X0Y0"
TRACKS = [f"TRACK{index}" for index in range(16)]
OUTPUTS = [letter + suffix for letter in "ABCD" for suffix in ("", "Q")]
INPUTS = [letter + suffix for letter in "ABCD" for suffix in "123456X"] + ["CLK", "CE", "SR"]
#: In the slow corner's maximum. `scale_delay` returns the other three.
SWITCH_NS, LUT_NS, CLOCK_TO_OUTPUT_NS, SETUP_NS = 0.2, 0.1, 0.4, 0.05
LUT_PIN_NS = {"1": 0.6, "2": 0.5, "3": 0.4, "4": 0.3, "5": 0.1, "6": 0.0}


def scale_delay(slow_max_ns):
    return [slow_max_ns * ratio for ratio in (0.25, 0.5, 0.75, 1)]


def create_tile_type(name, switches, sites=()):
    """`switches` are triples of source, destination and delay."""
    pips = {
        f"{source}->{destination}": {
            **{"src_wire": source, "dst_wire": destination, "is_directional": 1, "is_pseudo": 0},
            "src_to_dst": {"delay": scale_delay(delay_ns)},
        }
        for source, destination, delay_ns in switches
    }
    wires = {wire: None for *ends, _ in switches for wire in ends}
    return {"tile_type": name, "wires": wires, "pips": pips, "sites": list(sites)}


def format_sdf(hold_ns):
    def format_path(start, end, delay_ns):
        return "(IOPATH {} {} ({}::{})({}::{}))".format(start, end, *scale_delay(delay_ns))

    lines = ['(CELLTYPE "REG_INIT_FF")', "(INSTANCE SLICEL)", format_path("CLK", "Q", CLOCK_TO_OUTPUT_NS)]
    for port in "DIN", "CE", "SR":
        lines += [
            f"(SETUP {port} (posedge CLK) (0::{SETUP_NS}))",
            f"(HOLD {port} (posedge CLK) (0::{hold_ns}))",
        ]
    lines += ['(CELLTYPE "LUT6")', "(INSTANCE SLICEL)"]
    return "\n".join(lines + [format_path(f"A{pin}", "O6", LUT_NS) for pin in LUT_PIN_NS])


def write_database(directory, hold_ns):
    pins = {pin: {"wire": f"CLB_{pin}", "res": 0} for pin in OUTPUTS}
    pins |= {pin: {"wire": f"CLB_{pin}", "delay": scale_delay(LUT_PIN_NS.get(pin[1], 0))} for pin in INPUTS}
    site = {"prefix": "SLICE", "x_coord": 0, "y_coord": 0, "type": "SLICEL", "site_pins": pins}
    logic = [(f"CLB_{pin}", f"OUT_{pin}", 0) for pin in OUTPUTS] + [
        (f"IN_{pin}", f"CLB_{pin}", 0) for pin in INPUTS
    ]
    switches = [(f"OUT_{pin}", track, SWITCH_NS) for pin in OUTPUTS for track in TRACKS]
    switches += [(track, f"IN_{pin}", SWITCH_NS) for pin in INPUTS for track in TRACKS]
    switches += [(*ends, SWITCH_NS) for ends in pairwise(TRACKS)]
    shared_wires = [[f"OUT_{pin}"] * 2 for pin in OUTPUTS] + [[f"IN_{pin}"] * 2 for pin in INPUTS]
    files = {
        "tile_type_CLBLL_L": create_tile_type("CLBLL_L", logic, [site]),
        "tile_type_INT_L": create_tile_type("INT_L", switches),
        "die/tilegrid": {
            "CLBLL_L_X0Y0": {"type": "CLBLL_L", "grid_x": 0, "grid_y": 0, "sites": {SITE: "SLICEL"}},
            "INT_L_X0Y0": {"type": "INT_L", "grid_x": 1, "grid_y": 0, "sites": {}},
        },
        "die/tileconn": [
            {"grid_deltas": [1, 0], "tile_types": ["CLBLL_L", "INT_L"], "wire_pairs": shared_wires}
        ],
    }
    for name in "die", "timings":
        (directory / name).mkdir()
    for name, data in files.items():
        (directory / f"{name}.json").write_text(json.dumps(data))
    for name in "slicel", "slicem", "BRAM_L", "DSP_L":
        (directory / f"timings/{name}.sdf").write_text(format_sdf(hold_ns) if name == "slicel" else "")


class MiniatureDesign:
    """A routed design in the JSON format of one engine, with its FASM. Its clock is the net `clk`."""

    def __init__(self, database, is_himbaechel, hold_ns=0.0):
        write_database(database, hold_ns)
        self.database, self.device = database, read_device(database, "die")
        self.module = {"cells": {}, "netnames": {}}
        self.fasm_lines = []
        self._is_himbaechel, self._bits, self._triples = is_himbaechel, count(), defaultdict(dict)
        self._add_cell("buffer", "BUFGCTRL", "BUFG", {}, {"O": "clk"})
        self._add_hops("clk", [("site", "O"), ("CLB", "IN_CLK")], "CLK")

    @property
    def cells(self):
        return parse_cells(self.module, self.device)

    @property
    def fasm(self):
        return "\n".join(self.fasm_lines)

    def add_register(self, letter, data_net, output_net):
        inputs = {"CK": "clk"} | ({"D": data_net} if data_net else {})
        self._add_cell(f"register_{letter}", "SLICE_FFX", f"{letter}FF", inputs, {"Q": output_net})

    def add_lut(self, letter, input_nets, output_net, init):
        """`input_nets` is by pin, from A1 in order."""
        attributes = {f"X_ORIG_PORT_{pin}": f"I{index}" for index, pin in enumerate(input_nets)}
        self._add_cell(
            f"lut_{letter}", "SLICE_LUTX", f"{letter}6LUT", input_nets, {"O6": output_net}, attributes
        )
        self.module["cells"][f"lut_{letter}"]["parameters"]["INIT"] = f"{init:b}"
        self.fasm_lines.append(f"CLBLL_L_X0Y0.SLICEL_X0.{letter}LUT.INIT[63:0] = 64'b{init:064b}")

    def add_route(self, net, output_pin, track_indices, input_pin):
        wires = [("site", output_pin), ("CLB", f"CLB_{output_pin}"), ("CLB", f"OUT_{output_pin}")]
        wires += [("INT", TRACKS[index]) for index in track_indices] + [("INT", f"IN_{input_pin}")]
        self._add_hops(net, wires, input_pin)
        self.fasm_lines += [f"INT_L_X0Y0.{end}.{start}" for (_, start), (_, end) in pairwise(wires[2:])]

    def edit_routing(self, net, old, new):
        attributes = self.module["netnames"][net]["attributes"]
        assert old in attributes["ROUTING"]
        attributes["ROUTING"] = attributes["ROUTING"].replace(old, new)

    def _add_hops(self, net, wires, input_pin):
        wires = [*wires, ("CLB", f"CLB_{input_pin}"), ("site", input_pin)]
        triples = self._triples[net]
        triples[self._format_wire(*wires[0])] = ""
        for (source_area, source), (area, wire) in pairwise(wires):
            name = self._format_wire(area, wire)
            source_name = self._format_wire(source_area if "site" in (area, source_area) else area, source)
            is_himbaechel = self._is_himbaechel
            triples[name] = (
                f"{name}/{source_name.partition('/')[2]}" if is_himbaechel else f"{source_name}->{name}"
            )
        routing = ";".join(f"{wire};{switch};1" for wire, switch in triples.items())
        self.module["netnames"][net]["attributes"]["ROUTING"] = routing

    def _format_wire(self, area, wire):
        if self._is_himbaechel:
            return {"site": f"X0Y0/{SITE}.", "CLB": "X0Y0/", "INT": "X1Y0/"}[area] + wire
        return {"site": f"SITEWIRE/{SITE}/", "CLB": "CLBLL_L_X0Y0/", "INT": "INT_L_X0Y0/"}[area] + wire

    def _add_cell(self, name, kind, bel, inputs, outputs, attributes=None):
        nets = self.module["netnames"]
        for net in [*inputs.values(), *outputs.values()]:
            nets.setdefault(net, {"bits": [next(self._bits)], "attributes": {}})
        self.module["cells"][name] = {
            "type": kind,
            "parameters": {},
            "attributes": {"NEXTPNR_BEL": f"{SITE}/{bel}", **(attributes or {})},
            "connections": {port: nets[net]["bits"] for port, net in (inputs | outputs).items()},
            "port_directions": dict.fromkeys(inputs, "input") | dict.fromkeys(outputs, "output"),
        }
