"""Replicates high-fanout flip-flops, so that each copy can be placed near its sinks.

nextpnr's router minimises a net's total wire length, not the delay to its farthest sink. A net with hundreds
of sinks takes 5 to 15 ns.
"""

from collections import Counter
from copy import deepcopy
from itertools import count
from typing import Any

#: The number of sinks for each copy. The inputs of one LUT RAM's slice count as one sink.
TARGET_FANOUT = 24
#: The number of sinks that a DSP counts as, because DSPs are far apart.
DSP_SINK_COUNT = 6


def replicate_registers(module: dict[str, Any]) -> dict[str, list[str]]:
    """Add copies with unconnected outputs to the packed `module`. Return their names by the original's."""
    cells = module["cells"]
    sinks = {
        (bits[0], name.rpartition("/")[0] if _is_lut_ram(cell) else name, sink_index)
        for name, cell in cells.items()
        for port, bits in cell["connections"].items()
        if bits and cell["port_directions"][port] == "input"
        for sink_index in range(DSP_SINK_COUNT if cell["type"].startswith("DSP") else 1)
    }
    fanout = Counter(bit for bit, _, _ in sinks)
    net_names = {net["bits"][0]: name for name, net in module["netnames"].items() if len(net["bits"]) == 1}
    unused_bits = count(max(bit for net in module["netnames"].values() for bit in net["bits"]) + 1)
    copies: dict[str, list[str]] = {}
    for name, cell in list(cells.items()):
        if cell["type"] != "SLICE_FFX" or not cell["connections"].get("Q"):
            continue
        (output,) = cell["connections"]["Q"]
        if fanout[output] < 2 * TARGET_FANOUT:
            continue
        copies[name] = []
        for index in range(round(fanout[output] / TARGET_FANOUT)):
            copy, bit = deepcopy(cell), next(unused_bits)
            copy["attributes"] = {
                key: value for key, value in copy["attributes"].items() if not key.startswith("CONSTR_")
            }
            copy["connections"]["Q"] = [bit]
            cells[f"{name}$copy{index}"] = copy
            module["netnames"][f"{net_names[output]}$copy{index}"] = {"bits": [bit], "attributes": {}}
            copies[name].append(f"{name}$copy{index}")
    return copies


def _is_lut_ram(cell: dict[str, Any]) -> bool:
    return "X_LUT_AS_DRAM" in cell["attributes"]
