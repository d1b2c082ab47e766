"""Timing-driven placement of a packed netlist: writes the annealer's problem, and applies its solution.

nextpnr's placers do not time paths through DSPs and memories, and do not terminate when DSP cascades leave
no gap for the next one. Here the cells are grouped into rigid blocks, which annealer.cpp moves to minimise
the wire length, weighted by criticality.
"""

import math
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ....soc.support.cache import build_cached
from ....soc.support.tools import CXX, Tool
from ..cells import Cell, parse_cells
from ..device import Device
from ..timing.cell_delays import SLICE_KINDS, load_cell_library
from ..timing.checks import JITTER_NS
from ..timing.estimates import SLICE_TYPE, SiteDelayEstimator
from ..timing.graph import SETUP, Pin, TimingGraph, build_timing_graph
from ..timing.sdf import SLOW_MAX, SLOW_MIN, Delay
from .blocks import Block, get_bel, group_cells
from .fabric import SITE_HEIGHTS, SLICE_POSITION_COUNT, Fabric
from .replication import replicate_registers

ANNEALER_SOURCE = Path(__file__).with_name("annealer.cpp")

#: The inputs that have a dedicated wire from a cell in the same block.
DIRECT_INPUT = re.compile(r"CIN|[ABP]CIN\d+|S\d|DI\d|D|0|1")
#: The minimum interconnect delay, and the delay that each doubling of a net's fanout adds.
MIN_WIRE_DELAY_NS, FANOUT_DELAY_NS = 0.33, 0.05


def place_cells(
    module: dict[str, Any],
    directory: Path,
    fabric: Fabric,
    device: Device,
    database: Path,
    periods_ns: Mapping[str, float],
    seed: int,
) -> dict[str, tuple[str, str]]:
    """Return the site and BEL of each fabric cell of the packed `module`, to which it adds flip-flop copies.

    `periods_ns` is by clock net. The annealer's input is a temporary file in `directory`.
    """
    copies = replicate_registers(module)
    problem = PlacementProblem(parse_cells(module), copies, fabric)
    problem_file = directory / "placement.problem"
    problem_file.write_text(" ".join(map(str, problem.encode_problem(device, database, periods_ns))))
    output = Tool(str(_compile_annealer()), "place").run(problem_file, str(seed))
    problem_file.unlink()
    return problem.apply_solution([int(value) for value in output.split()], module["cells"])


def _compile_annealer() -> Path:
    def write_executable(directory: Path) -> None:
        CXX.run(
            "-std=c++17", "-O2", "-Wall", "-Wextra", "-Werror", ANNEALER_SOURCE, "-o", directory / "annealer"
        )

    inputs = [ANNEALER_SOURCE, CXX]
    return build_cached("annealer", "Compiling the placer", inputs, write_executable) / "annealer"


