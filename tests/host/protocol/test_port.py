"""Ports that are missing, not permitted, busy, unresponsive or disconnected, and detection of the Arty."""

import errno
import os
import signal
import threading
from types import SimpleNamespace

import pytest
import serial
from serial.tools import list_ports

from eccsoc import Lab, LinkError
from eccsoc.device.base import SIMULATOR_TIMEOUT
from eccsoc.gateware.presets import get_preset
from eccsoc.protocol.port import create_reopener, find_arty, get_port_location, open_port
from eccsoc.soc.simulator.process import Simulator


def test_open_rejects_missing_port(tmp_path):
    with pytest.raises(LinkError, match="no such port"):
        Lab.open(tmp_path / "ttyUSB1")


def test_open_rejects_regular_file(tmp_path):
    (tmp_path / "file").write_text("original")
    with pytest.raises(LinkError, match="not a serial port"):
        Lab.open(tmp_path / "file")
    assert (tmp_path / "file").read_text() == "original"


def test_open_rejects_zero_baud(terminal):
    with pytest.raises(LinkError, match="above 0"):
        Lab.open(terminal.port, baud=0)


def test_open_reports_permission_error(monkeypatch):
    # The tests may run as root, which ignores file permissions.
    def raise_permission_error(*arguments, **options):
        raise serial.SerialException(errno.EACCES, "could not open port")

    monkeypatch.setattr(serial, "Serial", raise_permission_error)
    with pytest.raises(LinkError, match="dialout"):
        Lab.open("port")


def test_open_is_exclusive(terminal):
    with open_port(terminal.port, 115_200), pytest.raises(LinkError, match="another program"):
        Lab.open(terminal.port)


def test_open_enables_low_latency_mode(terminal, monkeypatch):
    settings = []
    monkeypatch.setattr(serial.Serial, "set_low_latency_mode", lambda port, on: settings.append(on))
    open_port(terminal.port, 115_200).close()
    assert settings == [True]


@pytest.mark.parametrize(
    ("is_simulator", "advice"), [(False, "load a bitstream"), (True, "the simulator is")]
)
def test_silent_port_is_reported_and_released(terminal, monkeypatch, is_simulator, advice):
    if not is_simulator:
        monkeypatch.setattr("eccsoc.protocol.link.is_pseudo_terminal", lambda _: False)
    for _ in range(2):
        with pytest.raises(LinkError, match=f"no answer from .* {advice}"):
            Lab.open(terminal.port, timeout=0.1)


def test_invalid_bytes_suggest_wrong_baud_rate(terminal):
    stop = threading.Event()

    def write_invalid_bytes():
        while not stop.wait(0.005):
            os.write(terminal.master_fd, b"\xf8\x80\0\xfe")

    thread = threading.Thread(target=write_invalid_bytes)
    thread.start()
    try:
        with pytest.raises(LinkError, match="baud rate is not 115200"):
            Lab.open(terminal.port, baud=115_200, timeout=0.5)
    finally:
        stop.set()
        thread.join()


def test_disconnection_is_reported():
    with (
        Simulator(get_preset("x25519"), "lab") as simulator,
        pytest.raises(LinkError, match="was disconnected"),
    ):
        with Lab.open(simulator.port, timeout=SIMULATOR_TIMEOUT) as lab, lab.generate_key() as key:
            os.kill(simulator.pid, signal.SIGKILL)
            key.public_key()


def create_port_info(
    device, serial_number="210319B0C665", manufacturer="Digilent", location=None, pid=0x6010
):
    return SimpleNamespace(vid=0x0403, **locals())


@pytest.mark.parametrize(
    "ports, expected",
    [
        (
            [
                create_port_info("ttyUSB10", location="1-2:1.1"),
                create_port_info("ttyUSB9", location="1-2:1.0"),
            ],
            "ttyUSB10",
        ),
        (
            [
                create_port_info("ttyUSB1", location="1-2:1.1"),
                create_port_info("ttyUSB2", "A50285BI", "FTDI", pid=0x6001),
            ],
            "ttyUSB1",
        ),
        (
            [create_port_info("cu.usbserial-210319B0C6651"), create_port_info("cu.usbserial-210319B0C6650")],
            "cu.usbserial-210319B0C6651",
        ),
        (
            [
                create_port_info("COM4", "210319B0C665B", "FTDI"),
                create_port_info("COM5", "210319B0C665A", "FTDI"),
            ],
            "COM4",
        ),
    ],
    ids=["linux", "beside another adapter", "macos", "windows"],
)
def test_find_arty_selects_second_port(monkeypatch, ports, expected):
    monkeypatch.setattr(list_ports, "comports", lambda: ports)
    assert find_arty() == expected


@pytest.mark.parametrize(
    "ports, cause",
    [
        ([create_port_info("ttyUSB1", "ib1234", "1BitSquared")], "no Arty"),
        ([create_port_info("ttyUSB1"), create_port_info("ttyUSB3", "210319C00000")], "ttyUSB1 or ttyUSB3"),
    ],
)
def test_auto_requires_exactly_one_arty(monkeypatch, ports, cause):
    monkeypatch.setattr(list_ports, "comports", lambda: ports)
    with pytest.raises(LinkError, match=cause):
        Lab.open("auto")


def test_reopener_requires_same_adapter(terminal, monkeypatch):
    def attach(serial_number):
        monkeypatch.setattr(list_ports, "comports", lambda: [create_port_info(terminal.port, serial_number)])

    attach("210319B0C665")
    with open_port("auto", 115_200) as port:
        assert get_port_location(port.port) == "usb:210319B0C665"
        assert create_reopener(terminal.port, port) is None
        reopen = create_reopener("auto", port)
    reopen().close()
    attach("210319C00000")
    with pytest.raises(LinkError, match="not been reconnected"):
        reopen()
