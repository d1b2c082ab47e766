"""`load` and `flash`, with mocks of openFPGALoader and the USB ports, and a simulator for the UART."""

import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from serial.tools import list_ports

from eccsoc import LinkError
from eccsoc.boards.catalog import BOARDS
from eccsoc.cli import main
from eccsoc.gateware.presets import get_preset
from eccsoc.gateware.secure_flash.partition_table import FLASH_BYTES
from eccsoc.protocol.port import find_jtag_serial_number
from eccsoc.soc.simulator.flash_image import IMAGE_FILE_NAME
from eccsoc.soc.simulator.process import Simulator

BOARD = BOARDS["arty-a7-35"]
FIRST_SERIAL, SECOND_SERIAL = "210319B0C665", "210319B0C777"


def create_usb_port(device, serial_number, location=None, manufacturer="Digilent"):
    return SimpleNamespace(vid=0x0403, pid=0x6010, **locals())


def run_command(*arguments, status=0):
    result = CliRunner().invoke(
        main, [*map(str, arguments), "--board", "Arty-A7-35T"], catch_exceptions=False
    )
    assert result.exit_code == status, result.stderr
    return result


@pytest.fixture(autouse=True)
def loader_log(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(__file__).parents[3] / "boards/openfpgaloader"), prepend=os.pathsep)
    monkeypatch.setenv("LOADER_LOG", str(log := tmp_path / "calls.log"))
    return log


@pytest.fixture(autouse=True)
def usb_ports(monkeypatch):
    ports = []
    monkeypatch.setattr(list_ports, "comports", lambda: ports)
    return ports


@pytest.fixture
def bitstream(tmp_path):
    path = tmp_path / "node.bit"
    path.write_bytes(bytes.fromhex("aa995566 30018001") + BOARD.idcode.to_bytes(4))
    return path


@pytest.mark.parametrize("command, option", [("load", "--write-sram"), ("flash", "--write-flash")])
def test_port_selects_board(loader_log, usb_ports, bitstream, node_port, tmp_path, command, option):
    usb_ports += [
        create_usb_port("other", FIRST_SERIAL, "1-1:1.1"),
        create_usb_port(node_port, SECOND_SERIAL, "1-2:1.1"),
    ]
    (symlink := tmp_path / "by-id").symlink_to(node_port)
    result = run_command(command, bitstream, "--port", symlink, "--json")
    assert json.loads(result.stdout) == {"bitstream": str(bitstream), "design": "x25519", "app": "node"}
    detect_call, write_call = loader_log.read_text().splitlines()
    assert f"--ftdi-serial {SECOND_SERIAL} " in detect_call
    assert f"--ftdi-serial {SECOND_SERIAL} " in write_call and option in write_call


def test_auto_selects_arty_among_other_adapters(loader_log, usb_ports, bitstream, node_port):
    usb_ports += [
        create_usb_port("other", None, "1-1:1.1", "FTDI"),
        create_usb_port(node_port, FIRST_SERIAL, "1-2:1.1"),
    ]
    run_command("load", bitstream)
    assert loader_log.read_text().count(f"--ftdi-serial {FIRST_SERIAL} ") == 2


@pytest.mark.parametrize(
    "serial_numbers, port, cause",
    [
        ([], "auto", "no Arty is attached"),
        ([FIRST_SERIAL, SECOND_SERIAL], "auto", "2 boards are attached"),
        ([FIRST_SERIAL], "uart7", "uart7 is not a port of an attached FT2232H"),
        ([FIRST_SERIAL, FIRST_SERIAL], "uart1", "no unique serial number"),
        ([FIRST_SERIAL, None], "uart1", "no unique serial number"),
    ],
)
def test_ambiguous_port_writes_nothing(loader_log, usb_ports, bitstream, serial_numbers, port, cause):
    usb_ports += [
        create_usb_port(f"uart{i}", serial, f"1-{i}:1.1") for i, serial in enumerate(serial_numbers)
    ]
    assert cause in run_command("flash", bitstream, "--port", port, status=1).stderr
    assert not loader_log.exists()


@pytest.mark.parametrize(
    "reported, expected", [(FIRST_SERIAL + "B", FIRST_SERIAL), ("FT123B", "FT123B"), (None, None)]
)
def test_jtag_serial_number_of_single_adapter(usb_ports, reported, expected):
    usb_ports += [create_usb_port("jtag", reported, "1-2:1.0"), create_usb_port("uart", reported, "1-2:1.1")]
    assert find_jtag_serial_number("uart") == expected
    with pytest.raises(LinkError, match="they are jtag, uart"):
        find_jtag_serial_number("absent")


def test_protected_flash_fails_although_old_firmware_responds(bitstream, node_port, monkeypatch):
    monkeypatch.setenv("LOADER_WRITE", "flash_write_protected")
    result = run_command("flash", bitstream, "--port", node_port, status=1)
    assert "write-protected" in result.stderr and not result.stdout


def test_unresponsive_board_fails(bitstream):
    result = run_command("flash", bitstream, "--port", "no-such-port", status=1)
    assert "is in the flash of the arty-a7-35, but" in result.stderr


def test_unusable_records_are_reported(bitstream, tmp_path):
    (tmp_path / IMAGE_FILE_NAME).write_bytes(bytes(FLASH_BYTES))
    with Simulator(get_preset("x25519"), "node", state=tmp_path) as simulator:
        result = run_command("flash", bitstream, "--port", simulator.port, status=1)
    assert "the node has no identity" in result.stderr and "JP1" not in result.stderr


def test_jtag_failure_is_reported_before_build(usb_ports, tmp_path, monkeypatch):
    usb_ports.append(create_usb_port("uart", FIRST_SERIAL))
    monkeypatch.setenv("LOADER_DETECT", "usb_busy")
    assert "another program" in run_command("load", "--out", tmp_path / "out", status=1).stderr
    assert not (tmp_path / "out").exists()
