"""Writes results to standard output. No text is interpreted as markup."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

from ...analysis.reports.tables import format_cell, is_text_column

if TYPE_CHECKING:
    from rich.console import Console


def create_console() -> "Console":
    from rich.console import Console

    # Wrap lines only on a terminal.
    return Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 1000)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, indent: int = 0) -> None:
    """Print `rows` under `headings`. Numeric columns are right-aligned, and None is printed as `-`."""
    from rich.padding import Padding
    from rich.table import Table

    rows = list(rows)
    table = Table(box=None, pad_edge=False, header_style="bold")
    for column, heading in enumerate(headings):
        table.add_column(
            heading, justify="left" if is_text_column(rows, column) else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(format_cell, row))
    console = create_console()
    with console.capture() as capture:
        console.print(Padding.indent(table, indent))
    click.echo("\n".join(line.rstrip() for line in capture.get().splitlines()), color=console.is_terminal)
