"""Plots time-against-area.svg from figures.md and the published figures: `python docs/time_against_area.py`.

It reads the one table whose header has both `LUTs` and `ECDH, µs`. A row starts with the preset in backticks
and its curve, and is skipped if either figure's cell is empty.
"""

import re
from pathlib import Path

from eccsoc.analysis.published import OTHERS, PAPERS
from eccsoc.analysis.reports import charts, pareto_chart

DOCS_DIRECTORY = Path(__file__).parent
COLUMNS = ("LUTs", "ECDH, µs")


def parse_measured_points(markdown: str) -> list[pareto_chart.Point]:
    tables = [
        [
            [cell.strip() for cell in line.strip()[1:].removesuffix("|").split("|")]
            for line in table.splitlines()
        ]
        for table in re.findall(r"(?m)(?:^\|.*\n?)+", markdown)
    ]
    matching_tables = [table for table in tables if set(COLUMNS) <= set(table[0])]
    if len(matching_tables) != 1:
        raise SystemExit(f"expected one table with the columns {COLUMNS}, found {len(matching_tables)}")
    header, _, *rows = matching_tables[0]
    points = []
    for row in rows:
        luts, time_us = (row[header.index(column)].replace(",", "") for column in COLUMNS)
        if luts and time_us:
            points.append(pareto_chart.Point(row[0].strip("`"), float(luts), float(time_us), series=row[1]))
    return points


def list_published_points() -> list[pareto_chart.Point]:
    return [
        pareto_chart.Point(
            design.name, design.luts, design.microseconds, is_published=True, series=design.curve
        )
        for design in (*PAPERS, *OTHERS)
        if design.luts and design.microseconds
    ]


def write_chart(figures_path: Path, output_path: Path) -> None:
    points = parse_measured_points(figures_path.read_text(encoding="utf-8")) + list_published_points()
    charts.save_chart(pareto_chart.plot_time_against_area(points, title="Time against area"), output_path)


if __name__ == "__main__":
    write_chart(DOCS_DIRECTORY / "figures.md", DOCS_DIRECTORY / "time-against-area.svg")
