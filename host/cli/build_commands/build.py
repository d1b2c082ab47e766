"""`eccsoc build`, and the options that it shares with `load` and `flash`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ...boards.catalog import BOARDS, Board, get_board
from ...gateware.design import Design
from ...soc.firmware_build.apps import App
from ...soc.support.errors import BuildError
from ..options.common import app_option, baud_option, design_option, json_option
from ..options.param_types import DESIGN_FILE_KEYS, PathType, list_completions
from ..terminal.output import print_json


@dataclass(frozen=True)
class BuildConfig:
    """The parameters of the bitstream that a command line requests."""

    board: Board
    design: Design
    app: App
    baud: int
    output_directory: Path
    toolchain: str
    seed: int
    #: Whether a design file sets `clock_mhz`. If not, the open flow chooses the accelerator's clock.
    is_clock_required: bool = False

    def build(self, *, keep_routing: bool = False) -> tuple[Path, str, dict[str, Any]]:
        """Build the bitstream. Return the output file, the text report and the JSON summary."""
        from ...boards.build import build_bitstream
        from ...boards.vivado import build_with_vivado

        if self.toolchain == "openxc7":
            result = build_bitstream(
                self.design,
                self.board,
                app=self.app,
                baud=self.baud,
                seed=self.seed,
                output_directory=self.output_directory,
                is_clock_required=self.is_clock_required,
                keep_routing=keep_routing,
            )
            return result.bitstream, result.report, result.summary
        output_path = build_with_vivado(
            self.design, self.board, app=self.app, baud=self.baud, output_directory=self.output_directory
        )
        if output_path.suffix == ".bit":
            return output_path, f"Vivado wrote {output_path}", {"bitstream": str(output_path)}
        return (
            output_path,
            f"Vivado is not on PATH, so only its project was written: {output_path}",
            {"project": str(output_path)},
        )


def _parse_board(ctx: click.Context, param: click.Parameter, name: str) -> Board:
    try:
        return get_board(name)
    except BuildError as error:
        raise click.BadParameter(str(error)) from None


def build_config_options(command: Callable[..., None]) -> Callable[..., None]:
    @click.option(
        "--board",
        required=True,
        metavar="|".join(BOARDS),
        callback=_parse_board,
        shell_complete=lambda ctx, param, incomplete: list_completions(BOARDS, incomplete),
        help="The target board.",
    )
    @design_option
    @app_option
    @baud_option
    @click.option(
        "--out",
        type=PathType(file_okay=False),
        help="The output directory for the bitstream, the report and the logs.  [default: build/BOARD]",
    )
    @click.option(
        "--toolchain",
        type=click.Choice(["openxc7", "vivado"], case_sensitive=False),
        default="openxc7",
        show_default=True,
        help="Yosys and nextpnr, or Vivado.",
    )
    @click.option(
        "--seed",
        type=click.IntRange(1, 10**9),
        metavar="NUMBER",
        default=1,
        show_default=True,
        help="The first placement seed that openxc7 tries.",
    )
    @wraps(command)
    def run_with_config(
        board: Board,
        design: Design,
        app: App,
        baud: int,
        out: Path | None,
        toolchain: str,
        seed: int,
        **other_options: Any,
    ) -> None:
        is_clock_required = "clock_mhz" in click.get_current_context().meta.get(DESIGN_FILE_KEYS, ())
        out = out or Path("build", board.name)
        command(
            BuildConfig(board, design, app, baud, out, toolchain, seed, is_clock_required), **other_options
        )

    return run_with_config


@click.command()
@build_config_options
@click.option(
    "--keep-routing", is_flag=True, help="Also write routed.json, routed.sdf and routed.fasm (openxc7 only)."
)
@json_option
def build(config: BuildConfig, keep_routing: bool, as_json: bool) -> None:
    """Build a bitstream, with the firmware inside.

    The accelerator gets the fastest clock that the routed design meets, unless
    a design file sets clock_mhz. The build fails if the design does not fit the
    board, or misses that clock or the CPU's.

    \b
    Example:
      eccsoc build --board arty-a7-35
    """
    if keep_routing and config.toolchain != "openxc7":
        raise click.UsageError(f"--keep-routing needs --toolchain openxc7, not {config.toolchain}")
    _, report, summary = config.build(keep_routing=keep_routing)
    if as_json:
        print_json(summary)
    else:
        click.echo(report.rstrip())
