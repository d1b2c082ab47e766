"""Builds a bitstream with the open toolchain, and rejects a design that does not fit or meet timing."""

import json
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from ..gateware.design import Design
from ..soc.clocks import BAUD
from ..soc.firmware_build.apps import AppSpecifier, resolve_app
from ..soc.firmware_build.images import build_firmware
from ..soc.support.atomic_write import write_atomically
from ..soc.support.cache import build_cached
from ..soc.support.errors import BuildError
from ..soc.support.progress import report_step
from . import pll, rom, timing_closure
from .catalog import BOARDS, RESOURCE_LABELS, Area, Board
from .implementation import (
    BITSTREAM_SOURCES,
    CORE_CLOCK,
    RoutingAttempt,
    SynthesisResult,
    get_target_clocks_mhz,
    read_pin_constraints,
    route_netlist,
    synthesise_project,
)
from .pll import SETTINGS, find_fastest_clock_mhz, find_pll
from .project import PROJECT_NAME, generate_project
from .timing_closure import CLOCK_LABELS
from .xc7.bitstream.assembly import write_bitstream
from .xc7.bitstream.intent import Intent
from .xc7.bitstream.netlist import parse_module
from .xc7.bitstream.primitives.pads import locate_pads
from .xc7.cells import read_cells
from .xc7.device import load_device
from .xc7.engines import ROUTED_FASM, ROUTED_JSON, get_top_module
from .xc7.timing.annotation import write_sdf
from .xc7.toolchain import BITREAD, FRAMES2BIT, Engine, find_engine, find_xray_database, require_toolchain

ROUTED_SDF, REPORT = "routed.sdf", "report.txt"
_CHECK_SUMMARY = "check.txt"


@dataclass(frozen=True)
class BuildResult:
    design: Design
    board: Board
    app: str
    baud: int
    bitstream: Path
    area: Area
    attempt: RoutingAttempt
    #: The output frequencies of the bitstream's PLLs, by clock net.
    clocks_mhz: dict[str, float]
    engine: Engine
    #: The result of the check of the bitstream against the netlist.
    check_summary: str

    @property
    def summary(self) -> dict[str, object]:
        return {
            "design": self.design.name,
            "board": self.board.name,
            "app": self.app,
            "baud": self.baud,
            "bitstream": str(self.bitstream),
            **asdict(self.area),
            "slices": self.attempt.slice_count,
            "seed": self.attempt.seed,
            "engine": {"name": self.engine.name, "version": self.engine.version},
            "clocks": {
                CLOCK_LABELS[clock].lower(): {
                    "mhz": round(mhz, 2),
                    "fmax_mhz": round(self.attempt.fmax_mhz[clock], 2),
                }
                for clock, mhz in self.clocks_mhz.items()
            },
        }

    @property
    def report(self) -> str:
        usage, capacity = asdict(self.area), asdict(self.board.capacity)
        rows = [(label, f"{usage[key]:,g} of {capacity[key]:,}") for key, label in RESOURCE_LABELS.items()]
        rows.append(("slices", f"{self.attempt.slice_count:,}"))
        rows += [
            (f"{CLOCK_LABELS[clock]} clock", f"{mhz:.5g} MHz (routed: {self.attempt.fmax_mhz[clock]:.1f})")
            for clock, mhz in self.clocks_mhz.items()
        ]
        rows += [
            ("engine", f"{self.engine.name} ({self.engine.version})"),
            ("seed", str(self.attempt.seed)),
            ("read back", self.check_summary),
            ("bitstream", str(self.bitstream)),
        ]
        heading = (
            f"{self.design.name} with the {self.app} app for the {self.board.name}, at {self.baud:,} baud"
        )
        return "\n".join([heading, *(f"  {label:<18} {value}" for label, value in rows)])


def build_bitstream(
    design: Design,
    board: Board,
    *,
    app: AppSpecifier = "node",
    baud: int = BAUD,
    seed: int = 1,
    output_directory: Path,
    is_clock_required: bool = False,
    keep_routing: bool = False,
) -> BuildResult:
    """Write the bitstream, the report, the critical paths and the tools' logs to `output_directory`.

    The accelerator runs at `design.clock_mhz` if `is_clock_required`, and otherwise at the fastest clock that
    the routed design meets. `keep_routing` also writes the routed netlist, its delays and its FASM.
    """
    require_toolchain()
    bitstream = prepare_output(output_directory)
    for name in REPORT, ROUTED_JSON, ROUTED_SDF, ROUTED_FASM:
        (output_directory / name).unlink(missing_ok=True)
    app = resolve_app(design, app)
    project, firmware = generate_project(design, board, baud), build_firmware(design, app)
    netlist = synthesise_project(project)
    copy_files(netlist.directory.glob("*.log"), output_directory)
    check_fit(design, netlist.area, board)
    clocks = get_target_clocks_mhz(design)
    attempt = close_timing(
        project,
        netlist,
        board,
        clocks,
        output_directory,
        seed,
        is_clock_required=is_clock_required,
        keep_routing=keep_routing,
    )
    _check_ring_oscillators(attempt)
    if not is_clock_required:
        clocks[CORE_CLOCK] = find_fastest_clock_mhz(attempt.fmax_mhz[CORE_CLOCK])
    rom_words = rom.set_accelerator_clock(firmware, clocks[CORE_CLOCK])
    directory = _assemble_bitstream(project, netlist, board, attempt, clocks[CORE_CLOCK], rom_words)
    copy_files([*directory.glob("*.log"), directory / bitstream.name], output_directory)
    check_summary = (directory / _CHECK_SUMMARY).read_text()
    result = BuildResult(
        design, board, app.name, baud, bitstream, netlist.area, attempt, clocks, find_engine(), check_summary
    )
    write_atomically(output_directory / REPORT, f"{result.report}\n")
    return result


