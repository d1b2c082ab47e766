"""The delays and timing checks of each cell, and of the multiplexers between a slice's cells and its pins."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ....soc.support.errors import BuildError
from ..cells import Cell
from .sdf import NO_DELAY, SLOW_MAX, SLOW_MIN, Delay, PortPair, SdfCell, read_sdf

#: The kinds of cell that have delays. The others are clock sources, constants and I/O.
SLICE_KINDS = frozenset({"SLICE_LUTX", "SLICE_FFX", "CARRY4", "SELMUX2_1"})
TIMED_KINDS = SLICE_KINDS | {"DSP48E1", "RAMB18E1", "RAMB36E1"}

#: Project X-Ray has hold times for the slow corner only. In Vivado's reports for a -1 part, the fast
#: corner's are at most this fraction of them.
FAST_HOLD_RATIO = 0.52
#: Project X-Ray has no setup time for a synchronous reset. These are from the slice's SR pin to its CLK pin,
#: in Vivado's reports for a -1 part.
SYNCHRONOUS_RESET_SETUP_NS = {"SLICEL": 0.429, "SLICEM": 0.524}

#: A DSP48E1's registers, which default to 1, and its other defaults (UG479, table 2-3).
_DSP_REGISTERS = ["A", "ACASC", "AD", "ALUMODE", "B", "BCASC", "C", "CARRYIN", "CARRYINSEL", "D", "INMODE"]
_DSP_REGISTERS += ["M", "OPMODE", "P"]
_DSP_MODES = {
    "A_INPUT": "DIRECT",
    "B_INPUT": "DIRECT",
    "USE_DPORT": "FALSE",
    "USE_MULT": "MULTIPLY",
    "USE_PATTERN_DETECT": "NO_PATDET",
}
#: Project X-Ray names each group of a DSP's delays for the settings under which it applies.
_DSP_SETTING = re.compile(rf"([A-Z]+REG|{'|'.join(_DSP_MODES)})_(NO_PATDET|[A-Z]+|\d)")

#: The block RAM's inputs: the prefix of their names, Project X-Ray's name, and the side that clocks them.
_RAM_INPUTS = [
    ("ADDRARD", "ADDRAU", "A"),
    ("ADDRBWR", "ADDRBU", "B"),
    ("DIA", "DIADIU", "write"),
    ("DIPA", "DIPADIPU", "write"),
    ("DIB", "DIBDIU", "B"),
    ("DIPB", "DIPBDIPU", "B"),
    ("ENARD", "ENARDENU", "A"),
    ("ENBWR", "ENBWRENU", "B"),
    ("REGCEA", "REGCEAL", "A"),
    ("REGCEB", "REGCEBU", "B"),
    ("RSTRAMA", "RSTRAMAU", "A"),
    ("RSTRAMB", "RSTRAMBU", "B"),
    ("RSTREGA", "RSTREGAU", "A"),
    ("RSTREGB", "RSTREGBU", "B"),
    ("WEA", "WEAU", "A"),
    ("WEB", "WEBU", "B"),
]
#: The element that stands for a cell that is not placed yet.
_DEFAULT_BELS = {"SLICE_LUTX": "A6LUT", "SLICE_FFX": "AFF", "CARRY4": "CARRY4", "SELMUX2_1": "F7AMUX"}


@dataclass(frozen=True)
class Check:
    clock_port: str
    setup_ns: float
    slow_hold_ns: float

    @property
    def fast_hold_ns(self) -> float:
        return max(0.0, FAST_HOLD_RATIO * self.slow_hold_ns)


@dataclass
class CellTiming:
    #: Combinational delays. A name that is no port is a point inside the cell, which joins two buses.
    paths: dict[PortPair, Delay] = field(default_factory=dict)
    #: Clock-to-output delays, by clock port and output.
    launches: dict[PortPair, Delay] = field(default_factory=dict)
    #: By input.
    checks: dict[str, Check] = field(default_factory=dict)
    #: The shortest period that the paths between the cell's own registers allow.
    internal_period_ns: float = 0.0


class CellLibrary:
    """`slice_type` is SLICEL or SLICEM throughout, and is ignored for a cell outside a slice."""

    def __init__(self, database: Path) -> None:
        self._ram = read_sdf(database / "timings/BRAM_L.sdf")
        self._dsp = [
            # Two groups name DREG twice, and the first is the right one.
            (dict(reversed(_DSP_SETTING.findall(group.type.removeprefix("DSP48E1")))), group)
            for group in read_sdf(database / "timings/DSP_L.sdf")
        ]
        self._slices = {
            slice_type: read_sdf(database / f"timings/{slice_type.lower()}.sdf")
            for slice_type in ("SLICEL", "SLICEM")
        }
        self._multiplexers = {name: _merge_multiplexers(groups) for name, groups in self._slices.items()}
        self._timings: dict[Hashable, CellTiming] = {}

    def get_timing(self, cell: Cell, slice_type: str) -> CellTiming:
        """Return the timing between the connected ports of `cell`. Cells may share the result."""
        if cell.kind == "DSP48E1":
            return self._create_dsp_timing(cell)
        if cell.kind in ("RAMB18E1", "RAMB36E1"):
            return self._create_ram_timing(cell)
        if cell.kind not in SLICE_KINDS:
            return CellTiming()
        if cell.kind == "SLICE_FFX":
            _require_rising_edge(cell)
        # Two LUTs that share a position are each connected to the other's inputs too.
        ports = frozenset(
            port
            for port in cell.nets
            if not re.fullmatch(r"A\d", port) or cell.attributes.get(f"X_ORIG_PORT_{port}", "").strip()
        )
        key = cell.kind, slice_type, get_bel(cell), ports, "X_FFSYNC" in cell.attributes
        if key not in self._timings:
            self._timings[key] = self._create_slice_timing(*key)
        return self._timings[key]

    def get_multiplexer_delay(self, slice_type: str, start: str, end: str) -> Delay:
        """Return the delay between two of a slice's pins or elements, named as by `get_element_name`."""
        return self._multiplexers[slice_type].get((start.lower(), end.lower()), NO_DELAY)

    def _select(self, slice_type: str, type_pattern: str, bel: str = "") -> SdfCell:
        return _merge_groups(
            group
            for group in self._slices[slice_type]
            if re.fullmatch(type_pattern, group.type)
            and group.instance in (slice_type, f"{slice_type}/{bel}")
        )

    def _create_slice_timing(
        self, kind: str, slice_type: str, bel: str, ports: frozenset[str], has_synchronous_reset: bool
    ) -> CellTiming:
        if kind == "SLICE_FFX":
            return self._create_register_timing(slice_type, bel, has_synchronous_reset)
        if kind == "SLICE_LUTX":
            group = self._select(slice_type, f"LUT{bel[1]}|LUT_OR_MEM{bel[1]}LRAM", bel)
            outputs = ports & {"O5", "O6"}
            group.paths = {
                (start, end): delay for (start, _), delay in group.paths.items() for end in outputs
            }
        elif kind == "CARRY4":
            # The groups for DI through a bypass pin equal CARRY4_O5 plus that pin's multiplexer.
            group = self._select(slice_type, "CARRY4(_O5|_LBOTH|_LFF)?")
        else:
            group = self._select(slice_type, "SELMUX2_1", bel)
        return _connect_ports(group, ports)

    def _create_register_timing(self, slice_type: str, bel: str, has_synchronous_reset: bool) -> CellTiming:
        group = self._select(slice_type, "FF_INIT(_Q.)?" if "5" in bel else "REG_INIT_FF(_Q.)?")
        setups = {port: setup_ns for (port, _), setup_ns in group.setups.items()}
        if has_synchronous_reset:
            clock_ns = self.get_multiplexer_delay(slice_type, "CLK", bel)[SLOW_MIN]
            reset_ns = self.get_multiplexer_delay(slice_type, "SR", bel)[SLOW_MAX]
            setups["SR"] = SYNCHRONOUS_RESET_SETUP_NS[slice_type] + clock_ns - reset_ns
        checks = {
            port: Check("CK", setups[name], group.holds[name, "CLK"])
            for port, name in (("D", "DIN"), ("CE", "CE"), ("SR", "SR"))
        }
        return CellTiming(launches={("CK", "Q"): group.paths["CLK", "Q"]}, checks=checks)

    def _create_dsp_timing(self, cell: Cell) -> CellTiming:
        settings = {f"{name}REG": str(cell.get_integer(f"{name}REG", 1)) for name in _DSP_REGISTERS}
        settings |= {name: cell.parameters.get(name, default) for name, default in _DSP_MODES.items()}
        # The cascade's delay is listed only for a tap at the last register, and is the same at the first.
        settings |= {"ACASCREG": settings["AREG"], "BCASCREG": settings["BREG"]}
        timing = _connect_ports(self._select_dsp(settings), cell.nets)
        # The delay from one register to the next is no longer than that to P with the next one bypassed.
        for register in "PREG", "MREG":
            if settings[register] == "1":
                settings[register] = "0"
                launch = self._select_dsp(settings | {"PREG": "0"}).paths.get(("CLK", "P"), NO_DELAY)
                timing.internal_period_ns = max(timing.internal_period_ns, launch[SLOW_MAX])
        return timing

    def _select_dsp(self, settings: dict[str, str]) -> SdfCell:
        return _merge_groups(group for required, group in self._dsp if required.items() <= settings.items())

    def _create_ram_timing(self, cell: Cell) -> CellTiming:
        clocks = {
            side: next((port for port in cell.nets if port.startswith(f"CLK{side}")), "") for side in "AB"
        }
        # In simple dual-port mode, side A reads the full word and side B writes it.
        is_simple = cell.parameters.get("RAM_MODE") == "SDP"
        clocks["write"] = clocks["B" if is_simple else "A"]
        # Only a read-first port has the shorter setup and hold times on its data inputs.
        is_read_first = all(cell.parameters.get(f"WRITE_MODE_{side}") == "READ_FIRST" for side in "AB")
        inputs = _merge_groups(
            group for group in self._ram if not (is_read_first and re.search("_(NC|WF)_", group.type))
        )
        timing = CellTiming()
        for port in cell.nets:
            for prefix, name, side in _RAM_INPUTS:
                if port.startswith(prefix):
                    setup_ns, hold_ns = (
                        max(time_ns for (pin, _), time_ns in checks.items() if pin == name)
                        for checks in (inputs.setups, inputs.holds)
                    )
                    timing.checks[port] = Check(clocks[side], setup_ns, hold_ns)
            if output := re.match("DOP?([AB])", port):
                side = "A" if is_simple else output[1]
                mode = f"TDP_U_DO{side}_REG_U_{cell.get_integer(f'DO{side}_REG', 0)}_EN_ECC_READ_FALSE"
                paths = _merge_groups(group for group in self._ram if mode in group.type).paths
                timing.launches[clocks[side], port] = max(paths.values())
        return timing


