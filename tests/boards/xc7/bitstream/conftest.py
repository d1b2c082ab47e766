"""A synthetic FPGA in Project X-Ray's format: two slices, two pads and a crossbar, in one tile."""

import itertools
import json

import pytest

from eccsoc.boards.xc7.device import read_device

SLICE_INPUTS = ["CLK", "CE", "SR", "WE", *(letter + pin for letter in "ABCD" for pin in "123456XI")]
SLICE_OUTPUTS = [letter + pin for letter in "ABCD" for pin in ("", "Q", "MUX")]
SLICE_FEATURES = ["CLKINV", "CEUSEDMUX", "SRUSEDMUX", "FFSYNC", "LATCH", "WA7USED", "PRECYINIT.AX"]
LUT_FEATURES = ["LUT.RAM", "LUT.SMALL", "LUT.DI1MUX.{}I", "FF.ZINI", "FF.ZRST", "FFMUX.O6", "FFMUX.{}X"]
LUT_FEATURES += ["FFMUX.XOR", "OUTMUX.O5", *(f"LUT.INIT[{index:02}]" for index in range(64))]
PAD_FEATURES = ["LVCMOS33.DRIVE.I12", "LVCMOS33.IN", "LVCMOS33.IN_ONLY", "PULLTYPE.NONE"]


@pytest.fixture(scope="session")
def synthetic_database(tmp_path_factory):
    directory = tmp_path_factory.mktemp("database")
    sites = [("SLICE", x, 0, "SLICEM", f"S{x}", SLICE_INPUTS, SLICE_OUTPUTS) for x in range(2)]
    sites += [("IOB", 0, y, "IOB33", f"P{y}", ["O", "T"], ["I"]) for y in range(2)]
    tile_sites, sources, destinations = [], ["GND_WIRE"], []
    for prefix, x, y, site_type, name, inputs, outputs in sites:
        pins = {pin: {"wire": f"{name}_{pin}", "cap": "0"} for pin in inputs}
        pins |= {pin: {"wire": f"{name}_{pin}", "res": "0"} for pin in outputs}
        tile_sites.append(
            {"prefix": prefix, "x_coord": x, "y_coord": y, "type": site_type, "site_pins": pins}
        )
        sources += [f"{name}_{pin}" for pin in outputs]
        destinations += [f"{name}_{pin}" for pin in inputs]
    pins = {"HARD0": {"wire": "GND_WIRE", "res": "0"}, "HARD1": {"wire": "VCC_WIRE", "res": "0"}}
    tile_sites.append({"prefix": "TIEOFF", "x_coord": 0, "y_coord": 0, "type": "TIEOFF", "site_pins": pins})

    # Every input but a clock reads 1 when it has no switch on.
    switches = list(itertools.product(destinations, sources))
    pull_ups = [(wire, "VCC_WIRE") for wire in destinations if "CLK" not in wire]
    pips = {
        f"{source}->{wire}": {"src_wire": source, "dst_wire": wire, "is_directional": "1", "is_pseudo": "0"}
        for wire, source in switches + pull_ups
    }
    slice_features = SLICE_FEATURES + [
        letter + name.format(letter) for letter in "ABCD" for name in LUT_FEATURES
    ]
    names = [f"SLICEM_X{x}.{name}" for x in range(2) for name in slice_features]
    names += [f"IOB_Y{y}.{name}" for y in range(2) for name in PAD_FEATURES]
    names += [f"{wire}.{source}" for wire, source in switches] + ["P0_I_ACTIVE"]
    lines = [f"T.{name} {index // 64:02}_{index % 64:02}" for index, name in enumerate(names)]
    lines += ["T.MODE.LOW 99_00 !99_01", "T.MODE.HIGH 99_00 99_01"]
    region = {"baseaddr": "0x100", "frames": 100, "offset": 3, "words": 2}
    site_names = ["SLICE_X0Y0", "SLICE_X1Y0", "IOB_X0Y0", "IOB_X0Y1", "TIEOFF_X0Y0"]
    tile = {"type": "T", "grid_x": 0, "grid_y": 0, "sites": site_names, "bits": {"CLB_IO_CLK": region}}
    wires = dict.fromkeys([*sources, *destinations, "VCC_WIRE"])
    files = {
        "tile_type_T.json": json.dumps({"tile_type": "T", "wires": wires, "pips": pips, "sites": tile_sites}),
        "segbits_t.db": "\n".join(lines),
        "ppips_t.db": "\n".join(f"T.{wire}.{source} default" for wire, source in pull_ups),
        "die/tilegrid.json": json.dumps({"T0": tile}),
        "die/tileconn.json": "[]",
        "part/package_pins.csv": "pin,site\nA1,IOB_X0Y0\nA2,IOB_X0Y1\n",
    }
    for name, text in files.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(text)
    return directory


@pytest.fixture(scope="session")
def synthetic_device(synthetic_database):
    return read_device(synthetic_database, "die")
