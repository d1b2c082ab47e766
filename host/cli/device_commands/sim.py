"""`eccsoc sim`."""

import json
import signal
from contextlib import suppress
from pathlib import Path

import click

from ...gateware.design import Design
from ...soc.firmware_build.apps import App
from ..options.common import app_option, design_option, json_option, state_option
from ..options.param_types import PathType
from ..terminal.progress import show_task


@click.command()
@design_option
@app_option
@state_option
@click.option("--trace", type=PathType(dir_okay=False), help="Write a VCD waveform to this file.")
@json_option
def sim(design: Design, app: App, state: Path | None, trace: Path | None, as_json: bool) -> None:
    """Run the SoC in Verilator until Ctrl-C.

    The first line of output is the path of its serial port, for another command's --port.

    Commands on standard input control the board: press N [SECONDS], hold N, release N, switch N on|off,
    temperature CELSIUS, wait SECONDS and leds. The LEDs are printed when they change. `press 0+3 10` is a
    factory reset.

    \b
    Example:
      eccsoc sim --state my-node
    """
    from ...device.base import Device, open_simulator_link
    from ...soc.simulator.process import Simulator
    from .board_console import start_board_console

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Simulator(design, app, trace, state=state) as simulator, suppress(KeyboardInterrupt):
        if design.partition == "software":
            # Wait for the power-on self-test, which takes longer than a client's default timeout.
            with show_task("Booting"):
                Device(open_simulator_link(simulator.port, design, simulator.app_monitor)).close()
        if as_json:
            # Print one line, because the reader cannot wait for the end of the output.
            click.echo(json.dumps({"port": simulator.port, "design": design.name, "app": app.name}))
        else:
            click.echo(simulator.port)
        click.echo(f"Simulating {design.name} with the {app.name} app. Ctrl-C stops it.", err=True)
        if state is None and app.base == "node":
            click.echo("Without --state, its identity and pairings are discarded on exit.", err=True)
        start_board_console(simulator.board)
        simulator.wait()
