"""The SoC. The simulator and the boards differ only in its constructor's arguments, and share firmware."""

import logging
import re
from collections.abc import Sequence
from importlib.metadata import version

from litex.build.generic_platform import GenericPlatform
from litex.soc.integration import export
from litex.soc.integration.soc import SoCRegion
from litex.soc.integration.soc_core import SoCCore
from litex.soc.interconnect import wishbone
from migen import Module, Record, Signal

from ..gateware.design import Design
from .clocks import CPU_HZ
from .cpu import ProtectionPorts, generate_cpu_file
from .peripherals.accelerator import Accelerator
from .peripherals.arx import Arx
from .peripherals.base import Peripheral
from .peripherals.erase_gesture import EraseGesture
from .peripherals.leds import StatusLEDs
from .peripherals.memory_protection import MemoryProtection
from .peripherals.pins import APP_REGISTER_BYTES, AppPins
from .peripherals.secure_flash import SecureFlash
from .peripherals.timer import MillisecondTimer
from .peripherals.uart import BufferedUART
from .peripherals.wishbone_ports import REGISTER_WINDOW_BYTES

ROM_BYTES = 64 * 1024
SRAM_BYTES = 32 * 1024
#: The firmware's stack has a separate RAM with unmapped addresses below it, so that an overflow traps.
STACK_BASE, STACK_BYTES = 0x2000_0000, 4 * 1024
#: The CPU does not cache addresses from here up.
ECC_BASE = 0x8000_0000
ARX_BASE = 0x9000_0000
SECURE_FLASH_BASE = 0xD000_0000


def strip_comments(text: str) -> str:
    """Remove LiteX's comments from `text`. Their date, commit and unordered list would change cache keys."""
    return re.sub(r"(?ms)^//[^\n]*\n|^/\*.*?\*/\n", "", text)


