"""Synthesises the accelerator without the SoC, and reports its area."""

import json
import shutil
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from ..gateware.design import Design
from ..soc.peripherals.verilog import generate_accelerator_file
from ..soc.support.cache import build_cached, get_package_versions
from .catalog import Area
from .xc7 import synthesis


def synthesise_accelerator(design: Design) -> Path:
    """Return a cache directory with `netlist.v`, the accelerator in Xilinx primitives, and `area.json`."""
    source = generate_accelerator_file(design)

    def write_files(directory: Path) -> None:
        from ..gateware.codegen.verilog import ACCELERATOR_MODULE, DRBG_MODULE

        shutil.copy(source, directory / "accelerator.v")
        synthesis.run_yosys(
            [
                "read_verilog accelerator.v",
                *synthesis.list_keep_hierarchy_commands(DRBG_MODULE),
                f"{synthesis.SYNTH_COMMAND} -noiopad -noclkbuf -top {ACCELERATOR_MODULE}",
                "delete t:$scopeinfo",
                "tee -o cells.json stat -json",
                "splitnets",
                "opt_clean -purge",
                "write_verilog -noattr netlist.v",
            ],
            directory,
        )
        report = json.loads((directory / "cells.json").read_text())
        drbg_counts = Counter(report["modules"][f"\\{DRBG_MODULE}"]["num_cells_by_type"])
        cell_counts = {
            "accelerator": Counter(report["design"]["num_cells_by_type"]) - drbg_counts,
            "drbg": drbg_counts,
        }
        areas = {name: asdict(synthesis.compute_area(counts)) for name, counts in cell_counts.items()}
        (directory / "area.json").write_text(json.dumps(areas))

    inputs = [source, Path(__file__), Path(synthesis.__file__), *get_package_versions("pyosys")]
    return build_cached("area", f"Synthesising {design.name}", inputs, write_files)


def measure_accelerator_area(design: Design) -> Area:
    """Return the accelerator's area with its bus interface, but without the DRBG, which no paper includes."""
    return _read_area(design, "accelerator")


def measure_drbg_area(design: Design) -> Area:
    """Return the area of the DRBG and its health tests."""
    return _read_area(design, "drbg")


def _read_area(design: Design, component: str) -> Area:
    return Area(**json.loads((synthesise_accelerator(design) / "area.json").read_text())[component])
