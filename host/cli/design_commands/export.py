"""`eccsoc export`."""

from pathlib import Path

import click

from ...export import DEFAULT_BASE_ADDRESS
from ...gateware.design import Design
from ..options.common import json_option
from ..options.param_types import DesignType, PathType
from ..terminal.output import print_json


def parse_address(text: str) -> int:
    try:
        return int(text, 16)
    except ValueError:
        raise ValueError(
            f"{text!r} is not a hexadecimal address, such as {DEFAULT_BASE_ADDRESS:#x}"
        ) from None


@click.command()
@click.argument("design", type=DesignType())
@click.option("--out", type=PathType(file_okay=False), required=True, help="The output directory.")
@click.option(
    "--base",
    type=parse_address,
    metavar="ADDRESS",
    default=hex(DEFAULT_BASE_ADDRESS),
    show_default=True,
    help="The hexadecimal base address, for the driver and the SVD.",
)
@json_option
def export(design: Design, out: Path, base: int, as_json: bool) -> None:
    """Export the accelerator for use in another project.

    Writes Verilog, a test bench, the C driver and an SVD file. It overwrites only unmodified files from an
    earlier export.

    \b
    Example:
      eccsoc export x25519-small --out ecc
    """
    from ...export.directory import write_directory
    from ...export.files import generate_export_files

    files = generate_export_files(design, base)
    write_directory(out, files)
    paths = [str(out / name) for name in files]
    if as_json:
        print_json({"design": design.name, "files": paths})
    else:
        click.echo("\n".join(paths))
