"""A mock replays openFPGALoader's output. The real program only lists its options and boards."""

import os
import re
from pathlib import Path

import pytest

from eccsoc.boards import programming
from eccsoc.boards.catalog import BOARDS
from eccsoc.boards.programming import load_fpga, require_board, write_flash
from eccsoc.gateware.secure_flash.partition_table import BASE_ADDRESS
from eccsoc.soc.support.errors import BuildError
from eccsoc.soc.support.tools import OPENFPGALOADER, Tool

SMALL_BOARD, LARGE_BOARD = BOARDS.values()
SERIAL_NUMBER = "210319B0C665"
BIT_HEADER = bytes.fromhex("00090ff00ff00ff00ff0000001")
all_versions = pytest.mark.parametrize("version", ["0.10", "1.1.1"])


@pytest.fixture(scope="module")
def real_help():
    if not OPENFPGALOADER.find():
        pytest.skip("openFPGALoader is not installed")
    return OPENFPGALOADER.run("--help"), OPENFPGALOADER.run("--list-boards")


@pytest.fixture(autouse=True)
def loader_log(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(__file__).with_name("openfpgaloader")), prepend=os.pathsep)
    monkeypatch.setenv("LOADER_LOG", str(log := tmp_path / "calls.log"))
    log.touch()
    return log


@pytest.fixture
def bitstream(tmp_path):
    return create_bitstream(tmp_path / "eccsoc.bit", SMALL_BOARD)


def create_bitstream(path, board, header=BIT_HEADER):
    path.write_bytes(header + bytes.fromhex("ffffffff aa995566 20000000 30018001") + board.idcode.to_bytes(4))
    return path


@all_versions
@pytest.mark.parametrize(
    "write, options", [(load_fpga, "--write-sram"), (write_flash, "--write-flash --verify")]
)
def test_write_command_lines(loader_log, bitstream, monkeypatch, version, write, options):
    monkeypatch.setenv("LOADER_VERSION", version)
    write(SMALL_BOARD, bitstream, SERIAL_NUMBER)
    selection = f"--board arty_a7_35t --ftdi-serial {SERIAL_NUMBER}"
    assert loader_log.read_text().splitlines() == [
        f"{selection} --detect",
        f"{selection} --fpga-part xc7a35tcsg324 {options} --file-type bit --bitstream {bitstream}",
    ]


def test_real_program_has_options_and_boards(real_help):
    usage, boards = real_help
    options = set(re.findall(r'"(--[\w-]+)"', Path(programming.__file__).read_text()))
    assert {"--ftdi-serial", "--unprotect-flash"} < options <= set(re.findall(r"--[\w-]+", usage))
    assert {board.loader_name for board in BOARDS.values()} <= set(boards.split())


@pytest.mark.parametrize(
    "name, header, file_type", [("a.BIT", BIT_HEADER, "bit"), ("a", BIT_HEADER, "bit"), ("a.bit", b"", "bin")]
)
def test_load_takes_file_type_from_content(loader_log, tmp_path, name, header, file_type):
    load_fpga(SMALL_BOARD, create_bitstream(tmp_path / name, SMALL_BOARD, header))
    assert f"--file-type {file_type} " in loader_log.read_text()


@all_versions
@pytest.mark.parametrize(
    "case, cause",
    [
        ("usb_absent", "no Arty is attached"),
        ("usb_forbidden", "udev rules"),
        ("usb_busy", "another program"),
        ("usb_no_serial_number", "cannot be opened.*-9"),
        ("detect_no_fpga", "does not respond on JTAG"),
    ],
)
def test_detect_failure_names_cause(monkeypatch, version, case, cause):
    monkeypatch.setenv("LOADER_VERSION", version)
    monkeypatch.setenv("LOADER_DETECT", case)
    with pytest.raises(BuildError, match=cause):
        require_board(SMALL_BOARD)


