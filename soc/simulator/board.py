"""Controls the simulated board: its buttons, switches and LEDs, and the temperature at a Pmod TMP2."""

import socket
import struct
import threading
from collections.abc import Iterable

from ..support.errors import ToolFailed

#: The numbers of the buttons, of the switches and of the LEDs.
CONTROL_INDICES = range(4)
#: The ADT7420's range and resolution.
MIN_CELSIUS, MAX_CELSIUS, STEPS_PER_DEGREE = -40, 150, 128
MAX_WAIT_S = 86_400
#: The delay after a press, so that the firmware's debouncing does not discard the next one.
_DEBOUNCE_DELAY_MS = 50

#: `BoardControl::Request` in harness/board_control.h.
_REQUEST = struct.Struct("=BBhI")


class SimulatedBoard:
    """Buttons, switches and LEDs are numbered from 0 to 3. Each call returns once the node has reacted.

    `button` is one number, or several that change together: `press((0, 3), seconds=10)` erases the node.
    """

    def __init__(self, control_socket: socket.socket) -> None:
        self._socket = control_socket
        self._lock = threading.Lock()
        self._buttons: set[int] = set()
        self._switches: set[int] = set()
        self._celsius = 25.0

    def hold(self, button: int | Iterable[int]) -> None:
        self._buttons |= _parse_buttons(button)
        self._send_state()

    def release(self, button: int | Iterable[int]) -> None:
        self._buttons -= _parse_buttons(button)
        self._send_state()

    def press(self, button: int | Iterable[int], seconds: float = 0.1) -> None:
        """Hold `button` for `seconds` of simulated time, and release it."""
        duration_ms, buttons = _convert_to_ms(seconds), _parse_buttons(button)
        self.hold(buttons)
        self._send_state(duration_ms)
        self.release(buttons)
        self._send_state(_DEBOUNCE_DELAY_MS)

    def set_switch(self, switch: int, on: bool) -> None:
        changed = {_check_index("switch", switch)}
        self._switches = self._switches | changed if on else self._switches - changed
        self._send_state()

    def set_temperature(self, celsius: float) -> None:
        """Set the temperature that the sensor reports after its next conversion. It is initially 25 °C."""
        if not MIN_CELSIUS <= celsius <= MAX_CELSIUS:
            raise ValueError(f"the sensor measures from {MIN_CELSIUS} to {MAX_CELSIUS} °C, not {celsius}")
        self._celsius = celsius
        self._send_state()

    def wait(self, seconds: float) -> None:
        """Advance simulated time by `seconds`. The time in which the CPU sleeps takes no real time."""
        self._send_state(_convert_to_ms(seconds))

    @property
    def leds(self) -> int:
        """The app's LEDs, or the erase gesture's countdown, with LD0 in bit 0."""
        return self._send_state()

    def _send_state(self, wait_ms: int = 0) -> int:
        """Apply the inputs, advance simulated time by `wait_ms`, and return the LED mask."""
        with self._lock:
            masks = (sum(1 << index for index in indices) for indices in (self._buttons, self._switches))
            try:
                self._socket.sendall(_REQUEST.pack(*masks, round(self._celsius * STEPS_PER_DEGREE), wait_ms))
                (led_mask,) = self._socket.recv(1)
            except (OSError, ValueError):
                raise ToolFailed("the simulator has ended") from None
            return led_mask


def _parse_buttons(button: int | Iterable[int]) -> set[int]:
    indices = button if isinstance(button, Iterable) and not isinstance(button, str) else [button]
    return {_check_index("button", index) for index in indices}


def _check_index(kind: str, index: int) -> int:
    if index not in CONTROL_INDICES:
        raise ValueError(f"a {kind}'s number is from 0 to {CONTROL_INDICES[-1]}, not {index!r}")
    return index


def _convert_to_ms(seconds: float) -> int:
    if not 0 <= seconds <= MAX_WAIT_S:
        raise ValueError(f"a wait is from 0 to {MAX_WAIT_S:,} seconds, not {seconds}")
    return round(1000 * seconds)
