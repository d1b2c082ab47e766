"""A routed design's nets as RC trees, with the hop at which each connection enters its sink's site."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ....soc.support.errors import BuildError
from ..cells import Cell, Net
from ..device import Device, Floats, Indices
from .cell_delays import SLICE_KINDS, TIMED_KINDS, CellLibrary, get_element_name
from .graph import Connection, Pin
from .route_syntax import RouteSyntax, SiteWire, Wire, get_switch_source, split_routing
from .sdf import NO_DELAY, Delay
from .wire_delays import NO_INDEX, Interconnect, RouteTrees, get_source_nodes

#: The slice pins that can reach a port, where they do not depend on the element's letter.
_SHARED_PINS = {
    **{port: [port] for port in ("CLK", "CE", "SR", "CIN")},
    **{f"WA{number}": [f"D{number}"] for number in range(1, 7)},
    **{f"DI{index}": [f"{letter}X"] for index, letter in enumerate("ABCD")},
    **{"CK": ["CLK"], "WE": ["WE", "CE"], "WA7": ["CX"], "WA8": ["BX"], "CYINIT": ["AX"]},
}
_SELECT_PINS = {"F7AMUX": "AX", "F7BMUX": "CX", "F8MUX": "BX"}


@dataclass(frozen=True)
class Routes:
    nets: list[Net]
    trees: RouteTrees
    #: By hop: its index in `nets`.
    hop_nets: Indices
    #: By root node: the delay from the driving cell to the site's output pin.
    exit_delays: dict[int, Delay]
    #: The hops that lead into a site, whether or not the sink there is timed.
    entry_hops: Indices
    #: By connection: its last hop, or `NO_INDEX` if it stays within a slice.
    connection_hops: Indices
    #: By connection: the delay within the sink's site.
    entry_delays: Floats

    def compute_hop_delays(self, interconnect: Interconnect) -> Floats:
        """Return the delay from the driving cell to each hop."""
        roots = np.flatnonzero(self.trees.parents == NO_INDEX)
        root_delays = np.zeros((len(self.trees.nodes), 4))
        root_delays[roots] = np.reshape(
            [self.exit_delays[n] for n in self.trees.nodes[roots].tolist()], (-1, 4)
        )
        return interconnect.compute_delays(self.trees, root_delays)

    def get_connection_delays(self, hop_delays: Floats) -> Floats:
        delays, is_routed = self.entry_delays.copy(), self.connection_hops != NO_INDEX
        delays[is_routed] += hop_delays[self.connection_hops[is_routed]]
        return delays


def get_slice_type(device: Device, cell: Cell) -> str:
    return device.tiles_by_site[cell.site].sites[cell.site].type if cell.kind in SLICE_KINDS else ""


def read_routes(
    cells: Mapping[str, Cell],
    connections: list[Connection],
    interconnect: Interconnect,
    library: CellLibrary,
    is_incomplete: bool = False,
) -> Routes:
    """Parse the route of every net in `connections`.

    Raise `BuildError` for a route that cannot be parsed, has a wire or a switch that the device lacks, shares
    a node with another, or does not reach a sink.

    With `is_incomplete`, as for the router, a route may have gaps, and the nets that have no timed sink are
    read too.
    """
    reader = _RouteReader(cells, interconnect.device, library)
    indices_by_driver: dict[Pin, list[int]] = defaultdict(list)
    if is_incomplete:
        for cell in cells.values():
            if cell.kind in TIMED_KINDS:
                indices_by_driver.update({(cell.name, port): [] for port in cell.outputs})
    for index, (driver, _) in enumerate(connections):
        indices_by_driver[driver].append(index)
    connection_hops = np.empty(len(connections), np.int32)
    entry_delays = [NO_DELAY] * len(connections)
    for driver, indices in indices_by_driver.items():
        reader.read_net(driver)
        for index in indices:
            connection_hops[index], entry_delays[index] = reader.find_entry(*connections[index])

    nodes, parents = np.array(reader.nodes, np.int32), np.array(reader.parents, np.int32)
    hop_nets = np.array(reader.hop_nets, np.int32)
    _require_distinct_nodes(nodes, hop_nets, reader.nets, interconnect.device)
    switches, _ = interconnect.find_switches(get_source_nodes(nodes, parents), nodes)
    trees = RouteTrees(nodes, parents, switches)
    if trees.is_gap.any() and not is_incomplete:
        hop = trees.is_gap.argmax()
        source, destination = (interconnect.device.format_wire(nodes[end]) for end in (parents[hop], hop))
        raise _create_error(reader.nets[hop_nets[hop]], f"no switch leads from {source} to {destination}")
    return Routes(
        reader.nets,
        trees,
        hop_nets,
        reader.exit_delays,
        np.array(reader.entry_hops, np.int32),
        connection_hops,
        np.array(entry_delays, np.float64).reshape(-1, 4),
    )


class _RouteReader:
    """Appends the hops of one net after another. `find_entry` refers to the last net that was read."""

    def __init__(self, cells: Mapping[str, Cell], device: Device, library: CellLibrary) -> None:
        self._cells, self._device, self._library = cells, device, library
        self._syntax = RouteSyntax(device)
        self.nets: list[Net] = []
        self.nodes: list[int] = []
        self.parents: list[int] = []
        self.hop_nets: list[int] = []
        self.entry_hops: list[int] = []
        self.exit_delays: dict[int, Delay] = {}
        #: The last net's hops that lead into a site, by their node and by the site's wire.
        self._entries: dict[Wire, int] = {}

    def read_net(self, driver: Pin) -> None:
        cell = self._cells[driver[0]]
        net = cell.nets[driver[1]]
        self.nets.append(net)
        children = self._parse_children(net)
        self._entries = {}
        # A route that continues beyond a site's input pin, as to an output pad, is not timed from there.
        pending: list[tuple[Wire, Wire | None, int]] = [(wire, None, NO_INDEX) for wire in children[None]]
        while pending:
            wire, source, hop = pending.pop()
            if isinstance(wire, int):
                if hop == NO_INDEX:
                    self.exit_delays[wire] = self._get_exit_delay(driver, source)
                self.nodes.append(wire)
                self.parents.append(hop)
                hop = len(self.nodes) - 1
            elif isinstance(source, int):
                self._entries[wire] = self._entries[source] = hop
                continue
            pending += [(child, wire, hop) for child in children.pop(wire, ())]
        self.hop_nets += [len(self.nets) - 1] * (len(self.nodes) - len(self.hop_nets))
        self.entry_hops += sorted(set(self._entries.values()))

    def find_entry(self, driver: Pin, sink: Pin) -> tuple[int, Delay]:
        """Return the connection's last hop, or `NO_INDEX`, and its delay within the site of `sink`."""
        driver_cell, cell, port = self._cells[driver[0]], self._cells[sink[0]], sink[1]
        if cell.kind not in SLICE_KINDS:
            if (cell.site, port) in self._entries:
                return self._entries[cell.site, port], NO_DELAY
        else:
            slice_type, element = get_slice_type(self._device, cell), get_element_name(cell, port)
            for pin in list_slice_pins(cell, port):
                if (hop := self._entries.get(self._device.get_pin_node(cell.site, pin))) is not None:
                    end = f"CARRY4_{port}" if cell.kind == "CARRY4" else element
                    return hop, self._library.get_multiplexer_delay(slice_type, pin, end)
            if driver_cell.site == cell.site and _has_internal_input(cell, port):
                start = get_element_name(driver_cell, driver[1])
                return NO_INDEX, self._library.get_multiplexer_delay(slice_type, start, element)
        raise _create_error(self.nets[-1], f"it does not reach {port} of {cell.name} at {cell.site}")

    def _parse_children(self, net: Net) -> dict[Wire | None, list[Wire]]:
        """Return the wires that each wire of `net` drives. `None` drives its first wire."""
        children = defaultdict(list)
        wire, switch = net.routing, ""
        try:
            for wire, switch, _ in split_routing(net.routing):
                source = self._syntax.parse_wire(get_switch_source(switch)) if switch else None
                children[source].append(self._syntax.parse_wire(wire))
        except (KeyError, ValueError):
            raise _create_error(net, f"cannot parse wire {wire[:80]!r} with switch {switch!r}") from None
        return children

    def _get_exit_delay(self, driver: Pin, source: Wire | None) -> Delay:
        cell = self._cells[driver[0]]
        if not isinstance(source, tuple) or (source[0] != cell.site and cell.kind in SLICE_KINDS):
            raise _create_error(self.nets[-1], f"it does not start at {cell.site}")
        if cell.kind not in SLICE_KINDS:
            return NO_DELAY
        site_wire: SiteWire = source
        start = get_element_name(cell, driver[1])
        return self._library.get_multiplexer_delay(get_slice_type(self._device, cell), start, site_wire[1])


