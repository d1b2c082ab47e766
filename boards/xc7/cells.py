"""The cells and nets of a packed, placed or routed design, from the JSON of nextpnr's `--write`."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .bel_names import parse_bel_name
from .device import Device


@dataclass(frozen=True, eq=False)
class Net:
    name: str
    #: Triples of wire, the switch that drives it, and strength, all joined by semicolons.
    routing: str


@dataclass(frozen=True)
class Cell:
    name: str
    #: Such as SLICE_LUTX, CARRY4 or DSP48E1.
    kind: str
    #: Such as SLICE_X2Y127, and the element in it, such as D5LUT. Empty before placement.
    site: str
    bel: str
    parameters: dict[str, str]
    attributes: dict[str, str]
    #: The net on each connected port. A bus's bits are ports of their own, such as A17.
    nets: dict[str, Net]
    outputs: list[str]

    def get_integer(self, parameter: str, default: int) -> int:
        """Return the value of `parameter`, or `default` if the cell does not set it."""
        return int(self.parameters[parameter], 2) if parameter in self.parameters else default


def read_cells(path: Path, device: Device) -> dict[str, Cell]:
    (module,) = json.loads(path.read_text())["modules"].values()
    return parse_cells(module, device)


def parse_cells(module: dict[str, Any], device: Device | None = None) -> dict[str, Cell]:
    """Return the cells of either engine's `module` by name. Without `device`, they have no site or BEL."""
    nets = {
        bit: Net(name, net["attributes"].get("ROUTING", ""))
        for name, net in module["netnames"].items()
        for bit in net["bits"]
    }
    cells = {}
    for name, cell in module["cells"].items():
        site, bel = parse_bel_name(cell["attributes"]["NEXTPNR_BEL"], device) if device else ("", "")
        # nextpnr doubles the names of the hard blocks, as in DSP48E1_DSP48E1.
        kind = re.sub(r"^(.+)_\1$", r"\1", cell["type"])
        port_nets = {port: nets[bits[0]] for port, bits in cell["connections"].items() if bits}
        outputs = [port for port in port_nets if cell["port_directions"][port] == "output"]
        cells[name] = Cell(name, kind, site, bel, cell["parameters"], cell["attributes"], port_nets, outputs)
    return cells
