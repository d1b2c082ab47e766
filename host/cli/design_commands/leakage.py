"""`eccsoc leakage`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...errors import Error
from ...gateware.design import Design
from ..options.common import jobs_option, json_option, seed_option
from ..options.param_types import DesignType, PathType
from ..terminal.output import print_json, print_table
from ..terminal.progress import show_task

if TYPE_CHECKING:
    from ...soc.instrumentation.leakage import Assessment


@click.command()
@click.argument("design", type=DesignType())
@click.option(
    "--traces",
    type=int,
    metavar="COUNT",
    default=10_000,
    show_default=True,
    help="The number of traces of each operation, in each of the two runs.",
)
@click.option("--plot", type=PathType(dir_okay=False), help="Also plot t in this .svg or .png file.")
@seed_option
@jobs_option
@json_option
def leakage(
    design: Design, traces: int, plot: Path | None, seed: int, jobs: int | None, as_json: bool
) -> None:
    """Test the accelerator for side-channel leakage.

    This is a fixed-versus-random t-test (TVLA) of ECDH and of key generation, on the number of stored bits
    that toggle in each simulated cycle. It fails if a cycle before the affine result exceeds |t| = 4.5 in two
    independent runs. It is a model, not a measurement of a chip.

    \b
    Example:
      eccsoc leakage x25519 --traces 1000 --plot leakage.png
    """
    from ...soc.instrumentation.campaign import OPERATIONS
    from ...soc.instrumentation.leakage import RUN_COUNT, THRESHOLD, TooFewTraces, assess_leakage

    if plot:
        from ...analysis.reports.charts import get_image_format, save_chart
        from ...analysis.reports.leakage_chart import plot_leakage

        get_image_format(plot)
        if not plot.parent.is_dir():
            raise Error(f"the directory of --plot, {plot.parent}, does not exist")
    with show_task(f"Tracing {design.name}", RUN_COUNT * len(OPERATIONS) * traces) as advance:
        try:
            results = assess_leakage(design, traces, seed=seed, job_count=jobs, report_progress=advance)
        except TooFewTraces as error:
            raise click.UsageError(str(error)) from None
    leaking_operations = [result.operation.name for result in results if not result.passed]
    if as_json:
        settings = {"design": design.name, "traces": traces, "seed": seed, "threshold": THRESHOLD}
        print_json(settings | {"passed": not leaking_operations, "operations": list(map(_to_json, results))})
    else:
        click.echo(
            f"{design.name}: {RUN_COUNT} runs of {traces:,} traces; a leak is above |t| = {THRESHOLD} in both"
        )
        for result in results:
            _print_assessment(result)
    if plot:
        save_chart(plot_leakage(design.name, traces, results), plot)
    if leaking_operations:
        raise Error(f"{design.name} leaks in {' and '.join(leaking_operations)}")


def _to_json(result: "Assessment") -> dict[str, object]:
    return {
        "operation": result.operation.name,
        "passed": result.passed,
        "cycles": result.cycles,
        "window": result.window,
        "parts": [peak._asdict() for peak in result.peaks],
    }


def _print_assessment(result: "Assessment") -> None:
    outcome = "no leak" if result.passed else "LEAKS"
    click.echo(
        f"\n{result.operation.name}, in the first {result.window:,} of {result.cycles:,} cycles: {outcome}"
    )
    print_table(
        ["Part", "Leaking cycles", "Worst cycle", "t, run 1", "t, run 2"],
        [(peak.part, peak.leaks, peak.cycle, *peak.t) for peak in result.peaks],
        indent=2,
    )
