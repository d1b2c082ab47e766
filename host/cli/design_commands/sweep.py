"""`eccsoc sweep`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...analysis.reports.tables import AREA_LABELS
from ...errors import Error
from ...gateware.design import Design
from ..options.common import jobs_option, json_option
from ..options.param_types import DesignType, PathType
from ..terminal.output import print_json, print_table
from ..terminal.progress import show_task

if TYPE_CHECKING:
    from ...analysis.sweep.report import Row


@click.command()
@click.argument("design", type=DesignType())
@click.argument("ranges", nargs=-1, required=True, metavar="KEY=VALUES...")
@click.option(
    "--pnr", is_flag=True, help="Place and route each design for its clock. Takes minutes per point."
)
@click.option(
    "--area",
    type=click.Choice(AREA_LABELS, case_sensitive=False),
    default="luts",
    show_default=True,
    help="The area metric of the Pareto front. Slices require --pnr.",
)
@click.option(
    "--out",
    type=PathType(file_okay=False),
    default="build/sweep",
    show_default=True,
    help="The output directory for sweep.csv, pareto.svg and pareto.png.",
)
@jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Run the points on this Dask cluster.")
@json_option
def sweep(
    design: Design,
    ranges: tuple[str, ...],
    pnr: bool,
    area: str,
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Measure variants of a design, and plot time against area.

    Each KEY is a design-file key. VALUES are separated by commas; FIRST..LAST or FIRST..LAST:STEP is a range,
    and + joins the elements of a list. Every combination is measured once and cached, so the same command
    resumes after an interruption.

    \b
    Example:
      eccsoc sweep k163 digit=32..96:32 powers=1,1+3
    """
    from ...analysis.sweep.grid import create_grid

    if area == "slices" and not pnr:
        raise click.UsageError("--area slices requires --pnr")
    if jobs and scheduler:
        raise click.UsageError(
            "--jobs cannot be combined with --scheduler; the workers set their thread counts"
        )
    if design.partition != "dedicated":
        raise Error(f"a sweep measures the dedicated partition, and {design.name} has {design.partition}")
    points = create_grid(design, ranges)
    out.mkdir(parents=True, exist_ok=True)

    from ...analysis.sweep import report, runner
    from ...export.directory import check_directory, write_directory

    # Fail before the measurements. The directory is checked again when it is written.
    check_directory(out, dict.fromkeys([report.TABLE_FILE_NAME, *report.CHART_FILE_NAMES.values()], ""))
    labels = {point.design: point.label for point in points if isinstance(point.design, Design)}
    executor = (
        runner.open_cluster_executor(scheduler, _print_status)
        if scheduler
        else runner.open_local_executor(jobs, pnr)
    )
    results = {}
    with (
        show_task(f"Measuring {len(labels):,} designs", len(labels)) as advance,
        closing(runner.generate_results(list(labels), pnr, executor)) as stream,
    ):
        for variant, result, was_cached in stream:
            results[variant] = result
            outcome = "failed" if "error" in result else "from the cache" if was_cached else "measured"
            _print_status(f"[{len(results)}/{len(labels)}] {labels[variant]}: {outcome}")
            advance(1)

    rows = report.create_rows(points, results, area)
    failed_rows = [row for row in rows if "error" in row]
    if as_json:
        print_json(rows)
    elif len(failed_rows) < len(rows):
        _print_rows([row for row in rows if "error" not in row], area, pnr)
    write_directory(out, files := report.generate_files(rows, design, area))
    _print_status(f"Wrote {', '.join(str(out / name) for name in files)}")
    if failed_rows:
        causes = "".join(f"\n{row['point']}: {row['error']}" for row in failed_rows)
        raise Error(f"{len(failed_rows):,} of {len(rows):,} points failed:{causes}")


def _print_status(line: str) -> None:
    click.echo(line, err=True)


def _print_rows(rows: list["Row"], area: str, pnr: bool) -> None:
    clock = {"fmax_mhz": "Routed MHz"} if pnr else {"clock_mhz": "Assumed MHz"}
    columns = {"point": "Point", "ecdh_cycles": "ECDH cycles", **clock, "ecdh_us": "µs"}
    columns |= {key: heading for key, heading in AREA_LABELS.items() if key in rows[0]}
    print_table(
        [*columns.values(), "Pareto front"],
        [
            [*(row[key] for key in columns), "yes" if row["pareto"] else ""]
            for row in sorted(rows, key=lambda row: (row[area], row["ecdh_us"]))
        ],
    )
