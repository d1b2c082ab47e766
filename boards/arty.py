"""The SoC's top level for an Arty A7, which is written as a LiteX project."""

import contextlib
from pathlib import Path

from litex.build.generic_platform import IOStandard, Misc, Pins, Subsignal
from litex.gen import LiteXModule
from litex.soc.cores.clock import S7PLL
from litex.soc.cores.uart import RS232PHY
from litex_boards.platforms.digilent_arty import Platform
from migen import Cat, ClockDomain, ClockSignal, Instance, Replicate, ResetSignal, Signal
from migen.fhdl.specials import Tristate
from migen.genlib.resetsync import AsyncResetSynchronizer

from ..gateware.codegen.verilog import ENTROPY_SOURCE_MODULE, generate_entropy_source_verilog
from ..gateware.design import Design
from ..soc.clocks import CPU_HZ
from ..soc.peripherals.pins import AppPins
from ..soc.system import ROM_BYTES, System, strip_comments
from .catalog import Board
from .pll import OSCILLATOR_HZ, resolve_clock_mhz
from .rom import create_placeholder

#: Pins 3, 4, 9 and 10 of JA. A Pmod TMP2 connects its two rows, and an unused pin would pull the bus
#: down. The FPGA's pull-ups are enabled for a Pmod that has none.
I2C_ROWS = [
    (
        "pmod_i2c",
        row,
        Subsignal("scl", Pins(f"pmoda:{4 * row + 2}")),
        Subsignal("sda", Pins(f"pmoda:{4 * row + 3}")),
        IOStandard("LVCMOS33"),
        Misc("PULLTYPE=PULLUP"),
    )
    for row in range(2)
]


class ClockResetGenerator(LiteXModule):
    def __init__(self, platform: Platform, core_mhz: float) -> None:
        self.cd_sys = ClockDomain()
        self.cd_core = ClockDomain()
        oscillator = platform.request("clk100")
        # Each clock has its own PLL: a shared VCO would leave few frequencies for the accelerator.
        self.cpu_pll, self.core_pll = S7PLL(speedgrade=-1), S7PLL(speedgrade=-1)
        # The button does not reset the PLLs, because the synchronous resets need running clocks.
        reset = ~platform.request("cpu_reset") | ~self.cpu_pll.locked | ~self.core_pll.locked
        for pll, domain, hz in (
            (self.cpu_pll, self.cd_sys, CPU_HZ),
            (self.core_pll, self.cd_core, core_mhz * 1e6),
        ):
            pll.register_clkin(oscillator, OSCILLATOR_HZ)
            pll.create_clkout(domain, hz, margin=1e-9, with_reset=False)
            self._add_reset(domain, reset)
            # Constraints refer to the clock by this net's name.
            domain.clk.attr.add("keep")

    def _add_reset(self, domain: ClockDomain, reset: Signal) -> None:
        """Register the synchronised `reset`, so that the placer's copies have no metastable input."""
        synchroniser_domain = ClockDomain(f"{domain.name}_early")
        reset_register = Signal(reset=1, reset_less=True)
        self.clock_domains += synchroniser_domain
        self.comb += [synchroniser_domain.clk.eq(domain.clk), domain.rst.eq(reset_register)]
        self.specials += AsyncResetSynchronizer(synchroniser_domain, reset)
        statements = getattr(self.sync, domain.name)
        statements += reset_register.eq(synchroniser_domain.rst)


class EntropySource(LiteXModule):
    def __init__(self) -> None:
        self.valid = Signal()
        self.sample = Signal()
        self.specials += Instance(
            ENTROPY_SOURCE_MODULE,
            i_clk=ClockSignal("core"),
            i_rst=ResetSignal("core"),
            o_noise_valid=self.valid,
            o_noise_sample=self.sample,
        )


class ArtyPins(AppPins):
    """BTN0 to BTN3, SW0 to SW3, the green channels of LD0 to LD3, and I²C on JA."""

    def __init__(self, platform: Platform) -> None:
        super().__init__()
        # The RGB LEDs are too bright at full power, so they have a duty cycle of 1/8 at 20 kHz.
        pwm_counter = Signal(12)
        rgb_leds = [platform.request("rgb_led", index) for index in range(4)]
        green = Cat(led.g for led in rgb_leds)
        self.comb += [channel.eq(0) for led in rgb_leds for channel in (led.r, led.b)]
        self.sync += [
            pwm_counter.eq(pwm_counter + 1),
            green.eq(self.leds & Replicate(pwm_counter[-3:] == 0, 4)),
        ]

        platform.add_extension(I2C_ROWS)
        upper_levels, lower_levels = Signal(2), Signal(2)
        for row, levels in enumerate((upper_levels, lower_levels)):
            pads = platform.request("pmod_i2c", row)
            for bit, pad in enumerate((pads.scl, pads.sda)):
                self.specials += Tristate(pad, o=0, oe=self.i2c_pull[bit], i=levels[bit])
        self.comb += [
            self.buttons.eq(platform.request_all("user_btn")),
            self.switches.eq(platform.request_all("user_sw")),
            self.i2c_high.eq(upper_levels & lower_levels),
        ]


def write_project(directory: Path, name: str, design: Design, board: Board, baud: int) -> None:
    """Write the Verilog, memory images, constraints and Vivado script to `directory`, with relative paths."""
    platform = Platform(variant=board.variant, toolchain="vivado")
    # litex-boards' commands select quad SPI boot, which not every Arty's flash is configured for.
    platform.toolchain.bitstream_commands = []
    platform.toolchain.additional_commands = []
    flash = platform.request("spiflash")
    system = System(
        platform,
        design,
        crg=ClockResetGenerator(platform, resolve_clock_mhz(design.clock_mhz)),
        phy=RS232PHY(platform.request("serial"), CPU_HZ, baud),
        entropy_source=EntropySource(),
        leds=Cat(platform.request("user_led", index) for index in range(4)),
        pins=ArtyPins(platform),
        flash=flash,
        rom=create_placeholder(ROM_BYTES // 4),
    )
    # Both are active low.
    system.comb += [flash.wp.eq(1), flash.hold.eq(1)]
    entropy_source_file = directory / "noise_source.v"
    entropy_source_file.write_text(generate_entropy_source_verilog())
    platform.add_source(str(entropy_source_file))
    system.finalize()
    # LiteX changes the working directory, and does not restore it after an error.
    with contextlib.chdir(directory):
        platform.build(system, build_dir=".", build_name=name, run=False)

    top_file = directory / f"{name}.v"
    top_file.write_text(strip_comments(top_file.read_text()))
    script = directory / f"{name}.tcl"
    for source, *_ in platform.sources:
        path = Path(source)
        (directory / path.name).write_bytes(path.read_bytes())
        script.write_text(script.read_text().replace(source, path.name))
