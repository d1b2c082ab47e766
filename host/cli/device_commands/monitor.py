"""`eccsoc monitor`."""

import json
import math
import re
import time
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from ...errors import LinkError, PortGone
from ...protocol.wire import MAX_OUTBOX_MESSAGES
from ...soc.support.terminal import escape_control_characters
from ..options.node import NodeTarget, node_options
from ..options.param_types import FiniteFloatRange
from ..terminal.messages import describe_message, format_message

if TYPE_CHECKING:
    from ...device.channel import Channel

#: How long `monitor` waits for a disconnected node.
RECONNECT_TIMEOUT_S = 60
_POLL_INTERVAL_S = 0.5
_MESSAGE_LABEL, _LOG_LABEL = "message: ", "log: "
#: Matches the start of a message's first line, in which any letter may be a homoglyph, or the indentation of
#: a continuation line.
_MESSAGE_LINE_PATTERN = re.compile(
    r"\s*" + "".join(f"[{letter}\x80-\U0010ffff]" for letter in "message") + r"\s*:|\s{8}", re.IGNORECASE
)


@click.command()
@node_options
@click.option("--seconds", type=FiniteFloatRange(min=0), help="Stop after this many seconds.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object per line.")
def monitor(target: NodeTarget, seconds: float | None, as_json: bool) -> None:
    """Show a paired node's log and messages, until Ctrl-C.

    The messages are the node's unsolicited ones. The output starts with the last 2 KiB of the log. The
    command reconnects after a reset or a disconnection.

    \b
    Example:
      eccsoc monitor --port auto
    """
    with target.open() as node, node.connect(expect=target.expect) as channel, suppress(KeyboardInterrupt):
        click.echo("Connected. Ctrl-C stops it.", err=True)
        for event in _read_events(channel, time.monotonic() + (math.inf if seconds is None else seconds)):
            if as_json:
                click.echo(
                    json.dumps(
                        {"log": event} if isinstance(event, str) else describe_message("message", event)
                    )
                )
            elif isinstance(event, str):
                # Terminate a partial line too, so that two chunks of the log cannot combine into a label.
                for line in escape_control_characters(event).removesuffix("\n").split("\n"):
                    click.echo(_LOG_LABEL + line if resembles_message(line) else line)
            else:
                click.echo(
                    _MESSAGE_LABEL + format_message(event).replace("\n", "\n" + " " * len(_MESSAGE_LABEL))
                )


def resembles_message(line: str) -> bool:
    """Return whether `line` of the log could be mistaken for a line of a message in `monitor`'s output."""
    characters = unicodedata.normalize("NFKC", line.expandtabs())
    # Format characters and combining marks have no width.
    visible_text = "".join(
        character for character in characters if unicodedata.category(character) not in ("Cf", "Mn")
    )
    return bool(_MESSAGE_LINE_PATTERN.match(visible_text))


def _read_events(channel: "Channel", deadline: float) -> Iterator[str | bytes]:
    """Yield log text as `str` and messages as `bytes`, until `time.monotonic()` reaches `deadline`."""
    disconnect_time = None
    while True:
        try:
            if text := channel.log():
                yield text
            disconnect_time = None
            with suppress(TimeoutError):
                # The limit keeps a node that sends continuously from starving the log.
                for _ in range(MAX_OUTBOX_MESSAGES):
                    yield channel.receive(timeout=0)
            channel.wait(min(deadline - time.monotonic(), _POLL_INTERVAL_S))
        except PortGone:
            raise
        except LinkError as error:
            if disconnect_time is None:
                disconnect_time = time.monotonic()
                click.echo(f"Waiting up to {RECONNECT_TIMEOUT_S} s for the node: {error}", err=True)
            if time.monotonic() >= min(disconnect_time + RECONNECT_TIMEOUT_S, deadline):
                raise
            time.sleep(_POLL_INTERVAL_S)
        else:
            if time.monotonic() >= deadline:
                return
