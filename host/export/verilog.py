"""The accelerator's Verilog, adapted for third-party simulators and linters."""

import re
from pathlib import Path

from ..gateware.codegen.verilog import generate_accelerator_verilog
from ..gateware.design import Design
from ..soc.cache_inputs import get_gateware_inputs
from ..soc.support.cache import build_cached

#: Verilator warnings that are harmless in generated code. Amaranth has fixed every width, and assigns a
#: default before every `case`. It declares a zero-width port as [-1:0], and leaves it unconnected.
WAIVED_WARNINGS = ("CASEINCOMPLETE", "DECLFILENAME", "LITENDIAN", "PINMISSING", "UNDRIVEN", "UNUSED", "WIDTH")


def generate_standalone_core(design: Design) -> Path:
    """Return the cached Verilog of `design`'s accelerator, with a crossing by which `rst` wipes the keys."""

    def generate(output_directory: Path) -> None:
        (output_directory / "accelerator.v").write_text(
            generate_accelerator_verilog(design, propagate_reset=True)
        )

    description = f"Generating the {design.name} accelerator"
    return build_cached("standalone", description, get_gateware_inputs(design), generate) / "accelerator.v"


def generate_portable_verilog(design: Design) -> str:
    """Return the standalone Verilog of `design`, with lint waivers and valid as SystemVerilog too."""
    text = generate_standalone_core(design).read_text()
    # Yosys triggers each `always @*` by changing a variable at time 0. In SystemVerilog a declaration's
    # initial value is not an event, so those blocks would stay undefined.
    text = re.sub(r"reg (\\\$auto\$verilog_backend\S+) += 0;", r"reg \1 ; initial \1  = 0;", text)
    waivers = "".join(f"/* verilator lint_off {warning} */\n" for warning in WAIVED_WARNINGS)
    return f"/* verilator lint_save */\n{waivers}{text}/* verilator lint_restore */\n"
