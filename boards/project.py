"""Generates a board's sources into the cache. LiteX is imported only on a cache miss."""

from pathlib import Path

from ..gateware.design import Design
from ..soc.cache_inputs import get_system_inputs
from ..soc.clocks import CPU_HZ
from ..soc.support.cache import build_cached, get_package_versions
from ..soc.support.errors import BuildError
from .catalog import BOARDS, Board
from .pll import resolve_clock_mhz

#: The name of the top module, and the stem of the project's file names.
PROJECT_NAME = "eccsoc"
#: At the minimum, a frame takes under a second. At the maximum, the UART has 20 cycles for each bit.
BAUD_RATES = range(9600, CPU_HZ // 20 + 1)


def generate_project(design: Design, board: Board, baud: int) -> Path:
    """Return a cache directory with the Verilog, the memory images, the XDC file and the Tcl script.

    It does not depend on the app, because the ROM holds the placeholder of rom.py.
    """
    if baud not in BAUD_RATES:
        raise BuildError(f"the baud rate must be from {BAUD_RATES[0]} to {BAUD_RATES[-1]}, not {baud}")
    resolve_clock_mhz(design.clock_mhz)
    _check_min_lut_count(design)

    def write_files(directory: Path) -> None:
        from .arty import write_project

        write_project(directory, PROJECT_NAME, design, board, baud)

    sources = [Path(__file__).with_name(f"{module}.py") for module in ("arty", "pll", "project", "rom")]
    inputs = [board, baud, *get_system_inputs(design), *sources, *get_package_versions("litex-boards")]
    return build_cached("board", f"Generating the SoC for the {board.name}", inputs, write_files)


def _check_min_lut_count(design: Design) -> None:
    """Raise `BuildError` if the multipliers of `design` exceed every board, before minutes of synthesis."""
    from ..gateware.backends.registry import create_backend

    lut_count, largest_board = create_backend(design).min_lut_count, list(BOARDS.values())[-1]
    if lut_count > largest_board.capacity.luts:
        raise BuildError(
            f"{design.name} fits no Arty: its multipliers alone need more than {lut_count:,} LUTs, and the "
            f"{largest_board.name} has {largest_board.capacity.luts:,}; choose a design with a smaller digit"
        )
