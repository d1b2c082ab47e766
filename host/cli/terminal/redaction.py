"""Redacts a private key on the command line from error messages that quote the arguments."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from ...keys.redaction import redact_keys


@contextmanager
def redact_errors(arguments: Sequence[str]) -> Iterator[None]:
    """Redact the keys among `arguments` from any `click.ClickException` that the context raises."""
    try:
        yield
    except click.ClickException as error:
        # Unlike `Path.exists`, this returns False for a key that is too long to be a file name.
        words = [word for word in arguments if not os.path.exists(word)]  # noqa: PTH110
        command_line = " ".join([*words, *map(repr, words)])
        message = redact_keys(error.format_message(), lambda candidate: candidate[4:16] in command_line)
        # A short scalar matches no key pattern, so handle `--keySCALAR` separately.
        if isinstance(error, click.NoSuchOption) and re.match("(?is)--key.", error.option_name):
            message = "No such option '--key...'. Put a space between --key and the key."
        if message == error.format_message():
            raise
        if isinstance(error, click.UsageError):
            raise click.UsageError(message, error.ctx) from None
        raise click.ClickException(message) from None
