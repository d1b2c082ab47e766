"""Writes a bitstream into a board with openFPGALoader.

From 0.10 to 1.1.1, openFPGALoader exits with status 0 after most failures. A write therefore succeeds only if
the output reports the completion of each step.
"""

import re
import shlex
from pathlib import Path

from ..gateware.secure_flash.partition_table import BASE_ADDRESS
from ..soc.support.errors import BuildError, ToolFailed
from ..soc.support.progress import report_step
from ..soc.support.tools import OPENFPGALOADER
from .catalog import BOARDS, Board
from .xc7.bitstream.assembly import check_part

#: An IDCODE's top four bits are the silicon's revision.
PART_BITS = 0x0FFF_FFFF
#: The start of a .bit file's header. A .bin file has the configuration data alone.
BIT_FILE_MAGIC = bytes.fromhex("0009 0ff00ff00ff00ff000")
#: The number of lines of output that an error quotes if its cause is unknown.
QUOTED_LINE_COUNT = 5

#: The last update of a progress bar, and its result. The labels differ between versions.
_COMPLETED_STEP = r"^(?:{label}) ?: \[.*\] 100\.00%\nDone$"
_SRAM_LOADED = re.compile(_COMPLETED_STEP.format(label="Flash SRAM|Load SRAM"), re.MULTILINE)
_FLASH_WRITTEN = re.compile(_COMPLETED_STEP.format(label="Writing"), re.MULTILINE)
_FLASH_VERIFIED = re.compile(
    r"^Verifying write.*\n(?:.*%\n)*" + _COMPLETED_STEP.format(label="Read flash|Reading"), re.MULTILINE
)
#: The FPGA's DONE flag, which is reported from version 0.13.
_DONE_LOW = r"\binit \d done 0"

#: A pattern in the output, and the cause that it shows. The first match applies.
FAILURE_CAUSES = {
    r"unable to open ftdi device: -3\b.*": "no Arty is attached: connect its USB port with a data cable",
    r"unable to open ftdi device: -4\b.*": "there is no permission to open the board's USB port: install "
    "openFPGALoader's udev rules, join the group plugdev, log in again, and plug the board in again",
    r"unable to open ftdi device: -5\b.*": "another program holds the board's JTAG port: close Vivado's "
    "hardware manager or OpenOCD",
    r"unable to open ftdi device: .*": "the board's USB port cannot be opened: plug the board in again",
    r"TDO is stuck at 0": "the board's FPGA does not respond on JTAG: check that its power LED is on",
    r"File is shorter than .*": "the bitstream file is truncated: build or copy it again",
    r"fail to open .*spiOverJtag.*": "openFPGALoader's SPI bridge for this FPGA is not installed: "
    "install openFPGALoader again",
    _DONE_LOW: "the FPGA did not finish its configuration: try a shorter cable, or no hub",
    # An absent chip's status register reads as all ones, which also looks like write protection.
    r"Read ID failed|Jedec ID +: (?:00|ff)": "the flash chip does not respond: power-cycle the board, and "
    "try a shorter cable, or no hub",
    r"block protection is set": "the flash is write-protected: clear the protection with `{unprotect}`",
    r"write en: Error|wait: Error": "the flash did not execute an erase or a write: it may be "
    "write-protected, which `{unprotect}` clears, or faulty",
    r"Verification failed at \d+": "the flash does not read back as written: try a shorter cable, or no hub; "
    "if it is write-protected, run `{unprotect}`",
}


def require_board(board: Board, serial_number: str | None = None) -> None:
    """Raise `BuildError` unless the USB adapter with `serial_number` leads to the FPGA of `board`.

    Without `serial_number`, here and below, openFPGALoader opens the first FT2232H that it finds.
    """
    match = re.search(r"idcode 0x([0-9a-f]+)", _run_loader(board, serial_number, "--detect"), re.IGNORECASE)
    if not match:
        raise BuildError("the board's FPGA does not respond on JTAG: check that its power LED is on")
    idcode = int(match[1], 16) & PART_BITS
    if idcode != board.idcode:
        names = [other.name for other in BOARDS.values() if other.idcode == idcode]
        actual = f"an {names[0]}: use --board {names[0]}" if names else f"an FPGA with IDCODE {idcode:#010x}"
        raise BuildError(f"the attached board is not an {board.name}, but {actual}")


