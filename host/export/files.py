"""The set of files in an export."""

from pathlib import Path

from ..design_file.writer import format_design_file
from ..gateware.accelerator.registers import MAP_BYTES
from ..gateware.codegen.register_page import generate_register_page
from ..gateware.codegen.verilog import (
    ACCELERATOR_MODULE,
    ENTROPY_SOURCE_MODULE,
    generate_entropy_source_verilog,
)
from ..gateware.design import Design
from ..gateware.errors import DesignError
from .driver import generate_driver_files
from .svd import generate_svd
from .testbench import generate_testbench
from .verilog import generate_portable_verilog


def check_exportable(design: Design, base_address: int) -> None:
    """Raise `DesignError` unless `design` can be exported at `base_address`."""
    if design.partition != "dedicated":
        raise DesignError(
            f'partition must be "dedicated" to export, not "{design.partition}": the other partitions keep '
            "keys in the CPU, and are built for comparison only"
        )
    if base_address not in range(0, 1 << 32, MAP_BYTES):
        raise DesignError(
            f"the base address must be a multiple of {MAP_BYTES:#x} below 2^32, not {base_address:#x}"
        )


def generate_export_files(design: Design, base_address: int) -> dict[str, str]:
    """Return the text of each file of an export of `design` at `base_address`, by relative path."""
    check_exportable(design, base_address)
    return {
        f"{ACCELERATOR_MODULE}.v": generate_portable_verilog(design),
        "eccsoc_testbench.v": generate_testbench(design),
        "eccsoc.svd": generate_svd(design, base_address),
        "eccsoc.toml": format_design_file(design),
        "eccsoc.md": Path(__file__).with_name("guide.md").read_text() + "\n" + generate_register_page(),
        **{f"driver/{name}": text for name, text in generate_driver_files(design, base_address).items()},
        f"xilinx/{ENTROPY_SOURCE_MODULE}.v": generate_entropy_source_verilog(),
    }
