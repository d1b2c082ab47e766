"""The router on miniature designs. Its results are timed again from the netlist that it writes."""

import re

import pytest

from eccsoc.boards.xc7.engines import RoutingStalled
from eccsoc.boards.xc7.router.detachment import detach_sinks
from eccsoc.boards.xc7.router.reroute import reroute_design
from eccsoc.boards.xc7.timing.analysis import analyse_timing

from ..miniature import LUT_PIN_NS, SWITCH_NS, TRACKS, MiniatureDesign


def reroute_and_analyse(design, detached_sinks=()):
    fasm = reroute_design(design.module, design.fasm, design.device, design.database, {}, detached_sinks)
    return fasm, analyse_timing(design.cells, design.device, design.database).clocks["clk"]


def trace_fasm(fasm):
    """Return the slice output that each slice input reaches through the interconnect's switches."""
    switches = re.findall(r"^INT_L_X0Y0\.(\w+)\.(\w+)$", fasm, re.MULTILINE)
    sources, drivers = dict(switches), {}
    assert len(sources) == len(switches)
    for pin in [wire for wire in sources if wire.startswith("IN_")]:
        wire = pin
        while wire in sources:
            wire = sources[wire]
        drivers[pin.removeprefix("IN_")] = wire.removeprefix("OUT_")
    return drivers


def test_reroute_takes_shortest_routes_and_fastest_pins(and_not_design):
    _, clock = reroute_and_analyse(and_not_design)
    assert clock.critical_path.steps[1].ns == pytest.approx(2 * SWITCH_NS + LUT_PIN_NS["5"])
    assert set(and_not_design.cells["lut_C"].nets) == {"A5", "A6", "O6"}


def test_reroute_preserves_lut_function(and_not_design):
    fasm, _ = reroute_and_analyse(and_not_design)
    pins = {driver: int(pin[1]) - 1 for pin, driver in trace_fasm(fasm).items()}
    init = int(re.search(r"CLUT.INIT\[63:0\] = 64'b(\d+)", fasm)[1], 2)
    for address in range(64):
        assert init >> address & 1 == (address >> pins["AQ"] & 1) & ~(address >> pins["BQ"])
    lut = and_not_design.cells["lut_C"]
    assert {lut.attributes[f"X_ORIG_PORT_{pin}"]: lut.nets[pin].name for pin in ("A5", "A6")} == {
        "I0": "a",
        "I1": "b",
    }


def test_reroute_avoids_constant_net(and_not_design):
    design = and_not_design
    design.add_lut("C", {"A1": "a", "A2": "b", "A6": "$PACKER_VCC_NET"}, "result", init=0)
    design.add_route("$PACKER_VCC_NET", "D", [4], "C6")
    fasm, _ = reroute_and_analyse(design)
    drivers = trace_fasm(fasm)
    assert drivers.pop("C6") == "D"
    assert set(drivers) == {"C4", "C5"}


def test_reroute_fixes_hold_with_detour(fast_path_design):
    fasm, clock = reroute_and_analyse(fast_path_design)
    assert 0 <= clock.hold_slack_ns < 0.1
    assert trace_fasm(fasm) == {"BX": "AQ"}


def test_detached_sinks_are_routed_from_scratch(tmp_path):
    design = MiniatureDesign(tmp_path, is_himbaechel=True)
    design.add_register("A", None, "a")
    design.add_lut("C", {"A1": "a"}, "inverse", init=0b01)
    design.add_register("C", "inverse", "c")
    design.add_register("D", "inverse", "d")
    sinks = detach_sinks(design.module, design.device)
    assert {detached.sink for detached in sinks} == {("lut_C", "A1"), ("register_D", "D")}
    assert set(design.cells["lut_C"].nets) == {"O6"}

    fasm, clock = reroute_and_analyse(design, sinks)
    assert trace_fasm(fasm) == {"C6": "AQ", "DX": "C"}
    assert "CLBLL_L_X0Y0.SLICEL_X0.DFFMUX.DX" in fasm.splitlines()
    assert f"CLUT.INIT[63:0] = 64'b{2**32 - 1:064b}" in fasm
    assert clock.critical_path.ends == "from a to d"


def test_reroute_reports_congestion(tmp_path):
    design = MiniatureDesign(tmp_path, is_himbaechel=True)
    for letter, source in zip("ABCD", "bcda", strict=True):
        design.add_register(letter, source, letter.lower())
    design.add_lut("A", {"A1": "$PACKER_GND_NET"}, "unused", init=0)
    design.add_route("$PACKER_GND_NET", "D", range(len(TRACKS) - 3), "A1")
    with pytest.raises(RoutingStalled, match="1 wires stayed overused"):
        reroute_and_analyse(design, detach_sinks(design.module, design.device))


@pytest.mark.parametrize("hold_ns", [0.4, 0.5, 0.6, 0.8, 1.0, 1.4])
def test_reroute_fixes_any_hold_shortfall(tmp_path, hold_ns):
    design = MiniatureDesign(tmp_path, is_himbaechel=True, hold_ns=hold_ns)
    design.add_register("A", None, "a")
    for letter in "BCD":
        design.add_register(letter, "a", letter.lower())
    _, clock = reroute_and_analyse(design, detach_sinks(design.module, design.device))
    assert clock.hold_slack_ns >= 0
