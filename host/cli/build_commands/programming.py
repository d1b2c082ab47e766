"""`eccsoc load` and `eccsoc flash`."""

from collections.abc import Callable
from pathlib import Path

import click

from ...boards.catalog import Board
from ...errors import DeviceError, Error, LinkError
from ...protocol.payloads import Info
from ...soc.support.errors import BuildError
from ..options.common import json_option
from ..options.param_types import PathType, create_completer
from ..terminal.output import print_json
from ..terminal.progress import show_task
from .build import BuildConfig, build_config_options

#: A 100T reads its 30.6 Mbit from flash at about 3 MHz, and a node's first boot then has a blank check of 2 s
#: and eight erases of up to 3 s each.
BOOT_TIMEOUT_S = 20.0 + 2 + 8 * 3


def _add_programming_options(command: Callable[..., None]) -> Callable[..., None]:
    bitstream = click.argument("bitstream", required=False, type=PathType(exists=True, dir_okay=False))
    port = click.option(
        "--port",
        default="auto",
        show_default=True,
        metavar="PORT",
        shell_complete=create_completer("auto"),
        help="The serial port of the board to program.",
    )
    return bitstream(build_config_options(port(json_option(command))))


@click.command()
@_add_programming_options
def load(config: BuildConfig, bitstream: Path | None, port: str, as_json: bool) -> None:
    """Load a bitstream into the FPGA, until power-off.

    Without BITSTREAM, it builds one or uses the cached build.

    \b
    Example:
      eccsoc load --board arty-a7-35 --app lab
    """
    from ...boards import programming

    _program_board(programming.load_fpga, "FPGA", config, bitstream, port, as_json)


@click.command()
@_add_programming_options
def flash(config: BuildConfig, bitstream: Path | None, port: str, as_json: bool) -> None:
    """Write a bitstream to the board's flash.

    Without BITSTREAM, it builds one or uses the cached build. The board boots from flash if jumper
    JP1 is fitted.

    \b
    Example:
      eccsoc flash --board arty-a7-35
    """
    from ...boards import programming

    _program_board(programming.write_flash, "flash", config, bitstream, port, as_json)


def _program_board(
    write: Callable[[Board, Path, str | None], None],
    destination: str,
    config: BuildConfig,
    bitstream: Path | None,
    port: str,
    as_json: bool,
) -> None:
    from ...boards.programming import require_board
    from ...protocol.port import AUTO, find_arty, find_jtag_serial_number

    # Resolved once, so that the board that is written is also the one that is then queried.
    port = find_arty() if port.lower() == AUTO else port
    serial_number = find_jtag_serial_number(port)
    bitstream_path = bitstream
    if bitstream_path is None:
        require_board(config.board, serial_number)
        bitstream_path, report, _ = config.build()
        if bitstream_path.suffix != ".bit":
            raise BuildError(report)
    write(config.board, bitstream_path, serial_number)
    summary = f"{bitstream_path} is in the {destination} of the {config.board.name}"
    try:
        info = _confirm_firmware(config, port, was_built=bitstream is None)
    except Error as error:
        is_unresponsive = isinstance(error, LinkError)
        hint = (
            "; it boots from flash only with jumper JP1 fitted"
            if is_unresponsive and destination == "flash"
            else ""
        )
        raise click.ClickException(f"{summary}, but {error}{hint}") from None
    if as_json:
        print_json({"bitstream": str(bitstream_path), "design": info.design, "app": info.app})
    else:
        click.echo(
            f"{summary}. It answers as {info.design} with the {info.app} app, and passes its self-test."
        )


def _confirm_firmware(config: BuildConfig, port: str, *, was_built: bool) -> Info:
    """Return the `Info` of the device on `port`. Raise `DeviceError` if it is unhealthy or unexpected.

    openFPGALoader cannot read the FPGA's configuration back, so the firmware's response verifies the write.
    """
    from ...device.node import AnyAppDevice, Node

    with show_task("Waiting for the board to respond"):
        with AnyAppDevice.open(port, baud=config.baud, timeout=BOOT_TIMEOUT_S) as device:
            info = device.info
            storage_fault = device.state().storage_fault if info.app == Node.app else None
    expected_firmware = config.design.name, config.design.partition, config.app.base
    if was_built and (info.design, info.partition, info.app) != expected_firmware:
        raise DeviceError(f"the device reports {info.design} ({info.partition}) with the {info.app} app")
    if not info.noise_healthy:
        raise DeviceError("its entropy source failed a health test")
    if not info.self_test_passed:
        raise DeviceError("its accelerator failed the power-on self-test")
    if storage_fault:
        raise DeviceError(f"the node has no identity: {storage_fault}")
    return info
