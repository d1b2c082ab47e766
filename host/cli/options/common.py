"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from ...design_file.loader import load_design
from ...gateware.design import PARTITIONS, Design
from ...gateware.presets import DEFAULT_PRESET
from ...soc.clocks import BAUD
from .param_types import AppType, DesignType, PathType, create_completer

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
partition_option = click.option(
    "--partition",
    type=click.Choice(PARTITIONS, case_sensitive=False),
    help="The hardware/software partition.  [default: the design file's; for a preset, dedicated]",
)
app_option = click.option(
    "--app",
    type=AppType(),
    metavar="node|lab|PATH",
    default="node",
    show_default=True,
    help="The firmware: the echo node, the lab app, or a node with your C file or directory.",
)
baud_option = click.option(
    "--baud",
    type=click.IntRange(min=1),
    metavar="RATE",
    default=BAUD,
    show_default=True,
    help="The UART's baud rate.",
)
port_option = click.option(
    "--port",
    metavar="PORT",
    shell_complete=create_completer("auto"),
    help="A serial port, or `auto` to find the Arty.  [default: a simulator]",
)
state_option = click.option(
    "--state",
    type=PathType(file_okay=False),
    help="Store the simulated node's flash, with its identity and pairings, in this directory.",
)

seed_option = click.option(
    "--seed",
    type=click.IntRange(min=0),
    metavar="NUMBER",
    default=0,
    show_default=True,
    help="The random seed of the keys, the points and the entropy source.",
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(min=1), help="The number of parallel jobs.  [default: one per core]"
)


def design_option(command: Callable[..., None]) -> Callable[..., None]:
    """Add --design and --partition to `command`, which receives them as `design`."""

    @click.option(
        "--design",
        type=DesignType(),
        default=DEFAULT_PRESET,
        show_default=True,
        help="A preset or a TOML file.",
    )
    @partition_option
    @wraps(command)
    def run_with_design(design: Design, partition: str | None, **other_options: Any) -> None:
        command(design=load_design(design, partition), **other_options)

    return run_with_design
