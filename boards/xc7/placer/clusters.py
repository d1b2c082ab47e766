"""Finds the packed cells whose relative positions a slice's or a DSP's dedicated wiring fixes.

nextpnr-himbaechel does not write its packer's constraints to JSON, so they are derived from the netlist.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..cells import Cell, Net
from .fabric import SLICE_POSITION_COUNT

_CASCADE_INPUT = re.compile(r"[ABP]CIN\d+|CARRYCASCIN|MULTSIGNIN")
#: The suffix that the packer adds to LUT RAM cells: role, index, and the half of a RAM32M's LUT.
_MEMORY_SUFFIX = re.compile(r"(.*)/(ADDR|DPR|SP|DP)(\d)?(?:_(\d))?")


@dataclass(frozen=True)
class Member:
    cell: Cell
    #: In LUT positions from the cluster's first, where 0 is the LUT A of its lowest slice.
    offset: int
    #: The type of BEL: 6LUT, 5LUT, FF, F7MUX, F8MUX or CARRY4.
    element: str


def is_memory(cell: Cell) -> bool:
    return "X_LUT_AS_DRAM" in cell.attributes


class ClusterFinder:
    def __init__(self, cells: dict[str, Cell]) -> None:
        self._cells = cells
        self._drivers = {cell.nets[port]: cell for cell in cells.values() for port in cell.outputs}

    def find_dsp_cascades(self) -> list[list[Cell]]:
        """Return each cascade from the bottom up. A DSP with no cascade is a list of one."""
        return self._find_chains("DSP48E1", _CASCADE_INPUT)

    def find_slice_clusters(self) -> list[list[Member]]:
        """Return clusters that hold every LUT, wide multiplexer and carry cell exactly once."""
        clusters = [
            list(self._list_carry_members(chain)) for chain in self._find_chains("CARRY4", re.compile("CIN"))
        ]
        clusters += self._find_memories()
        cluster_of = {member.cell.name: cluster for cluster in clusters for member in cluster}
        for mux_type in "MUXF8", "MUXF7":
            for cell in self._cells.values():
                if cell.attributes.get("X_ORIG_TYPE") != mux_type or cell.name in cluster_of:
                    continue
                tree = list(self._list_mux_members(cell, 0))
                leaf = tree[-1]
                if leaf.cell.name in cluster_of:
                    # The read multiplexer of a deep LUT RAM, whose LUTs already have their offsets.
                    cluster = cluster_of[leaf.cell.name]
                    shift = next(m.offset for m in cluster if m.cell is leaf.cell) - leaf.offset
                    cluster += [
                        Member(m.cell, m.offset + shift, m.element) for m in tree if "MUX" in m.element
                    ]
                else:
                    cluster = tree
                    clusters.append(cluster)
                cluster_of |= {member.cell.name: cluster for member in tree}
        luts = (cell for cell in self._cells.values() if cell.kind == "SLICE_LUTX")
        return clusters + [[Member(lut, 0, "6LUT")] for lut in luts if lut.name not in cluster_of]

    def _find_chains(self, kind: str, chain_input: re.Pattern[str]) -> list[list[Cell]]:
        cells = [cell for cell in self._cells.values() if cell.kind == kind]
        successors = {
            driver.name: cell
            for cell in cells
            for port, net in cell.nets.items()
            if chain_input.fullmatch(port) and (driver := self._drivers.get(net)) and driver.kind == kind
        }
        successor_names = {cell.name for cell in successors.values()}
        chains = [[cell] for cell in cells if cell.name not in successor_names]
        for chain in chains:
            while chain[-1].name in successors:
                chain.append(successors[chain[-1].name])
        return chains

    def _list_carry_members(self, chain: list[Cell]) -> Iterator[Member]:
        for row, carry in enumerate(chain):
            yield Member(carry, row * SLICE_POSITION_COUNT, "CARRY4")
            # openXC7's packer marks the DI inputs that come through the slice's bypass pins, with no LUT.
            bypass_mask = carry.get_integer("DI_BYPASS", 0)
            for quarter in range(SLICE_POSITION_COUNT):
                offset = row * SLICE_POSITION_COUNT + quarter
                if lut := self._get_lut_driver(carry.nets.get(f"S{quarter}")):
                    yield Member(lut, offset, "6LUT")
                lut = self._get_lut_driver(carry.nets.get(f"DI{quarter}"))
                if lut and not bypass_mask >> quarter & 1:
                    yield Member(lut, offset, "5LUT")

    def _get_lut_driver(self, net: Net | None) -> Cell | None:
        driver = self._drivers.get(net) if net else None
        return driver if driver and driver.kind == "SLICE_LUTX" else None

    def _list_mux_members(self, cell: Cell, offset: int) -> Iterator[Member]:
        """Yield the multiplexer tree whose root is `cell`, the root first and a LUT last."""
        if cell.kind == "SLICE_LUTX":
            yield Member(cell, offset, "6LUT")
            return
        is_f8 = cell.attributes["X_ORIG_TYPE"] == "MUXF8"
        yield Member(cell, offset, "F8MUX" if is_f8 else "F7MUX")
        # Input 1 comes from the lower LUT or F7 multiplexer, and input 0 from the upper.
        for port, input_offset in ("1", 0), ("0", 2 if is_f8 else 1):
            if port in cell.nets:
                yield from self._list_mux_members(self._drivers[cell.nets[port]], offset + input_offset)

    def _find_memories(self) -> list[list[Member]]:
        primitives: dict[str, list[Member]] = defaultdict(list)
        single_bit_cells: dict[frozenset[tuple[str, Net]], list[Cell]] = defaultdict(list)
        for cell in filter(is_memory, self._cells.values()):
            primitive, role, index, half = _MEMORY_SUFFIX.findall(cell.name)[0]
            if not index:
                write_port = (item for item in cell.nets.items() if re.fullmatch(r"CLK|WE|WA\d", item[0]))
                single_bit_cells[frozenset(write_port)].append(cell)
            elif role == "ADDR":
                primitives[primitive].append(Member(cell, SLICE_POSITION_COUNT - 1 - int(index), "6LUT"))
            elif f"{primitive}/ADDR0" in self._cells:
                # The second read port of a RAM128X1D.
                primitives[primitive].append(Member(cell, 1 - int(index), "6LUT"))
            else:
                primitives[primitive].append(Member(cell, int(index), "5LUT" if half == "0" else "6LUT"))
        shared_slices = (cluster for cells in single_bit_cells.values() for cluster in _fill_slices(cells))
        return [*primitives.values(), *shared_slices]


def _fill_slices(cells: Iterable[Cell]) -> list[list[Member]]:
    """Distribute one-bit LUT RAMs with a common write port. Each slice's LUT D takes the write address."""
    ordered_cells = sorted(cells, key=lambda cell: not cell.name.endswith("/ADDR"))
    slice_count = len(range(0, len(ordered_cells), SLICE_POSITION_COUNT))
    return [
        [
            Member(cell, SLICE_POSITION_COUNT - 1 - rank, "6LUT")
            for rank, cell in enumerate(ordered_cells[index::slice_count])
        ]
        for index in range(slice_count)
    ]
