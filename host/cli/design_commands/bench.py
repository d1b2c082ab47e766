"""`eccsoc bench`."""

from typing import TYPE_CHECKING

import click

from ...design_file.loader import load_design
from ...gateware.design import Design
from ...gateware.presets import DEFAULT_PRESET, get_preset
from ...soc.firmware_build.apps import supports_node_app
from ..options.common import baud_option, json_option, partition_option, port_option
from ..options.param_types import DesignType
from ..options.target import Target
from ..terminal.output import print_json, print_table
from ..terminal.progress import show_task

if TYPE_CHECKING:
    from ...analysis.benchmark import Figures


@click.command()
@click.argument("designs", nargs=-1, type=DesignType(), metavar="[DESIGN]...")
@partition_option
@click.option("--wire", is_flag=True, help="Add the byte counts and times of a handshake and of echoes.")
@click.option("--synth", is_flag=True, help="Add the accelerator's area, from Yosys.")
@click.option(
    "--pnr", is_flag=True, help="Add the area, slices and clock after place and route. Takes minutes."
)
@port_option
@baud_option
@json_option
def bench(
    designs: tuple[Design, ...],
    partition: str | None,
    wire: bool,
    synth: bool,
    pnr: bool,
    port: str | None,
    baud: int,
    as_json: bool,
) -> None:
    """Measure designs: cycles, area and clock.

    Cycle counts come from running the RTL. With --port they come from a device that runs the lab app. The lab
    app and the 163-bit curves have no handshake.

    \b
    Example:
      eccsoc bench x25519 --synth
      eccsoc bench x25519 --partition software
    """
    from ...analysis.benchmark import (
        WIRE_FIELDS,
        measure_handshake_cycles,
        measure_lab_cycles,
        measure_wire_figures,
    )
    from ...device.lab import Lab
    from ...device.node import Node

    if port is not None and len(designs) > 1:
        raise click.UsageError(
            f"--port measures the device's design, so specify at most one, not {len(designs)}"
        )
    if port is not None and wire:
        raise click.UsageError("--wire measures a simulated node, so it cannot be combined with --port")
    if pnr:
        from ...boards.xc7.toolchain import require_toolchain

        require_toolchain()
    results, clocks_mhz = [], []
    for design in dict.fromkeys(designs) or [None]:
        target = Target(design, port, baud, partition)
        with show_task(f"Measuring {design.name if design else port or DEFAULT_PRESET}"):
            with target.open(Lab) as lab:
                figures: Figures = measure_lab_cycles(lab) | dict.fromkeys(
                    WIRE_FIELDS if wire else ["handshake_cycles"]
                )
            if port is None and supports_node_app((design or get_preset(DEFAULT_PRESET)).curve):
                with target.open(Node) as node:
                    figures |= (
                        measure_wire_figures(node)
                        if wire
                        else {"handshake_cycles": measure_handshake_cycles(node)}
                    )
            if synth or pnr:
                from ...boards.measure import measure_area_metrics, measure_routed_metrics

                measured_design = load_design(design or get_preset(lab.info.design), lab.info.partition)
                figures |= measure_area_metrics(measured_design)
                if pnr:
                    figures |= measure_routed_metrics(measured_design, figures["ecdh_cycles"])
        results.append(figures)
        clocks_mhz.append(lab.info.accelerator_hz / 1e6)
    if as_json:
        print_json(results)
    else:
        _print_results(results, clocks_mhz)


def _print_results(results: list["Figures"], clocks_mhz: list[float]) -> None:
    from ...analysis.benchmark import LABELS

    columns = [
        figures | {"clock_mhz": mhz, "assumed_us": figures["ecdh_cycles"] and figures["ecdh_cycles"] / mhz}
        for figures, mhz in zip(results, clocks_mhz, strict=True)
    ]
    keys = [key for key in LABELS if key in columns[0]]
    rows = [(LABELS[key], *(column[key] for column in columns)) for key in keys]
    print_table(["", *(figures["design"] for figures in results)], rows)
