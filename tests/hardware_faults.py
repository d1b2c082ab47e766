"""Hardware faults for `Simulator(instrument=...)`. One patched build of a design serves all of them."""

import re
from enum import Enum
from pathlib import Path

from eccsoc.soc.support.cache import build_cached

#: For each Verilog file, pairs of a pattern that must match once and its replacement.
_PATCHES = {
    "testbench.v": [
        (
            r"eccsoc soc \((.*)\.noise_sample\((\w+)\)",
            r"""reg stuck_entropy_source, stuck_data_line, missing_flash;
    initial stuck_entropy_source = $test$plusargs("stuck_entropy_source");
    initial stuck_data_line = $test$plusargs("stuck_data_line");
    initial missing_flash = $test$plusargs("missing_flash");
    wire soc_flash_cs_n;
    assign flash_cs_n = soc_flash_cs_n || missing_flash;
    eccsoc soc (\1.noise_sample(\2 && !stuck_entropy_source), .flash_cs_n(soc_flash_cs_n)""",
        )
    ],
    "eccsoc.v": [
        (
            r"(?s)(\beccsoc_accelerator eccsoc_accelerator\(.*?\.wb_dat_w\s*\()",
            r"\1{11'b0, testbench.stuck_data_line, 20'b0} | ",
        )
    ],
}


class HardwareFault(Enum):
    #: Every sample is 0.
    STUCK_ENTROPY_SOURCE = "stuck_entropy_source"
    #: Bit 20 of the accelerator's write data is 1. No command uses it, so only keys and points are corrupted.
    STUCK_DATA_LINE = "stuck_data_line"
    #: The chip is never selected, so MISO stays high.
    MISSING_FLASH = "missing_flash"

    @property
    def plusargs(self):
        return {self.value: 1}

    def patch_sources(self, sources):
        originals = {source.name: source for source in sources}

        def write_patched_files(output_directory):
            for name, patches in _PATCHES.items():
                text = originals[name].read_text()
                for pattern, replacement in patches:
                    text, match_count = re.subn(pattern, replacement, text)
                    assert match_count == 1, f"{pattern} matches {name} {match_count} times"
                (output_directory / name).write_text(text)

        inputs = [*(originals[name] for name in _PATCHES), _PATCHES]
        directory = build_cached("hardware_faults", "Adding faults", inputs, write_patched_files)
        return [Path(directory, source.name) if source.name in _PATCHES else source for source in sources]