class System(SoCCore):
    """A VexRiscv CPU with its memories, its memory protection unit and the peripherals.

    `crg` provides the clock domains `sys`, at `CPU_HZ`, and `core`. `phy` is a LiteX UART PHY.
    `entropy_source` has the signals `valid` and `sample`, in `core`. These three and `pins` become
    submodules. `leds` is four bits wide, `flash` has the SPI flash's pins, and `rom` is the firmware's words.
    """

    def __init__(
        self,
        platform: GenericPlatform,
        design: Design,
        *,
        crg: Module,
        phy: Module,
        entropy_source: Module,
        leds: Signal,
        pins: AppPins,
        flash: Record,
        rom: Sequence[int],
    ) -> None:
        # LiteX enables verbose logging for the entire process if the root logger has no handler.
        null_handler = logging.NullHandler()
        logging.root.addHandler(null_handler)
        super().__init__(
            platform,
            CPU_HZ,
            cpu_type="vexriscv",
            cpu_variant="full",
            integrated_rom_size=ROM_BYTES,
            integrated_rom_init=[*rom, *[0] * (ROM_BYTES // 4 - len(rom))],
            integrated_sram_size=SRAM_BYTES,
            # A cache line then fills in 9 cycles instead of 16.
            bus_bursting=True,
            # A bus timeout would lengthen the acknowledge and read paths, which are critical.
            bus_timeout=None,
            with_ctrl=False,
            with_timer=False,
            with_uart=False,
        )
        logging.root.removeHandler(null_handler)
        self.cpu.use_external_variant(str(generate_cpu_file()))
        self.crg, self.phy, self.entropy_source = crg, phy, entropy_source
        self._design = design
        self.peripherals: list[Peripheral] = []

        accelerator, timer = Accelerator(entropy_source), MillisecondTimer()
        erase_gesture = EraseGesture(pins, timer.tick)
        secure_flash = SecureFlash(flash, accelerator.bus, erase_gesture.completed)
        self.add_peripheral("uart", BufferedUART(phy))
        self.add_peripheral("ecc", accelerator, origin=ECC_BASE, bus=secure_flash.accelerator_proxy)
        self.add_peripheral("timer", timer)
        self.add_peripheral("leds", StatusLEDs(leds, accelerator.busy))
        self.add_peripheral("pins", pins)
        self.add_peripheral("erase_gesture", erase_gesture)
        self.add_peripheral("secure_flash", secure_flash, origin=SECURE_FLASH_BASE)
        self.add_peripheral("arx", Arx(), origin=ARX_BASE)

        self.add_ram("stack", STACK_BASE, STACK_BYTES)
        for region in self.bus.regions.values():
            _use_partial_decoder(region)
        self._add_memory_protection()
        self.add_constant("ECCSOC_VERSION", version("eccsoc"))

    def add_peripheral(
        self, name: str, peripheral: Peripheral, *, origin: int | None = None, bus: wishbone.Interface = None
    ) -> None:
        """Add `peripheral` as the submodule `name`, with its Verilog, CSRs, bus slave and interrupt.

        CSR pages and interrupt lines are numbered in the order of the calls, so a board's additional CSRs
        cannot move them. With `origin`, `peripheral.bus` is mapped at that address, or `bus` if another
        module mediates the accesses.
        """
        self.add_module(name, peripheral)
        self.peripherals.append(peripheral)
        for file in peripheral.generate_verilog_files(self._design):
            self.platform.add_source(str(file))
        if peripheral.get_csrs():
            self.csr.add(name)
        if origin is not None:
            region = SoCRegion(origin, REGISTER_WINDOW_BYTES, cached=False)
            self.bus.add_slave(name, peripheral.bus if bus is None else bus, region)
        if peripheral.irq is not None:
            self._add_level_interrupt(name, peripheral.irq)

    def _add_memory_protection(self) -> None:
        """Add the memory protection unit. It denies access to every region that is added after it."""
        self.csr.add("protection")
        ports, regions = ProtectionPorts(), dict(self.bus.regions)
        self.cpu.cpu_params.update(ports.get_instance_arguments())
        page_bytes = self.csr.paging
        origins = {name: self.mem_map["csr"] + page * page_bytes for name, page in self.csr.locs.items()}
        self.protection = MemoryProtection(
            ports,
            rom=regions.pop("rom"),
            ram=regions.pop("sram"),
            pins=SoCRegion(origins["pins"], APP_REGISTER_BYTES),
            other_regions=[
                *regions.values(),
                *(SoCRegion(origin, page_bytes) for origin in origins.values()),
            ],
        )

    def _add_level_interrupt(self, name: str, level: Signal) -> None:
        """Connect `level` directly to the CPU, which has an interrupt mask, without LiteX's event manager."""
        self.irq.add(name)
        line = self.irq.locs[name]
        # LiteX's dict is a class attribute, so changing it in place would affect the next SoC.
        self.cpu.interrupts = self.cpu.interrupts | {name: line}
        self.comb += self.cpu.interrupt[line].eq(level)
        self.add_constant(f"{name}_INTERRUPT", line)

    def add_csr_bridge(self, name: str, origin: int, register: bool) -> None:
        # Without the register, one path would run from the CPU through two decoders to the UART's block RAM.
        super().add_csr_bridge(name, origin, register=True)

    def generate_firmware_headers(self) -> dict[str, str]:
        """Return the C headers and the linker's memory regions for the firmware, by file name."""
        self.finalize()
        litex_headers = {
            "csr.h": export.get_csr_header(self.csr.regions, self.constants, self.mem_map["csr"]),
            "soc.h": export.get_soc_header(self.constants),
            "mem.h": export.get_mem_header(self.bus.regions),
            "regions.ld": export.get_linker_regions(self.bus.regions),
        }
        headers = {name: strip_comments(text) for name, text in litex_headers.items()}
        for peripheral in self.peripherals:
            headers |= peripheral.generate_c_headers(self._design)
        return headers


def _use_partial_decoder(region: SoCRegion) -> None:
    """Select `region` by the top four address bits, which puts one LUT before a RAM's write enable.

    `MemoryProtection` decodes the other bits a pipeline stage earlier, so no alias reaches the bus.
    """
    region.decoder = lambda _: lambda address: address[-4:] == region.origin >> 28
