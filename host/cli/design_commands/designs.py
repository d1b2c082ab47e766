"""`eccsoc designs`."""

import click

from ...design_file.table import to_design_table
from ...design_file.writer import format_design_file
from ...gateware.design import Design
from ...gateware.presets import PRESETS
from ..options.common import json_option
from ..options.param_types import DesignType
from ..terminal.output import print_json, print_table


@click.command()
@click.option("--show", type=DesignType(), help="Print this preset or design file as TOML, with every key.")
@json_option
def designs(show: Design | None, as_json: bool) -> None:
    """List the presets, or print one as a design file.

    \b
    Example:
      eccsoc designs --show b233 > mine.toml
    """
    if show is None:
        _print_presets(as_json)
    elif as_json:
        print_json(to_design_table(show))
    else:
        # TOML is UTF-8 regardless of the terminal's encoding.
        click.echo(format_design_file(show).encode(), nl=False)


def _print_presets(as_json: bool) -> None:
    rows = [
        {
            "name": design.name,
            "curve": design.curve.name,
            "clock_mhz": design.clock_mhz,
            "description": design.description,
        }
        for design in PRESETS.values()
    ]
    if as_json:
        print_json(rows)
    else:
        print_table(["Name", "Curve", "MHz", "Description"], [list(row.values()) for row in rows])
