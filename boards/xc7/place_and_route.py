"""Packs, places, routes and times a netlist."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ...soc.support.errors import BuildError
from ..catalog import Board
from .cells import Cell, parse_cells
from .device import load_device
from .engines import CONSTRAINTS, ROUTED_FASM, ROUTED_JSON, create_driver, get_top_module
from .placer.fabric import Fabric
from .placer.problem import place_cells
from .router.reroute import reroute_design
from .timing.analysis import ClockTiming, analyse_timing
from .toolchain import find_engine, find_xray_database


@dataclass(frozen=True)
class RoutingResult:
    cells: dict[str, Cell]
    clocks: dict[str, ClockTiming]
    #: The cells that are in combinational loops.
    looped_cells: set[str]

    def count_slices(self, name_part: str = "") -> int:
        """Return the number of slices that contain a cell with `name_part` in its name."""
        sites = {cell.site for cell in self.cells.values() if name_part in cell.name}
        return sum(site.startswith("SLICE") for site in sites)


def place_and_route(
    directory: Path,
    netlist: Path,
    pins: str,
    board: Board,
    clocks_mhz: Mapping[str, float],
    seed: int,
    maximised_clock: str | None = None,
) -> RoutingResult:
    """Write `ROUTED_JSON`, `ROUTED_FASM` and the engine's logs to `directory`, whether or not timing is met.

    `pins` is the constraints' text, and `clocks_mhz` has the target of each clock by the name of its net. The
    router maximises `maximised_clock`'s frequency. In the result, any other clock has the engine's name.
    """
    database = find_xray_database()
    device = load_device(database, board.die)
    clock_names = _map_clock_aliases(netlist, clocks_mhz)
    periods_ns = {alias: 1000 / clocks_mhz[clock] for alias, clock in clock_names.items()}
    lines = [f"create_clock -period {periods_ns[clock]:.3f} [get_nets {clock}]\n" for clock in clocks_mhz]
    (directory / CONSTRAINTS).write_text(pins + "".join(lines))

    driver = create_driver(find_engine(), board, device, netlist, directory)
    design = driver.pack()
    (module,) = design["modules"].values()
    fabric = Fabric(database / board.die / "tilegrid.json")
    bels = place_cells(module, directory, fabric, device, database, periods_ns, seed)
    detached_sinks = driver.route(design, bels, seed)

    routed_json, routed_fasm = directory / ROUTED_JSON, directory / ROUTED_FASM
    design = json.loads(routed_json.read_text())
    (module,) = design["modules"].values()
    fixed_periods_ns = {net: ns for net, ns in periods_ns.items() if clock_names[net] != maximised_clock}
    fasm = reroute_design(module, routed_fasm.read_text(), device, database, fixed_periods_ns, detached_sinks)
    routed_fasm.write_text(fasm)
    routed_json.write_text(json.dumps(design))
    cells = parse_cells(module, device)
    timing = analyse_timing(cells, device, database)
    clocks = {clock_names.get(net, net): clock for net, clock in timing.clocks.items()}
    return RoutingResult(cells, clocks, timing.looped_cells)


def _map_clock_aliases(netlist: Path, clocks: Mapping[str, float]) -> dict[str, str]:
    """Return the key of `clocks` for every name of its net, since nextpnr keeps any one of them."""
    nets = get_top_module(json.loads(netlist.read_text()))["netnames"]
    if missing_clocks := sorted(clocks.keys() - nets.keys()):
        raise BuildError(f"the netlist has no clock net named {', '.join(missing_clocks)}")
    return {name: clock for clock in clocks for name in nets if nets[name]["bits"] == nets[clock]["bits"]}
