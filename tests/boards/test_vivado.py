"""Vivado is a mock here: the tests check the project's contents, which no real Vivado has run."""

import os
import re
import shutil
import subprocess
from dataclasses import replace
from fnmatch import fnmatch

import pytest

from eccsoc.boards.catalog import BOARDS
from eccsoc.boards.project import generate_project
from eccsoc.boards.rom import read_image
from eccsoc.boards.vivado import CROSSING_CONSTRAINTS, TIMING_CHECK, build_with_vivado
from eccsoc.gateware.presets import get_preset
from eccsoc.soc.clocks import BAUD

BOARD, DESIGN = BOARDS["arty-a7-100"], get_preset("x25519")


@pytest.mark.skipif(shutil.which("vivado"), reason="the real Vivado would run")
def test_project_is_self_contained_without_vivado(tmp_path):
    script = build_with_vivado(DESIGN, BOARD, output_directory=tmp_path).read_text()
    sources = re.findall(r"read_(?:verilog|xdc) \{?([^}\n]+)", script)
    assert {"eccsoc.v", "accelerator.v", "noise_source.v", "eccsoc.xdc"} < set(sources)
    images = re.findall(r'\$readmemh\("(.*?)"', (tmp_path / "eccsoc.v").read_text())
    assert {*sources, *images} <= {file.name for file in tmp_path.iterdir()}
    assert "-part xc7a100tcsg324-1" in script
    steps = (
        "synth_design",
        CROSSING_CONSTRAINTS,
        "place_design",
        "route_design",
        TIMING_CHECK,
        "write_bitstream",
    )
    assert sorted(steps, key=script.index) == list(steps)
    assert "SPI_BUSWIDTH" not in script
    constraints = (tmp_path / "eccsoc.xdc").read_text()
    assert "create_clock -name clk100 -period 10.0 [get_ports clk100]" in constraints
    # Either would take precedence over set_max_delay.
    assert not re.search(r"set_clock_groups|set_false_path.*_clk", constraints)
    for net in re.findall(r"get_nets (\w+)", CROSSING_CONSTRAINTS):
        assert re.search(rf'dont_touch = "true" \*\)\s+wire +{net};', (tmp_path / "eccsoc.v").read_text())
    synchronizers = re.findall(
        r"^module \S+\.(\w+) (?:(?!endmodule).)*ASYNC_REG[^;]*reg stage0 ",
        (tmp_path / "accelerator.v").read_text() + (tmp_path / "noise_source.v").read_text(),
        re.MULTILINE | re.DOTALL,
    )
    patterns = re.search(r"foreach pattern {(.*?)}", CROSSING_CONSTRAINTS)[1].split()
    assert {"request_sync", "response_sync", "irq_sync", "busy_sync", "sampler0"} < set(synchronizers)
    cell_names = {f"top/{name}/stage1_reg" for name in synchronizers}
    matches = [{name for name in cell_names if fnmatch(name, pattern)} for pattern in patterns]
    assert all(matches)
    assert set().union(*matches) == cell_names


@pytest.mark.skipif(shutil.which("vivado"), reason="the real Vivado would run")
@pytest.mark.slow
def test_firmware_has_pll_frequency_for_rounded_clock(tmp_path, monkeypatch):
    # Only the ROM is examined, so the cached project of DESIGN replaces a new one.
    monkeypatch.setattr(
        "eccsoc.boards.vivado.generate_project", lambda *_: generate_project(DESIGN, BOARD, BAUD)
    )
    build_with_vivado(replace(DESIGN, clock_mhz=106.7), BOARD, output_directory=tmp_path)
    words = read_image(tmp_path)
    assert round(1600e6 / 15) in words
    assert 106_700_000 not in words


def run_tcl(script, tmp_path):
    if not shutil.which("tclsh"):
        pytest.skip("tclsh is not installed")
    (tmp_path / "test.tcl").write_text(script)
    return subprocess.run(["tclsh", tmp_path / "test.tcl"], capture_output=True, text=True)


def test_crossing_is_bounded_by_destination_period(tmp_path):
    stubs = """
        foreach name {get_nets get_clocks get_cells set_property} {proc $name args {lindex $args end}}
        proc get_property {name clock} {dict get {sys_clk 12.5 core_clk 10.0} $clock}
        proc set_max_delay args {puts $args}
    """
    assert run_tcl(stubs + CROSSING_CONSTRAINTS, tmp_path).stdout.splitlines() == [
        "-datapath_only -from sys_clk -to core_clk 10.0",
        "-datapath_only -from core_clk -to sys_clk 12.5",
    ]


def test_crossing_constraints_reject_unmatched_pattern(tmp_path):
    stubs = "foreach name {get_nets get_clocks get_cells get_property set_max_delay} {proc $name args {}}\n"
    result = run_tcl(stubs + CROSSING_CONSTRAINTS, tmp_path)
    assert result.returncode == 1
    assert "no synchronizer matches the pattern *_sync/stage?_reg" in result.stderr


@pytest.mark.parametrize(
    "setup, hold, failed_check",
    [("0.000", "0.02", None), ("-0.1", "0.02", "setup"), ("0.3", "-0.001", "hold"), ("{}", "0.02", "setup")],
)
def test_timing_check_rejects_negative_or_missing_slack(tmp_path, setup, hold, failed_check):
    stubs = f"""
        proc get_timing_paths check {{return $check}}
        proc get_property {{name check}} {{dict get {{-setup {setup} -hold {hold}}} $check}}
    """
    result = run_tcl(stubs + TIMING_CHECK, tmp_path)
    assert result.returncode == (1 if failed_check else 0)
    assert not failed_check or f"the worst {failed_check} slack" in result.stderr


def test_installed_vivado_is_run(tmp_path, monkeypatch):
    (tmp_path / "mock.bit").write_bytes(bytes.fromhex("aa995566 30018001") + BOARD.idcode.to_bytes(4))
    (tmp_path / "vivado").write_text('#!/bin/sh\necho "$@"\ncp ../mock.bit eccsoc.bit\n')
    (tmp_path / "vivado").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert build_with_vivado(DESIGN, BOARD, output_directory=tmp_path / "out") == tmp_path / "out/eccsoc.bit"
    assert (tmp_path / "out/vivado-output.log").read_text() == "-mode batch -source eccsoc.tcl\n"