class PlacementProblem:
    def __init__(self, cells: dict[str, Cell], copies: dict[str, list[str]], fabric: Fabric) -> None:
        self._cells, self._copies, self._fabric = cells, copies, fabric
        # The annealer requires the copies of a flip-flop to be consecutive in `_blocks`.
        blocks = group_cells(cells)
        ranks = {name: rank for rank, name in enumerate(name for names in copies.values() for name in names)}
        self._blocks = sorted(blocks, key=lambda block: ranks.get(next(iter(block.cells)), -1))
        self._block_indices = {
            name: index for index, block in enumerate(self._blocks) for name in block.cells
        }

        drivers = {cell.nets[port]: (cell.name, port) for cell in cells.values() for port in cell.outputs}
        #: The driver of each input. Inputs that share a driver and a site share a wire.
        self._drivers = {
            (name, port): drivers[net]
            for name in self._block_indices
            for port, net in cells[name].nets.items()
            if port not in cells[name].outputs and net in drivers and drivers[net][0] in self._block_indices
        }
        routed_wires = (self._get_wire_key(sink) for sink in self._drivers if not self._is_direct(sink))
        self._wire_indices = {wire: index for index, wire in enumerate(dict.fromkeys(routed_wires))}

    def encode_problem(
        self, device: Device, database: Path, periods_ns: Mapping[str, float]
    ) -> Iterator[float]:
        """Yield the numbers that annealer.cpp reads: a sequence of lists, each preceded by its length."""
        yield from _encode_list(self._fabric.grids)
        yield from _encode_list(
            (int(site.capabilities), site.x, site.y) if site else (0, 0, 0) for site in self._fabric.positions
        )
        control_set_ids: dict[Hashable, int] = {None: 0}
        yield from _encode_list(self._encode_block(block, control_set_ids) for block in self._blocks)
        fanout = Counter(driver for driver, _, _ in self._wire_indices)
        yield from _encode_list(self._encode_wire(*wire, fanout[wire[0]]) for wire in self._wire_indices)

        library = load_cell_library(database)
        candidates = [
            (source_index, ((name, port), sink))
            for sink, (cell, port) in self._drivers.items()
            for source_index, name in enumerate(self._copies.get(cell, [cell]))
        ]
        connections = [connection for _, connection in candidates]
        graph = build_timing_graph(
            self._cells, connections, lambda cell: library.get_timing(cell, SLICE_TYPE)
        )
        estimator = SiteDelayEstimator(library, device)
        arcs = [
            self._encode_arc(estimator, source_index, *connection) for source_index, connection in candidates
        ]
        arcs += [(-1, 0, delay) for delay in graph.cell_delays[:, SLOW_MAX].tolist()]
        sources, destinations = graph.sources.tolist(), graph.destinations.tolist()
        yield len(graph.pins)
        yield from _encode_list(
            (sources[arc], destinations[arc], *arcs[arc]) for level in graph.levels for arc in level.tolist()
        )
        clock_delay = library.get_multiplexer_delay(SLICE_TYPE, "CLK", "AFF")
        yield from _encode_list(
            (period_ns - JITTER_NS, *self._list_endpoints(graph, clock, clock_delay))
            for clock, period_ns in periods_ns.items()
            if clock in graph.clocks
        )

    def _list_endpoints(self, graph: TimingGraph, clock: str, slice_clock_delay: Delay) -> Iterator[float]:
        """Yield the launches and the captures of `clock`, with their delays from the site's clock pin."""
        launches, captures = graph.clocks[clock].launches, graph.clocks[clock].captures
        for endpoints, column, clock_ns in (
            (launches, SLOW_MAX, slice_clock_delay[SLOW_MAX]),
            (captures, SETUP, -slice_clock_delay[SLOW_MIN]),
        ):
            yield from _encode_list(
                (pin, delay + (clock_ns if self._cells[graph.pins[pin][0]].kind in SLICE_KINDS else 0))
                for pin, delay in zip(
                    endpoints.pins.tolist(), endpoints.values[:, column].tolist(), strict=True
                )
            )

    def apply_solution(self, solution: list[int], cells: dict[str, Any]) -> dict[str, tuple[str, str]]:
        """Connect nextpnr's `cells` to the copies that `solution` selects. Return their sites and BELs."""
        bels = {}
        for block, position in zip(self._blocks, solution, strict=False):
            for name, (offset, element) in block.cells.items():
                site = self._fabric.positions[position + offset]
                assert site
                bels[name] = get_bel(
                    self._cells[name], site.name, (position + offset) % SLICE_POSITION_COUNT, element
                )
        source_indices = solution[len(self._blocks) :]
        control_drivers: dict[tuple[str, str], str] = {}
        for (name, port), (driver, _) in self._drivers.items():
            if driver in self._copies:
                wire_index = self._wire_indices[self._get_wire_key((name, port))]
                copy = self._copies[driver][source_indices[wire_index]]
                if port in ("CE", "SR"):
                    # The flip-flops of a slice share one CE input and one SR input.
                    copy = control_drivers.setdefault((bels[name][0], port), copy)
                cells[name]["connections"][port] = cells[copy]["connections"]["Q"]
        return bels

    def _get_height(self, name: str) -> float:
        """Return the height of the cell `name` above its block's position, in tiles."""
        block = self._blocks[self._block_indices[name]]
        offset, _ = block.cells[name]
        row = offset // SLICE_POSITION_COUNT if block.kind == "SLICE" else offset
        return row * SITE_HEIGHTS[block.kind]

    def _get_wire_key(self, sink: Pin) -> tuple[Pin, int, float]:
        return self._drivers[sink], self._block_indices[sink[0]], self._get_height(sink[0])

    def _is_direct(self, sink: Pin) -> bool:
        driver, _ = self._drivers[sink]
        is_same_block = self._block_indices[driver] == self._block_indices[sink[0]]
        is_register = self._cells[driver].kind == "SLICE_FFX"
        return is_same_block and not is_register and bool(DIRECT_INPUT.fullmatch(sink[1]))

    def _encode_block(self, block: Block, control_set_ids: dict[Hashable, int]) -> Iterable[float]:
        parts = (
            (*part, control_set_ids.setdefault(block.parts[part], len(control_set_ids)))
            for part in sorted(block.parts)
        )
        return (
            list(SITE_HEIGHTS).index(block.kind),
            int(block.required_capabilities),
            block.alignment,
            *_encode_list(parts),
        )

    def _encode_wire(self, driver: Pin, sink: int, height: float, fanout: int) -> Iterable[float]:
        sources = self._copies.get(driver[0], [driver[0]])
        fanout_per_source = fanout / len(sources)
        dy = self._get_height(sources[0]) - height
        # A Steiner tree of n sinks is about as long as sqrt(n) point-to-point wires.
        weight = 1 / math.sqrt(fanout_per_source)
        return (
            self._block_indices[sources[0]],
            len(sources),
            sink,
            dy,
            weight,
            MIN_WIRE_DELAY_NS + FANOUT_DELAY_NS * math.log2(fanout_per_source),
        )

    def _encode_arc(
        self, estimator: SiteDelayEstimator, source_index: int, driver: Pin, sink: Pin
    ) -> tuple[int, int, float]:
        """Return a connection's wire or -1, its `source_index`, and its delay within sites."""
        start, end = (self._cells[driver[0]], driver[1]), (self._cells[sink[0]], sink[1])
        if self._is_direct(sink):
            return -1, 0, estimator.estimate_internal_ns(*start, *end)
        site_ns = estimator.estimate_exit_ns(*start) + estimator.estimate_entry_ns(*end)
        return self._wire_indices[self._get_wire_key(sink)], source_index, site_ns


def _encode_list(rows: Iterable[Iterable[float]]) -> Iterator[float]:
    """Yield the number of `rows`, and then their values."""
    row_list = list(rows)
    yield len(row_list)
    for row in row_list:
        yield from row
