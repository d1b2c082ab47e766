"""The complete check on the synthetic FPGA, with a configuration that no engine wrote."""

import pytest

from eccsoc.boards.xc7.bitstream.check import BitstreamMismatch, check_frames
from eccsoc.boards.xc7.bitstream.encoding import encode_fasm
from eccsoc.boards.xc7.bitstream.intent import Intent
from eccsoc.boards.xc7.bitstream.netlist import parse_module
from eccsoc.boards.xc7.bitstream.primitives.pads import locate_pads
from eccsoc.soc.support.errors import BuildError

NETS = [
    "clk_pad",
    "out_pad",
    "clock",
    "first",
    "second",
    "difference",
    "low",
    "high",
    "ring",
    "sum",
    "inverse",
]
CONSTRAINTS = "set_property LOC A1 [get_ports clk]\nset_property LOC A2 [get_ports {out}]\n"
ADDRESS = ["first", "second", "0", "0", "0"]
CELLS = {
    "input": ("IBUF", {}, {"I": ["clk_pad"]}, {"O": ["clock"]}),
    "output": ("OBUF", {}, {"I": ["high"]}, {"O": ["out_pad"]}),
    "lut": ("LUT2", {"INIT": "0010"}, {"I0": ["low"], "I1": ["inverse"]}, {"O": ["difference"]}),
    "inverter": ("INV", {}, {"I": ["ring"]}, {"O": ["inverse"]}),
    "ring": ("LUT2", {"INIT": "0111"}, {"I0": ["ring"], "I1": ["first"]}, {"O": ["ring"]}),
    "adder": ("CARRY4", {}, {"CI": ["0"], "CYINIT": ["first"], "S": ["second", *"000"]}, {"O": ["sum"]}),
    "first": (
        "FDRE",
        {"INIT": "0"},
        {"C": ["clock"], "CE": ["1"], "R": ["second"], "D": ["sum"]},
        {"Q": ["first"]},
    ),
    "second": (
        "FDSE",
        {},
        {"C": ["clock"], "CE": ["1"], "S": ["second"], "D": ["difference"]},
        {"Q": ["second"]},
    ),
    "ram": (
        "RAM32M",
        {"INIT_D": "100111"},
        {"WCLK": ["clock"], "WE": ["first"], "ADDRD": ADDRESS, "DID": ["second", "first"]},
        {"DOD": ["low", "high"]},
    ),
}
PLACEMENT = {
    "first": ("SLICE_X0Y0", "AFF"),
    "second$copy0": ("SLICE_X0Y0", "BFF"),
    "ring": ("SLICE_X0Y0", "C6LUT"),
    "ram/DPR3_0": ("SLICE_X1Y0", "D5LUT"),
}
LOGIC, MEMORY = "SLICEM_X0.", "SLICEM_X1."
#: `lut` with `inverter` absorbed is `low & ring`, and has `low` on pin 3 and `ring` on pin 1.
FEATURES = f"""
    IOB_Y0.LVCMOS33.IN IOB_Y0.LVCMOS33.IN_ONLY IOB_Y0.PULLTYPE.NONE P0_I_ACTIVE
    IOB_Y1.LVCMOS33.DRIVE.I12 IOB_Y1.PULLTYPE.NONE P1_O.S1_D P1_T.GND_WIRE
    S0_CLK.P0_I S0_SR.S0_BQ {LOGIC}SRUSEDMUX {LOGIC}FFSYNC
    {LOGIC}AFF.ZINI {LOGIC}AFF.ZRST {LOGIC}AFFMUX.XOR {LOGIC}PRECYINIT.AX S0_AX.S0_AQ
    {LOGIC}ALUT.INIT[63:0]=64'hFFFFFFFF00000000 S0_A6.S0_BQ
    {LOGIC}BFFMUX.O6 {LOGIC}BLUT.INIT[63:0]=64'hA0A0A0A0A0A0A0A0 S0_B1.S0_C S0_B3.S1_DMUX
    {LOGIC}CLUT.INIT[63:0]=64'h7777777700000000 S0_C1.S0_C S0_C2.S0_AQ
    S1_CLK.P0_I S1_WE.S0_AQ S1_DI.S0_BQ S1_DX.S0_AQ {MEMORY}DOUTMUX.O5
    {MEMORY}DLUT.RAM {MEMORY}DLUT.SMALL {MEMORY}DLUT.INIT[63:0]=64'h0000000500000003
    S1_D1.S0_AQ S1_D2.S0_BQ S1_D3.GND_WIRE S1_D4.GND_WIRE S1_D5.GND_WIRE
""".split()


def create_netlist(cells):
    def number_nets(ports):
        return {
            port: [NETS.index(net) + 2 if net in NETS else net for net in nets]
            for port, nets in ports.items()
        }

    module = {
        "ports": {"clk": {"bits": [2]}, "out": {"bits": [3]}},
        "netnames": {name: {"bits": [index + 2]} for index, name in enumerate(NETS)},
        "cells": {
            name: {
                "type": cell_type,
                "parameters": parameters,
                "connections": number_nets(inputs | outputs),
                "port_directions": dict.fromkeys(inputs, "input") | dict.fromkeys(outputs, "output"),
            }
            for name, (cell_type, parameters, inputs, outputs) in cells.items()
        },
    }
    return parse_module(module, {})


