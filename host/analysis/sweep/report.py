"""A sweep's result rows, its Pareto front, and its output files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...gateware.design import Design
from ..reports import charts, pareto_chart
from ..reports.tables import AREA_LABELS, format_csv
from .grid import Point
from .job import Result

#: The swept keys, and either the figures and `pareto`, or `error`.
Row = dict[str, Any]

#: With more points than this, only the Pareto front is labelled, so that labels do not hide the markers.
MAX_LABEL_COUNT = 24
TABLE_FILE_NAME = "sweep.csv"
#: The charts' file names, by image format.
CHART_FILE_NAMES = {image_format: f"pareto.{image_format}" for image_format in charts.FORMATS}


def create_rows(points: Sequence[Point], results: Mapping[Design, Result], area_key: str) -> list[Row]:
    """Return a row for each of `points`. The Pareto front is of the time against the figure `area_key`."""
    rows = []
    for point in points:
        row: Row = {"point": point.label}
        if isinstance(point.design, str):
            row["error"] = point.design
        else:
            row |= {"curve": point.design.curve.name, "clock_mhz": point.design.clock_mhz}
            row |= results[point.design]
        if "error" not in row:
            row["ecdh_us"] = row["ecdh_cycles"] / row.get("fmax_mhz", row["clock_mhz"])
        rows.append(row | {"settings": point.settings})
    chart_points = _create_chart_points(rows, area_key)
    curves = {chart_point.series for chart_point in chart_points}
    fronts = (
        pareto_chart.find_pareto_front(
            chart_point for chart_point in chart_points if chart_point.series == curve
        )
        for curve in curves
    )
    front_labels = {chart_point.label for front in fronts for chart_point in front}
    return [row | {"pareto": row["point"] in front_labels} for row in rows]


def _create_chart_points(rows: Sequence[Row], area_key: str) -> list[pareto_chart.Point]:
    measured = (row for row in rows if "error" not in row)
    return [
        pareto_chart.Point(row["point"], row[area_key], row["ecdh_us"], series=row["curve"])
        for row in measured
    ]


def generate_files(rows: Sequence[Row], base_design: Design, area_key: str) -> dict[str, bytes]:
    """Return the contents of the CSV file and the charts, by file name."""
    flat_rows = [row["settings"] | {key: row[key] for key in row if key != "settings"} for row in rows]
    files = {TABLE_FILE_NAME: format_csv(flat_rows).encode()}
    chart_points = _create_chart_points(rows, area_key)
    if not chart_points:
        return files
    if len(chart_points) > MAX_LABEL_COUNT:
        front_labels = {row["point"] for row in rows if row["pareto"]}
        chart_points = [
            chart_point if chart_point.label in front_labels else replace(chart_point, label="")
            for chart_point in chart_points
        ]
    clock = "routed" if any("fmax_mhz" in row for row in rows) else "assumed"
    chart = pareto_chart.plot_time_against_area(
        chart_points,
        title=f"From {base_design.name}",
        area_label=AREA_LABELS[area_key],
        time_label=f"ECDH at the {clock} clock, µs",
    )
    return files | {
        name: charts.render_image(chart, image_format) for image_format, name in CHART_FILE_NAMES.items()
    }
