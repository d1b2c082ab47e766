"""Packs and routes with either generation of nextpnr for the 7 series, around a placement of our own."""

import json
import re
import subprocess
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...soc.support.errors import BuildError, ToolFailed
from ...soc.support.tools import QUOTED_LINE_COUNT
from ..catalog import Board
from .bel_names import format_himbaechel_bel_name
from .bitstream.primitives.block_ram import correct_packed_block_rams
from .convergence import ConvergenceMonitor
from .device import Device
from .placer.shared_luts import merge_lut_inputs
from .router.detachment import DetachedSink, detach_sinks
from .toolchain import Engine, get_chip_database

CONSTRAINTS, PACKED, PLACED = "nextpnr.xdc", "packed.json", "placed.json"
ROUTED_JSON, ROUTED_FASM, ROUTING_LOG = "routed.json", "routed.fasm", "nextpnr.log"
#: For a router that stays in one iteration, which `ConvergenceMonitor` cannot detect.
ROUTING_TIMEOUT_S = 90 * 60

#: The primitives that an engine places itself, since it knows their dedicated wiring.
_PERIPHERY_TYPE = re.compile(r"IBUF|OBUFT?|IOBUF|BUFG\w*|PLLE2_\w+")

#: A site and a BEL, by cell name.
Bels = Mapping[str, tuple[str, str]]


class RoutingStalled(BuildError):
    """The router cannot resolve the congestion of this placement. Another seed may route."""


def get_top_module(design: dict[str, Any]) -> dict[str, Any]:
    """Return the top module of `design`, a JSON netlist from Yosys."""
    return next(module for module in design["modules"].values() if "top" in module["attributes"])


class EngineDriver(ABC):
    """Runs `engine` on the Yosys `netlist`, in a `directory` that holds the file `CONSTRAINTS`."""

    def __init__(self, engine: Engine, board: Board, device: Device, netlist: Path, directory: Path) -> None:
        self._program, self._board, self._device = engine.program, board, device
        self._netlist, self._directory = netlist, directory
        # The ring oscillators are loops.
        self._common_options = ["--chipdb", str(get_chip_database(board)), "--ignore-loops"]

    def pack(self) -> dict[str, Any]:
        """Return the netlist as a design of packed cells, in nextpnr's JSON format."""
        design = self._run_stage("pack", self._netlist, PACKED, "--pack-only")
        correct_packed_block_rams(*design["modules"].values())
        return design

    def route(self, design: dict[str, Any], bels: Bels, seed: int) -> list[DetachedSink]:
        """Write `ROUTED_JSON` and `ROUTED_FASM` for `design` at `bels`, or raise `RoutingStalled`.

        Return the sinks that the engine left for our router.
        """
        (module,) = design["modules"].values()
        self._bind_cells(module, bels)
        detached_sinks = self._detach_sinks(module)
        (self._directory / PLACED).write_text(json.dumps(design))
        command = [
            *(str(self._program.get_path()), *self._common_options, *self._list_target_options()),
            *("--json", PLACED, "--no-pack", "--seed", str(seed), *self._list_routing_options()),
            # No engine's timing analysis is complete, so its result is ignored.
            *("--write", ROUTED_JSON, "--timing-allow-fail"),
        ]
        run_router(command, self._directory)
        return detached_sinks

    def _detach_sinks(self, module: dict[str, Any]) -> list[DetachedSink]:
        """An engine that rearranges the LUTs' inputs as it places must route every net itself."""
        return []

    def _run_stage(self, stage: str, source: Path, output: str, *options: str) -> dict[str, Any]:
        self._program.run(
            *(*self._common_options, *self._list_target_options(), *options),
            *("--json", source, "--write", output),
            cwd=self._directory,
            log=self._directory / f"{stage}.log",
        )
        return json.loads((self._directory / output).read_text())

    @abstractmethod
    def _bind_cells(self, module: dict[str, Any], bels: Bels) -> None:
        """Edit the packed `module` so that the engine routes each cell at its entry in `bels`."""

    @abstractmethod
    def _list_target_options(self) -> list[str]: ...

    @abstractmethod
    def _list_routing_options(self) -> list[str]: ...


