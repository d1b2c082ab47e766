import json
import re
import subprocess
from dataclasses import replace

import pytest
from cmsis_svd import SVDParser

from eccsoc import DesignError, load_design
from eccsoc.boards.xc7.synthesis import run_yosys
from eccsoc.design_file.writer import format_design_file
from eccsoc.export.files import generate_export_files
from eccsoc.export.verilog import generate_portable_verilog
from eccsoc.gateware.presets import get_preset
from eccsoc.soc.support.tools import IVERILOG, RISCV_GCC, VERILATOR

CORE, TESTBENCH = "eccsoc_accelerator.v", "eccsoc_testbench.v"


def run_icarus(directory, testbench, core, *flags):
    IVERILOG.run(*flags, "-o", directory / "bench", testbench, core)
    return subprocess.run(["vvp", directory / "bench"], capture_output=True, text=True, timeout=1200)


def test_export_command_is_repeatable(design, eccsoc, tmp_path):
    (path := tmp_path / "mine.toml").write_text(format_design_file(design))
    out = tmp_path / "new directory" / "ecc"
    assert str(out / CORE) in eccsoc("export", path, "--out", out).stdout.splitlines()
    second_export = eccsoc("export", out / "eccsoc.toml", "--out", out, "--base", "0xA000_0000", "--json")
    assert json.loads(second_export.stdout)["design"] == design.name
    assert load_design(out / "eccsoc.toml") == design
    assert "ECC_BASE 0xa0000000" in (out / "driver" / "ecc_base.h").read_text()


def test_export_rejects_other_partition_and_unaligned_base(design):
    with pytest.raises(DesignError, match='must be "dedicated" to export, not "field"'):
        generate_export_files(replace(design, partition="field"), 0)
    with pytest.raises(DesignError, match=r"multiple of 0x1000 .* not 0x80000004"):
        generate_export_files(design, 0x8000_0004)


def test_verilog_passes_lint(export_directory):
    assert "%" not in VERILATOR.run("--lint-only", "-Wall", export_directory / CORE)
    assert "%" not in VERILATOR.run(
        "--lint-only", "--timing", export_directory / TESTBENCH, export_directory / CORE
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["x25519", "x25519-nodsp", "nguyen2023", "rashid2023", "b163-fast"])
def test_back_end_passes_lint(name, tmp_path):
    (tmp_path / CORE).write_text(generate_portable_verilog(get_preset(name)))
    assert "%" not in VERILATOR.run("--lint-only", tmp_path / CORE)


@pytest.mark.slow
def test_testbench_passes_in_icarus(export_directory, tmp_path):
    result = run_icarus(tmp_path, export_directory / TESTBENCH, export_directory / CORE)
    assert (result.returncode, result.stdout.splitlines()[-1][:4]) == (0, "PASS")


@pytest.mark.parametrize("standard", ["-g2005", "-g2012"])
def test_testbench_detects_stuck_entropy_source(standard, export_directory, tmp_path):
    (tmp_path / TESTBENCH).write_text(
        (export_directory / TESTBENCH).read_text().replace("^$random", "1").replace("2000", "400")
    )
    result = run_icarus(tmp_path, tmp_path / TESTBENCH, export_directory / CORE, standard)
    assert result.returncode == 1
    assert "FAIL: the entropy source seeds the DRBG" in result.stdout


@pytest.mark.parametrize("compiler", ["gcc", RISCV_GCC.name])
def test_driver_compiles_standalone(compiler, export_directory, tmp_path):
    flags = ["-std=c11", "-O2", "-Wall", "-Wextra", "-Werror", "-ffreestanding", "-c"]
    subprocess.run([compiler, *flags, *export_directory.glob("driver/*.c")], cwd=tmp_path, check=True)
    assert (tmp_path / "ecc.o").exists()


def test_svd_is_valid_and_matches_header(design, export_directory):
    device = SVDParser.for_xml_file(export_directory / "eccsoc.svd").get_device(xml_validation=True)
    (peripheral,) = device.get_peripherals()
    assert peripheral.base_address == 0x4000_1000
    assert device.description.endswith(design.name.replace("`", ""))
    text = (export_directory / "driver" / "ecc_registers.h").read_text()
    header = {name: int(value, 16) for name, value in re.findall(r"#define ECC_(\w+) (0x\w+)u", text)}
    registers = {register.name: register for register in peripheral.get_registers()}
    assert registers["RESULT_Y[5]"].address_offset == header["RESULT_OFFSET"] + 0x80 + 20
    for name in ("STATUS", "COMMAND", "ERRORS"):
        assert registers[name].address_offset == header[f"{name}_OFFSET"]
        for field in registers[name].get_fields():
            assert (1 << field.bit_width) - 1 << field.bit_offset == header[f"{name}_{field.name}"]


@pytest.mark.slow
def test_core_synthesises_for_ecp5(export_directory, tmp_path):
    script = [f"read_verilog {export_directory / CORE}", "synth_ecp5 -top eccsoc_accelerator"]
    run_yosys([*script, "tee -o cells.json stat -json"], tmp_path)
    cells = json.loads((tmp_path / "cells.json").read_text())["design"]["num_cells_by_type"]
    assert cells["LUT4"] > 2000 and cells["TRELLIS_FF"] > 2000
    assert [kind for kind in cells if kind.startswith("$") and kind != "$scopeinfo"] == []
