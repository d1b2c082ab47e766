"""The analysis of a design that the open flow has routed."""

import json
import re
from collections import defaultdict
from functools import cache
from operator import add, mul, truediv
from types import SimpleNamespace

import numpy as np
import pytest

from eccsoc.boards.xc7.device import load_device
from eccsoc.boards.xc7.timing.analysis import build_timing_model
from eccsoc.boards.xc7.timing.wire_delays import NO_INDEX, load_interconnect

pytestmark = pytest.mark.slow

MIN_COMPARED_NET_COUNT = 1000
#: Project X-Ray's PythonMathModel is declared as a function, and so cannot be used.
ARITHMETIC = SimpleNamespace(sum=sum, plus=add, multiply=mul, divide=truediv)


@pytest.fixture(scope="module")
def routed(route_small):
    return route_small("""
        reg [15:0] block[0:511], luts[0:31], fetched, a, b, c, d, e, f;
        reg [31:0] first, second, third;
        reg [33:0] sum;
        reg [127:0] rotated, mixed, count;
        reg crossed;
        wire [33:0] partial = first + second;
        always @(posedge fast) begin
            if (s[0]) block[s[9:1]] <= s[25:10];
            fetched <= block[s[34:26]];
            if (s[35]) luts[s[40:36]] <= fetched;
            rotated <= {s, s} >> s[6:0];
            mixed <= rotated & s ^ {mixed, mixed[127]};
            count <= count + mixed;
            {a, b, c, d, e, f} <= {luts[s[45:41]], count[127:48]};
            first <= a * b;
            second <= c * d;
            third <= e * f;
            sum <= partial + third;
        end
        always @(posedge other_clk) {dout, crossed} <= {crossed, ^sum};
    """).routed


class XrayModel:
    """Builds Project X-Ray's own RC trees for `trees`, from the database's files."""

    def __init__(self, timing, device, database, trees):
        self._timing, self._device, self._trees = timing, device, trees
        self._read_type = cache(lambda name: self._index_type(database / f"tile_type_{name}.json"))
        self._wires, self._children = defaultdict(list), defaultdict(list)
        for wire in np.flatnonzero(np.isin(device.wire_nodes, trees.nodes)).tolist():
            tile = device.get_wire_tile(wire)
            self._wires[int(device.wire_nodes[wire])].append(
                (tile, tile.type.wire_names[wire - tile.first_wire])
            )
        for hop, parent in enumerate(trees.parents.tolist()):
            self._children[parent].append(hop)

    def compute_delays(self, root):
        """Return the four delays from `root` to each input pin, by the pin's hop."""
        timing, inputs = self._timing, {}
        pin = self._find_pin(root)
        source = timing.Outpin(float(pin["res"]) / 1e3, self._parse_delays(pin))
        source.set_sink_wire(self._create_wire(root, inputs))
        source.propigate_delays(ARITHMETIC)
        return {hop: sum(map(self._get_delay, sink.get_delays())) for hop, sink in inputs.items()}

    def _create_wire(self, hop, inputs):
        timing, wires = self._timing, self._wires[self._trees.nodes[hop]]
        if any(name.startswith("LV") for _, name in wires):
            # As in Project X-Ray's utils/create_timing_worksheet_db.py.
            wires = [(tile, name) for tile, name in wires if name.startswith("LV")][:2]
        values = filter(None, (self._read_type(tile.type.name).wires[name] for tile, name in wires))
        elements = [timing.RcElement(float(rc["res"]) / 1e3, float(rc["cap"]) / 1e3) for rc in values]
        wire = timing.Wire(elements, ARITHMETIC)
        if "cap" in (pin := self._find_pin(hop)):
            inputs[hop] = timing.Inpin(float(pin["cap"]) / 1e3, self._parse_delays(pin))
            wire.add_child(inputs[hop])
        for child in self._children[hop]:
            is_pass_transistor, pip = self._find_pip(hop, child)
            resistance, delays = float(pip["res"] or 0) / 1e3, self._parse_delays(pip)
            if is_pass_transistor:
                switch = timing.PassTransistor(resistance, delays)
            else:
                switch = timing.Buffer(float(pip["in_cap"] or 0) / 1e3, resistance, delays)
            switch.set_sink_wire(self._create_wire(child, inputs))
            wire.add_child(switch)
        return wire

    def _find_pin(self, hop):
        pins = (
            self._read_type(tile.type.name).pins.get(name)
            for tile, name in self._wires[self._trees.nodes[hop]]
        )
        return next(filter(None, pins), {})

    def _find_pip(self, parent, hop):
        sources, destinations = (self._wires[self._trees.nodes[end]] for end in (parent, hop))
        pips = (
            self._read_type(tile.type.name).pips.get((source, destination))
            for tile, source in sources
            for other_tile, destination in destinations
            if tile is other_tile
        )
        return next(filter(None, pips))

    def _parse_delays(self, entry):
        return entry["delay"] and self._timing.fast_slow_tuple_to_corners(entry["delay"])

    def _get_delay(self, element):
        corners, corner_type = element.get_intrinsic_delays(), self._timing.PvtCorner
        intrinsic = [*corners[corner_type.FAST], *corners[corner_type.SLOW]] if corners else [0] * 4
        return np.array(intrinsic) + (element.get_rc_delay() or 0)

    @staticmethod
    def _index_type(path):
        data, pips = json.loads(path.read_text()), {}
        for pip in data["pips"].values():
            is_pass_transistor = int(pip["is_pass_transistor"])
            pips[pip["src_wire"], pip["dst_wire"]] = is_pass_transistor, pip["src_to_dst"]
            if not int(pip["is_directional"]):
                pips[pip["dst_wire"], pip["src_wire"]] = is_pass_transistor, pip["dst_to_src"]
        pins = {pin["wire"]: pin for site in data["sites"] for pin in site["site_pins"].values() if pin}
        return SimpleNamespace(wires=data["wires"], pips=pips, pins=pins)