def list_slice_pins(cell: Cell, port: str) -> list[str]:
    """Return the slice's input pins that can reach `port` of `cell`, nearest first."""
    letter = cell.bel[0]
    if cell.kind == "SELMUX2_1":
        return [_SELECT_PINS[cell.bel]] if port == "S0" else []
    if (cell.kind == "SLICE_FFX" and port == "D") or (cell.kind == "SLICE_LUTX" and port == "DI2"):
        return [f"{letter}X"]
    if cell.kind == "SLICE_LUTX" and port == "DI1":
        return ["AI", "BI", "DI"] if letter == "A" else [f"{letter}I", "DI"]
    if cell.kind == "SLICE_LUTX" and port.startswith("A"):
        return [letter + port[1]]
    return _SHARED_PINS.get(port, [])


def _has_internal_input(cell: Cell, port: str) -> bool:
    """Return whether another element of the same slice can drive `port` of `cell` directly."""
    if cell.kind == "CARRY4":
        return port.startswith(("S", "DI"))
    return port in ("D", "0", "1")


def _require_distinct_nodes(nodes: Indices, hop_nets: Indices, nets: list[Net], device: Device) -> None:
    order = np.argsort(nodes, kind="stable")
    for position in np.flatnonzero(np.diff(nodes[order]) == 0):
        first, second = order[position : position + 2]
        cause = f"{device.format_wire(nodes[first])} is also driven by net {nets[hop_nets[second]].name}"
        raise _create_error(nets[hop_nets[first]], cause)


def _create_error(net: Net, cause: str) -> BuildError:
    return BuildError(f"cannot time the route of net {net.name}: {cause}")