class ClassicDriver(EngineDriver):
    """For nextpnr-xilinx, whose placer takes our positions as constraints and adds the periphery."""

    def _list_target_options(self) -> list[str]:
        return ["--xdc", CONSTRAINTS]

    def _list_routing_options(self) -> list[str]:
        return ["--fasm", ROUTED_FASM]

    def _bind_cells(self, module: dict[str, Any], bels: Bels) -> None:
        edge_tile = min(tile.name for tile in self._device.tiles if tile.grid_x == 0)
        for name, cell in module["cells"].items():
            attributes = cell["attributes"]
            if name in bels:
                # The check of a carry chain's LUTs needs CONSTR_PARENT. The placer crashes on the others.
                for key in "X", "Y", "Z", "ABS_Z", "CHILDREN":
                    attributes.pop(f"CONSTR_{key}", None)
                attributes["BEL"] = "/".join(bels[name])
            elif cell["type"] in ("PSEUDO_GND", "PSEUDO_VCC"):
                # The constants' drivers work only in the first column, and the placer would move them.
                attributes["BEL"] = f"{edge_tile}/{cell['type']}_BEL"


class HimbaechelDriver(EngineDriver):
    """For nextpnr-himbaechel, which routes a loaded design only if it is completely placed."""

    def _list_target_options(self) -> list[str]:
        return ["--device", self._board.part, "-o", f"xdc={CONSTRAINTS}"]

    def _list_routing_options(self) -> list[str]:
        return ["--no-place", "--router", "router2", "-o", f"fasm={ROUTED_FASM}"]

    def _bind_cells(self, module: dict[str, Any], bels: Bels) -> None:
        merge_lut_inputs(module, bels)
        bel_names = self._place_periphery()
        bel_names |= {name: format_himbaechel_bel_name(*bel, self._device) for name, bel in bels.items()}
        for name, cell in module["cells"].items():
            if name not in bel_names:
                raise BuildError(f"the open flow cannot place the cell {name} of type {cell['type']}")
            cell["attributes"]["NEXTPNR_BEL"] = bel_names[name]
        # A PLL's LOCKED leaves its tile 6 rows away. Outside the search box, that costs an exhaustive search.
        module["settings"] |= {"router2/bbMargin/x": "4", "router2/bbMargin/y": "8"}

    def _detach_sinks(self, module: dict[str, Any]) -> list[DetachedSink]:
        return detach_sinks(module, self._device)

    def _place_periphery(self) -> dict[str, str]:
        """Return the BEL names that the engine gives the I/O and clock cells in a netlist of only those."""
        top = get_top_module(json.loads(self._netlist.read_text()))
        cells = {name: cell for name, cell in top["cells"].items() if _PERIPHERY_TYPE.fullmatch(cell["type"])}
        source = self._directory / "periphery.json"
        source.write_text(json.dumps({"modules": {"top": top | {"cells": cells, "netnames": {}}}}))
        placed = self._run_stage("periphery", source, source.name, "--no-route", "--timing-allow-fail")
        source.unlink()
        (module,) = placed["modules"].values()
        return {name: cell["attributes"]["NEXTPNR_BEL"] for name, cell in module["cells"].items()}


def create_driver(
    engine: Engine, board: Board, device: Device, netlist: Path, directory: Path
) -> EngineDriver:
    driver_type = HimbaechelDriver if engine.is_himbaechel else ClassicDriver
    return driver_type(engine, board, device, netlist, directory)


def run_router(command: Sequence[str], directory: Path) -> None:
    """Run `command` with its output in `ROUTING_LOG`. Stop it and raise `RoutingStalled` if it stalls."""
    program, log, monitor = Path(command[0]).name, directory / ROUTING_LOG, ConvergenceMonitor()
    with (
        log.open("w", buffering=1) as log_file,
        subprocess.Popen(
            command,
            cwd=directory,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as process,
    ):
        assert process.stdout
        deadline_s = time.monotonic() + ROUTING_TIMEOUT_S
        timer = threading.Timer(ROUTING_TIMEOUT_S, process.kill)
        timer.start()
        try:
            for line in process.stdout:
                log_file.write(line)
                if line.startswith("ERROR:"):
                    # After an error in its placer, nextpnr-xilinx routes anyway and then deadlocks.
                    raise ToolFailed(f"{program} failed (its log is {log}):\n{line.rstrip()}")
                if monitor.detect_stall(line, time.monotonic()):
                    raise RoutingStalled(
                        f"{monitor.overused_count:,} wires were overused after {monitor.iteration} iterations"
                    )
            process.wait()
            if process.returncode and time.monotonic() >= deadline_s:
                raise RoutingStalled(f"the router was stopped after {ROUTING_TIMEOUT_S / 60:g} minutes")
        finally:
            timer.cancel()
            process.kill()
    if process.returncode:
        quoted = "\n".join(log.read_text().splitlines()[-QUOTED_LINE_COUNT:])
        raise ToolFailed(f"{program} failed with status {process.returncode} (its log is {log}):\n{quoted}")
