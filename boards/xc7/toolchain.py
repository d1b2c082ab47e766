"""Finds the open Artix-7 tools and their databases, as openXC7's installer, Nix or apio installs them."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...soc.support.cache import build_cached
from ...soc.support.errors import MissingTool, ToolFailed
from ...soc.support.tools import Tool
from ..catalog import Board

INSTALL_HINT = (
    "install openXC7 (https://github.com/openXC7/toolchain-installer) and source its export.sh, "
    "or run `apio packages install`"
)
#: The commands that may run an engine. Any of them may be either engine.
ENGINE_COMMANDS = ("nextpnr-xilinx", "nextpnr-himbaechel", "nextpnr-himbaechel-xilinx")
#: Where an installation keeps Project X-Ray's database: the installer's path, then that of Nix and apio.
_DATABASE_DIRECTORIES = ("share/nextpnr/prjxray-db", "share/nextpnr/external/prjxray-db")
_CHIP_DATABASE_DIRECTORIES = ("chipdb", "share/nextpnr/himbaechel/xilinx")
_HIMBAECHEL_EXPORTER = "share/nextpnr/himbaechel/uarch/xilinx/gen/xilinx_gen.py"
_HIMBAECHEL_MAGIC = (0x00CA7CA7).to_bytes(4, "little")


class OpenXc7Tool(Tool):
    """A program that is on PATH, or else in apio's package, which apio does not add to PATH."""

    def find(self) -> Path | None:
        apio_home = _get_path_variable("APIO_HOME") or Path.home() / ".apio"
        path = shutil.which(self.name) or shutil.which(self.name, path=apio_home / "packages/openxc7/bin")
        return Path(path).absolute() if path else None


BBASM = OpenXc7Tool("bbasm", "make nextpnr's chip database", source=INSTALL_HINT)
FRAMES2BIT = OpenXc7Tool("xc7frames2bit", "assemble a bitstream", source=INSTALL_HINT)
BITREAD = OpenXc7Tool("bitread", "read a bitstream back", source=INSTALL_HINT)
BITSTREAM_TOOLS = (FRAMES2BIT, BITREAD)

VIVADO = Tool("vivado", "build with --toolchain vivado", source="install Vivado and source its settings64.sh")


@dataclass(frozen=True)
class Engine:
    """An installed nextpnr for the 7 series."""

    program: Tool
    #: Whether it is mainline nextpnr or openXC7's fork of that. If not, it is the archived nextpnr-xilinx.
    is_himbaechel: bool
    version: str

    @property
    def name(self) -> str:
        return "nextpnr-himbaechel" if self.is_himbaechel else "nextpnr-xilinx"


def find_engine() -> Engine:
    """Return the first of `ENGINE_COMMANDS` that is an engine for the 7 series, as its own output shows."""
    rejections = []
    for command in ENGINE_COMMANDS:
        program = OpenXc7Tool(command, "place and route", source=INSTALL_HINT)
        if not program.find():
            continue
        try:
            return _identify_engine(program)
        except ToolFailed as error:
            # The installer's nextpnr-xilinx is a script that rejects --help. It runs the next command.
            rejections.append(f"; {program.get_path()} is not usable: {error}")
    raise MissingTool(
        f"neither nextpnr-xilinx nor nextpnr-himbaechel is on PATH, and one is needed to place and route: "
        f"{INSTALL_HINT}{''.join(rejections)}"
    )


def _identify_engine(program: Tool) -> Engine:
    usage = program.run("--help")
    is_himbaechel = "--vopt" in usage
    # Other suites ship nextpnr-himbaechel for other vendors' FPGAs only.
    has_xilinx = "xilinx" in program.run("--list-uarch") if is_himbaechel else "--xdc" in usage
    if not has_xilinx:
        raise ToolFailed("it was built without the xilinx architecture")
    version = re.search(r"\(Version ([^)]+)\)", usage)
    return Engine(program, is_himbaechel, version[1] if version else "unknown")


def require_toolchain() -> None:
    """Raise `MissingTool` if a tool or the database is missing, before a build spends minutes."""
    find_engine()
    for tool in BITSTREAM_TOOLS:
        tool.get_path()
    find_xray_database()


