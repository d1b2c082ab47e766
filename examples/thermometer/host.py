"""The host of thermometer.c."""

import time
from pathlib import Path

import click

from eccsoc import BuildError, Channel, DesignError, Error, Node


def send_command(channel: Channel, command: str) -> str:
    reply = channel.request(command.encode()).decode(errors="replace")
    if reply.startswith("error: "):
        raise click.ClickException(f"the thermometer replied {reply!r}")
    return reply


def read_celsius(channel: Channel) -> float:
    try:
        return float(send_command(channel, "temperature"))
    except ValueError:
        raise click.ClickException("the node does not run the thermometer app") from None


@click.command()
@click.option("--port", help="A paired node's serial port, or `auto`. Without it, a simulator that warms up.")
@click.option("--design", default="x25519", show_default=True, help="The design to simulate.")
@click.option("--count", default=5, show_default=True, help="The number of readings, one second apart.")
@click.option("--limit", default=27.0, show_default=True, help="The temperature in °C above which LD0 is on.")
def main(port: str | None, design: str, count: int, limit: float) -> None:
    """Read the thermometer, and turn on LD0 while the temperature is above the limit."""
    try:
        node = Node.open(port) if port else Node.simulated(design, app=Path(__file__).parent)
        with node, node.connect() as channel:
            for reading_index in range(count):
                if not port:
                    node.board.set_temperature(21.5 + 2 * reading_index)
                    node.board.wait(1)
                elif reading_index:
                    time.sleep(1)
                celsius = read_celsius(channel)
                state = "on" if celsius > limit else "off"
                send_command(channel, f"led 0 {state}")
                click.echo(f"{celsius:.2f} C, LD0 {state}")
    except (Error, BuildError, DesignError) as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
