import json
import re

from eccsoc.boards.xc7.synthesis import NETLIST, synthesise_netlist
from eccsoc.gateware.codegen.verilog import ENTROPY_SOURCE_MODULE, generate_entropy_source_verilog
from eccsoc.gateware.entropy.ring_oscillator import RING_LENGTHS


def test_synthesis_keeps_every_inverting_ring(tmp_path):
    (tmp_path / "noise.v").write_text(generate_entropy_source_verilog())
    synthesise_netlist(tmp_path, ["noise.v"], ENTROPY_SOURCE_MODULE)
    cells = json.loads((tmp_path / NETLIST).read_text())["modules"][ENTROPY_SOURCE_MODULE]["cells"].values()
    # The top two bits of INIT are the output for I0 = 1 and I0 = 0, with any other input high.
    inverters = [cell["connections"] for cell in cells if cell["parameters"].get("INIT", "").startswith("01")]
    input_nets = {pins["O"][0]: pins["I0"][0] for pins in inverters}
    sampled_nets = [cell["connections"]["D"][0] for cell in cells if cell["type"].startswith("FD")]

    def find_ring(net):
        ring = [net]
        while ring[-1] in input_nets and input_nets[ring[-1]] not in ring:
            ring.append(input_nets[ring[-1]])
        return ring if input_nets.get(ring[-1]) == net else []

    lengths = sorted(len(ring) for net in sampled_nets if (ring := find_ring(net)))
    assert lengths == sorted(RING_LENGTHS)
    assert all(length % 2 for length in lengths)


def test_loop_waiver_is_on_every_lut_output():
    top_module = generate_entropy_source_verilog().partition("endmodule")[0]
    waived_nets = re.findall(r'\(\* ALLOW_COMBINATORIAL_LOOPS = "TRUE" \*\)\s+wire (\S+);', top_module)
    lut_outputs = re.findall(r"\.O\((.+?)\)", top_module)
    assert len(lut_outputs) == sum(RING_LENGTHS)
    assert sorted(lut_outputs) == sorted(re.findall(r"\.I0\((.+?)\)", top_module)) == sorted(waived_nets)
