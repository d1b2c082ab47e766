from types import SimpleNamespace

import pytest

from eccsoc.boards.xc7.bitstream.netlist import Primitive
from eccsoc.boards.xc7.bitstream.primitives import block_ram, dsp, pll
from eccsoc.soc.support.errors import BuildError


def create_cell(cell_type, inputs=None, **parameters):
    texts = {name: value if isinstance(value, str) else f"{value:b}" for name, value in parameters.items()}
    return Primitive("cell", cell_type, texts, inputs or {}, {"CLKOUT0": [2]})


def list_set_features(settings, text):
    return sorted(name for name, value in settings.items() if value and text in name)


def test_tie_settings_follow_constants():
    """The expected bits are those that Vivado sets: each pin is tied to its value, with its inverter off."""
    inputs = {"INMODE": list("00100"), "ALUMODE": list("1100"), "OPMODE": list("1010101")}
    settings = dsp.get_tie_settings(create_cell("DSP48E1", inputs), "DSP_1", "R")
    assert list_set_features(settings, "VCC") == ["DSP_1_INMODE2.DSP_VCC_R", "DSP_1_OPMODE6.DSP_VCC_R"]
    assert len(list_set_features(settings, "GND")) == 6
    assert len(list_set_features(settings, "DSP48.DSP_1.ZIS_")) == 8
    assert settings["DSP_1_INMODE2.DSP_GND_R"] == 0


def test_tie_settings_absorb_inverter():
    settings = dsp.get_tie_settings(create_cell("DSP48E1", IS_INMODE_INVERTED=0b00010), "DSP_0", "L")
    assert list_set_features(settings, "VCC") == ["DSP_0_INMODE1.DSP_VCC_L"]


def test_tie_settings_reject_net():
    with pytest.raises(BuildError, match=r"ALUMODE\[2\] of the DSP cell must be constant"):
        dsp.get_tie_settings(create_cell("DSP48E1", {"ALUMODE": ["0", "0", 7, "0"]}), "DSP_0", "L")


@pytest.mark.parametrize("depth, cascade_depth, expected", [(0, 0, 1), (1, 1, 1), (2, 1, 0), (2, 2, 1)])
def test_dsp_cascade_tap(depth, cascade_depth, expected):
    settings = dsp.get_mode_settings(create_cell("DSP48E1", AREG=depth, ACASCREG=cascade_depth))
    assert settings["ZAREG_2_ACASCREG_1"] == expected


@pytest.mark.parametrize(
    "multiplier, lock_table, loop_filter",
    [
        # The constants that nextpnr writes.
        (8, 0xB5BE8FA401, 0x3B4),
        # Rows of XAPP888's tables.
        (2, 0b00110_00110_1111101000_1111101001_0000000001, 0b0011_0111_00),
        (16, 0b11111_11111_1001110001_1111101001_0000000001, 0b1111_0101_00),
        (19, 0b11111_11111_1000001101_1111101001_0000000001, 0b0111_0110_00),
        (32, 0b11111_11111_0100101100_1111101001_0000000001, 0b1100_0001_00),
        (64, 0b11111_11111_0011111010_1111101001_0000000001, 0b0010_0100_00),
    ],
)
def test_pll_tables(multiplier, lock_table, loop_filter):
    settings = pll.get_pll_settings(create_cell("PLLE2_ADV", CLKFBOUT_MULT=multiplier))
    assert (settings["LKTABLE[39:0]"], settings["TABLE[9:0]"]) == (lock_table, loop_filter)


def test_pll_counter_divides_with_even_duty_cycle():
    for divider in range(2, 129):
        settings = pll.get_pll_settings(create_cell("PLLE2_ADV", CLKOUT0_DIVIDE=divider))
        high, low = (settings[f"CLKOUT0_CLKOUT1_{name}_TIME[5:0]"] or 64 for name in ("HIGH", "LOW"))
        assert high + low == 2 * high + settings["CLKOUT0_CLKOUT2_EDGE[0]"] == divider
        assert (settings["CLKOUT0_CLKOUT2_NO_COUNT[0]"], settings["DIVCLK_DIVCLK_NO_COUNT[0]"]) == (0, 1)


