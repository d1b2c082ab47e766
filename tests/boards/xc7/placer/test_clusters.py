from collections import defaultdict

import pytest

from eccsoc.boards.xc7.cells import Cell, Net
from eccsoc.boards.xc7.placer.blocks import group_cells
from eccsoc.boards.xc7.placer.clusters import ClusterFinder

OUTPUTS = ("O6", "OUT", "O0", "O1", "CO3", "PCOUT0")


class Netlist:
    def __init__(self):
        self.cells, self._nets = {}, defaultdict(lambda: Net("", ""))

    def add_cell(self, name, kind, ports, *, parameters=None, **attributes):
        nets = {port: self._nets[net] for port, net in ports.items()}
        outputs = [port for port in ports if port in OUTPUTS]
        self.cells[name] = Cell(name, kind, "", "", parameters or {}, attributes, nets, outputs)

    def add_luts(self, *names, **ports_and_attributes):
        attributes = {key: value for key, value in ports_and_attributes.items() if key.startswith("X_")}
        ports = {key: value for key, value in ports_and_attributes.items() if key not in attributes}
        for name in names:
            self.add_cell(name, "SLICE_LUTX", {"O6": name, **ports}, **attributes)

    def add_mux(self, name, mux_type, input0, input1):
        self.add_cell(name, "SELMUX2_1", {"0": input0, "1": input1, "OUT": name}, X_ORIG_TYPE=mux_type)

    def find_clusters(self):
        clusters = ClusterFinder(self.cells).find_slice_clusters()
        return [
            {member.cell.name: (member.offset, member.element) for member in cluster} for cluster in clusters
        ]


@pytest.fixture
def netlist():
    return Netlist()


def test_carry_chain_takes_its_luts(netlist):
    netlist.add_luts("select", "generate")
    netlist.add_cell("upper", "CARRY4", {"CIN": "carry", "S1": "select", "DI1": "generate"})
    netlist.add_cell("lower", "CARRY4", {"CO3": "carry"})
    expected = {
        "lower": (0, "CARRY4"),
        "upper": (4, "CARRY4"),
        "select": (5, "6LUT"),
        "generate": (5, "5LUT"),
    }
    assert netlist.find_clusters() == [expected]


def test_bypassed_carry_input_leaves_lut_free(netlist):
    netlist.add_luts("generate")
    netlist.add_cell("carry", "CARRY4", {"DI1": "generate"}, parameters={"DI_BYPASS": "0010"})
    assert netlist.find_clusters() == [{"carry": (0, "CARRY4")}, {"generate": (0, "6LUT")}]


def test_mux_tree_follows_slice_wiring(netlist):
    netlist.add_luts(*"abcd")
    netlist.add_mux("f7a", "MUXF7", "b", "a")
    netlist.add_mux("f7b", "MUXF7", "d", "c")
    netlist.add_mux("f8", "MUXF8", "f7b", "f7a")
    luts = {name: (offset, "6LUT") for offset, name in enumerate("abcd")}
    assert netlist.find_clusters() == [luts | {"f7a": (0, "F7MUX"), "f7b": (2, "F7MUX"), "f8": (0, "F8MUX")}]


def test_deep_memory_keeps_read_multiplexers(netlist):
    netlist.add_luts("ram/ADDR0", "ram/ADDR1", "ram/DPR0", "ram/DPR1", X_LUT_AS_DRAM="1")
    netlist.add_mux("spo", "MUXF7", "ram/ADDR0", "ram/ADDR1")
    netlist.add_mux("dpo", "MUXF7", "ram/DPR0", "ram/DPR1")
    (cluster,) = netlist.find_clusters()
    offsets = {name: offset for name, (offset, _) in cluster.items()}
    assert offsets == {"ram/ADDR0": 3, "ram/ADDR1": 2, "ram/DPR0": 1, "ram/DPR1": 0, "spo": 2, "dpo": 0}


def test_single_bit_memories_share_slices_by_write_port(netlist):
    netlist.add_luts("a/DP", "b/DP", "c/DP", "d/DP", "a/ADDR", "d/ADDR", WE="first", X_LUT_AS_DRAM="1")
    netlist.add_luts("e/ADDR", "e/DP", WE="second", X_LUT_AS_DRAM="1")
    clusters = netlist.find_clusters()
    top_cells = [name for cluster in clusters for name, (offset, _) in cluster.items() if offset == 3]
    assert top_cells == ["a/ADDR", "d/ADDR", "e/ADDR"]
    assert [len(set(cluster.values())) for cluster in clusters] == [3, 3, 2]


def test_dsp_cascade_order(netlist):
    netlist.add_cell("top", "DSP48E1", {"PCIN0": "second"})
    netlist.add_cell("single", "DSP48E1", {})
    netlist.add_cell("middle", "DSP48E1", {"PCIN0": "first", "PCOUT0": "second"})
    netlist.add_cell("bottom", "DSP48E1", {"PCOUT0": "first"})
    cascades = ClusterFinder(netlist.cells).find_dsp_cascades()
    assert [[cell.name for cell in cascade] for cascade in cascades] == [
        ["single"],
        ["bottom", "middle", "top"],
    ]


def test_carry_input_position_has_no_register(netlist):
    netlist.add_cell("carry", "CARRY4", {"CYINIT": "carry_in", "O0": "sum0", "O1": "sum1"})
    for index in range(2):
        netlist.add_cell(f"register{index}", "SLICE_FFX", {"D": f"sum{index}"})
    assert [list(block.cells) for block in group_cells(netlist.cells)] == [
        ["carry", "register1"],
        ["register0"],
    ]
