"""Parameter types, and their shell completion."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

from ...design_file.loader import is_design_file, read_design_file
from ...files import expand_home
from ...gateware.design import Design
from ...gateware.errors import DesignError
from ...gateware.presets import PRESETS, get_preset
from ...soc.firmware_build.apps import APPS, App, find_app
from ...soc.support.errors import BuildError


def list_completions(names: Iterable[str], incomplete: str) -> list[CompletionItem]:
    """Return the `names` that start with `incomplete`, or else file completion: Bash cannot show both."""
    matches = [CompletionItem(name) for name in names if name.startswith(incomplete.lower())]
    return matches or [CompletionItem(incomplete, type="file")]


def create_completer(*names: str) -> Callable[[click.Context, click.Parameter, str], list[CompletionItem]]:
    """Return a `shell_complete` callback for an option that accepts a file or one of `names`."""
    return lambda ctx, param, incomplete: list_completions(names, incomplete)


class PathType(click.Path):
    """A path with `~` expanded to the home directory, which a shell does not do in `--out=~/x`."""

    def __init__(self, **path_checks: Any) -> None:
        super().__init__(path_type=Path, **path_checks)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(expand_home(value), param, ctx)


class FileType(click.File):
    """A file to open, with `~` expanded as in `PathType`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(expand_home(value), param, ctx)


class FiniteFloatRange(click.FloatRange):
    """Rejects NaN and infinity. NaN compares false with any bound, so `FloatRange` accepts it."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


#: The key in click's `Context.meta` of the keys that the command line's design file sets.
DESIGN_FILE_KEYS = "eccsoc.design_file_keys"


class DesignType(click.ParamType):
    """A preset's name or a design file's path."""

    name = "design"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Design:
        # An error in a design file is not a usage error, so its `DesignError` propagates.
        if isinstance(value, Design):
            return value
        if is_design_file(value):
            design, keys = read_design_file(Path(expand_home(value)))
            if ctx:
                ctx.meta[DESIGN_FILE_KEYS] = keys
            return design
        try:
            return get_preset(value)
        except DesignError as error:
            self.fail(str(error), param, ctx)

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        return list_completions(PRESETS, incomplete)


class AppType(click.ParamType):
    """A built-in app's name, or the path of a C file or directory."""

    name = "node|lab|path"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> App:
        try:
            return find_app(value)
        except BuildError as error:
            self.fail(str(error), param, ctx)

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        return list_completions(APPS, incomplete)
