import pytest
from litex.soc.cores.clock import S7PLL
from migen import ClockDomain, Signal

from eccsoc.boards.pll import (
    CLOCKS_MHZ,
    SETTINGS,
    PllSettings,
    find_fastest_clock_mhz,
    find_pll,
    resolve_clock_mhz,
)
from eccsoc.gateware.presets import PRESETS
from eccsoc.soc.support.errors import BuildError


def test_settings_within_litex_limits():
    pll = S7PLL(speedgrade=-1)
    for mhz, settings in SETTINGS.items():
        vco_hz = 100e6 * settings.multiplier / settings.input_divider
        assert pll.vco_freq_range[0] <= vco_hz <= pll.vco_freq_range[1]
        assert settings.multiplier in range(*pll.clkfbout_mult_frange)
        assert settings.output_divider in range(*pll.clkout_divide_range)
        assert vco_hz / settings.output_divider == pytest.approx(mhz * 1e6)


def test_settings_prefer_undivided_input_and_fast_vco():
    assert SETTINGS[100] == PllSettings(1, 16, 16)
    assert SETTINGS[106.25] == PllSettings(2, 17, 8)


def test_litex_generates_listed_clocks():
    for mhz in CLOCKS_MHZ[::50]:
        pll = S7PLL(speedgrade=-1)
        pll.register_clkin(Signal(), 100e6)
        pll.create_clkout(ClockDomain("core"), mhz * 1e6, margin=1e-9)
        assert pll.compute_config()["clkout0_freq"] == pytest.approx(mhz * 1e6)


@pytest.mark.parametrize("design", PRESETS.values(), ids=PRESETS)
def test_resolve_clock_accepts_presets(design):
    assert resolve_clock_mhz(design.clock_mhz) == pytest.approx(design.clock_mhz, rel=1e-3)


def test_resolve_clock_accepts_rounded_frequency():
    assert resolve_clock_mhz(106.7) == 1600 / 15


@pytest.mark.parametrize("mhz, choices", [(102, "100 or 103.33$"), (900, "= 450$"), (1, "= 6.25$")])
def test_resolve_clock_error_names_nearest_frequencies(mhz, choices):
    with pytest.raises(BuildError, match=choices):
        resolve_clock_mhz(mhz)


def test_find_fastest_clock_within_limit():
    assert find_fastest_clock_mhz(99.9) == 96.875
    assert find_fastest_clock_mhz(100) == 100


def test_find_pll_follows_buffer():
    cells = {
        "cpu_pll": {"type": "PLLE2_ADV", "connections": {"CLKOUT0": [2]}},
        "core_pll": {"type": "PLLE2_ADV", "connections": {"CLKOUT0": [3]}},
        "cpu_buffer": {"type": "BUFG", "connections": {"I": [2], "O": [4]}},
        "core_buffer": {"type": "BUFG", "connections": {"I": [3], "O": [5]}},
    }
    module = {"cells": cells, "netnames": {"core_clk": {"bits": [5]}, "data": {"bits": [6]}}}
    assert find_pll(module, "core_clk") == "core_pll"
    with pytest.raises(BuildError, match="no PLL drives the clock data"):
        find_pll(module, "data")