def find_xray_database() -> Path:
    """Return Project X-Ray's Artix-7 database: the one in PRJXRAY_DB_DIR, or else the engine's."""
    if root := _get_path_variable("PRJXRAY_DB_DIR"):
        if not (root / "artix7" / "timings").is_dir():
            raise MissingTool(
                f"PRJXRAY_DB_DIR is {root}, which has no artix7/timings directory: {INSTALL_HINT}"
            )
        return root / "artix7"
    for prefix in _list_prefixes():
        for directory in _DATABASE_DIRECTORIES:
            if (prefix / directory / "artix7" / "timings").is_dir():
                return prefix / directory / "artix7"
    raise MissingTool(
        f"PRJXRAY_DB_DIR is not set, and nextpnr's installation has no prjxray-db: {INSTALL_HINT}"
    )


def get_chip_database(board: Board) -> Path:
    """Return nextpnr's chip database for `board`: an installed one, or else a generated and cached one."""
    engine = find_engine()
    directories = [path for name in ("CHIPDB", "ARTIX7_CHIPDB") if (path := _get_path_variable(name))]
    directories += [prefix / name for prefix in _list_prefixes() for name in _CHIP_DATABASE_DIRECTORIES]
    # LiteX puts the 35T's temperature grade in the name.
    names = [f"chipdb-{board.die}.bin", f"{board.device}.bin", f"{board.device.replace('35t', '35ti')}.bin"]
    for path in (directory / name for directory in directories for name in names):
        if path.is_file() and _is_himbaechel_database(path) == engine.is_himbaechel:
            return path
    script = _find_exporter(engine, board)
    arguments = [
        "--xray",
        str(find_xray_database()),
        "--device",
        board.die if engine.is_himbaechel else board.part,
    ]

    def export_database(directory: Path) -> None:
        # PyPy takes a fraction of the time, and openXC7's installer includes it for this step.
        pypy = Tool("pypy3", "make nextpnr's chip database")
        python = pypy if pypy.find() else Tool(sys.executable, pypy.purpose)
        python.run(script, *arguments, "--bba", "chip.bba", cwd=directory, log=directory / "export.log")
        BBASM.run("-l", "chip.bba", "chip.bin", cwd=directory, log=directory / "bbasm.log")
        (directory / "chip.bba").unlink()

    inputs = [engine.program, engine.version, script, *arguments]
    description = f"Making the chip database for the {board.device}"
    return build_cached("chipdb", description, inputs, export_database) / "chip.bin"


def _is_himbaechel_database(path: Path) -> bool:
    """The two engines' databases can have the same name. Each starts with the offset of its header."""
    with path.open("rb") as file:
        file.seek(int.from_bytes(file.read(4), "little"))
        return file.read(4) == _HIMBAECHEL_MAGIC


def _find_exporter(engine: Engine, board: Board) -> Path:
    """Return the script that describes an FPGA to `engine`."""
    if engine.is_himbaechel:
        scripts = [prefix / _HIMBAECHEL_EXPORTER for prefix in _list_prefixes()]
    else:
        directories = [_get_path_variable("NEXTPNR_XILINX_PYTHON_DIR")]
        directories += [prefix / "share/nextpnr/python" for prefix in _list_prefixes()]
        scripts = [directory / "bbaexport.py" for directory in directories if directory]
    for script in scripts:
        if script.is_file():
            return script
    raise MissingTool(
        f"CHIPDB has no {board.device}.bin for {engine.name}, and neither NEXTPNR_XILINX_PYTHON_DIR nor "
        f"NEXTPNR_XILINX_DIR contains the script that generates one: {INSTALL_HINT}"
    )


def _list_prefixes() -> Iterator[Path]:
    """Yield the directories that may be the root of the engine's installation."""
    if prefix := _get_path_variable("NEXTPNR_XILINX_DIR"):
        yield prefix
    program = find_engine().program.get_path()
    yield from dict.fromkeys(path.parent.parent for path in (program, program.resolve()))


def _get_path_variable(name: str) -> Path | None:
    value = os.environ.get(name, "").strip()
    return Path(value).expanduser().absolute() if value else None
