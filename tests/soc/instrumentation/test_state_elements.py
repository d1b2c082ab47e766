import re
import subprocess
from xml.etree import ElementTree

import pytest

from eccsoc.gateware.presets import get_preset
from eccsoc.soc.instrumentation.state_elements import expose_state
from eccsoc.soc.sources import generate_system_sources

VERILOG = r"""
module one(input clk, output reg [3:0] port);
  reg signed [7:0] \$1  = 8'h0;
  (* ram_style = "block" *) reg [31:0] memory [0:15];
  reg net;
  always @(posedge clk)
    \$1  <= 1;
  always @(*) begin
    net <= 0;
  end
  always @(posedge clk) begin
    if (net <= port)
      memory[port][7:0] <= 0;
    port <= 0;
  end
endmodule
module two;
  reg port;
endmodule
"""
EXPOSED_NAME_PATTERN = r"(\S+)(?: ?\[[^\]]*\])? /\*verilator public_flat_rd\*/"


def test_expose_state_marks_only_clocked_variables():
    assert re.findall(EXPOSED_NAME_PATTERN, expose_state(VERILOG)) == ["port", r"\$1", "memory"]


@pytest.mark.slow
def test_expose_state_matches_verilator(tmp_path):
    for source in (generate_system_sources(get_preset("x25519")) / "verilog").iterdir():
        (tmp_path / source.name).write_text(expose_state(source.read_text()))
    options = [
        "--xml-only",
        "--xml-output",
        "tree.xml",
        "--top-module",
        "eccsoc",
        "--no-timing",
        "-Wno-fatal",
    ]
    subprocess.run(
        ["verilator", *options, *tmp_path.iterdir()], cwd=tmp_path, check=True, capture_output=True
    )
    element_count = 0
    for module in ElementTree.parse(tmp_path / "tree.xml").iter("module"):
        clocked = [
            block for block in module.iter("always") if block.find("sentree/*[@edgeType='POS']") is not None
        ]
        assigned_names = {
            next(item[1].iter("varref")).get("name") for block in clocked for item in block.iter("assigndly")
        }
        assert assigned_names == {
            variable.get("name") for variable in module.iter("var") if variable.get("public_flat_rd")
        }
        element_count += len(assigned_names)
    assert element_count > 500
