from dataclasses import dataclass
from pathlib import Path

import pytest

from eccsoc.boards.catalog import BOARDS
from eccsoc.boards.xc7 import synthesis
from eccsoc.boards.xc7.place_and_route import RoutingResult, place_and_route
from eccsoc.boards.xc7.toolchain import find_xray_database, require_toolchain
from eccsoc.soc.support.errors import MissingTool


@pytest.fixture(scope="session")
def pins():
    return "".join(
        f"set_property LOC {pin} [get_ports {port}]\nset_property IOSTANDARD LVCMOS33 [get_ports {port}]\n"
        for port, pin in {"clk": "E3", "other_clk": "D9", "din": "A9", "dout": "D10"}.items()
    )


@pytest.fixture(scope="session")
def database():
    """Project X-Ray's database. Skips the test unless the complete open toolchain is installed."""
    try:
        require_toolchain()
    except MissingTool as error:
        pytest.skip(str(error))
    return find_xray_database()


@dataclass
class SmallDesign:
    directory: Path
    routed: RoutingResult


@pytest.fixture(scope="session")
def route_small(database, pins, tmp_path_factory):
    """Routes a module body on the 35T, with the clock `fast`, the shift register `s`, and `dout`."""

    def route_body(body):
        directory = tmp_path_factory.mktemp("small")
        (directory / "top.v").write_text(
            f"""module top(input clk, input other_clk, input din, output reg dout);
                wire fast;
                BUFG buffer(.I(clk), .O(fast));
                reg [127:0] s;
                always @(posedge fast) s <= {{s, din}};
                {body}
            endmodule"""
        )
        synthesis.synthesise_netlist(directory, ["top.v"], "top")
        netlist, board, clocks = directory / synthesis.NETLIST, BOARDS["arty-a7-35"], {"fast": 100}
        return SmallDesign(directory, place_and_route(directory, netlist, pins, board, clocks, seed=1))

    return route_body
