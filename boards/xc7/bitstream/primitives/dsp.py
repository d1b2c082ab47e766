"""The bits and pins of a DSP48E1 (UG479).

Eight mode inputs have a tie to 0 or 1, followed by an optional inverter. nextpnr turns the inverter on for
a 0 and sets no tie, so the DSP computes wrong results (openXC7/nextpnr-xilinx#159). Its fixed versions tie
the pin but may leave the inverter on. Vivado ties the pin to its value and turns the inverter off, which is
right whether or not the tie passes through the inverter, so that form is required here.
"""

from .....soc.support.errors import BuildError
from ...device import Tile
from ..features import Settings
from ..netlist import UNDEFINED, Primitive
from .hard_block import BlockInput, HardBlock, add_prefix, get_pin_wires, map_outputs

TIED_PINS = [*(("INMODE", index) for index in range(5)), ("ALUMODE", 2), ("ALUMODE", 3), ("OPMODE", 6)]

_REGISTERS = ["ADREG", "ALUMODEREG", "CARRYINREG", "CARRYINSELREG", "CREG", "DREG", "INMODEREG", "MREG"]
_REGISTERS += ["OPMODEREG", "PREG"]
_RESETS = ["A", "ALLCARRYIN", "ALUMODE", "B", "C", "CTRL", "D", "INMODE", "M", "P"]
#: The widths of the inputs that must be 0 where the netlist leaves them unconnected.
_CONTROL_WIDTHS = {"ALUMODE": 4, "CARRYIN": 1, "CARRYINSEL": 3, "INMODE": 5, "OPMODE": 7}
_CONTROL_WIDTHS |= {f"RST{name}": 1 for name in _RESETS}
#: These come only from the DSP below, and the netlist ties them to 0 where no mode selects them.
_CASCADE_INPUTS = {"ACIN", "BCIN", "PCIN", "CARRYCASCIN", "MULTSIGNIN"}
_INVERTIBLE_INPUTS = {"ALUMODE", "CARRYIN", "CLK", "INMODE", "OPMODE"}


def describe_dsp(cell: Primitive, tile: Tile, site_name: str) -> HardBlock:
    dsp = f"DSP_{tile.sites[site_name].y}"
    prefix = f"{tile.name}.DSP48.{dsp}."
    settings = add_prefix(prefix, get_mode_settings(cell))
    settings |= add_prefix(f"{tile.name}.", get_tie_settings(cell, dsp, side=tile.type.name[-1]))
    wires, inputs = get_pin_wires(tile, site_name), []
    widths = {port: len(signals) for port, signals in cell.inputs.items()} | _CONTROL_WIDTHS
    for port, width in widths.items():
        for index in range(width):
            signal = cell.get_signal(port, index, default="0" if port in _CONTROL_WIDTHS else UNDEFINED)
            if port in _CASCADE_INPUTS and isinstance(signal, str):
                continue
            wire = wires[port if port in wires else f"{port}{index}"]
            inverter = (f"{prefix}ZIS_{port}_INVERTED[{index}]", 0) if port in _INVERTIBLE_INPUTS else None
            inputs.append(BlockInput(wire, signal, cell.is_inverted(port, index), inverter))
    return HardBlock(cell, tile, settings, inputs, map_outputs(cell, wires))


def get_tie_settings(cell: Primitive, dsp: str, side: str) -> Settings:
    """Return the features of `TIED_PINS`. `dsp` is DSP_0 or DSP_1, and `side` is the tile's L or R."""
    settings = {}
    for port, index in TIED_PINS:
        signal = cell.get_signal(port, index, default="0")
        if not isinstance(signal, str):
            raise BuildError(f"{port}[{index}] of the DSP {cell.name} must be constant in the open flow")
        level = int(signal) ^ cell.is_inverted(port, index)
        settings[f"{dsp}_{port}{index}.DSP_VCC_{side}"] = level
        settings[f"{dsp}_{port}{index}.DSP_GND_{side}"] = 1 - level
        settings[f"DSP48.{dsp}.ZIS_{port}_INVERTED[{index}]"] = 1
    return settings


def get_mode_settings(cell: Primitive) -> Settings:
    simd, autoreset = cell.get_text("USE_SIMD", "ONE48"), cell.get_text("AUTORESET_PATDET", "NO_RESET")
    settings: Settings = {f"Z{name}[0]": 1 - cell.get_integer(name, 1) for name in _REGISTERS}
    for port in "AB":
        depth, cascade_depth = cell.get_integer(f"{port}REG", 1), cell.get_integer(f"{port}CASCREG", 1)
        settings[f"{port}REG_0"] = depth == 0
        settings[f"{port}REG_2"] = depth == 2
        # Clear, this taps the cascade after the first of two registers. nextpnr clears it for any register.
        settings[f"Z{port}REG_2_{port}CASCREG_1"] = (depth, cascade_depth) != (2, 1)
        settings[f"{port}_INPUT[0]"] = cell.get_text(f"{port}_INPUT", "DIRECT") == "CASCADE"
    mask_source = cell.get_text("SEL_MASK", "MASK")
    return settings | {
        "USE_DPORT[0]": cell.get_text("USE_DPORT", "FALSE") == "TRUE",
        "USE_SIMD_FOUR12": simd == "FOUR12",
        "USE_SIMD_FOUR12_TWO24": simd != "ONE48",
        "AUTORESET_PATDET_RESET": autoreset != "NO_RESET",
        "AUTORESET_PATDET_RESET_NOT_MATCH": autoreset == "RESET_NOT_MATCH",
        "PATTERN[47:0]": cell.get_integer("PATTERN"),
        "MASK[47:0]": cell.get_integer("MASK", (1 << 46) - 1),
        "SEL_MASK_C": mask_source == "C",
        # The bit of the first rounding mode is one of the second's two.
        "SEL_MASK_ROUNDING_MODE1": mask_source.startswith("ROUNDING_MODE"),
        "SEL_MASK_ROUNDING_MODE2": mask_source == "ROUNDING_MODE2",
    }
