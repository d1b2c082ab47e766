"""Shows progress on standard error: a live bar on a terminal, and otherwise one line per task."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.progress import Progress


@contextmanager
def show_task(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show `description`, and yield a function that advances the bar towards `total`. Calls may nest."""
    if not sys.stderr.isatty():
        click.echo(description, err=True)
        yield lambda amount: None
        return
    display = _get_display()
    task_id = display.add_task(description, total=total)
    display.start()
    try:
        yield lambda amount: display.advance(task_id, amount)
    finally:
        display.remove_task(task_id)
        if not display.tasks:
            display.stop()


@cache
def _get_display() -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=24),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
