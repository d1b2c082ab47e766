from types import SimpleNamespace

import pytest

from eccsoc.boards import measure
from eccsoc.boards.catalog import BOARDS, Area
from eccsoc.boards.xc7.engines import RoutingStalled
from eccsoc.gateware.presets import get_preset

#: The accelerator's slices and MHz, by seed. Seed 2 stalls.
ROUTINGS = {1: (3000, 120.0), 3: (3300, 101.0), 4: (3100, 105.04), 5: (9000, 300.0)}


@pytest.mark.parametrize("lut_count, board_name", [(20_800, "arty-a7-35"), (20_801, "arty-a7-100")])
def test_measure_routing_takes_medians_on_smallest_board(monkeypatch, lut_count, board_name):
    def mock_route(project, netlist, board, clocks_mhz, seed):
        assert board == BOARDS[board_name]
        if seed not in ROUTINGS:
            raise RoutingStalled("10 wires stayed overused")
        slice_count, fmax_mhz = ROUTINGS[seed]
        return SimpleNamespace(accelerator_slice_count=slice_count, fmax_mhz={"core_clk": fmax_mhz})

    netlist = SimpleNamespace(area=Area(luts=lut_count, ffs=0, dsps=0, brams=0))
    monkeypatch.setattr(measure, "require_toolchain", lambda: None)
    monkeypatch.setattr(measure, "generate_project", lambda *_: None)
    monkeypatch.setattr(measure, "synthesise_project", lambda _: netlist)
    monkeypatch.setattr(measure, "route_netlist", mock_route)
    expected = measure.RoutingMetrics(BOARDS[board_name], slice_count=3100, fmax_mhz=105.0)
    assert measure.measure_routing(get_preset("x25519")) == expected
