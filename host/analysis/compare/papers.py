"""Compares each paper's published figures with its preset, and with our fastest preset on that curve."""

from collections.abc import Sequence

from ...boards.measure import measure_area_metrics
from ...device.lab import Lab
from ...errors import Error
from ...gateware.design import Design
from ...gateware.presets import PRESETS
from ...soc.support.progress import report_step
from .. import merit
from ..benchmark import Figures, measure_lab_cycles
from ..published import BY_PRESET, OTHERS, PAPERS, Published
from ..reports.tables import Table, round_significant
from .routing import list_routing_errors, try_place_and_route

MEASURED = "measured"
_NOTES = (
    "Cycles are what papers count: one point multiplication, to the affine result.",
    "Our times are for a complete ECDH, with its validation and wipe. None was measured on a board.",
    "Our best preset is the one with the shortest ECDH at its own clock, regardless of its area.",
    "Published clocks are from vendors' tools, mostly on faster parts: compare cycles and LUTs with them, "
    "and times with the paper's preset.",
    "A figure of merit that a source does not print is calculated from its row.",
    merit.NOTE,
)


def list_curves(design: Design | None) -> list[str]:
    """Return the curve of `design`, or all the papers' curves. Raise `Error` if no paper uses it."""
    curves = list(dict.fromkeys(paper.curve for paper in PAPERS))
    if design and design.curve.name not in curves:
        raise Error(f"no paper uses {design.curve.name}; the papers' curves are {', '.join(curves)}")
    return [design.curve.name] if design else curves


def measure_curve(curve: str, *, synth: bool, pnr: bool) -> list[Figures]:
    """Return the rows for `curve`: each paper and its preset, our fastest preset, and the other designs."""

    def complete_row(figures: Figures, role: str) -> Figures:
        design = PRESETS[figures["design"]]
        figures = figures | {"role": role, "basis": MEASURED}
        if synth or pnr:
            figures |= measure_area_metrics(design)
        if pnr:
            figures |= try_place_and_route(design, figures["ecdh_cycles"])
        mhz = figures.get("fmax_mhz") or design.clock_mhz
        figures |= {"clock_mhz": mhz, "microseconds": figures["ecdh_cycles"] / mhz}
        return figures | merit.compute_merits(figures["microseconds"], figures)

    rows = []
    for paper in (paper for paper in PAPERS if paper.curve == curve):
        rows += [
            _create_published_row(paper, "paper"),
            complete_row(_measure_cycles(PRESETS[str(paper.preset)]), "preset"),
        ]
    candidates = [
        _measure_cycles(design)
        for design in PRESETS.values()
        if design.curve.name == curve and design.name not in BY_PRESET
    ]
    best = min(candidates, key=lambda figures: figures["ecdh_cycles"] / PRESETS[figures["design"]].clock_mhz)
    return [
        *rows,
        complete_row(best, "best"),
        *(_create_published_row(other, "other") for other in OTHERS if other.curve == curve),
    ]


def _measure_cycles(design: Design) -> Figures:
    with report_step(f"Measuring {design.name}"), Lab.simulated(design) as lab:
        return measure_lab_cycles(lab)


def _create_published_row(published: Published, role: str) -> Figures:
    row: Figures = {
        "design": published.name,
        "curve": published.curve,
        "role": role,
        "ladder_cycles": published.cycles,
    }
    row |= {key: getattr(published, key) for key in ("basis", "luts", "dsps", "slices", "microseconds")}
    row |= {"clock_mhz": published.mhz, "part": published.part, "source": published.source}
    row |= merit.compute_merits(published.microseconds, row)
    if published.merit and published.merit_value:
        row[published.merit.key] = published.merit_value
    return row


def create_tables(results: Sequence[Figures]) -> list[Table]:
    """Return one table for each curve in `results`. The last table has the common notes."""
    curves = list(dict.fromkeys(row["curve"] for row in results))
    return [
        _create_table(
            curve, [row for row in results if row["curve"] == curve], _NOTES if curve == curves[-1] else ()
        )
        for curve in curves
    ]


def _create_table(curve: str, rows: Sequence[Figures], notes: Sequence[str]) -> Table:
    def describe_basis(row: Figures) -> str:
        clock = "routed" if row.get("fmax_mhz") else "assumed"
        return f"{MEASURED}, clock {clock}" if row["basis"] == MEASURED else row["basis"]

    integer_columns = {"ladder_cycles": "Cycles", "luts": "LUTs", "dsps": "DSPs", "slices": "Slices"}
    rounded_columns = {"clock_mhz": "MHz", "microseconds": "µs"}
    rounded_columns |= {
        paper.merit.key: paper.merit.label for paper in PAPERS if paper.curve == curve and paper.merit
    }
    name_formats = {"preset": "  its preset, {}", "best": "Our best, {}"}
    cells = [
        [
            name_formats.get(row["role"], "{}").format(row["design"]),
            describe_basis(row),
            *(row.get(key) for key in integer_columns),
            *(round_significant(row[key]) for key in rounded_columns),
        ]
        for row in rows
    ]
    sources = [
        f"{row['design']}{row['part'] and ', on ' + row['part']}: {row['source']}."
        for row in rows
        if "source" in row
    ]
    headings = ["Design", "Basis", *integer_columns.values(), *rounded_columns.values()]
    return Table(curve, headings, cells, [*sources, *list_routing_errors(rows, "design"), *notes])
