"""The expected contents of a bitstream: a netlist, with the changes that the build makes after routing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ....soc.support.errors import BuildError
from ..device import Device
from .circuit import get_feature_prefix
from .features import Settings, apply_settings, format_settings
from .netlist import Netlist, Placement, Primitive
from .primitives import lut_ram
from .primitives.block_ram import describe_block_ram
from .primitives.dsp import describe_dsp
from .primitives.hard_block import HardBlock
from .primitives.pads import Pad, get_tristate_settings
from .primitives.pll import describe_pll
from .rom_patch import patch_rom

#: For each type of hard block, the prefix of its site's name and the function that describes it.
_HARD_BLOCKS = {
    "DSP48E1": ("DSP48_", describe_dsp),
    "RAMB18E1": ("RAMB18_", describe_block_ram),
    "RAMB36E1": ("RAMB36_", describe_block_ram),
    "PLLE2_ADV": ("PLLE2_ADV_", describe_pll),
}


@dataclass(frozen=True)
class Intent:
    device: Device
    netlist: Netlist
    #: Only a hint: a wrong one makes the check fail, and cannot make it pass.
    placement: Placement
    #: By site.
    pads: Mapping[str, Pad]
    #: The random words that the netlist's ROM holds, and the words that replace them.
    rom: tuple[Sequence[int], Sequence[int]] | None = None

    def get_locations(self, cell: Primitive, site_prefix: str, bel_suffix: str = "") -> list[tuple[str, str]]:
        """Return the site and BEL of each copy or part of `cell`, of those with that prefix and suffix."""
        locations = [
            (site, bel)
            for site, bel in self._locations.get(cell.name, [])
            if site.startswith(site_prefix) and bel.endswith(bel_suffix)
        ]
        if not locations:
            raise BuildError(f"the routed design has no site for {cell.name}, a {cell.type} of the netlist")
        return locations

    @cached_property
    def hard_blocks(self) -> list[HardBlock]:
        blocks = []
        for cell in self.netlist.cells.values():
            if cell.type in _HARD_BLOCKS:
                site_prefix, describe_block = _HARD_BLOCKS[cell.type]
                for site, _ in self.get_locations(cell, site_prefix):
                    blocks.append(describe_block(cell, self.device.tiles_by_site[site], site))
        return blocks

    @cached_property
    def lut_rams(self) -> dict[tuple[str, str], Primitive]:
        """The RAM that each LUT is a part of, by site and letter."""
        return {
            (site, bel[0]): cell
            for cell in self.netlist.cells.values()
            if cell.type in lut_ram.TYPES
            for site, bel in self.get_locations(cell, "SLICE_", "LUT")
        }

    @cached_property
    def settings(self) -> Settings:
        """The modes of the hard blocks and the contents of all memories."""
        settings = {name: value for block in self.hard_blocks for name, value in block.settings.items()}
        if self.rom:
            contents = {name: value for name, value in settings.items() if name.endswith("[255:0]")}
            lines = patch_rom(format_settings(contents), *self.rom).splitlines()
            settings |= dict.fromkeys(contents, 0)
            settings |= {line.split()[0]: int(line.partition("'b")[2], 2) for line in lines}
        for (site, letter), cell in self.lut_rams.items():
            lower, upper = (
                lut_ram.get_bank(cell, lut_ram.get_bank_index(cell, letter, half)) for half in (False, True)
            )
            tile = self.device.tiles_by_site[site]
            prefix = f"{tile.name}.{get_feature_prefix(tile, site)}{letter}LUT."
            is_small = cell.type == "RAM32M"
            settings[f"{prefix}INIT[63:0]"] = (
                upper.contents << 32 | lower.contents if is_small else lower.contents
            )
            settings |= {f"{prefix}RAM": 1, f"{prefix}SMALL": int(is_small)}
        return settings

    def correct_fasm(self, fasm: str) -> str:
        """Return an engine's `fasm` with `settings`, and with the polarity of its output enables set."""
        return apply_settings(fasm, self.settings | get_tristate_settings(self.pads, self.device))

    @cached_property
    def _locations(self) -> dict[str, list[tuple[str, str]]]:
        return self.netlist.locate_cells(self.placement)
