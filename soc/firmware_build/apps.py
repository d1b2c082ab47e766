"""Resolves an app's name or path to its source files, and checks that it runs on a design."""

import os
from dataclasses import dataclass
from pathlib import Path

from ...gateware.curves.curve import Curve
from ...gateware.design import Design
from ..support.errors import BuildError

#: The built-in apps.
APPS = ("node", "lab")
#: SP 800-57's minimum field size for 112-bit security.
MIN_NODE_FIELD_BITS = 224


@dataclass(frozen=True)
class App:
    #: One of `APPS`, or the path as the user wrote it.
    name: str
    #: The user's C files, which replace the node's echo app.
    sources: tuple[Path, ...] = ()

    @property
    def base(self) -> str:
        """The member of `APPS` that a device reports when it runs this app."""
        return "node" if self.sources else self.name


AppSpecifier = App | str | os.PathLike[str]


def supports_node_app(curve: Curve) -> bool:
    return curve.bits >= MIN_NODE_FIELD_BITS


def find_app(specifier: AppSpecifier) -> App:
    """Return the app for `specifier`: one of `APPS` in any letter case, a C file, or a directory of them."""
    if isinstance(specifier, App):
        return specifier
    name = os.fspath(specifier)
    if isinstance(specifier, str) and name.strip().lower() in APPS:
        return App(name.strip().lower())
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    try:
        if not name or not path.exists():
            raise BuildError(
                f"there is no app at {name!r}; give a C file or a directory, or {' or '.join(APPS)}"
            )
        # Editors and macOS leave hidden files that end in .c.
        files = (
            [file for file in path.iterdir() if not file.name.startswith(".")] if path.is_dir() else [path]
        )
        sources = tuple(sorted(file for file in files if file.suffix.lower() == ".c" and file.is_file()))
    except OSError as error:
        raise BuildError(f"cannot read the app {name!r}: {error.strerror}") from error
    if not sources:
        raise BuildError(f"{name!r} is neither a .c file nor a directory with one at its top level")
    return App(name, sources)


def resolve_app(design: Design, specifier: AppSpecifier) -> App:
    """Return `find_app(specifier)`. Raise `BuildError` if that app does not run on `design`."""
    app = find_app(specifier)
    if app.base == "node" and not supports_node_app(design.curve):
        raise BuildError(
            f"the node app does not run on {design.name}: {design.curve.name} provides only 80-bit security, "
            "so only the lab app supports it; choose a curve of 233 bits or more"
        )
    return app