@all_versions
@pytest.mark.parametrize(
    "write, case, cause",
    [
        (
            write_flash,
            "flash_write_protected",
            f"not written: the flash is write-protected.*{SERIAL_NUMBER} --unp",
        ),
        (write_flash, "flash_write_enable_ignored", "not written: .*may be write-protected"),
        (write_flash, "flash_write_ignored", "not verified: .*write-protected.*Verification failed at 0"),
        (write_flash, "flash_no_flash", "not written: the flash chip does not respond"),
        (write_flash, "flash_no_done", "not written: .*(does not respond|did not finish its configuration)"),
        (write_flash, "flash_no_bridge", "SPI bridge"),
        (write_flash, "flash_truncated", "not written: the bitstream file is truncated"),
        (write_flash, "load", "not written: openFPGALoader did not report success"),
        (write_flash, "flash_unverified", "not verified: openFPGALoader did not report success"),
        (load_fpga, "load_truncated", "not loaded: the bitstream file is truncated"),
        (load_fpga, "detect", "not loaded: openFPGALoader did not report success"),
    ],
)
def test_write_failure_names_cause(bitstream, monkeypatch, version, write, case, cause):
    monkeypatch.setenv("LOADER_VERSION", version)
    monkeypatch.setenv("LOADER_WRITE", case)
    with pytest.raises(BuildError, match=cause):
        write(SMALL_BOARD, bitstream, SERIAL_NUMBER)


def test_load_fails_when_done_is_low(bitstream, monkeypatch):
    monkeypatch.setenv("LOADER_VERSION", "1.1.1")
    monkeypatch.setenv("LOADER_WRITE", "load_no_done")
    with pytest.raises(BuildError, match="did not finish its configuration"):
        load_fpga(SMALL_BOARD, bitstream)


@all_versions
def test_flash_fails_on_every_prefix_of_successful_output(bitstream, monkeypatch, version):
    monkeypatch.setenv("LOADER_VERSION", version)
    lines = OPENFPGALOADER.run("--write-flash").rstrip().splitlines()
    monkeypatch.setattr(programming, "require_board", lambda *_: None)
    for line_count in range(len(lines)):
        monkeypatch.setattr(Tool, "run", lambda *_, end=line_count: "\n".join(lines[:end]))
        with pytest.raises(BuildError, match="was not"):
            write_flash(SMALL_BOARD, bitstream)


def test_other_board_is_not_written(loader_log, tmp_path):
    with pytest.raises(BuildError, match="use --board arty-a7-35"):
        write_flash(LARGE_BOARD, create_bitstream(tmp_path / "large.bit", LARGE_BOARD))
    assert loader_log.read_text() == "--board arty_a7_100t --detect\n"


def test_idcode_revision_is_ignored(monkeypatch):
    monkeypatch.setattr(Tool, "run", lambda *_: f"index 0:\n\tidcode {LARGE_BOARD.idcode | 1 << 28:#x}\n")
    with pytest.raises(BuildError, match="use --board arty-a7-100"):
        require_board(SMALL_BOARD)


def test_file_that_overlaps_records_is_not_written(loader_log, bitstream):
    os.truncate(bitstream, BASE_ADDRESS + 1)
    with pytest.raises(BuildError, match="would overwrite the node's identity"):
        write_flash(SMALL_BOARD, bitstream)
    assert not loader_log.read_text()


def test_wrong_file_is_not_written(loader_log, tmp_path):
    with pytest.raises(BuildError, match="is for an FPGA with IDCODE 0x03631093"):
        write_flash(SMALL_BOARD, create_bitstream(tmp_path / "large.bit", LARGE_BOARD))
    with pytest.raises(BuildError, match="not a 7-series bitstream"):
        write_flash(SMALL_BOARD, Path(__file__))
    with pytest.raises(BuildError, match="cannot read"):
        write_flash(SMALL_BOARD, tmp_path / "absent.bit")
    assert not loader_log.read_text()
