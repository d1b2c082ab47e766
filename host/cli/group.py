"""The command group, which sets up the standard streams and reports errors."""

import io
import sys
from typing import Any

import click

from ..errors import Error
from ..soc.support.progress import use_reporter
from .terminal.progress import show_task
from .terminal.redaction import redact_errors
from .terminal.streams import replace_closed_streams


class CommandGroup(click.Group):
    """Converts expected exceptions to one-line error messages, with private keys redacted."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with redact_errors(ctx.meta.setdefault("eccsoc.arguments", tuple(args))):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with redact_errors(ctx.meta["eccsoc.arguments"]):
            return self._invoke_with_error_messages(ctx)

    def _invoke_with_error_messages(self, ctx: click.Context) -> Any:
        replace_closed_streams()
        # A character that the terminal's encoding lacks, such as µ, must not raise an exception.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        try:
            with use_reporter(show_task):
                return super().invoke(ctx)
        except Error as error:
            raise click.ClickException(str(error)) from None
        except ModuleNotFoundError as error:
            if error.name not in ("fcntl", "termios", "pyosys"):
                raise
            raise click.ClickException(
                "simulating and building require Linux; specify --port, or use WSL"
            ) from None
        except MemoryError as error:
            raise click.ClickException(f"out of memory: {error}".removesuffix(": ")) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            path_prefix = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{path_prefix}{error.strerror or error}") from None
