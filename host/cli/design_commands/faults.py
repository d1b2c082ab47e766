"""`eccsoc faults`."""

from typing import TYPE_CHECKING

import click

from ...errors import Error
from ...gateware.design import Design
from ..options.common import jobs_option, json_option, seed_option
from ..options.param_types import DesignType
from ..terminal.output import print_json, print_table
from ..terminal.progress import show_task

if TYPE_CHECKING:
    from ...soc.instrumentation.faults import Campaign


@click.command()
@click.argument("design", type=DesignType())
@click.option(
    "--runs",
    type=click.IntRange(min=2),
    metavar="COUNT",
    default=10_000,
    show_default=True,
    help="The number of runs: half of ECDH, and half of PUBLIC_KEY.",
)
@seed_option
@jobs_option
@json_option
def faults(design: Design, runs: int, seed: int, jobs: int | None, as_json: bool) -> None:
    """Inject bit flips, and count the undetected faults.

    Each simulated run flips one random bit of a flip-flop or a RAM of the accelerator, at a random cycle of a
    command. The test fails if more than 1 run in 1,000 releases a wrong result, or if any run hangs or
    exposes a key.

    \b
    Example:
      eccsoc faults x25519 --runs 1000
    """
    from ...soc.instrumentation.faults import RUNS_PER_WRONG_RESULT, Outcome, inject_faults

    with show_task(f"Injecting faults into {design.name}", runs) as advance:
        campaign = inject_faults(design, runs, seed=seed, job_count=jobs, report_progress=advance)
    counts = campaign.count_outcomes()
    if as_json:
        print_json(
            {
                "design": design.name,
                "runs": runs,
                "seed": seed,
                "stored_bits": campaign.stored_bits,
                "passed": campaign.passed,
                "counts": counts,
                "escapes": [
                    fault._asdict() | {"operation": fault.operation.name} for fault in campaign.escapes
                ],
            }
        )
    else:
        click.echo(
            f"{design.name}: {runs:,} runs, each with a flip of one of {campaign.stored_bits:,} stored bits\n"
        )
        _print_campaign(campaign)
    if not campaign.passed:
        raise Error(
            f"{counts[Outcome.WRONG]:,} wrong and released, {counts[Outcome.HUNG]:,} hung and "
            f"{counts[Outcome.EXPOSED]:,} exposed, "
            f"where the limits are {runs // RUNS_PER_WRONG_RESULT:,}, 0 and 0"
        )


def _print_campaign(campaign: "Campaign") -> None:
    from ...soc.instrumentation.campaign import OPERATIONS

    rows = {operation.name: campaign.count_outcomes(operation) for operation in OPERATIONS} | {
        "Both": campaign.count_outcomes()
    }
    print_table(
        ["Operation", "Harmless", "Detected", "Wrong and released", "Hung", "Exposed"],
        [(name, *counts.values()) for name, counts in rows.items()],
    )
    if escapes := campaign.escapes:
        click.echo()
        print_table(
            ["Outcome", "Operation", "Register", "Word", "Bit", "Cycle"],
            [(fault.outcome, fault.operation.name, *fault[2:]) for fault in escapes],
        )
