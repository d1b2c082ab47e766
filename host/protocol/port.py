"""Finds and opens the serial port."""

import errno
import os
import re
from collections.abc import Callable
from contextlib import suppress

import serial
from serial.tools import list_ports

from ..errors import LinkError

AUTO = "auto"
_PSEUDO_TERMINAL = re.compile(r"/dev/(pts/|ttys)\d+")
_FT2232H_USB_ID = (0x0403, 0x6010)


def is_pseudo_terminal(name: str) -> bool:
    """Return whether the port `name` is a pseudo-terminal, as a simulator's always is and a board's never."""
    return bool(_PSEUDO_TERMINAL.fullmatch(name))


def open_port(name: str, baud: int) -> serial.Serial:
    """Open the port `name` exclusively at `baud`. The name "auto" selects the only attached Arty."""
    # In POSIX, a baud rate of zero hangs up the line.
    if baud <= 0:
        raise LinkError(f"cannot open {name}: the baud rate must be above 0, not {baud}")
    if name.lower() == AUTO:
        name = find_arty()
    try:
        port = serial.Serial(name, baud, exclusive=True)
    except serial.SerialException as error:
        raise LinkError(f"cannot open {name}: {_describe_open_error(error, name)}") from None
    except (ValueError, OverflowError):
        raise LinkError(f"cannot open {name}: it does not support {baud} baud") from None
    # FTDI's driver otherwise buffers bytes for 16 ms. Only a physical port on Linux has this setting.
    with suppress(AttributeError, NotImplementedError, ValueError):
        port.set_low_latency_mode(True)
    return port


def create_reopener(name: str, port: serial.Serial) -> Callable[[], serial.Serial] | None:
    """Return a function that reopens `name` after a disconnection, or None for a pseudo-terminal.

    The function raises `LinkError` unless `name` still refers to the adapter of `port`.
    """
    # A new terminal window may reuse the name of a simulator that has exited.
    if is_pseudo_terminal(name):
        return None
    location = get_port_location(str(port.port))

    def reopen() -> serial.Serial:
        port_name = find_arty() if name.lower() == AUTO else name
        if get_port_location(port_name) != location:
            raise LinkError(f"the board has not been reconnected to {port_name}; reconnect it")
        return open_port(port_name, port.baudrate)

    return reopen


def get_port_location(name: str) -> str:
    """Return the USB serial number of the port `name`, or else `name`. Neither depends on the node's key."""
    device = os.path.realpath(name)
    serial_numbers = (port.serial_number for port in list_ports.comports() if port.device in (name, device))
    return next((f"usb:{number}" for number in serial_numbers if number), name)


def find_arty() -> str:
    """Return the UART port of the attached Arty. Raise `LinkError` unless there is exactly one."""
    # Windows reports the chip's manufacturer instead, but Digilent's serial numbers start with 210.
    ports = [
        port
        for port in list_ports.comports()
        if (port.vid, port.pid) == _FT2232H_USB_ID
        and ("Digilent" in (port.manufacturer or "") or (port.serial_number or "").startswith("210"))
    ]
    # Each board's last port is its UART. Windows adds A or B to the 12 digits of the serial number.
    ports.sort(key=lambda port: (port.serial_number or "", port.location or "", port.device))
    uart_by_board = {(port.serial_number or "")[:12]: port.device for port in ports}
    if not uart_by_board:
        raise LinkError("no Arty is attached; check that its USB cable carries data, or name the port")
    if len(uart_by_board) > 1:
        raise LinkError(
            f"{len(uart_by_board)} boards are attached; name the port: {' or '.join(uart_by_board.values())}"
        )
    return uart_by_board.popitem()[1]


def find_jtag_serial_number(name: str) -> str | None:
    """Return the USB serial number that selects the FT2232H of the port `name`, whose other channel is JTAG.

    Return None if there is no choice to make. Raise `LinkError` if another adapter could be selected.
    """
    ports = [port for port in list_ports.comports() if (port.vid, port.pid) == _FT2232H_USB_ID]
    if not ports:
        return None
    aliases = os.path.normcase(name), os.path.normcase(os.path.realpath(name))
    selected = next((port for port in ports if os.path.normcase(port.device) in aliases), None)
    if selected is None:
        devices = ", ".join(sorted(port.device for port in ports))
        raise LinkError(
            f"{name} is not a port of an attached FT2232H, so nothing was written; they are {devices}"
        )
    # A location is the USB path, a colon and the interface. Without a serial number, every adapter matches.
    usb_paths = {
        port.location.partition(":")[0]
        for port in ports
        if port.location and (not selected.serial_number or port.serial_number == selected.serial_number)
    }
    if len(usb_paths) > 1:
        raise LinkError(
            f"the FT2232H of {name} has no unique serial number, so nothing was written; unplug the others"
        )
    # Windows appends the channel's letter to the 12 digits of Digilent's serial number.
    return re.sub(r"^(210\w{9})[AB]$", r"\1", selected.serial_number or "") or None


def _describe_open_error(error: serial.SerialException, name: str) -> str:
    """Return the cause of `error`, from opening the port `name`, with its remedy."""
    match error.errno:
        case errno.ENOENT if is_pseudo_terminal(name):
            return "there is no such port; start `eccsoc sim`, and use the port that it prints"
        case errno.ENOENT:
            return "there is no such port; connect the board, or use `--port auto` to find it"
        case errno.EACCES | errno.EPERM:
            return "permission denied; run `sudo usermod -aG dialout $USER`, then log in again"
        case errno.EAGAIN | errno.EBUSY:
            return "another program has it open"
        case None:
            return "it is not a serial port" if "Could not configure" in str(error) else str(error)
        case number:
            return os.strerror(number).lower()
