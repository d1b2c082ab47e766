"""Checks the frames of a bitstream against Yosys's netlist, as docs/bitstream-check.md describes.

Each flip-flop, memory bank, hard block, pad and ring oscillator LUT has the same symbol in the netlist and in
the configured FPGA. If each of their modes is equal and each of their inputs has the same literal, the two
circuits are equal in every cycle, by induction.
"""

from dataclasses import dataclass
from pathlib import Path

from ....soc.support.errors import BuildError
from .circuit import Circuit, Element, Key
from .features import Configuration, Frames, decode_frames
from .intent import Intent
from .interconnect import Interconnect
from .logic import FALSE, Literal, LogicGraph
from .netlist import Primitive, Signal
from .primitives import lut_ram
from .primitives.hard_block import HardBlock
from .primitives.pads import list_pad_errors
from .reference import FLIP_FLOP_TYPES, Reference

MAX_REPORTED_ERRORS = 10
#: By the third letter of a flip-flop's type: its reset port, reset value, and whether that is synchronous.
_RESETS = {"R": ("R", 0, True), "S": ("S", 1, True), "C": ("CLR", 0, False), "P": ("PRE", 1, False)}
#: For a LUT RAM's seventh and eighth address bits: the feature, the pin, and the LUTs written if it is 1.
_BANK_SELECTS = [("WA7USED", "CX", "AC"), ("WA8USED", "BX", "AB")]


class BitstreamMismatch(BuildError):
    def __init__(self, errors: list[str]) -> None:
        self.errors = errors
        lines = errors[:MAX_REPORTED_ERRORS]
        if len(errors) > len(lines):
            lines.append(f"and {len(errors) - len(lines):,} more")
        super().__init__("\n  ".join(["the bitstream does not match the netlist:", *lines]))


@dataclass(frozen=True)
class CheckSummary:
    cell_count: int
    switch_count: int
    #: The inputs of flip-flops, memories, hard blocks, pads and rings that were compared.
    input_count: int

    def __str__(self) -> str:
        return f"{self.cell_count:,} cells and {self.switch_count:,} switches match the netlist"


def check_frames(frames: Frames, intent: Intent, database: Path) -> CheckSummary:
    """Raise `BitstreamMismatch` unless `frames` implement `intent`."""
    return _Comparison(intent, decode_frames(frames, intent.device, database), database).run()


