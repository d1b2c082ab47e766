"""The Amaranth components as Verilog files, from the cache. Amaranth is imported only on a cache miss."""

from pathlib import Path

from ...gateware.design import Design
from ..cache_inputs import get_gateware_inputs
from ..support.cache import build_cached

SECURE_FLASH_MODULE = "eccsoc_secure_flash"


def generate_accelerator_file(design: Design) -> Path:
    """Return the path of the Verilog for `design`'s accelerator."""

    def write_verilog(output_directory: Path) -> None:
        from ...gateware.codegen.verilog import generate_accelerator_verilog

        (output_directory / "accelerator.v").write_text(generate_accelerator_verilog(design))

    description = f"Generating the {design.name} accelerator"
    directory = build_cached("accelerator", description, get_gateware_inputs(design), write_verilog)
    return directory / "accelerator.v"


def generate_arx_file() -> Path:
    """Return the path of the ARX unit's Verilog."""

    def write_verilog(output_directory: Path) -> None:
        from ...gateware.codegen.verilog import generate_arx_verilog

        (output_directory / "arx.v").write_text(generate_arx_verilog())

    return build_cached("arx", "Generating the ARX unit", get_gateware_inputs(), write_verilog) / "arx.v"


def generate_secure_flash_file(design: Design) -> Path:
    """Return the path of the secure flash controller's Verilog for `design`'s curve and partition."""

    def write_verilog(output_directory: Path) -> None:
        from ...gateware.codegen.verilog import generate_component_verilog
        from ...gateware.secure_flash.controller import SecureFlashController

        verilog = generate_component_verilog(SecureFlashController(design), SECURE_FLASH_MODULE)
        (output_directory / "secure_flash.v").write_text(verilog)

    inputs = [*get_gateware_inputs(), design.curve.name, design.partition, SECURE_FLASH_MODULE]
    directory = build_cached("secure_flash", "Generating the secure flash controller", inputs, write_verilog)
    return directory / "secure_flash.v"
