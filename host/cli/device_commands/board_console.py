"""The board console of `eccsoc sim`: executes commands from standard input, and prints LED changes."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TextIO

import click

from ...soc.simulator.board import CONTROL_INDICES, SimulatedBoard
from ...soc.support.errors import ToolFailed

USAGE = "press N[+N] [SECONDS], hold N, release N, switch N on|off, temperature CELSIUS, wait SECONDS, leds"
LED_POLL_INTERVAL_S = 0.1
MAX_LINE_LENGTH = 4096


def start_board_console(board: SimulatedBoard) -> None:
    """Start the console's daemon threads, which end with the simulator of `board`, and return immediately."""
    # With SIGTTIN ignored, a terminal read in a background `eccsoc sim &` fails instead of stopping it.
    signal.signal(signal.SIGTTIN, signal.SIG_IGN)

    def run_worker(worker: Callable[[SimulatedBoard], None]) -> None:
        with suppress(ToolFailed, OSError):
            worker(board)

    for worker in _execute_input, _watch_leds:
        threading.Thread(target=run_worker, args=[worker], daemon=True).start()


def execute_command(board: SimulatedBoard, line: str) -> None:
    """Execute the command in `line` on `board`. Raise `ValueError` if it is invalid."""
    match line.lower().split():
        case []:
            pass
        case ["press", button, *seconds] if len(seconds) < 2:
            board.press(_parse_buttons(button), *map(_parse_number, seconds))
        case ["hold", button]:
            board.hold(_parse_buttons(button))
        case ["release", button]:
            board.release(_parse_buttons(button))
        case ["switch", switch, "on" | "off" as position]:
            board.set_switch(_parse_index(switch), position == "on")
        case ["temperature", celsius]:
            board.set_temperature(_parse_number(celsius))
        case ["wait", seconds]:
            board.wait(_parse_number(seconds))
        case ["leds"]:
            _print_leds(board.leds)
        case _:
            raise ValueError(f"{line.strip()!r} is not one of: {USAGE}")


def read_lines(stream: TextIO) -> Iterator[str]:
    """Yield the lines of `stream`. Stop at one longer than `MAX_LINE_LENGTH`, which may be unbounded."""
    while line := stream.readline(MAX_LINE_LENGTH + 1):
        if len(line.removesuffix("\n")) > MAX_LINE_LENGTH:
            cause = f"a line of standard input is longer than {MAX_LINE_LENGTH:,} characters"
            click.echo(f"Error: {cause}, so the rest of the input is ignored", err=True)
            return
        yield line


def _execute_input(board: SimulatedBoard) -> None:
    if sys.stdin is None:
        return
    # Open the descriptor again: this thread would hold the lock of `sys.stdin` during interpreter shutdown.
    with open(0, encoding="utf-8-sig", errors="replace", closefd=False) as lines:
        for line in read_lines(lines):
            try:
                execute_command(board, line)
            except ValueError as error:
                click.echo(f"Error: {error}", err=True)


def _watch_leds(board: SimulatedBoard) -> None:
    printed_mask = 0
    while True:
        time.sleep(LED_POLL_INTERVAL_S)
        if (led_mask := board.leds) != printed_mask:
            _print_leds(printed_mask := led_mask)


def _print_leds(led_mask: int) -> None:
    click.echo(
        "  ".join(
            f"LD{index} {'on ' if led_mask >> index & 1 else 'off'}" for index in CONTROL_INDICES
        ).rstrip(),
        err=True,
    )


def _parse_buttons(word: str) -> list[int]:
    """Return the button indexes in `word`, which `+` separates."""
    return [_parse_index(name) for name in word.split("+")]


def _parse_index(word: str) -> int:
    """Return the index in `word`, which is a number or a silkscreen label such as `btn0` or `sw3`."""
    digits = word.removeprefix("btn").removeprefix("sw")
    if not digits.isdecimal():
        raise ValueError(f"{word!r} is not a number from 0 to {CONTROL_INDICES[-1]}")
    return int(digits)


def _parse_number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        raise ValueError(f"{word!r} is not a number, such as 2 or 21.5") from None
