import pytest

from eccsoc.boards.catalog import Area
from eccsoc.boards.xc7.synthesis import compute_area, read_netlist_area, synthesise_netlist
from eccsoc.soc.support.errors import ToolFailed


def test_compute_area_counts_memories_and_inverters_as_luts():
    cells = {"LUT6": 3, "INV": 1, "RAM32M": 2, "RAM64X1D": 1, "MUXF7": 9, "CARRY4": 9, "FDRE": 4, "FDPE": 1}
    cells |= {"RAMB36E1": 1, "RAMB18E1": 3, "DSP48E1": 2}
    assert compute_area(cells) == Area(luts=14, ffs=5, dsps=2, brams=2.5)


def test_synthesise_netlist_maps_registered_multiplier_to_dsp(tmp_path):
    directory = tmp_path / "a directory; with $odd characters"
    directory.mkdir()
    (directory / "top.v").write_text(
        """module top(input clk, input [15:0] a, b, output reg [31:0] p);
            always @(posedge clk) p <= a * b;
        endmodule"""
    )
    synthesise_netlist(directory, ["top.v"], "top")
    assert read_netlist_area(directory) == Area(luts=0, ffs=0, dsps=1, brams=0)


def test_synthesise_netlist_quotes_yosys_error(tmp_path):
    (tmp_path / "top.v").write_text("module top(; endmodule")
    with pytest.raises(ToolFailed, match=r"(?s)Yosys failed.*yosys\.log.*syntax error"):
        synthesise_netlist(tmp_path, ["top.v"], "top")


def test_synthesise_netlist_rejects_unknown_separate_module(tmp_path):
    (tmp_path / "top.v").write_text("module top(input a, output b); assign b = a; endmodule")
    with pytest.raises(ToolFailed, match="selection is empty: absent"):
        synthesise_netlist(tmp_path, ["top.v"], "top", separate_module="absent")
