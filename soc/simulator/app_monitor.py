"""Reports the source line at which a simulated app has crashed, or has been running for a long time."""

import logging
import time
from typing import BinaryIO

from ..firmware_build.elf import SourceLocator, read_symbols
from ..firmware_build.images import Firmware

#: Seconds of real time in one handler before the first report of its location, and between later ones.
FIRST_REPORT_S, REPORT_INTERVAL_S = 10.0, 60.0
#: The app counts as running for this many seconds after a sample. Samples come several times a second.
_SAMPLE_LIFETIME_S = 10.0

_logger = logging.getLogger("eccsoc")


class AppMonitor:
    """Reads the lines that harness/testbench.v prints about the user's app in `firmware`."""

    def __init__(self, firmware: Firmware) -> None:
        self._locator = SourceLocator(firmware.app_elf)
        symbols = read_symbols(firmware.elf)
        #: The addresses that the testbench watches.
        self.plusargs = {"app_entry": symbols["app_code_start"], "crash_report": symbols["crash_report"]}
        self._last_sample_time = float("-inf")
        self._handler_index: int | None = None
        self._handler_start_time = self._next_report_s = 0.0
        self._last_user_address: int | None = None

    def is_app_running(self) -> bool:
        """Return whether a long handler is running, which the node's watchdog will end if it must."""
        return time.monotonic() - self._last_sample_time < _SAMPLE_LIFETIME_S

    def find_source_line(self, program_counter: int, return_address: int) -> str | None:
        """Return "FILE:LINE in FUNCTION", or None if neither address is in the user's code."""
        address = self._locator.find_user_address(program_counter, return_address)
        return None if address is None else self._locator.describe_address(address)

    def read_events(self, stream: BinaryIO) -> None:
        """Handle each line of `stream` until the simulator ends, and close it."""
        with stream:
            for line in stream:
                match line.split():
                    case [b"running", *numbers]:
                        self._on_sample(*map(int, numbers))
                    case [b"crash", _, *numbers]:
                        if source_line := self.find_source_line(*map(int, numbers)):
                            _logger.warning("The app crashed at %s", source_line)

    def _on_sample(self, handler_index: int, program_counter: int, return_address: int) -> None:
        now = self._last_sample_time = time.monotonic()
        if handler_index != self._handler_index:
            self._handler_index, self._handler_start_time = handler_index, now
            self._next_report_s, self._last_user_address = FIRST_REPORT_S, None
        address = self._locator.find_user_address(program_counter, return_address)
        self._last_user_address = address or self._last_user_address
        elapsed_s = now - self._handler_start_time
        if elapsed_s >= self._next_report_s:
            self._next_report_s += REPORT_INTERVAL_S
            _logger.warning(
                "The app has been in one handler for %.0f s, and is at %s. The watchdog ends a handler after "
                "2 s of the node's time, which takes minutes to simulate",
                elapsed_s,
                self._locator.describe_address(self._last_user_address or program_counter),
            )
