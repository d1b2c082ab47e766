"""Yosys's netlist of Xilinx primitives, and the hints that say where its cells are placed."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

#: A net's number, or the constant "0" or "1", or `UNDEFINED`.
Signal = int | str
UNDEFINED = "x"
#: The site and BEL of each of an engine's cells, by name, such as ("SLICE_X2Y7", "A5FF").
Placement = Mapping[str, Sequence[str]]
#: Parameters that were changed after routing, by the name of the netlist's cell.
Overrides = Mapping[str, Mapping[str, int]]

_BIT_STRING = re.compile("[01xz]+")


@dataclass(frozen=True, eq=False)
class Primitive:
    name: str
    type: str
    parameters: Mapping[str, str]
    inputs: Mapping[str, list[Signal]]
    outputs: Mapping[str, list[Signal]]

    def get_signal(self, port: str, index: int = 0, default: Signal = UNDEFINED) -> Signal:
        """Return bit `index` of `port`, or `default` if it is unconnected or undefined."""
        signals = self.inputs.get(port) or self.outputs.get(port, [])
        return signals[index] if index < len(signals) and signals[index] not in ("x", "z") else default

    def get_integer(self, parameter: str, default: int = 0) -> int:
        """Return the value of `parameter`, with 0 for each undefined bit."""
        text = self.parameters.get(parameter)
        if text is None:
            return default
        return int(text.replace("x", "0"), 2) if _BIT_STRING.fullmatch(text) else int(float(text))

    def get_text(self, parameter: str, default: str) -> str:
        return self.parameters.get(parameter, default).strip()

    def is_inverted(self, port: str, index: int = 0) -> int:
        return self.get_integer(f"IS_{port}_INVERTED") >> index & 1


@dataclass(frozen=True)
class Netlist:
    cells: dict[str, Primitive]
    #: The top module's port bits, named as in a constraints file: `clk` or `led[2]`.
    ports: dict[str, Signal]
    net_names: dict[Signal, str]

    def locate_cells(self, placement: Placement) -> dict[str, list[tuple[str, str]]]:
        """Return the sites and BELs of each cell. A copy or a part of NAME is named NAME$... or NAME/...."""
        locations = defaultdict(list)
        for placed_name, (site, bel) in placement.items():
            name = next((name for name in _list_prefixes(placed_name) if name in self.cells), None)
            if name is not None:
                locations[name].append((site, bel))
        return locations


def read_netlist(path: Path, overrides: Overrides | None = None) -> Netlist:
    modules = json.loads(path.read_text())["modules"].values()
    return parse_module(next(module for module in modules if "top" in module["attributes"]), overrides or {})


def parse_module(module: Mapping[str, Any], overrides: Overrides) -> Netlist:
    cells = {}
    for name, cell in module["cells"].items():
        parameters = cell["parameters"] | {
            key: f"{value:b}" for key, value in overrides.get(name, {}).items()
        }
        connections = cell["connections"]
        outputs = {
            port: connections[port] for port in connections if cell["port_directions"][port] == "output"
        }
        inputs = {port: connections[port] for port in connections if port not in outputs}
        cells[name] = Primitive(name, cell["type"], parameters, inputs, outputs)
    # Of a net's names, the last one stays: the shortest that Yosys did not generate.
    nets = sorted(module["netnames"].items(), key=lambda net: ("$" not in net[0], -len(net[0])))
    net_names = {signal: name for net in nets for name, signal in _name_bits(*net)}
    ports = {name: signal for port in module["ports"].items() for name, signal in _name_bits(*port)}
    return Netlist(cells, ports, net_names)


def _name_bits(name: str, net: Mapping[str, Any]) -> Iterator[tuple[str, Signal]]:
    for index, signal in enumerate(net["bits"], net.get("offset", 0)):
        yield (f"{name}[{index}]" if len(net["bits"]) > 1 else name), signal


def _list_prefixes(name: str) -> Iterator[str]:
    yield name
    for separator in reversed(list(re.finditer("[$/]", name))):
        yield name[: separator.start()]