def compare_wire_delays(timing, cells, device, database):
    """Return the number of data nets compared, and each sink's difference from Project X-Ray's model."""
    model = build_timing_model(cells, device, database)
    routes = model.routes
    delays = load_interconnect(device).compute_delays(routes.trees)
    reference = XrayModel(timing, device, database, routes.trees)
    nets, differences = set(), []
    for root in np.flatnonzero(routes.trees.parents == NO_INDEX).tolist():
        net = routes.nets[routes.hop_nets[root]]
        if net.name not in model.graph.clocks and "IOB" not in device.format_wire(routes.trees.nodes[root]):
            nets.add(net)
            differences += [
                delays[hop] - expected for hop, expected in reference.compute_delays(root).items()
            ]
    return len(nets), np.array(differences)


def test_wire_delays_equal_project_xray_model(routed, database):
    timing = pytest.importorskip("prjxray.timing", reason="needs Project X-Ray's checkout on PYTHONPATH")
    net_count, differences = compare_wire_delays(
        timing, routed.cells, load_device(database, "xc7a50t"), database
    )
    assert net_count >= MIN_COMPARED_NET_COUNT
    assert np.abs(differences).max() < 1e-6


def test_hold_is_met(routed):
    assert min(clock.hold_slack_ns for clock in routed.clocks.values()) >= 0


def find_steps(routed, start, end):
    paths = routed.clocks["fast"].setup_paths
    return next(path.steps for path in paths if re.search(start, path.start) and re.search(end, path.end))


def test_path_runs_from_block_ram_to_lut_ram(routed):
    assert find_steps(routed, "block DO", "luts DI")[0].ns == pytest.approx(2.454)


def test_path_runs_through_dsp_cascade(routed):
    launch, _, through, _, setup, *_ = find_steps(routed, "PCOUT", "PCIN")
    assert [launch.ns, through.ns, setup.ns] == pytest.approx([2.5, 1.713, 1.4])


def test_crossing_limits_capturing_clock(routed):
    (clock,) = (clock for name, clock in routed.clocks.items() if name != "fast")
    assert clock.critical_path.end == "crossed"
    assert clock.critical_path is clock.crossing_paths[0]
