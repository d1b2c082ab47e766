"""Measures the accelerator's area, and its slices and clock after place and route in the complete SoC."""

from dataclasses import asdict, dataclass
from functools import partial
from itertools import islice
from statistics import median
from typing import Any

from ..gateware.design import Design
from ..soc.clocks import BAUD
from .area import measure_accelerator_area
from .build import check_fit
from .catalog import BOARDS, Board
from .implementation import CORE_CLOCK, get_target_clocks_mhz, route_netlist, synthesise_project
from .project import generate_project
from .timing_closure import iterate_attempts
from .xc7.toolchain import require_toolchain

SEED_COUNT = 3


@dataclass(frozen=True)
class RoutingMetrics:
    #: The smallest board that the design fits.
    board: Board
    slice_count: int
    fmax_mhz: float


def measure_routing(design: Design) -> RoutingMetrics:
    """Return the medians over the first `SEED_COUNT` seeds that route, whatever clock they reach."""
    require_toolchain()
    for board in BOARDS.values():
        project = generate_project(design, board, BAUD)
        netlist = synthesise_project(project)
        if not netlist.area.list_excesses(board.capacity):
            break
    check_fit(design, netlist.area, board)
    route = partial(route_netlist, project, netlist, board, get_target_clocks_mhz(design))
    attempts = list(islice(iterate_attempts(route, first_seed=1), SEED_COUNT))
    return RoutingMetrics(
        board,
        round(median(attempt.accelerator_slice_count for attempt in attempts)),
        round(median(attempt.fmax_mhz[CORE_CLOCK] for attempt in attempts), 1),
    )


def measure_area_metrics(design: Design) -> dict[str, Any]:
    """Return the JSON fields `luts`, `ffs`, `dsps` and `brams` of the accelerator."""
    return asdict(measure_accelerator_area(design))


def measure_routed_metrics(design: Design, ecdh_cycles: int | None) -> dict[str, Any]:
    """Return the JSON fields `slices`, `fmax_mhz` and `ecdh_us`, the duration of `ecdh_cycles`."""
    metrics = measure_routing(design)
    ecdh_us = ecdh_cycles and ecdh_cycles / metrics.fmax_mhz
    return {"slices": metrics.slice_count, "fmax_mhz": metrics.fmax_mhz, "ecdh_us": ecdh_us}