@pytest.fixture
def check(synthetic_device, synthetic_database):
    def check_features(removed=(), added=(), cells=CELLS, placement=PLACEMENT, is_corrected=False):
        assert set(removed) <= set(FEATURES)
        netlist = create_netlist(cells)
        pads = locate_pads(netlist, CONSTRAINTS, synthetic_database / "part")
        intent = Intent(synthetic_device, netlist, placement, pads)
        fasm = "".join(f"T0.{feature}\n" for feature in [*FEATURES, *added] if feature not in removed)
        fasm = intent.correct_fasm(fasm) if is_corrected else fasm
        frames = encode_fasm(fasm, synthetic_device, synthetic_database)
        return check_frames(frames, intent, synthetic_database)

    return check_features


def test_check_accepts_equivalent_configuration(check):
    assert str(check()) == "9 cells and 19 switches match the netlist"


@pytest.mark.parametrize("feature", FEATURES)
def test_check_rejects_missing_feature(check, feature):
    with pytest.raises(BitstreamMismatch):
        check(removed=[feature])


@pytest.mark.parametrize(
    "removed, added, message",
    [
        (
            ["S1_D5.GND_WIRE"],
            [],
            "write address bit 4 of ram at SLICE_X1Y0/DLUT is constant 1, expected constant 0",
        ),
        (
            ["S1_D1.S0_AQ", "S1_D2.S0_BQ"],
            ["S1_D1.S0_BQ", "S1_D2.S0_AQ"],
            "bit 0 of ram .* is second, expected first",
        ),
        (["S0_B3.S1_DMUX"], ["S0_B2.S1_DMUX"], "D of second at SLICE_X0Y0/BFF is ring, expected difference"),
        ([], [f"{LOGIC}BLUT.INIT[62]"], "D of second .* is low, expected difference"),
        ([], ["S0_B1.S0_AQ"], "short: T0/S0_B1 is driven by both T0/S0_AQ and T0/S0_C"),
        (["S0_CLK.P0_I"], [], "C of first at SLICE_X0Y0/AFF depends on the undriven wire T0/S0_CLK"),
        (["P0_I_ACTIVE"], [], "the switch T0.S0_CLK.P0_I is on, but its buffer P0_I_ACTIVE is off"),
        ([], [f"{LOGIC}CLKINV"], "C of first .* is the inverse of clock, expected clock"),
        ([], [f"{LOGIC}BFF.ZINI"], "BFF.ZINI is 1 for second at SLICE_X0Y0/BFF, expected 0"),
        ([], [f"{LOGIC}LATCH"], "LATCH is 1 for first"),
        ([], [f"{LOGIC}CEUSEDMUX", "S0_CE.S0_AQ"], "CE of first .* is first, expected constant 1"),
        ([], [f"{LOGIC}BFFMUX.BX"], "the mux SLICE_X0Y0/BFFMUX, which selects 2 inputs"),
        ([], [f"{LOGIC}BLUT.RAM"], "SLICE_X0Y0/B6LUT, which is a RAM that the netlist does not have"),
        ([], [f"{MEMORY}WA7USED"], "WA7USED is 1 for ram"),
        ([], ["S1_D6.GND_WIRE"], "pin D6 is not constant 1"),
        (["S0_SR.S0_BQ"], ["S0_SR.S0_DQ"], "SLICE_X0Y0/DFF, which holds no cell of the netlist"),
        (["S0_B1.S0_C"], ["S0_B1.S0_B"], "a combinational loop through"),
        ([], ["IOB_Y0.LVCMOS33.DRIVE.I12"], "the port clk at IOB_X0Y0 has an output driver"),
    ],
)
def test_check_names_fault(check, removed, added, message):
    with pytest.raises(BitstreamMismatch, match=message):
        check(removed, added)


def test_check_rejects_swapped_lut_pins(check):
    cells = CELLS | {
        "lut": ("LUT2", {"INIT": "0010"}, {"I0": ["low"], "I1": ["ring"]}, {"O": ["difference"]})
    }
    old_table, table = (
        next(name for name in FEATURES if "BLUT.INIT" in name),
        f"{LOGIC}BLUT.INIT[63:0]=64'h{'50' * 8}",
    )
    check([old_table], [table], cells)
    with pytest.raises(
        BitstreamMismatch, match=r"SLICE_X0Y0/B6LUT, whose function of \(low, ring\) is not in"
    ):
        check([old_table, "S0_B1.S0_C", "S0_B3.S1_DMUX"], [table, "S0_B3.S0_C", "S0_B1.S1_DMUX"], cells)


def test_correct_fasm_restores_lut_ram_contents(check):
    contents = [name for name in FEATURES if "DLUT.INIT" in name]
    with pytest.raises(BitstreamMismatch, match=r"DLUT.INIT\[63:0\] is 0x0, expected 0x500000003"):
        check(removed=contents)
    assert check(removed=contents, is_corrected=True) == check()


@pytest.mark.parametrize(
    "hints, message",
    [
        ({"first": ("SLICE_X0Y0", "BFF"), "second$copy0": ("SLICE_X0Y0", "AFF")}, "R of first .* is first"),
        ({"first": ("SLICE_X0Y0", "BFF")}, "second and first are placed on the same BEL"),
        ({"first": ("", "")}, "the routed design has no site for first, a FDRE of the netlist"),
    ],
)
def test_check_rejects_wrong_hint(check, hints, message):
    with pytest.raises(BuildError, match=message):
        check(placement=PLACEMENT | hints)


def test_check_rejects_unsupported_primitive(check):
    with pytest.raises(BuildError, match="does not support SRL16E, the type of delay"):
        check(cells=CELLS | {"delay": ("SRL16E", {}, {}, {})})