@cache
def load_cell_library(database: Path) -> CellLibrary:
    return CellLibrary(database)


def get_element_name(cell: Cell, port: str) -> str:
    """Return Project X-Ray's name for the element of a slice that has `port` of `cell`."""
    if cell.kind == "CARRY4" and port in cell.outputs:
        return f"CARRY4_{port}"
    if cell.kind == "SLICE_LUTX" and port == "CLK":
        return "CLKINV"
    return get_bel(cell)


def get_bel(cell: Cell) -> str:
    """Return the BEL of a slice's `cell`, or a typical one if it is not placed."""
    return cell.bel or ("A5LUT" if "O5" in cell.nets else _DEFAULT_BELS[cell.kind])


def _require_rising_edge(cell: Cell) -> None:
    is_inverted = cell.get_integer("IS_CLK_INVERTED", 0) or cell.get_integer("IS_C_INVERTED", 0)
    if is_inverted or "X_FF_AS_LATCH" in cell.attributes:
        raise BuildError(f"cannot time {cell.name}: only rising-edge flip-flops are supported")


def _merge_delay_bounds(first: Delay, second: Delay) -> Delay:
    """Return the lower minimum and the higher maximum of each corner."""
    return tuple(select(a, b) for select, a, b in zip((min, max, min, max), first, second, strict=True))


