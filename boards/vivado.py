"""Writes the SoC as a Vivado project, and builds it if Vivado is installed."""

import re
from pathlib import Path

from ..gateware.design import Design
from ..soc.clocks import BAUD
from ..soc.firmware_build.apps import AppSpecifier, resolve_app
from ..soc.firmware_build.images import build_firmware
from ..soc.support.progress import report_step
from .build import copy_files, prepare_output
from .catalog import Board
from .pll import resolve_clock_mhz
from .project import PROJECT_NAME, generate_project
from .rom import set_accelerator_clock, write_image
from .xc7.bitstream.assembly import check_part
from .xc7.toolchain import VIVADO

#: Tcl for the synthesized design. `set_clock_groups` would override these bounds, so the XDC must have none.
CROSSING_CONSTRAINTS = """\
# The crossing's data registers are read one destination clock period after their toggle, at the earliest.
set sys_clock [get_clocks -of_objects [get_nets sys_clk]]
set core_clock [get_clocks -of_objects [get_nets core_clk]]
set_max_delay -datapath_only -from $sys_clock -to $core_clock [get_property PERIOD $core_clock]
set_max_delay -datapath_only -from $core_clock -to $sys_clock [get_property PERIOD $sys_clock]

# A synchronizer's last stage is a module port, so its attribute in the Verilog is on the port's declaration.
foreach pattern {*_sync/stage?_reg */sampler*/stage?_reg} {
    set cells [get_cells -hierarchical -filter "NAME =~ $pattern"]
    if {[llength $cells] == 0} {
        error "no synchronizer matches the pattern $pattern"
    }
    set_property ASYNC_REG TRUE $cells
}
"""

#: Tcl for the routed design. Vivado by itself writes a bitstream that misses timing.
TIMING_CHECK = """\
foreach check {setup hold} {
    set slack_ns [get_property SLACK [get_timing_paths -$check]]
    if {![string is double -strict $slack_ns] || $slack_ns < 0} {
        error "timing is not met: the worst $check slack is '$slack_ns' ns"
    }
}
"""


def build_with_vivado(
    design: Design, board: Board, *, app: AppSpecifier = "node", baud: int = BAUD, output_directory: Path
) -> Path:
    """Write the project, and return the bitstream's path, or the Tcl script's if Vivado is not installed."""
    bitstream = prepare_output(output_directory)
    app = resolve_app(design, app)
    project, firmware = generate_project(design, board, baud), build_firmware(design, app)
    copy_files(project.iterdir(), output_directory)
    write_image(output_directory, set_accelerator_clock(firmware, resolve_clock_mhz(design.clock_mhz)))
    script = output_directory / f"{PROJECT_NAME}.tcl"
    _add_timing_commands(script)
    if not VIVADO.find():
        return script
    with report_step("Running Vivado"):
        VIVADO.run(
            "-mode",
            "batch",
            "-source",
            script.name,
            cwd=output_directory,
            log=output_directory / "vivado-output.log",
        )
    check_part(bitstream, board)
    return bitstream


def _add_timing_commands(script: Path) -> None:
    """Insert `CROSSING_CONSTRAINTS` and `TIMING_CHECK` into LiteX's Tcl `script`."""
    text = script.read_text()
    for next_command, commands in ("opt_design", CROSSING_CONSTRAINTS), ("write_bitstream", TIMING_CHECK):
        before, after = re.split(rf"^(?={next_command} )", text, flags=re.MULTILINE)
        text = f"{before}{commands}\n{after}"
    script.write_text(text)
