"""Yosys maps the ROM to block RAMs, and the test writes their FASM in Project X-Ray's bit order."""

import json
import random

import pytest

from eccsoc.boards.rom import create_placeholder
from eccsoc.boards.xc7 import synthesis
from eccsoc.boards.xc7.bitstream.rom_patch import patch_rom
from eccsoc.soc.firmware_build.images import format_hex_image
from eccsoc.soc.support.errors import BuildError
from eccsoc.soc.system import ROM_BYTES

ROM = """module top(input clk, input [13:0] address, output reg [31:0] word);
    reg [31:0] rom[0:{last}];
    initial $readmemh("rom.init", rom);
    always @(posedge clk) word <= rom[address];
endmodule"""


def synthesise_rom_fasm(words, directory):
    directory.mkdir()
    (directory / "top.v").write_text(ROM.format(last=len(words) - 1))
    (directory / "rom.init").write_text(format_hex_image(words))
    synthesis.synthesise_netlist(directory, ["top.v"], "top")
    lines = ["CLB.A_FEATURE"]
    for name, cell in json.loads((directory / synthesis.NETLIST).read_text())["modules"]["top"][
        "cells"
    ].items():
        half_count = {"RAMB18E1": 1, "RAMB36E1": 2}.get(cell["type"], 0)
        for kind in "INIT", "INITP":
            rows = sorted(key for key in cell["parameters"] if key[:-3] == kind and key[-3] == "_")
            bits = "".join(cell["parameters"][row][::-1] for row in rows).replace("x", "0")
            for half in range(half_count):
                half_bits = bits[half::half_count]
                lines += [
                    f"{name}.RAMB18_Y{half}.{kind}_{offset // 256:02X}[255:0] = "
                    f"256'b{half_bits[offset : offset + 256][::-1]}"
                    for offset in range(0, len(half_bits), 256)
                ]
    return "\n".join(lines) + "\n"


def list_nonzero_features(fasm):
    return {line for line in fasm.splitlines() if not line.endswith("0" * 256)}


@pytest.mark.slow
def test_patch_rom_equals_synthesis_of_new_words(tmp_path):
    rng = random.Random(1)
    old, new = create_placeholder(ROM_BYTES // 4), [rng.getrandbits(32) for _ in range(ROM_BYTES // 4 - 1000)]
    patched = patch_rom(synthesise_rom_fasm(old, tmp_path / "old"), old, new)
    assert list_nonzero_features(patched) == list_nonzero_features(
        synthesise_rom_fasm(new + [0] * 1000, tmp_path / "new")
    )


def test_patch_rom_rejects_missing_placeholder():
    with pytest.raises(BuildError, match="0 of the ROM's 16,384 bits"):
        patch_rom(f"BRAM.RAMB18_Y0.INIT_00[255:0] = 256'b{'01' * 128}\n", create_placeholder(512), [1])
