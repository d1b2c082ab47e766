"""`eccsoc doctor`."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import click

from ...soc.support.errors import MissingTool
from ...soc.support.tools import OPENFPGALOADER, OPENSSL, PICOLIBC, SIMULATION_TOOLS
from ..options.common import json_option
from ..terminal.output import print_json, print_table


@dataclass(frozen=True)
class _ToolCheck:
    name: str
    #: One of `simulation`, `apps`, `constant-time binary handshake` and `board`.
    needed_for: str
    path: str | None
    #: Installation instructions, or None if the tool is present.
    remedy: str | None


@click.command()
@click.option("--install", "should_install", is_flag=True, help="Install the missing tools with apt.")
@json_option
def doctor(should_install: bool, as_json: bool) -> None:
    """Check the tools, and install those that are missing.

    Exits with status 1 if the simulator cannot be built. The other tools are optional.

    \b
    Example:
      eccsoc doctor --install
    """
    from ...boards.xc7.toolchain import BITSTREAM_TOOLS, INSTALL_HINT, find_engine, find_xray_database
    from ...soc.support.install import find_missing_packages, install_packages

    packaged_tools = [*SIMULATION_TOOLS, PICOLIBC, OPENSSL, OPENFPGALOADER]
    if should_install:
        install_packages(find_missing_packages(packaged_tools))
    apt_remedy = "run `eccsoc doctor --install`, or install these packages: "
    apt_remedy += " ".join(find_missing_packages(packaged_tools))
    checks = [
        *(_check_tool(tool.name, "simulation", tool.get_path, apt_remedy) for tool in SIMULATION_TOOLS),
        _check_tool(PICOLIBC.name, "apps", PICOLIBC.get_path, apt_remedy),
        _check_tool(OPENSSL.name, "constant-time binary handshake", OPENSSL.get_path, apt_remedy),
        _check_tool(OPENFPGALOADER.name, "board", OPENFPGALOADER.get_path, apt_remedy),
        _check_tool("nextpnr-xilinx", "board", lambda: find_engine().program.get_path(), INSTALL_HINT),
        *(_check_tool(tool.name, "board", tool.get_path, INSTALL_HINT) for tool in BITSTREAM_TOOLS),
        _check_tool("PRJXRAY_DB_DIR", "board", find_xray_database, INSTALL_HINT),
    ]
    if as_json:
        print_json([asdict(check) for check in checks])
    else:
        _print_checks(checks)
    if missing_names := [
        check.name for check in checks if check.needed_for == "simulation" and not check.path
    ]:
        raise click.ClickException(f"the simulator cannot be built without {', '.join(missing_names)}")


def _check_tool(name: str, needed_for: str, find_path: Callable[[], Path], remedy: str) -> _ToolCheck:
    try:
        return _ToolCheck(name, needed_for, str(find_path()), None)
    except MissingTool:
        return _ToolCheck(name, needed_for, None, remedy)


def _print_checks(checks: list[_ToolCheck]) -> None:
    rows = [(check.name, check.needed_for, check.path or "MISSING") for check in checks]
    print_table(["Tool", "Needed for", "Found"], rows)
    for remedy in dict.fromkeys(check.remedy for check in checks if check.remedy):
        names = ", ".join(check.name for check in checks if check.remedy == remedy)
        click.echo(f"\nFor {names}:\n  {remedy}")
