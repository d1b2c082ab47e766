"""The exported core's resets, in four-state simulation. The exported test bench supplies the bus tasks."""

import subprocess

import pytest

from eccsoc.soc.support.tools import IVERILOG

UNDEFINED_INPUTS = """
    initial begin
        {wb_cyc, wb_we, wb_adr, wb_dat_w, noise_valid, noise_sample} = {46{1'bx}};
        {rst, core_rst} = INITIAL_RESETS;
        repeat (3) @(negedge clk);
        {rst, core_rst} = 2'b11;
        repeat (8) @(negedge clk);
        {rst, core_rst, wb_cyc, noise_valid, noise_sample} = 0;
        transfer(0, ID, 0);
        check(word === ID_VALUE, "ID is readable");
        transfer(1, INTERRUPT, 1);
        wait (busy === 0);
        run_command(OPERATION_GENERATE);
        check(word === ERRORS_UNSEEDED, "a command runs");
        $display("PASS");
        $finish;
    end
"""
BUS_RESET = """
    function has_key_bits(input unused);
        begin
            has_key_bits = 0;
            for (i = 0; i < WORDS; i = i + 1)
                if (accelerator.peripheral.keys.memory[SLOT << $clog2(WORDS) | i] !== 0) has_key_bits = 1;
        end
    endfunction

    initial begin
        repeat (8) @(negedge clk);
        {rst, core_rst, noise_valid} = 1;
        transfer(1, INTERRUPT, 1);
        while (!(word & STATUS_SEEDED)) transfer(0, STATUS, 0);
        run_command(OPERATION_LOAD);
        for (i = 0; i < WORDS; i = i + 1) transfer(1, KEY, PRIVATE_KEY[32*i+:32]);
        repeat (20) transfer(0, STATUS, 0);
        check(word[15:8] == 1 << SLOT && has_key_bits(0), "the key is loaded");
        rst = 1;
        @(negedge clk) rst = 0;
        transfer(0, STATUS, 0);
        check(word[15:8] == 0, "rst invalidates the slot");
        repeat (20) transfer(0, STATUS, 0);
        check(!has_key_bits(0), "rst zeroes the key");
        $display("PASS");
        $finish;
    end
"""


def run_scenario(scenario, export_directory, directory):
    tasks = (export_directory / "eccsoc_testbench.v").read_text().partition("    integer cycles;")[0]
    tasks = tasks.replace("rst = 1;", "rst = 1, core_rst = 1;").replace(
        ".core_rst(rst)", ".core_rst(core_rst)"
    )
    (directory / "bench.v").write_text(f"{tasks}{scenario}initial #100000 $finish;\nendmodule\n")
    IVERILOG.run("-o", "bench", "bench.v", export_directory / "eccsoc_accelerator.v", cwd=directory)
    return subprocess.run(["vvp", "bench"], cwd=directory, capture_output=True, text=True).stdout


@pytest.mark.parametrize("initial_resets", ["2'b11", "2'bxx", "2'b00"])
def test_reset_recovers_from_undefined_inputs(initial_resets, export_directory, tmp_path):
    assert "PASS" in run_scenario(
        UNDEFINED_INPUTS.replace("INITIAL_RESETS", initial_resets), export_directory, tmp_path
    )


def test_bus_reset_pulse_wipes_keys(export_directory, tmp_path):
    assert "PASS" in run_scenario(BUS_RESET, export_directory, tmp_path)
