from pathlib import Path

import pytest
import serial

from eccsoc.soc.clocks import CPU_HZ
from eccsoc.soc.simulator.build import compile_simulator
from eccsoc.soc.simulator.process import Harness
from eccsoc.soc.support.errors import ToolFailed

LOOPBACK = """
module testbench(
    input sys_clk, core_clk, rst, noise_sample, serial_rx, output reg serial_tx = 1, output idle,
    input skip_ms, buttons, switches, sda_pulled, output alarm_ms, leds, scl, sda,
    input [15:0] flash_blank_word_count, input flash_miso, output flash_cs_n, flash_clk, flash_mosi
);
    always @(posedge sys_clk) serial_tx <= serial_rx;
    assign idle = 1;
endmodule
"""


def test_replaced_uart_model_loops_back(tmp_path, monkeypatch):
    monkeypatch.setenv("ECCSOC_CACHE", str(tmp_path / "a cache"))
    source = tmp_path / "loopback.v"
    source.write_text(LOOPBACK)
    message = bytes(range(256)) * 4
    executable = compile_simulator([source, Path(__file__).parent / "serial_pins/uart.h"])
    with Harness(executable, plusargs={"cycles_per_bit": CPU_HZ / 921_600}) as harness:
        with serial.Serial(harness.port, timeout=30) as port:
            port.write(message)
            assert port.read(len(message)) == message


def test_verilog_error_is_quoted(tmp_path, monkeypatch):
    monkeypatch.setenv("ECCSOC_CACHE", str(tmp_path))
    source = tmp_path / "invalid.v"
    source.write_text("module testbench(")
    with pytest.raises(ToolFailed, match="syntax error"):
        compile_simulator([source])
