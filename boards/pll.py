"""The frequencies that a PLL can generate for the accelerator, and its settings for each."""

from dataclasses import dataclass
from typing import Any

from ..soc.support.errors import BuildError

OSCILLATOR_HZ = 100_000_000
#: The relative error that a requested frequency may have, so that 106.7 MHz selects 1,600 / 15.
RELATIVE_TOLERANCE = 1e-3
#: The maximum frequency of a global clock buffer in speed grade -1.
MAX_CLOCK_MHZ = 464
#: The VCO's range in speed grade -1 (DS181), in the steps that half the oscillator's frequency allows. A
#: larger input divider would give finer steps, and more jitter.
_VCO_HZ = range(800_000_000, 1_600_000_001, OSCILLATOR_HZ // 2)


@dataclass(frozen=True)
class PllSettings:
    input_divider: int
    multiplier: int
    output_divider: int

    @property
    def mhz(self) -> float:
        return OSCILLATOR_HZ * self.multiplier / (1_000_000 * self.input_divider * self.output_divider)

    @property
    def parameters(self) -> dict[str, int]:
        """The parameters of the PLLE2_ADV primitive."""
        return {
            "DIVCLK_DIVIDE": self.input_divider,
            "CLKFBOUT_MULT": self.multiplier,
            "CLKOUT0_DIVIDE": self.output_divider,
        }


def _list_settings() -> dict[float, PllSettings]:
    """Return the settings for each frequency with minimum jitter: input undivided, then the fastest VCO."""
    candidates = [
        PllSettings(input_divider, vco_hz * input_divider // OSCILLATOR_HZ, output_divider)
        for input_divider in (2, 1)
        for vco_hz in _VCO_HZ
        if vco_hz * input_divider % OSCILLATOR_HZ == 0
        for output_divider in range(1, 129)
    ]
    return {settings.mhz: settings for settings in candidates if settings.mhz <= MAX_CLOCK_MHZ}


#: By frequency in MHz.
SETTINGS = _list_settings()
CLOCKS_MHZ = sorted(SETTINGS)


def find_fastest_clock_mhz(limit_mhz: float) -> float:
    """Return the highest PLL frequency up to `limit_mhz`, or the lowest if all exceed it."""
    return max((mhz for mhz in CLOCKS_MHZ if mhz <= limit_mhz), default=CLOCKS_MHZ[0])


def resolve_clock_mhz(requested_mhz: float) -> float:
    """Return the PLL frequency within `RELATIVE_TOLERANCE` of `requested_mhz`, or raise `BuildError`."""
    below = find_fastest_clock_mhz(requested_mhz)
    above = min((mhz for mhz in CLOCKS_MHZ if mhz >= requested_mhz), default=None)
    nearest = sorted({below, above or below})
    for mhz in sorted(nearest, key=lambda mhz: abs(mhz - requested_mhz)):
        if abs(mhz - requested_mhz) <= requested_mhz * RELATIVE_TOLERANCE:
            return mhz
    choices = " or ".join(f"{mhz:.5g}" for mhz in nearest)
    raise BuildError(f"a PLL cannot make {requested_mhz:g} MHz; try clock_mhz = {choices}")


def find_pll(module: dict[str, Any], clock_net: str) -> str:
    """Return the name of the PLL in the Yosys `module` whose CLKOUT0 drives `clock_net` through a BUFG."""
    cells, clock_bits = module["cells"], module["netnames"][clock_net]["bits"]
    buffers = [cell["connections"] for cell in cells.values() if cell["type"] == "BUFG"]
    sources = [ports["I"] for ports in buffers if ports["O"] == clock_bits]
    for name, cell in cells.items():
        if cell["type"] == "PLLE2_ADV" and cell["connections"].get("CLKOUT0") in sources:
            return name
    raise BuildError(f"no PLL drives the clock {clock_net} in the netlist")
