"""The accelerator as a LiteX peripheral."""

from pathlib import Path

from litex.soc.interconnect import wishbone
from migen import ClockSignal, Instance, Module, ResetSignal, Signal

from ...gateware.codegen.driver_headers import generate_driver_headers
from ...gateware.codegen.verilog import ACCELERATOR_MODULE
from ...gateware.design import Design
from .base import Peripheral
from .verilog import generate_accelerator_file
from .wishbone_ports import get_slave_ports


class Accelerator(Peripheral):
    """`bus`, `irq` and `busy` are in the `sys` domain. `entropy_source.valid` and `.sample` are in `core`."""

    def __init__(self, entropy_source: Module) -> None:
        self.bus = wishbone.Interface()
        self.irq = Signal()
        self.busy = Signal()
        self.instance = Instance(
            ACCELERATOR_MODULE,
            i_core_clk=ClockSignal("core"),
            i_core_rst=ResetSignal("core"),
            **get_slave_ports(self.bus),
            o_irq=self.irq,
            o_busy=self.busy,
            i_noise_valid=entropy_source.valid,
            i_noise_sample=entropy_source.sample,
        )

    def generate_verilog_files(self, design: Design) -> list[Path]:
        return [generate_accelerator_file(design)]

    def generate_c_headers(self, design: Design) -> dict[str, str]:
        return generate_driver_headers(design)