@pytest.mark.parametrize(
    "name, value",
    [("CLKFBOUT_MULT", 65), ("CLKOUT0_DIVIDE", 0), ("CLKOUT0_PHASE", "90.0"), ("BANDWIDTH", "LOW")],
)
def test_pll_rejects_parameter(name, value):
    with pytest.raises(BuildError, match=f"{name} of the PLL cell is {value};"):
        pll.get_pll_settings(create_cell("PLLE2_ADV", **{name: value}))


@pytest.mark.parametrize(
    "cell_type, width, half, expected",
    [
        ("RAMB18E1", 9, 0, ["READ_WIDTH_A_9", "READ_WIDTH_B_1"]),
        ("RAMB18E1", 36, 0, ["READ_WIDTH_A_1", "READ_WIDTH_B_18", "SDP_READ_WIDTH_36"]),
        ("RAMB18E1", 36, 1, ["READ_WIDTH_A_18", "READ_WIDTH_B_18", "SDP_READ_WIDTH_36"]),
        ("RAMB36E1", 9, 1, ["READ_WIDTH_A_4", "READ_WIDTH_B_1"]),
        ("RAMB36E1", 72, 0, ["READ_WIDTH_A_18", "READ_WIDTH_B_18", "SDP_READ_WIDTH_36"]),
    ],
)
def test_block_ram_read_width(cell_type, width, half, expected):
    settings = block_ram.get_mode_settings(create_cell(cell_type, READ_WIDTH_A=width), half)
    assert list_set_features(settings, "READ_WIDTH") == expected


def test_block_ram_contents_interleave_halves():
    cell = create_cell("RAMB36E1", INIT_00="x0110", INIT_03=1 << 255, INITP_01=1)
    lower, upper = ({n: v for n, v in block_ram.get_contents(cell, half).items() if v} for half in range(2))
    assert lower == {"INIT_00[255:0]": 0b10, "INITP_00[255:0]": 1 << 128}
    assert upper == {"INIT_00[255:0]": 0b01, "INIT_01[255:0]": 1 << 255}


def test_block_ram_rejects_reset_value():
    with pytest.raises(BuildError, match="SRVAL_A of the block RAM cell is 5; the open flow supports only 0"):
        block_ram.describe_block_ram(create_cell("RAMB18E1", SRVAL_A=5), SimpleNamespace(), "RAMB18_X0Y0")


@pytest.mark.parametrize(
    "cell_type, width, connections, expected",
    [
        ("RAMB36E1_RAMB36E1", 9, {"DIPBDIP0": 5, "DIPBDIP1": 0}, [5, 5]),
        ("RAMB36E1_RAMB36E1", 18, {"DIPBDIP0": 5, "DIPBDIP1": 6}, [5, 6]),
        ("RAMB18E1_RAMB18E1", 18, {"WEBWE0": 5, "WEBWE1": 6, "WEBWE2": 5, "WEBWE3": 6}, [5, 5, 6, 6]),
        ("RAMB18E1_RAMB18E1", 18, {"WEBWE0": 5, "WEBWE1": 5, "WEBWE2": 6, "WEBWE3": 6}, [5, 5, 6, 6]),
    ],
)
def test_correct_packed_block_rams(cell_type, width, connections, expected):
    cell = {
        "type": cell_type,
        "parameters": {"WRITE_WIDTH_B": f"{width:032b}"},
        "connections": {pin: [net] for pin, net in connections.items()},
        "port_directions": {},
    }
    block_ram.correct_packed_block_rams({"cells": {"ram": cell}})
    assert [net for (net,) in cell["connections"].values()] == expected
