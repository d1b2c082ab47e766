"""The analysis of miniature designs, in the route syntax of both engines."""

import pytest

from eccsoc.boards.xc7.timing.analysis import analyse_timing
from eccsoc.boards.xc7.timing.annotation import write_sdf
from eccsoc.boards.xc7.timing.cell_delays import FAST_HOLD_RATIO
from eccsoc.boards.xc7.timing.checks import JITTER_NS
from eccsoc.soc.support.errors import BuildError

from ..miniature import CLOCK_TO_OUTPUT_NS, LUT_NS, LUT_PIN_NS, SETUP_NS, SWITCH_NS


def analyse_design(design):
    return analyse_timing(design.cells, design.device, design.database)


def test_setup_path_sums_switches_pins_cells_and_jitter(and_not_design):
    clock = analyse_design(and_not_design).clocks["clk"]
    net_ns = 4 * SWITCH_NS + LUT_PIN_NS["1"]
    expected_steps = [CLOCK_TO_OUTPUT_NS, net_ns, LUT_NS, 0, SETUP_NS, 0, JITTER_NS]
    assert [step.ns for step in clock.critical_path.steps] == pytest.approx(expected_steps)
    assert clock.fmax_mhz == pytest.approx(1000 / sum(expected_steps))
    assert clock.critical_path.ends == "from a to c"


def test_hold_violation_is_reported_in_both_corners(fast_path_design):
    clock = analyse_design(fast_path_design).clocks["clk"]
    slow_max_ns = CLOCK_TO_OUTPUT_NS + 2 * SWITCH_NS
    expected_slacks = [0.25 * slow_max_ns - FAST_HOLD_RATIO * 0.7, 0.75 * slow_max_ns - 0.7]
    assert [path.ns for path in clock.hold_paths] == pytest.approx(expected_slacks)
    assert clock.hold_slack_ns == pytest.approx(expected_slacks[0])


def test_report_lists_cells_and_nets(and_not_design):
    report = analyse_design(and_not_design).clocks["clk"].format_report("cpu")
    assert report.startswith("cpu: 483.1 MHz")
    assert "   1.400   1.800  net a\n   0.100   1.900  A1 to O6 of SLICE_LUTX SLICE_X0Y0\n" in report


def test_combinational_loop_is_listed_and_cut(and_not_design):
    design = and_not_design
    design.add_lut("D", {"A1": "ring", "A2": "b"}, "ring", init=0)
    design.add_register("D", "ring", "d")
    design.add_route("ring", "D", [4], "D1")
    design.add_route("b", "BQ", [3], "D2")
    timing = analyse_design(design)
    assert timing.looped_cells == {"lut_D"}
    assert [path.ends for path in timing.clocks["clk"].setup_paths] == ["from a to c", "from b to d"]


def test_sdf_has_routed_delays(and_not_design, tmp_path):
    design = and_not_design
    write_sdf(design.cells, design.device, design.database, tmp_path / "routed.sdf")
    text = (tmp_path / "routed.sdf").read_text()
    assert "(INTERCONNECT register_A/Q lut_C/A1 (0.350::1.400))" in text
    assert "(IOPATH A2 O6 (0.025::0.100))" in text
    assert text.count("(") == text.count(")")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("TRACK1", "TRACK99", "cannot parse wire '.*TRACK99"),
        ("/", ":", "cannot parse wire"),
        (";;1", ";", "cannot parse wire"),
        ("TRACK1", "TRACK7", "no switch leads from .*TRACK. to .*TRACK."),
        ("C1", "C3", "does not reach A1 of lut_C"),
    ],
)
def test_bad_route_is_rejected(and_not_design, old, new, message):
    and_not_design.edit_routing("a", old, new)
    with pytest.raises(BuildError, match=f"route of net a: .*{message}"):
        analyse_design(and_not_design)


def test_unrouted_net_is_rejected(and_not_design):
    and_not_design.module["netnames"]["b"]["attributes"]["ROUTING"] = " "
    with pytest.raises(BuildError, match="route of net b: it does not reach A2 of lut_C"):
        analyse_design(and_not_design)


def test_short_between_nets_is_rejected(and_not_design):
    and_not_design.edit_routing("b", "TRACK3", "TRACK1")
    with pytest.raises(BuildError, match="TRACK1 is also driven by net b"):
        analyse_design(and_not_design)


def test_falling_edge_register_is_rejected(and_not_design):
    and_not_design.module["cells"]["register_A"]["parameters"]["IS_CLK_INVERTED"] = "1"
    with pytest.raises(BuildError, match="register_A: only rising-edge"):
        analyse_design(and_not_design)
