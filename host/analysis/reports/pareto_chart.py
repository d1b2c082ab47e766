"""Plots time against area, with each series' Pareto front."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from adjustText import adjust_text
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from .charts import COLOURS, create_figure

_LABEL_ITERATION_LIMIT = 200
_MARKER_STYLES: dict[str, dict[str, Any]] = {
    "Measured, on the Pareto front": {"marker": "o", "drawstyle": "steps-post", "linewidth": 1},
    "Measured": {"marker": "o", "linestyle": "none", "alpha": 0.45},
    "Published": {"marker": "s", "linestyle": "none", "fillstyle": "none"},
}


@dataclass(frozen=True)
class Point:
    #: An empty label is not drawn.
    label: str
    area: float
    microseconds: float
    is_published: bool = False
    #: Comparable points, such as those on one curve, share a colour and a Pareto front.
    series: str = ""


def find_pareto_front(points: Iterable[Point]) -> list[Point]:
    """Return the `points` that no other point dominates in area and time, in order of increasing area."""
    front: list[Point] = []
    for point in sorted(points, key=lambda point: (point.area, point.microseconds)):
        last = front[-1] if front else None
        is_tie = last and (last.area, last.microseconds) == (point.area, point.microseconds)
        if last is None or is_tie or point.microseconds < last.microseconds:
            front.append(point)
    return front


def plot_time_against_area(
    points: Sequence[Point], *, title: str, area_label: str = "LUTs", time_label: str = "ECDH, µs"
) -> Figure:
    """Return a scatter plot of `points`, with a line along each series' Pareto front of measured points."""
    chart = create_figure(9, 5.5)
    axes = chart.subplots()
    legend_handles: list[Patch | Line2D] = []
    front_points = set()
    for series, colour in zip(dict.fromkeys(point.series for point in points), cycle(COLOURS)):
        measured = [point for point in points if point.series == series and not point.is_published]
        front = find_pareto_front(measured)
        front_points.update(front)
        groups = {
            "Measured, on the Pareto front": front,
            "Measured": [point for point in measured if point not in front_points],
            "Published": [point for point in points if point.series == series and point.is_published],
        }
        for kind, group in groups.items():
            if group:
                areas, times = [point.area for point in group], [point.microseconds for point in group]
                axes.plot(areas, times, color=colour, label=kind, **_MARKER_STYLES[kind])
        if series:
            legend_handles.append(Patch(color=colour, label=series))
    plotted_kinds = {line.get_label() for line in axes.lines}
    legend_colour = "black" if legend_handles else COLOURS[0]
    legend_handles += [
        Line2D([], [], color=legend_colour, label=kind, **style)
        for kind, style in _MARKER_STYLES.items()
        if kind in plotted_kinds
    ]

    axes.set(title=title, xlabel=area_label, ylabel=time_label)
    for axis, set_scale, values in [
        (axes.xaxis, axes.set_xscale, [point.area for point in points]),
        (axes.yaxis, axes.set_yscale, [point.microseconds for point in points]),
    ]:
        if max(values) > 10 * min(values) > 0:
            set_scale("log")
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
            axis.set_minor_formatter(ticker.NullFormatter())
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:,.10g}"))
    axes.margins(0.1)
    axes.grid(color="#e8e8e8")
    chart.legend(handles=legend_handles, loc="outside lower center", ncols=5)
    _draw_labels(chart, axes, points)
    return chart


def _draw_labels(chart: Figure, axes: Axes, points: Sequence[Point]) -> None:
    """Label `points`, and move the labels away from one another and from the markers."""
    # Freeze the layout first, because adjustText works in display coordinates.
    chart.draw_without_rendering()
    chart.set_layout_engine("none")
    # Labels start below and to the left of their points, where a Pareto front has no other marker.
    labels = [
        axes.text(point.area, point.microseconds, point.label, fontsize=8, ha="right", va="top")
        for point in points
        if point.label
    ]
    if labels:
        adjust_text(
            labels,
            x=[point.area for point in points],
            y=[point.microseconds for point in points],
            ax=axes,
            expand=(1.2, 1.5),
            # Stronger than the repulsion of the markers, which could otherwise trap two labels in one gap.
            force_text=(0.4, 0.8),
            # Uncrossing the leader lines can leave two labels on top of each other.
            prevent_crossings=False,
            # The default limit is a time, which would make the chart depend on the machine's speed.
            iter_lim=_LABEL_ITERATION_LIMIT,
            arrowprops={"arrowstyle": "-", "color": "#555555", "linewidth": 0.5},
        )
