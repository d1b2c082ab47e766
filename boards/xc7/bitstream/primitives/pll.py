"""The bits and pins of a PLLE2_ADV.

The counters, the lock detector and the loop filter are the registers of Xilinx's XAPP888. The last two depend
on the multiplier, and nextpnr-himbaechel and nextpnr-xilinx before 0.9.3 always write those for 8.
"""

from .....soc.support.errors import BuildError
from ...device import Tile
from ..features import Settings
from ..netlist import UNDEFINED, Primitive
from .hard_block import BlockInput, HardBlock, add_prefix, get_pin_wires, map_outputs

MULTIPLIERS = range(2, 65)

#: Each table maps the lowest multiplier of a range to the range's value.
_LOCK_DELAYS = {2: 6, 3: 8, 4: 11, 5: 14, 6: 17, 7: 19, 8: 22, 9: 25, 10: 28, 11: 31}
_LOCK_COUNTS = {
    **{2: 1000, 11: 900, 12: 825, 13: 750, 14: 700, 15: 650, 16: 625, 17: 575, 18: 550, 19: 525, 20: 500},
    **{21: 475, 22: 450, 23: 425, 24: 400, 26: 375, 27: 350, 29: 325, 31: 300, 34: 275, 37: 250},
}
#: The charge pump current and the filter's resistor, for the bandwidths OPTIMIZED and HIGH.
_FILTERS = {
    **{2: (3, 7), 3: (5, 15), 4: (7, 15), 5: (7, 11), 6: (13, 7), 7: (14, 11), 8: (14, 13), 9: (15, 13)},
    **{10: (15, 7), 11: (15, 11), 12: (15, 13), 13: (15, 3), 14: (14, 5), 15: (15, 5), 19: (7, 6)},
    **{23: (5, 12), 26: (12, 1), 34: (4, 2), 37: (2, 8), 40: (3, 4), 41: (2, 8), 54: (4, 12), 61: (2, 4)},
}
_LOCK_SATURATION, _UNLOCK_COUNT = 1001, 1

#: The value of each input that the netlist may leave unconnected.
_INPUT_DEFAULTS = {
    "CLKIN1": UNDEFINED,
    "CLKFBIN": UNDEFINED,
    "CLKINSEL": "1",
    "RST": "0",
    "PWRDWN": "0",
    "DEN": "0",
}
#: Despite their names, all three invert when they are set.
_INVERTERS = {"CLKINSEL": "INV_CLKINSEL", "RST": "ZINV_RST", "PWRDWN": "ZINV_PWRDWN"}


def describe_pll(cell: Primitive, tile: Tile, site_name: str) -> HardBlock:
    prefix, wires = f"{tile.name}.PLLE2_ADV.", get_pin_wires(tile, site_name)
    inputs = [
        BlockInput(
            wires[pin],
            cell.get_signal(pin, default=default),
            cell.is_inverted(pin),
            (prefix + _INVERTERS[pin], 1) if pin in _INVERTERS else None,
        )
        for pin, default in _INPUT_DEFAULTS.items()
    ]
    return HardBlock(cell, tile, add_prefix(prefix, get_pll_settings(cell)), inputs, map_outputs(cell, wires))


def get_pll_settings(cell: Primitive) -> Settings:
    multiplier = cell.get_integer("CLKFBOUT_MULT", 5)
    if multiplier not in MULTIPLIERS:
        raise BuildError(f"CLKFBOUT_MULT of the PLL {cell.name} is {multiplier}; the valid range is 2 to 64")
    _require_defaults(cell)
    settings = add_prefix("DIVCLK_DIVCLK_", _encode_divider(cell, "DIVCLK_DIVIDE", "", ""))
    outputs = [
        name for name in (f"CLKOUT{index}" for index in range(6)) if cell.get_signal(name) != UNDEFINED
    ]
    for name in "CLKFBOUT", *outputs:
        parameter = "CLKFBOUT_MULT" if name == "CLKFBOUT" else f"{name}_DIVIDE"
        counter = _encode_divider(cell, parameter, "CLKOUT1_", "CLKOUT2_")
        counter |= {"CLKOUT1_OUTPUT_ENABLE[0]": 1, "CLKOUT1_PHASE_MUX[2:0]": 0, "CLKOUT2_DELAY_TIME[5:0]": 0}
        settings |= add_prefix(f"{name}_", counter | {"CLKOUT2_FRAC_EN[0]": 0})
    delay, count, (current, resistor) = (
        _LOCK_DELAYS[max(key for key in _LOCK_DELAYS if key <= multiplier)],
        _LOCK_COUNTS[max(key for key in _LOCK_COUNTS if key <= multiplier)],
        _FILTERS[max(key for key in _FILTERS if key <= multiplier)],
    )
    return settings | {
        "IN_USE": 1,
        # Internal feedback, which needs no compensation of the clock network's delay.
        "COMPENSATION.Z_ZHOLD_OR_CLKIN_BUF": 1,
        "LKTABLE[39:0]": delay << 35 | delay << 30 | count << 20 | _LOCK_SATURATION << 10 | _UNLOCK_COUNT,
        "TABLE[9:0]": current << 6 | resistor << 2,
        "FILTREG1_RESERVED[11:0]": 8,
        "LOCKREG3_RESERVED[0]": 1,
    }


def _encode_divider(cell: Primitive, parameter: str, time_prefix: str, mode_prefix: str) -> Settings:
    """Return a counter with a duty cycle of 50%. An odd divider's EDGE adds half a cycle of high time."""
    divider = cell.get_integer(parameter, 5 if parameter == "CLKFBOUT_MULT" else 1)
    if not 1 <= divider <= 128:
        raise BuildError(f"{parameter} of the PLL {cell.name} is {divider}; the valid range is 1 to 128")
    high_time = max(divider // 2, 1)
    return {
        # A time of 64 is stored as 0.
        f"{time_prefix}HIGH_TIME[5:0]": high_time % 64,
        f"{time_prefix}LOW_TIME[5:0]": max(divider - high_time, 1) % 64,
        f"{mode_prefix}EDGE[0]": divider > 1 and divider % 2,
        f"{mode_prefix}NO_COUNT[0]": divider == 1,
    }


def _require_defaults(cell: Primitive) -> None:
    for name, text in cell.parameters.items():
        if (
            (name.endswith("_PHASE") and float(text) != 0)
            or (name.endswith("_DUTY_CYCLE") and float(text) != 0.5)
            or (name == "BANDWIDTH" and text not in ("OPTIMIZED", "HIGH"))
        ):
            raise BuildError(
                f"{name} of the PLL {cell.name} is {text}; the open flow supports only its default"
            )