class _Comparison:
    def __init__(self, intent: Intent, configuration: Configuration, database: Path) -> None:
        self._intent, self._pads, self._configuration = intent, intent.pads, configuration
        self._device, self._graph = intent.device, LogicGraph()
        self._reference = Reference(intent.netlist, self._graph)
        self._interconnect = Interconnect(intent.device, configuration, database)
        self._circuit = Circuit(intent.device, configuration, self._interconnect, self._graph)
        self._circuit.lut_rams = intent.lut_rams
        self._errors = list(self._interconnect.errors)
        self._reported_vertices: set[int] = set()
        self._bound_cells: dict[Key, Primitive] = {}
        self._input_count = 0

    def run(self) -> CheckSummary:
        cells = self._intent.netlist.cells.values()
        flip_flops = [
            (cell, Element(*location))
            for cell in cells
            if cell.type in FLIP_FLOP_TYPES
            for location in self._intent.get_locations(cell, "SLICE_", "FF")
        ]
        looped_luts = [
            (cell, Element(*location))
            for cell in cells
            if cell in self._reference.looped_luts
            for location in self._intent.get_locations(cell, "SLICE_", "LUT")
        ]
        self._bind_symbols(flip_flops + looped_luts)

        self._check_settings()
        for cell, element in flip_flops:
            self._check_flip_flop(cell, element)
        for cell, (site, bel) in looped_luts:
            output = self._circuit.get_literal(Element(site, f"{bel[0]}O{bel[1]}"))
            self._compare_literals(
                f"{cell.name} at {site}/{bel}", output, self._reference.get_gate_literal(cell)
            )
        for block in self._intent.hard_blocks:
            self._check_block_inputs(block)
        self._check_pads()
        # The list grows during the loop, when one bank's inputs depend on another bank.
        for site, letter, is_upper_half in self._circuit.read_banks:
            self._check_bank(site, letter, is_upper_half)
        self._errors += [
            f"bit {bit} of the frame {address:#010x} is set, and belongs to no known feature"
            for address, bit in self._configuration.unexplained_bits
        ]
        if self._errors:
            raise BitstreamMismatch(list(dict.fromkeys(self._errors)))
        return CheckSummary(len(cells), self._interconnect.switch_count, self._input_count)

    def _bind_symbols(self, slice_cells: list[tuple[Primitive, Element]]) -> None:
        for cell, element in slice_cells:
            self._bind_symbol(element, cell, cell.get_signal("Q" if cell.type in FLIP_FLOP_TYPES else "O"))
        for block in self._intent.hard_blocks:
            for wire, signal in block.outputs.items():
                self._bind_symbol(
                    self._device.wire_nodes.item(block.tile.first_wire + wire), block.cell, signal
                )
        for site, pad in self._pads.items():
            if pad.is_input:
                self._bind_symbol(self._device.get_pin_node(site, "I"), pad.cell, pad.cell.get_signal("O"))

    def _bind_symbol(self, key: Key, cell: Primitive, signal: Signal) -> None:
        if (other := self._bound_cells.setdefault(key, cell)) is not cell:
            self._errors.append(f"{cell.name} and {other.name} are placed on the same BEL")
        if isinstance(signal, int):
            self._circuit.bind_symbol(key, self._reference.get_literal(signal))

    def _check_settings(self) -> None:
        for name, expected in self._intent.settings.items():
            if (actual := self._configuration.get_value(name)) != expected:
                self._errors.append(f"{name} is {actual:#x}, expected {expected:#x}")

    def _check_flip_flop(self, cell: Primitive, element: Element) -> None:
        site, bel = element
        label, features = f"{cell.name} at {element}", self._circuit.get_features(site)
        reset_port, reset_value, is_synchronous = _RESETS[cell.type[2]]
        for port, name in ("D", f"{bel}MUX"), ("CE", "CEUSEDMUX"), (reset_port, "SRUSEDMUX"), ("C", "CLKINV"):
            is_inverted = cell.is_inverted(port) ^ (port == "C" and cell.type.endswith("_1"))
            self._compare_signal(
                f"{port} of {label}", Element(site, name), cell.get_signal(port), is_inverted
            )
        expected_features = {"LATCH": False}
        if cell.parameters.get("INIT") != "x":
            expected_features[f"{bel}.ZINI"] = not cell.get_integer("INIT", reset_value)
        if self._circuit.get_literal(Element(site, "SRUSEDMUX")) != FALSE:
            expected_features |= {f"{bel}.ZRST": not reset_value, "FFSYNC": is_synchronous}
        self._compare_features(label, features, expected_features)

    def _check_bank(self, site: str, letter: str, is_upper_half: bool) -> None:
        """Check the write port of a LUT RAM. Its read address is a part of the literal of its output."""
        cell = self._intent.lut_rams[site, letter]
        bank = lut_ram.get_bank(cell, lut_ram.get_bank_index(cell, letter, is_upper_half))
        label, features = f"{cell.name} at {site}/{letter}LUT", self._circuit.get_features(site)
        for index, signal in enumerate(bank.write_address):
            self._compare_signal(
                f"write address bit {index} of {label}", Element(site, f"D{index + 1}"), signal
            )
        data_input = f"{letter}X" if cell.type == "RAM32M" and is_upper_half else f"{letter}DI1"
        self._compare_signal(f"the data input of {label}", Element(site, data_input), bank.data)
        clock = cell.get_signal("WCLK")
        self._compare_signal(f"WCLK of {label}", Element(site, "CLKINV"), clock, cell.is_inverted("WCLK"))
        self._compare_signal(f"WE of {label}", Element(site, "WEMUX"), cell.get_signal("WE"))
        expected_features = {"DLUT.RAM": True} | {feature: False for feature, _, _ in _BANK_SELECTS}
        for (signal, value), (feature, pin, letters) in zip(bank.selects, _BANK_SELECTS, strict=False):
            is_inverted = value != (letter in letters)
            self._compare_signal(f"the bank select {pin} of {label}", Element(site, pin), signal, is_inverted)
            expected_features[feature] = True
        self._compare_features(label, features, expected_features)

    def _check_block_inputs(self, block: HardBlock) -> None:
        for pin in block.inputs:
            is_inverted = pin.is_inverted
            if pin.inverter:
                feature, inverting_value = pin.inverter
                is_inverted ^= self._configuration.get_value(feature) == inverting_value
            label = f"{block.tile.name}/{block.tile.type.wire_names[pin.wire]} of {block.cell.name}"
            node = self._device.wire_nodes.item(block.tile.first_wire + pin.wire)
            self._compare_signal(label, node, pin.signal, is_inverted)

    def _check_pads(self) -> None:
        for site in self._device.tiles_by_site:
            if site.startswith("IOB_"):
                self._errors += list_pad_errors(site, self._pads.get(site), self._circuit.get_features(site))
        for site, pad in self._pads.items():
            if pad.is_output:
                for pin, signal in (
                    ("O", pad.cell.get_signal("I")),
                    ("T", pad.cell.get_signal("T", default="0")),
                ):
                    label = f"{site}/{pin} of the port {pad.port}"
                    self._compare_signal(label, self._device.get_pin_node(site, pin), signal)

    def _compare_features(self, label: str, features: dict[str, int], expected: dict[str, bool]) -> None:
        self._errors += [
            f"{name} is {int(not is_set)} for {label}, expected {int(is_set)}"
            for name, is_set in expected.items()
            if (name in features) != is_set
        ]

    def _compare_signal(self, label: str, key: Key, signal: Signal, is_inverted: int = 0) -> None:
        if self._reference.is_defined(signal):
            expected = self._reference.get_literal(signal) ^ is_inverted
            self._compare_literals(label, self._circuit.get_literal(key), expected)

    def _compare_literals(self, label: str, actual: Literal, expected: Literal) -> None:
        self._input_count += 1
        if actual == expected:
            return
        format_literal, vertex = self._reference.format_literal, actual >> 1
        message = f"{label} is {format_literal(actual)}, expected {format_literal(expected)}"
        if vertex >= self._reference.vertex_count:
            # Report the element furthest upstream that has no equivalent in the netlist, and only once.
            while (
                upstream := max(self._graph.inputs[vertex], default=0) >> 1
            ) >= self._reference.vertex_count:
                vertex = upstream
            if vertex in self._reported_vertices:
                return
            self._reported_vertices.add(vertex)
            message = f"{label} depends on {self._graph.origins[vertex]}"
            if inputs := self._graph.inputs[vertex]:
                message += (
                    f", whose function of ({', '.join(map(format_literal, inputs))}) is not in the netlist"
                )
        self._errors.append(message)
