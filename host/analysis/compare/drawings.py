"""The charts of a comparison, with their captions."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from math import ceil

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..benchmark import Figures
from ..reports import charts, pareto_chart
from ..reports.tables import format_cell
from .papers import MEASURED
from .partitions import PART_LABELS
from .timeline import ACTIVITIES, Timeline

CaptionedChart = tuple[Figure, str]

_WIDTH_INCHES = 9
#: The number of bins in a timeline. Each is about two pixels wide.
_TIMELINE_BIN_COUNT = 400
_ACCELERATOR_COLOUR, _PUBLISHED_COLOUR = charts.COLOURS[3], charts.COLOURS[6]


def draw_partition_charts(
    results: Sequence[Figures], timelines: Mapping[str, Timeline]
) -> Iterator[CaptionedChart]:
    names = [figures["partition"] for figures in results]
    chart = charts.create_figure(_WIDTH_INCHES, 0.9 + 0.35 * len(names))
    titles = {"cpu_ecdh_cycles": "CPU cycles", "bus_transfers": "Bus transfers", "toggles": "Toggles"}
    for axes, (key, title) in zip(chart.subplots(1, len(titles), sharey=True), titles.items(), strict=True):
        _draw_bars(axes, title, names, [figures[key] for figures in results], charts.COLOURS[0])
    yield chart, "One exchange. Toggles are a proxy for energy."

    if timelines:
        yield (
            _draw_timelines(timelines),
            "The handshake's cycles by activity, from the first message to the reply to the last, excluding "
            "waits for the UART. The node computes ee and es, sends message 2, generates its next ephemeral "
            "key, and computes se. Each partition has its own scale, and each bin shows its main activity.",
        )

    chart = charts.create_figure(_WIDTH_INCHES, 1.3 + 0.35 * len(names))
    panels = {"": "In one exchange", "idle_": "At idle"}
    for axes, (prefix, title) in zip(chart.subplots(1, 2, sharey=True), panels.items(), strict=True):
        offsets = [0.0] * len(names)
        for part, label in PART_LABELS.items():
            shares = [
                100 * figures[f"{prefix}{part}_toggles"] / figures[f"{prefix}toggles"] for figures in results
            ]
            axes.barh(names, shares, left=offsets, label=label)
            offsets = [start + share for start, share in zip(offsets, shares, strict=True)]
        axes.set(title=title, xlim=(0, 100), ylim=(len(names) - 0.5, -0.5))
        axes.xaxis.set_major_formatter(ticker.PercentFormatter())
    chart.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=len(PART_LABELS))
    yield chart, "Each part's share of the toggles."

    if "luts" in results[0]:
        points = [
            pareto_chart.Point(figures["partition"], figures["luts"], figures["cpu_ecdh_cycles"])
            for figures in results
        ]
        chart = pareto_chart.plot_time_against_area(
            points, title="Cycles against area", time_label="ECDH, CPU cycles"
        )
        yield chart, "The accelerator's LUTs, excluding the CPU and the DRBG."


def draw_paper_charts(results: Sequence[Figures]) -> Iterator[CaptionedChart]:
    def is_measured(row: Figures) -> bool:
        return bool(row["basis"] == MEASURED)

    for curve, group in groupby(results, lambda row: row["curve"]):
        rows = [row for row in group if row["ladder_cycles"]]
        chart = charts.create_figure(_WIDTH_INCHES, 0.9 + 0.3 * len(rows))
        names = [f"{row['design']} ({row['basis']})" for row in rows]
        colours = [charts.COLOURS[0] if is_measured(row) else _PUBLISHED_COLOUR for row in rows]
        _draw_bars(chart.subplots(), curve, names, [row["ladder_cycles"] for row in rows], colours)
        yield chart, f"Cycles for one point multiplication on {curve}."

    rows = [row for row in results if row.get("luts") and row["microseconds"]]
    if any(map(is_measured, rows)):
        points = [
            pareto_chart.Point(
                row["design"], row["luts"], row["microseconds"], not is_measured(row), row["curve"]
            )
            for row in rows
        ]
        chart = pareto_chart.plot_time_against_area(points, title="Time against area")
        yield (
            chart,
            "Measured times are at the clocks in the tables. Published times are mostly from faster parts.",
        )


def _draw_bars(
    axes: Axes, title: str, names: Sequence[str], values: Sequence[int], colour: str | list[str]
) -> None:
    axes.bar_label(
        axes.barh(names, values, color=colour), [format_cell(value) for value in values], padding=3
    )
    axes.set(title=title, xticks=[], xlim=(0, 1.5 * max(values)), ylim=(len(names) - 0.5, -0.5))
    axes.spines["bottom"].set_visible(False)


def _draw_timelines(timelines: Mapping[str, Timeline]) -> Figure:
    chart = charts.create_figure(_WIDTH_INCHES, 0.9 + 1.2 * len(timelines))
    colours: dict[object, str] = {
        **dict(zip(ACTIVITIES, charts.COLOURS, strict=False)),
        True: _ACCELERATOR_COLOUR,
    }
    panels = chart.subplots(len(timelines), squeeze=False)[:, 0]
    for axes, (partition, timeline) in zip(panels, timelines.items(), strict=True):
        for lane, samples in enumerate([timeline.accelerator, timeline.cpu]):
            for activity, start, length in _find_runs(samples):
                if activity:
                    span = start * timeline.stride, length * timeline.stride
                    axes.broken_barh([span], (lane - 0.4, 0.8), color=colours[activity], linewidth=0)
        axes.set(title=partition, xlim=(0, len(timeline.cpu) * timeline.stride), ylim=(-0.6, 1.5))
        axes.set_yticks([0, 1], ["Accelerator", "CPU"])
        axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.0f}"))
    axes.set_xlabel("CPU cycles")
    chart.suptitle("The handshake", x=0.01, ha="left", weight="bold")
    labels = [*ACTIVITIES.values(), "Accelerator working"]
    legend_handles = [
        Patch(color=colour, label=label) for colour, label in zip(colours.values(), labels, strict=True)
    ]
    chart.legend(
        handles=legend_handles,
        loc="outside lower center",
        ncols=len(legend_handles),
        columnspacing=1,
        handlelength=1,
    )
    return chart


def _find_runs(samples: Sequence[object]) -> Iterator[tuple[object, int, int]]:
    """Yield the value, start index and length of each run of bins with the same most common sample."""
    bin_size = ceil(len(samples) / _TIMELINE_BIN_COUNT)
    bin_starts = range(0, len(samples), bin_size)
    for activity, group in groupby(
        bin_starts, lambda start: Counter(samples[start : start + bin_size]).most_common(1)[0][0]
    ):
        starts = list(group)
        yield activity, starts[0], len(starts) * bin_size
