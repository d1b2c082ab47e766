"""Writes a routed design's delays in the Standard Delay Format."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..cells import Cell
from ..device import Device
from .analysis import build_timing_model
from .cell_delays import CellTiming, load_cell_library
from .graph import Pin
from .routes import get_slice_type
from .sdf import FAST_MIN, SLOW_MAX, Delay


def write_sdf(cells: Mapping[str, Cell], device: Device, database: Path, path: Path) -> None:
    """Write the delays of the routed `cells` to `path`, from the fast minimum to the slow maximum."""
    model, library = build_timing_model(cells, device, database), load_cell_library(database)
    lines = ['(DELAYFILE (SDFVERSION "3.0") (DIVIDER /) (TIMESCALE 1ns)']
    lines += ['(CELL (CELLTYPE "top") (INSTANCE)', "(DELAY (ABSOLUTE"]
    lines += [
        f"(INTERCONNECT {_format_pin(driver)} {_format_pin(sink)} {_format_delay(delay)})"
        for (driver, sink), delay in zip(
            model.graph.connections, model.connection_delays.tolist(), strict=True
        )
    ]
    lines.append(")))")
    for cell in cells.values():
        lines.append(f'(CELL (CELLTYPE "{cell.kind}") (INSTANCE {_escape_name(cell.name)})')
        lines += _format_cell(library.get_timing(cell, get_slice_type(device, cell)))
        lines.append(")")
    path.write_text("\n".join([*lines, ")", ""]))


def _format_cell(timing: CellTiming) -> Iterator[str]:
    paths = dict(timing.launches)
    for (start, end), delay in timing.paths.items():
        if ">" in end:
            paths |= {(start, port): delay for point, port in timing.paths if point == end}
        elif ">" not in start:
            paths[start, end] = delay
    if paths:
        yield "(DELAY (ABSOLUTE"
        yield from (f"(IOPATH {start} {end} {_format_delay(delay)})" for (start, end), delay in paths.items())
        yield "))"
    if timing.checks:
        yield "(TIMINGCHECK"
        for port, check in timing.checks.items():
            yield f"(SETUP {port} (posedge {check.clock_port}) ({check.setup_ns:.3f}))"
            hold_times = f"{check.fast_hold_ns:.3f}::{check.slow_hold_ns:.3f}"
            yield f"(HOLD {port} (posedge {check.clock_port}) ({hold_times}))"
        yield ")"


def _format_delay(delay: Delay) -> str:
    return f"({delay[FAST_MIN]:.3f}::{delay[SLOW_MAX]:.3f})"


def _format_pin(pin: Pin) -> str:
    return f"{_escape_name(pin[0])}/{pin[1]}"


def _escape_name(name: str) -> str:
    return re.sub(r"\W", r"\\\g<0>", name)
