"""Places and routes one design of a comparison, so that a failure does not discard the other results."""

from collections.abc import Iterable

from ...boards.measure import measure_routed_metrics
from ...gateware.design import Design
from ...soc.support.errors import BuildError
from ..benchmark import Figures


def try_place_and_route(design: Design, ecdh_cycles: int | None) -> Figures:
    """Return the routed figures of `design`. On failure they are None, and `pnr_error` has the cause."""
    try:
        return measure_routed_metrics(design, ecdh_cycles) | {"pnr_error": None}
    except BuildError as error:
        return dict.fromkeys(["slices", "fmax_mhz", "ecdh_us"]) | {"pnr_error": str(error)}


def list_routing_errors(results: Iterable[Figures], name_key: str) -> list[str]:
    return [
        f"{figures[name_key]} was not routed: {figures['pnr_error'].splitlines()[0]}"
        for figures in results
        if figures.get("pnr_error")
    ]
