"""`eccsoc entropy`."""

from pathlib import Path

import click

from ..options.common import baud_option, json_option, port_option
from ..options.param_types import PathType
from ..options.target import Target
from ..terminal.output import print_json
from ..terminal.progress import show_task

#: The sample count that SP 800-90B, section 3.1.1, requires.
DEFAULT_SAMPLE_COUNT = 1_000_000
MAX_SAMPLE_COUNT = 100_000_000


@click.command()
@click.option(
    "--out",
    type=PathType(dir_okay=False),
    default="samples.bin",
    show_default=True,
    help="The output file.",
)
@click.option(
    "--samples",
    "sample_count",
    type=click.IntRange(1, MAX_SAMPLE_COUNT),
    metavar="COUNT",
    default=DEFAULT_SAMPLE_COUNT,
    show_default=True,
    help="The number of samples to save.",
)
@port_option
@baud_option
@json_option
def entropy(out: Path, sample_count: int, port: str | None, baud: int, as_json: bool) -> None:
    """Save raw samples of a board's entropy source.

    The board must run the lab app. Each byte of the file is one sample, 0 or 1, which is the input format of
    NIST's SP 800-90B assessment tool. A sample that is read out never seeds the DRBG.

    \b
    Example:
      eccsoc entropy --port auto --out samples.bin
      ea_non_iid samples.bin 1
    """
    from ...device.lab import MAX_SAMPLES_PER_REQUEST, Lab
    from ...soc.support.atomic_write import open_atomically

    if port is None:
        click.echo("Without --port the samples are simulated, and do not characterise a board.", err=True)
    one_count = 0
    with open_atomically(out) as file, Target(None, port, baud).open(Lab) as lab:
        with show_task("Reading samples", sample_count) as advance:
            for start in range(0, sample_count, MAX_SAMPLES_PER_REQUEST):
                samples = lab.noise_samples(min(MAX_SAMPLES_PER_REQUEST, sample_count - start))
                file.write(samples)
                one_count += samples.count(1)
                advance(len(samples))
        is_healthy = lab.status().noise_healthy
    if as_json:
        print_json({"file": str(out), "samples": sample_count, "ones": one_count, "healthy": is_healthy})
    else:
        health = "passes" if is_healthy else "has FAILED"
        click.echo(
            f"{out}: {sample_count:,} samples, {one_count / sample_count:.2%} ones. "
            f"The source {health} its health tests."
        )
