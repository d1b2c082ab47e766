"""`eccsoc send`."""

import os
import sys
from typing import BinaryIO

import click

from ...protocol.wire import MAX_PLAINTEXT_BYTES
from ..options.common import json_option
from ..options.node import NodeTarget, node_options
from ..options.param_types import FileType
from ..terminal.messages import describe_message, format_message
from ..terminal.output import print_json


@click.command()
@click.argument("message", required=False)
@click.option("--file", type=FileType("rb"), help="Send this file's bytes.")
@node_options
@json_option
def send(target: NodeTarget, message: str | None, file: BinaryIO | None, as_json: bool) -> None:
    """Send one encrypted request, and print the reply.

    The request is MESSAGE, or the contents of --file, or standard input if neither is specified or MESSAGE is
    `-`. Its maximum size is 4,096 bytes. The reply to a file or to standard input is written as raw bytes,
    unless the output is a terminal.

    \b
    Example:
      eccsoc send --port auto hello
      eccsoc send --port auto --file request.bin > reply.bin
    """
    if message is not None and file:
        raise click.UsageError("specify MESSAGE or --file, not both")
    if message is None and not file and sys.stdin.isatty():
        raise click.UsageError("specify MESSAGE or --file, or `-` to type the message")
    argument_text = message if message != "-" else None
    request = (
        (file or sys.stdin.buffer).read(MAX_PLAINTEXT_BYTES + 1)
        if argument_text is None
        else os.fsencode(argument_text)
    )
    if len(request) > MAX_PLAINTEXT_BYTES:
        raise click.ClickException(f"the message exceeds the maximum of {MAX_PLAINTEXT_BYTES:,} bytes")

    with target.open() as node, node.connect(expect=target.expect) as channel:
        reply = channel.request(request)
    if as_json:
        print_json(describe_message("reply", reply))
    elif argument_text is not None or sys.stdout.isatty():
        click.echo(format_message(reply))
    else:
        sys.stdout.buffer.write(reply)
