"""Synthesises, places and routes a board's project. Each step is cached by its inputs."""

import gzip
import json
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..gateware.design import Design
from ..soc.clocks import CPU_HZ
from ..soc.support.cache import build_cached, get_package_versions
from ..soc.support.errors import BuildError
from .catalog import Area, Board
from .pll import resolve_clock_mhz
from .project import PROJECT_NAME
from .xc7 import engines, synthesis
from .xc7.device import list_device_files
from .xc7.place_and_route import RoutingResult, place_and_route
from .xc7.toolchain import find_engine, find_xray_database, get_chip_database

#: The net names of the two clocks.
CPU_CLOCK, CORE_CLOCK = "sys_clk", "core_clk"
#: The accelerator's module name, which LiteX also uses as its instance name.
ACCELERATOR_NAME = "eccsoc_accelerator"

_XC7_SOURCES = Path(__file__).parent / "xc7"
BITSTREAM_SOURCES = _XC7_SOURCES / "bitstream"
_SUMMARY, _PLACEMENT, _TIMING_REPORT = "summary.json", "placement.json", "timing.txt"


def get_target_clocks_mhz(design: Design) -> dict[str, float]:
    """Return the placer's target frequency for each clock net."""
    return {CORE_CLOCK: resolve_clock_mhz(design.clock_mhz), CPU_CLOCK: CPU_HZ / 1e6}


@dataclass(frozen=True)
class SynthesisResult:
    directory: Path

    @property
    def file(self) -> Path:
        return self.directory / synthesis.NETLIST

    @property
    def area(self) -> Area:
        return synthesis.read_netlist_area(self.directory)


@dataclass(frozen=True)
class RoutingAttempt:
    """The result of place and route with one seed. The dictionaries' keys are the clock nets."""

    directory: Path
    seed: int
    #: Includes skew and jitter, so the design can run at this frequency.
    fmax_mhz: dict[str, float]
    hold_slack_ns: dict[str, float]
    #: The start point and the endpoint of the critical path.
    critical_paths: dict[str, str]
    slice_count: int
    accelerator_slice_count: int
    #: The cells that are in combinational loops.
    looped_cells: list[str]

    @property
    def timing_report(self) -> Path:
        return self.directory / _TIMING_REPORT

    def read_file(self, name: str) -> bytes:
        """Return the contents of `engines.ROUTED_JSON` or `engines.ROUTED_FASM`."""
        return gzip.decompress((self.directory / f"{name}.gz").read_bytes())

    def read_placement(self) -> dict[str, tuple[str, str]]:
        """Return each cell's site and BEL."""
        placement = json.loads((self.directory / _PLACEMENT).read_text())
        return {name: tuple(bel) for name, bel in placement.items()}


def synthesise_project(project: Path) -> SynthesisResult:
    """Return the netlist of the Verilog files and memory images in the directory `project`."""
    sources = sorted([*project.glob("*.v"), *project.glob("*.init")])

    def write_netlist(directory: Path) -> None:
        for source in sources:
            shutil.copy(source, directory)
        verilog_files = [source.name for source in sources if source.suffix == ".v"]
        synthesis.synthesise_netlist(directory, verilog_files, PROJECT_NAME, separate_module=ACCELERATOR_NAME)

    inputs = [*sources, ACCELERATOR_NAME, Path(synthesis.__file__), *get_package_versions("pyosys")]
    return SynthesisResult(build_cached("netlist", "Synthesising", inputs, write_netlist))


def read_pin_constraints(project: Path) -> str:
    """Return the lines of the project's XDC file that nextpnr reads. The rest are for Vivado."""
    constraints = (project / f"{PROJECT_NAME}.xdc").read_text()
    return "".join(re.findall(r"^set_property (?:LOC|IOSTANDARD|PULLTYPE) .*\n", constraints, re.MULTILINE))


def route_netlist(
    project: Path, netlist: SynthesisResult, board: Board, clocks_mhz: Mapping[str, float], seed: int
) -> RoutingAttempt:
    """Place and route `netlist` with `seed`, or raise `RoutingStalled`. Either outcome is cached."""
    pins = read_pin_constraints(project)

    def route_design(directory: Path) -> None:
        try:
            result = place_and_route(directory, netlist.file, pins, board, clocks_mhz, seed, CORE_CLOCK)
        except engines.RoutingStalled as stall:
            summary: dict[str, Any] = {"stall": str(stall)}
        else:
            summary = _store_result(result, directory)
        (directory / _SUMMARY).write_text(json.dumps(summary))
        for name in engines.PACKED, engines.PLACED, engines.ROUTED_JSON, engines.ROUTED_FASM:
            (directory / name).unlink(missing_ok=True)

    engine, database = find_engine(), find_xray_database()
    inputs = [netlist.directory.name, pins, board, clocks_mhz, seed, engine.program, engine.version]
    inputs += [str(get_chip_database(board)), database / "timings"]
    inputs += [*list_device_files(database, board.die), *_list_routing_sources()]
    directory = build_cached("routing", f"Placing and routing with seed {seed}", inputs, route_design)
    summary = json.loads((directory / _SUMMARY).read_text())
    if "stall" in summary:
        raise engines.RoutingStalled(summary["stall"])
    return RoutingAttempt(directory, seed, **summary)


def _list_routing_sources() -> list[Path]:
    """Return the source files that a routing depends on."""
    sources = [
        path
        for pattern in ("*.py", "*.cpp")
        for path in sorted(_XC7_SOURCES.rglob(pattern))
        if not path.is_relative_to(BITSTREAM_SOURCES)
    ]
    # Of the bitstream's code, only the correction of packed block RAMs runs before routing.
    return [Path(__file__), *sources, BITSTREAM_SOURCES / "primitives" / "block_ram.py"]


def _store_result(result: RoutingResult, directory: Path) -> dict[str, Any]:
    """Write the files that a `RoutingAttempt` reads to `directory`, and return its other fields."""
    accelerator_slice_count = result.count_slices(ACCELERATOR_NAME)
    if not accelerator_slice_count:
        raise BuildError(f"the routed design has no slice of the instance {ACCELERATOR_NAME}")
    clocks = {name: result.clocks[name] for name in (CORE_CLOCK, CPU_CLOCK)}
    report = "".join(timing.format_report(name) for name, timing in clocks.items())
    (directory / _TIMING_REPORT).write_text(report)
    placement = {name: (cell.site, cell.bel) for name, cell in result.cells.items()}
    (directory / _PLACEMENT).write_text(json.dumps(placement))
    # Uncompressed, these files take over 100 MB for each seed.
    for name in engines.ROUTED_JSON, engines.ROUTED_FASM:
        (directory / f"{name}.gz").write_bytes(
            gzip.compress((directory / name).read_bytes(), compresslevel=1)
        )
    return {
        "fmax_mhz": {name: timing.fmax_mhz for name, timing in clocks.items()},
        "hold_slack_ns": {name: timing.hold_slack_ns for name, timing in clocks.items()},
        "critical_paths": {name: timing.critical_path.ends for name, timing in clocks.items()},
        "slice_count": result.count_slices(),
        "accelerator_slice_count": accelerator_slice_count,
        "looped_cells": sorted(result.looped_cells),
    }