def load_fpga(board: Board, bitstream: Path, serial_number: str | None = None) -> None:
    """Configure the FPGA with `bitstream`, until it loses power."""
    output = _send_bitstream(board, bitstream, serial_number, "Loading the FPGA", "--write-sram")
    if not _SRAM_LOADED.search(output) or re.search(_DONE_LOW, output):
        raise ToolFailed(f"the FPGA was not loaded: {_describe_failure(output, board, serial_number)}")


def write_flash(board: Board, bitstream: Path, serial_number: str | None = None) -> None:
    """Write `bitstream` to the start of the flash, read it back, and boot from it.

    openFPGALoader erases only the sectors that it writes, so the node's records stay.
    """
    if bitstream.is_file() and (size := bitstream.stat().st_size) > BASE_ADDRESS:
        raise BuildError(
            f"{bitstream} has {size:,} bytes, and more than {BASE_ADDRESS:,} would overwrite the node's "
            "identity; no Arty's bitstream is that long"
        )
    description = "Writing and verifying the flash"
    output = _send_bitstream(board, bitstream, serial_number, description, "--write-flash", "--verify")
    for evidence, operation in (_FLASH_WRITTEN, "written"), (_FLASH_VERIFIED, "verified"):
        if not evidence.search(output):
            cause = _describe_failure(output, board, serial_number)
            raise ToolFailed(f"the bitstream was not {operation}: {cause}")


def _send_bitstream(
    board: Board, bitstream: Path, serial_number: str | None, description: str, *options: str
) -> str:
    """Check the file's and the FPGA's IDCODE, run openFPGALoader with `options`, and return its output."""
    check_part(bitstream, board)
    require_board(board, serial_number)
    # Without --file-type, an extension other than .bit or .bin selects the flash, even with --write-sram.
    with bitstream.open("rb") as file:
        file_type = "bit" if file.read(len(BIT_FILE_MAGIC)) == BIT_FILE_MAGIC else "bin"
    file_options = "--file-type", file_type, "--bitstream", bitstream.absolute()
    with report_step(description):
        return _run_loader(board, serial_number, "--fpga-part", board.device, *options, *file_options)


def _get_board_options(board: Board, serial_number: str | None) -> list[str]:
    options = ["--board", board.loader_name]
    if serial_number:
        options += ["--ftdi-serial", serial_number]
    return options


def _run_loader(board: Board, serial_number: str | None, *arguments: str | Path) -> str:
    """Return openFPGALoader's output, with one line for each update of a progress bar and no empty line."""
    try:
        output = OPENFPGALOADER.run(*_get_board_options(board, serial_number), *arguments)
    except ToolFailed as error:
        if cause := _find_cause(str(error), board, serial_number):
            raise ToolFailed(cause) from error
        raise
    return "\n".join(filter(None, output.splitlines()))


def _find_cause(output: str, board: Board, serial_number: str | None) -> str | None:
    unprotect = [OPENFPGALOADER.name, *_get_board_options(board, serial_number), "--unprotect-flash"]
    for pattern, cause in FAILURE_CAUSES.items():
        if match := re.search(pattern, output):
            return f"{cause.format(unprotect=shlex.join(unprotect))} (openFPGALoader: {match[0]!r})"
    return None


def _describe_failure(output: str, board: Board, serial_number: str | None) -> str:
    last_lines = "\n".join(output.splitlines()[-QUOTED_LINE_COUNT:])
    return (
        _find_cause(output, board, serial_number)
        or f"openFPGALoader did not report success, and its output ends with {last_lines!r}"
    )
