"""The ARX unit as a LiteX peripheral."""

from pathlib import Path

from litex.soc.interconnect import wishbone
from migen import Instance

from ...gateware.codegen.register_headers import generate_peripheral_headers
from ...gateware.codegen.verilog import ARX_MODULE
from ...gateware.design import Design
from ...gateware.hash.arx_registers import REGISTER_MAP
from .base import Peripheral
from .verilog import generate_arx_file
from .wishbone_ports import get_slave_ports


class Arx(Peripheral):
    def __init__(self) -> None:
        self.bus = wishbone.Interface()
        self.instance = Instance(ARX_MODULE, **get_slave_ports(self.bus))

    def generate_verilog_files(self, design: Design) -> list[Path]:
        return [generate_arx_file()]

    def generate_c_headers(self, design: Design) -> dict[str, str]:
        return generate_peripheral_headers(REGISTER_MAP)
