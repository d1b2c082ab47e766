"""`eccsoc schedule`."""

from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...gateware.design import Design
from ..options.common import json_option
from ..options.param_types import DesignType, PathType
from ..terminal.output import print_json, print_table

if TYPE_CHECKING:
    from ...analysis.ladder_step import LadderStep


@click.command()
@click.argument("design", type=DesignType())
@click.option("--out", type=PathType(dir_okay=False), help="Also plot it in this .svg or .png file.")
@json_option
def schedule(design: Design, out: Path | None, as_json: bool) -> None:
    """Show the schedule of a design's ladder step.

    Shows each unit's operation in each cycle, the live registers, each unit's utilisation, and the distance
    from the lower bound. (a | b) is the register that the key bit selects.

    \b
    Example:
      eccsoc schedule b233 --out step.svg
    """
    from ...analysis.ladder_step import analyse_ladder_step

    step = analyse_ladder_step(design)
    if out:
        from ...analysis.reports.charts import save_chart
        from ...analysis.reports.ladder_chart import plot_ladder_step

        save_chart(plot_ladder_step(step), out)
    if as_json:
        print_json(asdict(step))
    else:
        _print_step(step)


def _print_step(step: "LadderStep") -> None:
    def format_row(cycle: int) -> list[str]:
        cells = dict.fromkeys(step.units, ".")
        starting_operations = [operation for operation in step.operations if operation.start == cycle]
        cells |= {
            operation.unit: "|" for operation in step.operations if operation.start < cycle < operation.free
        }
        cells |= {operation.unit: operation.name for operation in starting_operations}
        texts = (f"{operation.text}, ready at {operation.end}" for operation in starting_operations)
        return [*cells.values(), f"{step.live[cycle]:2} {'#' * step.live[cycle]}", "\n".join(texts)]

    rows = []
    for cells, group in groupby(range(step.cycles), key=format_row):
        first, *rest = group
        if len(rest) > 3:
            rows.append([f"{first}-{rest[-1]}", *cells])
        else:
            rows += [[str(cycle), *cells] for cycle in (first, *rest)]
    overlap = f", one every {step.period:,}" if step.period < step.cycles else ""
    click.echo(
        f"{step.design} on {step.curve}: {step.steps} ladder steps of {step.cycles:,} cycles{overlap}\n"
    )
    print_table(["Cycle", *step.units, "Live registers", "Starts"], rows)
    click.echo()
    print_table(
        ["Unit or port", "Busy cycles", "Use, %"],
        [(name, cycles, 100 * cycles / step.period) for name, cycles in step.busy.items()],
    )
    gap, limiting_resource = step.cycles - step.lower_bound, max(step.bounds, key=step.bounds.__getitem__)
    distance = f"{gap:,} above it ({gap / step.lower_bound:.0%})" if gap else "at it"
    click.echo(f"\nRegisters: at most {max(step.live)} live in the step, of {step.registers} in the design")
    click.echo(f"Lower bound: {step.lower_bound:,} cycles ({limiting_resource}); the schedule is {distance}")