def _assemble_bitstream(
    project: Path,
    netlist: SynthesisResult,
    board: Board,
    attempt: RoutingAttempt,
    core_mhz: float,
    rom_words: Sequence[int],
) -> Path:
    """Return a cache directory with the checked bitstream of `attempt`, set to `core_mhz` and `rom_words`."""
    database = find_xray_database()

    def write_files(directory: Path) -> None:
        module = get_top_module(json.loads(netlist.file.read_text()))
        overrides = {find_pll(module, CORE_CLOCK): SETTINGS[core_mhz].parameters}
        reference = parse_module(module, overrides)
        intent = Intent(
            load_device(database, board.die),
            reference,
            attempt.read_placement(),
            locate_pads(reference, read_pin_constraints(project), database / board.part),
            rom=(rom.read_image(project), rom_words),
        )
        fasm = attempt.read_file(ROUTED_FASM).decode()
        summary = write_bitstream(fasm, intent, board, directory / f"{PROJECT_NAME}.bit")
        (directory / _CHECK_SUMMARY).write_text(str(summary))

    inputs = [attempt.directory.name, SETTINGS[core_mhz], rom_words]
    inputs += [Path(__file__), Path(pll.__file__), Path(rom.__file__), BITSTREAM_SOURCES]
    # The routing's key covers the rest of the database.
    inputs += [FRAMES2BIT, BITREAD, database / board.part]
    inputs += [path for kind in ("segbits", "ppips") for path in sorted(database.glob(f"{kind}_*.db"))]
    return build_cached("bitstream", "Assembling and checking the bitstream", inputs, write_files)


def prepare_output(output_directory: Path) -> Path:
    """Return the bitstream's path. Remove an existing bitstream, so that a failed build leaves none."""
    bitstream = output_directory / f"{PROJECT_NAME}.bit"
    try:
        output_directory.mkdir(parents=True, exist_ok=True)
        bitstream.touch()
        bitstream.unlink()
    except OSError as error:
        raise BuildError(f"cannot write to the directory {output_directory}: {error.strerror}") from error
    return bitstream


def copy_files(files: Iterable[Path], output_directory: Path) -> None:
    for file in files:
        try:
            write_atomically(output_directory / file.name, file.read_bytes())
        except OSError as error:
            raise BuildError(f"cannot write {output_directory / file.name}: {error.strerror}") from error


def check_fit(design: Design, area: Area, board: Board) -> None:
    """Raise `BuildError`, which suggests a larger board, if the SoC's `area` exceeds that of `board`."""
    if excesses := area.list_excesses(board.capacity):
        demand = " and ".join(f"{count:,g} {label} (it has {limit:,})" for label, count, limit in excesses)
        larger_boards = [other.name for other in BOARDS.values() if not area.list_excesses(other.capacity)]
        remedy = (
            f"--board {larger_boards[0]} holds it"
            if larger_boards
            else "no Arty holds it, so choose a smaller design"
        )
        raise BuildError(f"{design.name} does not fit the {board.name}: the SoC needs {demand}; {remedy}")


def close_timing(
    project: Path,
    netlist: SynthesisResult,
    board: Board,
    clocks: Mapping[str, float],
    output_directory: Path,
    first_seed: int = 1,
    *,
    is_clock_required: bool,
    keep_routing: bool = False,
) -> RoutingAttempt:
    """Return the first routing that meets timing, or raise `BuildError`.

    In both cases, the best routing's reports are copied to `output_directory`.
    """
    required_mhz = timing_closure.list_required_clocks(clocks, is_clock_required)
    candidates = timing_closure.iterate_attempts(
        partial(route_netlist, project, netlist, board, clocks), first_seed
    )
    attempts = timing_closure.select_attempts(candidates, required_mhz)
    best = attempts[0]
    copy_files([best.timing_report, *best.directory.glob("*.log")], output_directory)
    if keep_routing:
        _export_routing(best, board, output_directory)
    timing_closure.check_timing(attempts, required_mhz, output_directory / best.timing_report.name)
    return best


def _export_routing(attempt: RoutingAttempt, board: Board, output_directory: Path) -> None:
    database = find_xray_database()
    with report_step("Writing the routing's files"), tempfile.TemporaryDirectory() as temporary_directory:
        directory, device = Path(temporary_directory), load_device(database, board.die)
        for name in ROUTED_JSON, ROUTED_FASM:
            (directory / name).write_bytes(attempt.read_file(name))
        write_sdf(read_cells(directory / ROUTED_JSON, device), device, database, directory / ROUTED_SDF)
        copy_files(directory.iterdir(), output_directory)


def _check_ring_oscillators(attempt: RoutingAttempt) -> None:
    """Raise `BuildError` unless the only combinational loops in `attempt` are the ring oscillators."""
    from ..gateware.entropy.ring_oscillator import RING_LENGTHS

    if len(attempt.looped_cells) != sum(RING_LENGTHS):
        raise BuildError(
            f"{len(attempt.looped_cells)} cells are in combinational loops after routing, but the ring "
            f"oscillators have {sum(RING_LENGTHS)}: a tool has broken a ring, or the design has another loop"
        )
