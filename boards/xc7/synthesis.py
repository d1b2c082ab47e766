"""Synthesises Verilog for the 7 series with Yosys, and computes the area of a netlist."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ...soc.support.tools import Tool
from ..catalog import Area

#: nextpnr-xilinx fails on shift registers of more than 32 stages, so none is inferred.
SYNTH_COMMAND = "synth_xilinx -flatten -abc9 -nosrl -arch xc7"
NETLIST = "netlist.json"

#: The number of LUTs that each primitive occupies (UG474, table 2-3).
LUT_COUNTS = {
    **dict.fromkeys(["INV", "LUT1", "LUT2", "LUT3", "LUT4", "LUT5", "LUT6", "LUT6_2"], 1),
    **dict.fromkeys(["RAM32X1S", "RAM64X1S", "SRL16E", "SRLC32E"], 1),
    **dict.fromkeys(["RAM32X1D", "RAM64X1D", "RAM128X1S"], 2),
    **dict.fromkeys(["RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"], 4),
}


class _Pyosys(Tool):
    """Yosys exits its process on an error, so it runs in a separate Python interpreter."""

    def find(self) -> Path:
        return Path(sys.executable)


def run_yosys(commands: Iterable[str], directory: Path) -> None:
    """Run `commands` in `directory`, and leave the script and the log there."""
    (directory / "yosys.ys").write_text("".join(f"{command}\n" for command in commands))
    program = "from pyosys import libyosys as ys; ys.run_pass('script yosys.ys', ys.Design())"
    _Pyosys("Yosys", "synthesise").run("-c", program, cwd=directory, log=directory / "yosys.log")


def list_keep_hierarchy_commands(module_name: str) -> list[str]:
    """Return Yosys commands that exclude `module_name` from flattening, and fail if it does not exist."""
    return [f"select -assert-any {module_name}", f"setattr -mod -set keep_hierarchy 1 {module_name}"]


def compute_area(cell_counts: Mapping[str, int]) -> Area:
    """Return the area of `cell_counts`, the number of primitives by type."""
    counts = Counter(cell_counts)
    return Area(
        luts=sum(counts[cell_type] * lut_count for cell_type, lut_count in LUT_COUNTS.items()),
        ffs=sum(count for cell_type, count in counts.items() if cell_type.startswith("FD")),
        dsps=counts["DSP48E1"],
        brams=counts["RAMB36E1"] + counts["RAMB18E1"] / 2,
    )


def synthesise_netlist(
    directory: Path, sources: Sequence[str], top: str, *, separate_module: str | None = None
) -> None:
    """Write `NETLIST` for nextpnr to `directory`. The Verilog `sources` are relative to `directory`.

    `separate_module` is flattened only after mapping, so that its cells' names contain its instance name.
    """
    run_yosys(
        [
            *(f"read_verilog {source}" for source in sources),
            *(list_keep_hierarchy_commands(separate_module) if separate_module else []),
            f"{SYNTH_COMMAND} -top {top}",
            "setattr -mod -unset keep_hierarchy",
            "flatten",
            "delete t:$scopeinfo",
            "opt_clean",
            f"hierarchy -top {top} -purge_lib",
            "tee -o cells.json stat -json",
            f"write_json {NETLIST}",
        ],
        directory,
    )


def read_netlist_area(directory: Path) -> Area:
    """Return the area of the netlist that `synthesise_netlist` wrote to `directory`."""
    return compute_area(json.loads((directory / "cells.json").read_text())["design"]["num_cells_by_type"])
