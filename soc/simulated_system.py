"""The SoC's top level for simulation, with the ports that simulator/harness/testbench.v connects."""

import re
from pathlib import Path

from litex.build.generic_platform import GenericPlatform
from litex.gen import LiteXModule
from litex.soc.cores.uart import UARTInterface
from migen import ClockDomain, Record, Signal

from ..gateware.design import Design
from .peripherals.pins import AppPins
from .peripherals.secure_flash import FLASH_PINS
from .system import System, strip_comments


class _ClockDomains(LiteXModule):
    def __init__(self) -> None:
        self.cd_sys = ClockDomain()
        self.cd_core = ClockDomain()


class _ByteStreamPHY(LiteXModule, UARTInterface):
    """A UART PHY that transfers one byte a cycle, 800 times as fast as a serial line."""

    def __init__(self) -> None:
        UARTInterface.__init__(self)


class _EntropyPort(LiteXModule):
    def __init__(self) -> None:
        self.valid = Signal()
        self.sample = Signal()


def write_simulated_system(design: Design, output_directory: Path) -> None:
    """Write the SoC's Verilog to `output_directory/verilog`, and the firmware's headers to `generated`."""
    platform = GenericPlatform("simulator", [], name="eccsoc")
    crg, phy, entropy_source = _ClockDomains(), _ByteStreamPHY(), _EntropyPort()
    system = System(
        platform,
        design,
        crg=crg,
        phy=phy,
        entropy_source=entropy_source,
        leds=Signal(4, name="status_leds"),
        pins=AppPins(),
        flash=Record([(name, 1) for name in FLASH_PINS]),
        rom=[],
    )
    peripherals_idle, skip_ms = Signal(), Signal(32)
    system.comb += [peripherals_idle.eq(~system.ecc.busy & ~phy.sink.valid), phy.sink.ready.eq(1)]
    ports = {
        "sys_clk": crg.cd_sys.clk,
        "sys_rst": crg.cd_sys.rst,
        "core_clk": crg.cd_core.clk,
        "core_rst": crg.cd_core.rst,
        "rx_valid": phy.source.valid,
        "rx_ready": phy.source.ready,
        "rx_data": phy.source.data,
        "tx_valid": phy.sink.valid,
        "tx_data": phy.sink.data,
        "noise_valid": entropy_source.valid,
        "noise_sample": entropy_source.sample,
        "skip_ms": skip_ms,
        "peripherals_idle": peripherals_idle,
    }
    for peripheral in system.peripherals:
        ports |= peripheral.connect_simulator(skip_ms)
    for name, signal in ports.items():
        signal.name_override = name

    headers = system.generate_firmware_headers()
    top_level = platform.get_verilog(system, ios=set(ports.values()), name="eccsoc").main_source
    verilog = {Path(path).name: Path(path).read_text() for path, *_ in platform.sources}
    # The testbench loads the ROM at run time.
    verilog["eccsoc.v"] = re.sub(r"\$readmemh\(.*\);", "", strip_comments(top_level))

    for subdirectory, files in ("generated", headers), ("verilog", verilog):
        (output_directory / subdirectory).mkdir()
        for file_name, text in files.items():
            (output_directory / subdirectory / file_name).write_text(text)
