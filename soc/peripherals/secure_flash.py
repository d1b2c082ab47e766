"""The secure flash controller as a LiteX peripheral."""

from pathlib import Path

from litex.soc.interconnect import wishbone
from migen import Instance, Record, Signal

from ...gateware.codegen.register_headers import generate_peripheral_headers
from ...gateware.design import Design
from ...gateware.secure_flash.registers import REGISTER_MAP, SECTOR_WORDS
from .base import Peripheral
from .verilog import SECURE_FLASH_MODULE, generate_secure_flash_file
from .wishbone_ports import get_bus_ports, get_slave_ports

#: The flash chip's pins, as litex-boards names them.
FLASH_PINS = ("cs_n", "clk", "mosi", "miso")


class SecureFlash(Peripheral):
    """`bus` has the controller's registers. `accelerator_proxy` is the CPU's only path to `accelerator_bus`.

    `pads` has the `FLASH_PINS`. A pulse on `erase_gesture` unlocks the identity.
    """

    def __init__(self, pads: Record, accelerator_bus: wishbone.Interface, erase_gesture: Signal) -> None:
        self.bus, self.accelerator_proxy = wishbone.Interface(), wishbone.Interface()
        self._pads = {name: getattr(pads, name) for name in FLASH_PINS}
        # Only the simulator's flash model drives it.
        self._blank_word_count = Signal(max=SECTOR_WORDS, name_override="flash_blank_word_count")
        self.instance = Instance(
            SECURE_FLASH_MODULE,
            i_erase_gesture=erase_gesture,
            i_blank_word_count=self._blank_word_count,
            **get_slave_ports(self.bus),
            **get_bus_ports(self.accelerator_proxy, "cpu"),
            **get_bus_ports(accelerator_bus, "ecc", is_master=True),
            **{f"{'i' if name == 'miso' else 'o'}_flash_{name}": pad for name, pad in self._pads.items()},
        )

    def generate_verilog_files(self, design: Design) -> list[Path]:
        return [generate_secure_flash_file(design)]

    def generate_c_headers(self, design: Design) -> dict[str, str]:
        return generate_peripheral_headers(REGISTER_MAP)

    def connect_simulator(self, skip_ms: Signal) -> dict[str, Signal]:
        ports = {f"flash_{name}": pad for name, pad in self._pads.items()}
        return ports | {"flash_blank_word_count": self._blank_word_count}
