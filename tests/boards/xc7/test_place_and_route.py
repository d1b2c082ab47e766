"""Places and routes small designs. An illegal placement fails to route."""

import json
from collections import Counter

import pytest

from eccsoc.boards.catalog import BOARDS
from eccsoc.boards.xc7.engines import ROUTED_FASM
from eccsoc.boards.xc7.place_and_route import place_and_route
from eccsoc.boards.xc7.placer.replication import TARGET_FANOUT
from eccsoc.soc.support.errors import BuildError

WIDE_SELECT = """
    reg [255:0] selected;
    always @(posedge fast) begin
        selected <= s[127] ? {s[126:0], s[126:0], 2'b01} : {selected[254:0], s[3]};
        dout <= selected[255];
    end
"""


def test_replicated_register_shares_inputs_and_splits_sinks(route_small):
    cells = route_small(WIDE_SELECT).routed.cells
    copies = [cell for name, cell in cells.items() if "$copy" in name]
    (original,) = {cells[cell.name.partition("$copy")[0]].name for cell in copies}
    for copy in copies:
        assert copy.parameters == cells[original].parameters
        assert {**copy.nets, "Q": None} == {**cells[original].nets, "Q": None}
    sink_counts = Counter(net for cell in cells.values() for port, net in cell.nets.items() if port != "Q")
    assert sum(sink_counts[copy.nets["Q"]] for copy in copies) >= 256
    assert max(sink_counts[copy.nets["Q"]] for copy in copies) < 2 * TARGET_FANOUT


def test_placement_uses_both_dsps_of_tile(route_small):
    """nextpnr's placer uses one tile for each DSP that is not cascaded, and the 35T has 60 such tiles."""
    design = route_small("""
        reg [15:0] product[0:64];
        integer i;
        always @(posedge fast) begin
            product[0] <= s[127:112];
            for (i = 0; i < 64; i = i + 1) product[i + 1] <= product[i] * s[i+:16];
            dout <= product[64][15];
        end
    """)
    assert sum(cell.kind == "DSP48E1" for cell in design.routed.cells.values()) == 64


def test_placement_supports_every_slice_element(route_small):
    design = route_small("""
        (* ram_style = "distributed" *) reg deep[0:127], narrow[0:63];
        reg [119:0] count;
        reg [3:0] sampled;
        wire low, high, wide, half;
        MUXF7 f7a(.I0(^s[5:0]), .I1(&s[11:6]), .S(s[12]), .O(low));
        MUXF7 f7b(.I0(^s[18:13]), .I1(|s[24:19]), .S(s[25]), .O(high));
        MUXF8 f8(.I0(low), .I1(high), .S(s[26]), .O(wide));
        MUXF7 f7(.I0(^s[32:27]), .I1(&s[38:33]), .S(s[39]), .O(half));
        always @(posedge fast) begin
            if (s[40]) deep[s[47:41]] <= s[48];
            if (s[49]) narrow[s[55:50]] <= s[56];
            count <= count + s[119:0] + s[127];
            sampled <= {deep[s[63:57]], narrow[s[69:64]], wide, half};
            dout <= ^sampled ^ count[119];
        end
    """)
    bels = {cell.bel for cell in design.routed.cells.values()}
    assert {"F8MUX", "F7AMUX", "F7BMUX", "CARRY4", "A5LUT"} <= bels


def test_same_seed_repeats_routing(route_small):
    body = "always @(posedge fast) dout <= ^s;"
    first, second = ((route_small(body).directory / ROUTED_FASM).read_text() for _ in range(2))
    assert first == second


def test_unknown_clock_net_is_rejected(database, pins, tmp_path):
    netlist = tmp_path / "netlist.json"
    netlist.write_text(json.dumps({"modules": {"top": {"attributes": {"top": 1}, "netnames": {}}}}))
    with pytest.raises(BuildError, match="no clock net named core_clk"):
        place_and_route(tmp_path, netlist, pins, BOARDS["arty-a7-35"], {"core_clk": 100}, seed=1)
