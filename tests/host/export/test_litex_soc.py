"""The accelerator in LiteX's stock SoC for an ECP5 board, which shares no code with eccsoc's."""

import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from litex.build.generic_platform import Pins
from litex.build.io import CRG
from litex.soc.cores.gpio import GPIOOut
from litex.soc.integration import export
from litex.soc.integration.soc_core import SoCCore
from litex_boards.platforms.radiona_ulx3s import Platform

from eccsoc import DesignError, add_accelerator
from eccsoc.soc.support.tools import RISCV_GCC, RISCV_OBJCOPY, VERILATOR

FIRMWARE = """
#include <generated/soc.h>
#include "ecc_bus.h"
#include "ecc_self_test.h"

__asm__(".section .init; li sp, SRAM_TOP; j main; .text");

int main(void)
{
    uint32_t cycles, pending;
    uint32_t failed = ecc_self_test(3, &cycles);
    __asm__ volatile("csrw 0xBC0, %0" :: "r"(-1));
    REGISTER(INTERRUPT) = ECC_INTERRUPT_ENABLE;
    REGISTER(COMMAND) = ECC_OPERATION_WIPE;
    wait_for_status(ECC_STATUS_DONE);
    __asm__ volatile("csrr %0, 0xFC0" : "=r"(pending));
    *(volatile uint32_t *)LEDS = 8 | (pending >> ECC_INTERRUPT & 1) << 2 | failed;
    // With no cache, an empty loop's fetches would starve that store of the bus.
    for (;;) (void)REGISTER(ID);
}

void *memset(void *destination, int value, size_t size)
{
    while (size--) ((volatile char *)destination)[size] = value;
    return destination;
}
"""
TESTBENCH = """
module bench;
    reg clk = 0, sample = 0;
    wire [3:0] leds;
    always #1 clk = !clk;
    always @(negedge clk) sample <= ^$random;
    top soc(.clk25(clk), .noise_in({sample, 1'b1}), .report(leds));
    always @(posedge clk) if (leds[3] || $time > 400000) begin $display("leds %b", leds); $finish; end
endmodule
"""


def create_stock_soc(cpu_variant="minimal", **options):
    platform = Platform()
    platform.add_extension([("noise_in", 0, Pins("B11 C11")), ("report", 0, Pins("B2 C2 C1 D2"))])
    soc = SoCCore(
        platform, 25e6, cpu_variant=cpu_variant, integrated_rom_size=0x2000, with_uart=False, **options
    )
    soc.crg = CRG(platform.request("clk25"))
    return soc


@pytest.mark.parametrize("options", [{"cpu_type": None}, {"bus_standard": "axi-lite"}])
def test_missing_entropy_source_is_tied_off(options, design):
    soc = create_stock_soc(**options)
    add_accelerator(soc, design)
    soc.finalize()
    verilog = soc.platform.get_verilog(soc.get_fragment()).main_source
    assert ".noise_valid(1'd0)" in "".join(verilog.split())
    assert soc.bus.regions["ecc"].origin == 0x8000_0000


def test_linux_variant_gets_uncached_origin(design):
    soc = create_stock_soc("linux")
    with pytest.raises(DesignError, match=r"origin must be from 0xb0000000 .* not 0x80000000"):
        add_accelerator(soc, design, origin=0x8000_0000)
    add_accelerator(soc, design)
    assert soc.bus.regions["ecc"].origin == 0xB000_0000


@pytest.mark.slow
@pytest.mark.parametrize(("cpu_variant", "origin"), [("minimal", 0xA000_0000), ("linux", None)])
def test_exported_driver_passes_self_test_on_stock_soc(
    cpu_variant, origin, design, export_directory, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    soc = create_stock_soc(cpu_variant, integrated_rom_init=[0] * 0x800)
    soc.leds = GPIOOut(soc.platform.request("report"))
    pins = soc.platform.request("noise_in")
    add_accelerator(soc, design, noise=SimpleNamespace(valid=pins[0], sample=pins[1]), origin=origin)
    soc.finalize()
    soc.build(build_dir=".", build_name="top", run=False)

    Path("generated").mkdir()
    Path("generated/mem.h").write_text(export.get_mem_header(soc.bus.regions))
    Path("generated/soc.h").write_text(export.get_soc_header(soc.constants))
    ram = soc.bus.regions["sram"]
    Path("main.c").write_text(FIRMWARE.replace("SRAM_TOP", hex(ram.origin + ram.size)))
    sections = f".text 0 : {{ *(.init) *(.text*) *(.*rodata*) }} .bss {ram.origin} : {{ *(.*bss*) }}"
    Path("link.ld").write_text(f"SECTIONS {{ {sections} }}")
    RISCV_GCC.run(
        *("-march=rv32i", "-misa-spec=2.2", "-mabi=ilp32", "-Os", "-ffreestanding", "-nostdlib", "-Tlink.ld"),
        *(
            "-I.",
            f"-I{export_directory}/driver",
            f"-DLEDS={soc.csr.regions['leds'].origin}",
            "-o",
            "firmware.elf",
        ),
        *("main.c", *export_directory.glob("driver/*.c"), "-lgcc"),
    )
    RISCV_OBJCOPY.run("-O", "binary", "firmware.elf", "firmware.bin")
    image = Path("firmware.bin").read_bytes()
    words = (int.from_bytes(image[offset : offset + 4], "little") for offset in range(0, len(image), 4))
    Path("top_rom.init").write_text("".join(f"{word:08x}\n" for word in words))

    Path("bench.v").write_text(TESTBENCH)
    VERILATOR.run(
        *("--binary", "--top-module", "bench", "--timescale", "1ns/1ns", "-Wno-fatal", "-Wno-lint"),
        *("-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0", "bench.v"),
        *(source for source, *_ in soc.platform.sources),
    )
    assert "leds 1100" in subprocess.check_output("obj_dir/Vbench", text=True)
