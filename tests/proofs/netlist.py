"""The generated Verilog as Yosys reads it: one flat module of word-wide cells."""

import json
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from eccsoc.boards.xc7.synthesis import run_yosys
from eccsoc.gateware.codegen.verilog import generate_component_verilog


@dataclass(eq=False)
class Cell:
    """A bit of a port is a net's number, or one of the constants "0", "1" and "x"."""

    name: str
    type: str
    parameters: dict[str, str]
    ports: dict[str, list]

    def __getitem__(self, port):
        return self.ports[port]

    def get_parameter(self, name):
        return int(self.parameters.get(name, "0"), 2)

    @property
    def output(self):
        return next(self.ports[port] for port in ("Y", "Q", "RD_DATA") if port in self.ports)

    def is_within(self, module):
        return self.name.removeprefix("$flatten").replace("\\", "").startswith(f"{module}.")

    def get_extended_operand(self, port, width):
        """Return the operand at `port`, extended or truncated to `width` bits as in Verilog."""
        bits = self[port]
        return (bits + [bits[-1] if self.get_parameter(f"{port}_SIGNED") else "0"] * width)[:width]


class Netlist:
    def __init__(self, component, *passes):
        with TemporaryDirectory() as name:
            directory = Path(name)
            (directory / "top.v").write_text(generate_component_verilog(component, "top"))
            read_commands = "read_verilog top.v", "hierarchy -top top", "setattr -mod -unset keep_hierarchy"
            flatten_commands = "proc -norom", "flatten", "delete t:$scopeinfo", "memory_collect", "pmuxtree"
            run_yosys(
                [*read_commands, *flatten_commands, *passes, "opt_clean", "write_json top.json"], directory
            )
            module = json.loads((directory / "top.json").read_text())["modules"]["top"]
        self.wires = {name: wire["bits"] for name, wire in module["netnames"].items()}
        self.inputs, self.outputs = (
            {name: port["bits"] for name, port in module["ports"].items() if port["direction"] == direction}
            for direction in ("input", "output")
        )
        self.cells = [
            Cell(name, cell["type"], cell["parameters"], cell["connections"])
            for name, cell in module["cells"].items()
        ]
        self.drivers = _map_drivers(self.cells)
        #: The power-on value of each flip-flop's net.
        self.initial = {
            bit: value
            for wire in module["netnames"].values()
            for bit, value in zip(wire["bits"], wire["attributes"].get("init", "")[::-1], strict=False)
            if value != "x"
        }

    def rewire(self, wire, nets):
        """Return a broken copy, in which every cell that reads `wire` reads `nets` instead."""
        replacements, broken = dict(zip(self.wires[wire], nets, strict=True)), copy(self)

        def rewire_ports(cell):
            return {
                port: bits if bits is cell.output else [replacements.get(bit, bit) for bit in bits]
                for port, bits in cell.ports.items()
            }

        broken.cells = [replace(cell, ports=rewire_ports(cell)) for cell in self.cells]
        broken.drivers = _map_drivers(broken.cells)
        return broken


def _map_drivers(cells):
    """Return each net's driving cell, and the net's index in that cell's output."""
    return {bit: (cell, bit_index) for cell in cells for bit_index, bit in enumerate(cell.output)}
