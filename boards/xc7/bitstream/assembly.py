"""Writes and reads .bit files with Project X-Ray's tools."""

import re
from pathlib import Path

from ....soc.support.errors import BuildError
from ...catalog import Board
from ..toolchain import BITREAD, FRAMES2BIT, find_xray_database
from .check import CheckSummary, check_frames
from .encoding import encode_fasm
from .features import Frames
from .intent import Intent

#: The sync word, and then a write of one word to the IDCODE register (UG470, chapter 5).
_IDCODE_WRITE = re.compile(rb"\xaa\x99\x55\x66(?:....)*?\x30\x01\x80\x01(....)", re.DOTALL)
_FRAME_DUMP = re.compile(r"^\.frame (0x[0-9a-f]+)((?:\s+[0-9a-f]{8}){101})", re.MULTILINE)


def write_bitstream(fasm: str, intent: Intent, board: Board, bitstream: Path) -> CheckSummary:
    """Correct and assemble an engine's `fasm`, then read `bitstream` back and check it against `intent`.

    On an error, no bitstream is left.
    """
    frames = encode_fasm(intent.correct_fasm(fasm), intent.device, find_xray_database())
    try:
        write_frames(frames, board, bitstream)
        check_part(bitstream, board)
        return check_frames(read_frames(bitstream, board), intent, find_xray_database())
    except BaseException:
        bitstream.unlink(missing_ok=True)
        raise


def write_frames(frames: Frames, board: Board, bitstream: Path) -> None:
    """Write `bitstream`, and the tool's log beside it."""
    frames_file = bitstream.with_suffix(".frames")
    lines = (
        f"{address:#010x} {','.join(f'{word:#010x}' for word in frames[address])}\n" for address in frames
    )
    frames_file.write_text("".join(lines))
    FRAMES2BIT.run(
        *("--part_file", _get_part_file(board), "--part_name", board.part),
        *("--frm_file", frames_file.name, "--output_file", bitstream.name),
        cwd=bitstream.parent,
        log=bitstream.with_name("xc7frames2bit.log"),
    )
    frames_file.unlink()


def read_frames(bitstream: Path, board: Board) -> Frames:
    dump = BITREAD.run("--part_file", _get_part_file(board), "-z", "-o", "/dev/stdout", bitstream)
    records = (
        (address, [int(word, 16) for word in text.split()]) for address, text in _FRAME_DUMP.findall(dump)
    )
    return {int(address, 16): words for address, words in records if any(words)}


def check_part(bitstream: Path, board: Board) -> None:
    """An FPGA ignores a bitstream that names another, and openFPGALoader does not say so."""
    try:
        with bitstream.open("rb") as file:
            write = _IDCODE_WRITE.search(file.read(4096))
    except OSError as error:
        raise BuildError(f"cannot read {bitstream}: {error.strerror}") from error
    if not write:
        raise BuildError(f"{bitstream} is not a 7-series bitstream")
    if (idcode := int.from_bytes(write[1])) != board.idcode:
        raise BuildError(
            f"{bitstream} is for an FPGA with IDCODE {idcode:#010x}, and the {board.name}'s is "
            f"{board.idcode:#010x}"
        )


def _get_part_file(board: Board) -> Path:
    return find_xray_database() / board.part / "part.yaml"