def _merge_groups(groups: Iterable[SdfCell]) -> SdfCell:
    """Return the worst case of `groups`."""
    merged = SdfCell("")
    for group in groups:
        for ports, delay in group.paths.items():
            merged.paths[ports] = _merge_delay_bounds(delay, merged.paths.get(ports, delay))
        for merged_checks, checks in (merged.setups, group.setups), (merged.holds, group.holds):
            for ports, time_ns in checks.items():
                merged_checks[ports] = max(time_ns, merged_checks.get(ports, time_ns))
    return merged


def _merge_multiplexers(groups: list[SdfCell]) -> dict[PortPair, Delay]:
    """Return a slice's internal delays, with the loaded variants (affl, amuxl) merged into the others."""
    delays: dict[PortPair, Delay] = {}
    for group in groups:
        if group.type != "ROUTING_BEL":
            continue
        for (start, end), delay in group.paths.items():
            if re.fullmatch(r"di\d", end):
                # These entries repeat the slow corner's value for the fast corner.
                end, delay = f"carry4_{end}", (0.0, 0.0, 0.0, delay[SLOW_MAX])
            ports = start, re.sub(r"(?<=ff)l\d?$|(?<=mux)l$", "", end)
            delays[ports] = _merge_delay_bounds(delay, delays.get(ports, delay))
    return delays


def _connect_ports(group: SdfCell, ports: Iterable[str]) -> CellTiming:
    """Return the entries of `group` between `ports`. `group` has one name for a bus, such as A for A17."""
    buses = defaultdict(list)
    for port in sorted(ports):
        for name in {port, port.rstrip("0123456789")}:
            buses[name].append(port)
    timing = CellTiming()
    for (start, end), delay in group.paths.items():
        inputs, outputs = buses[start], buses[end]
        if start == "CLK":
            timing.launches |= {(clock, port): delay for clock in inputs for port in outputs}
        elif len(inputs) > 1 and len(outputs) > 1:
            # One point between two buses takes n + m arcs in place of n * m.
            timing.paths |= {(port, f"{start}>{end}"): delay for port in inputs}
            timing.paths |= {(f"{start}>{end}", port): NO_DELAY for port in outputs}
        else:
            timing.paths |= {(first, second): delay for first in inputs for second in outputs}
    for (name, clock), setup_ns in group.setups.items():
        if buses[clock]:
            timing.checks |= dict.fromkeys(buses[name], Check(clock, setup_ns, group.holds[name, clock]))
    return timing
