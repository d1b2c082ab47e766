"""Groups packed cells into the rigid blocks that the annealer moves.

To keep them few, the rules are stricter than a slice requires: a LUT outside a carry chain or a LUT RAM does
not share its position, and only the main flip-flop of each position is used.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field

from ..cells import Cell, Net
from .clusters import ClusterFinder, Member, is_memory
from .fabric import SLICE_POSITION_COUNT, Capability

#: A slice's position has a lane for its LUTs and one for its flip-flop. Other sites have only the first.
LOGIC_LANE, REGISTER_LANE = 0, 1


@dataclass
class Block:
    #: A key of `fabric.SITE_HEIGHTS`.
    kind: str
    required_capabilities: Capability
    #: The block's position must be a multiple of this.
    alignment: int = 1
    #: Each cell's offset from that position, and its element at the offset.
    cells: dict[str, tuple[int, str]] = field(default_factory=dict)
    #: The occupied offsets and lanes, each with the control set of its flip-flop, or None.
    parts: dict[tuple[int, int], Hashable] = field(default_factory=dict)

    def reserve_positions(self, position_count: int, *lanes: int) -> None:
        self.parts |= {(offset, lane): None for offset in range(position_count) for lane in lanes}

    def add_register(self, cell: Cell, offset: int) -> None:
        self.cells[cell.name] = offset, "FF"
        self.parts[offset, REGISTER_LANE] = _get_control_set(cell)


def get_bel(cell: Cell, site: str, lut_index: int, element: str) -> tuple[str, str]:
    """Return the site and BEL names for `cell` as `element` of position `lut_index` in `site`."""
    if cell.kind == "RAMB36E1":
        column, _, row = site.removeprefix("RAMB18_").partition("Y")
        return f"RAMB36_{column}Y{int(row) // 2}", cell.kind
    if not site.startswith("SLICE"):
        return site, cell.kind
    if element == "F7MUX":
        return site, "F7BMUX" if lut_index else "F7AMUX"
    return site, element if element in ("F8MUX", "CARRY4") else "ABCD"[lut_index] + element


def group_cells(cells: dict[str, Cell]) -> list[Block]:
    """Return the blocks of `cells`, LUT RAMs first and then by size. nextpnr places clock buffers and I/O."""
    registers: dict[Net | None, list[Cell]] = defaultdict(list)
    blocks = []
    for cell in cells.values():
        if cell.kind == "SLICE_FFX" and "D" in cell.nets and "$copy" not in cell.name:
            registers[cell.nets["D"]].append(cell)
        elif cell.kind in ("RAMB18E1", "RAMB36E1"):
            half_count = 2 if cell.kind == "RAMB36E1" else 1
            blocks.append(Block("RAMB18", Capability.BLOCK_RAM, half_count, {cell.name: (0, cell.kind)}))
            blocks[-1].reserve_positions(half_count, LOGIC_LANE)
    finder = ClusterFinder(cells)
    for cascade in finder.find_dsp_cascades():
        offsets = {cell.name: (offset, cell.kind) for offset, cell in enumerate(cascade)}
        blocks.append(Block("DSP48", Capability.DSP, cells=offsets))
        blocks[-1].reserve_positions(len(cascade), LOGIC_LANE)
    blocks += [_create_slice_block(members, registers) for members in finder.find_slice_clusters()]

    grouped_names = {name for block in blocks for name in block.cells}
    for cell in cells.values():
        if cell.kind == "SLICE_FFX" and cell.name not in grouped_names:
            blocks.append(Block("SLICE", Capability.LOGIC))
            blocks[-1].add_register(cell, 0)
    return sorted(
        blocks, key=lambda block: (Capability.LUT_RAM not in block.required_capabilities, -len(block.parts))
    )


def _create_slice_block(members: list[Member], registers: dict[Net | None, list[Cell]]) -> Block:
    elements = {member.element for member in members}
    has_memory = any(is_memory(member.cell) for member in members)
    block = Block("SLICE", Capability.LUT_RAM if has_memory else Capability.LOGIC)
    block.cells = {member.cell.name: (member.offset, member.element) for member in members}
    if "CARRY4" in elements:
        carries = [member.cell for member in members if member.element == "CARRY4"]
        block.alignment = SLICE_POSITION_COUNT
        block.reserve_positions(len(carries) * SLICE_POSITION_COUNT, LOGIC_LANE)
        for carry in carries:
            _add_sum_registers(block, carry, registers)
    elif has_memory or "F7MUX" in elements:
        # These use the bypass inputs, which a flip-flop at the same positions would need.
        block.alignment = SLICE_POSITION_COUNT if has_memory or "F8MUX" in elements else 2
        block.reserve_positions(block.alignment, LOGIC_LANE, REGISTER_LANE)
    else:
        block.reserve_positions(1, LOGIC_LANE)
        for register in registers.get(members[0].cell.nets.get("O6"), [])[:1]:
            block.add_register(register, 0)
    return block


def _add_sum_registers(block: Block, carry: Cell, registers: dict[Net | None, list[Cell]]) -> None:
    """Add to `block` the flip-flops that register the sums of `carry`, each at its sum's position."""
    base, _ = block.cells[carry.name]
    # The carry input uses the first position's bypass input, and a DI input may use its own position's.
    bypass_mask = carry.get_integer("DI_BYPASS", 0) | ("CYINIT" in carry.nets)
    control_set = None
    for lut_index in range(SLICE_POSITION_COUNT):
        if bypass_mask >> lut_index & 1:
            # nextpnr-xilinx assumes that a flip-flop after a carry cell needs the bypass input too.
            block.parts[base + lut_index, REGISTER_LANE] = None
            continue
        for register in registers.get(carry.nets.get(f"O{lut_index}"), [])[:1]:
            control_set = control_set or _get_control_set(register)
            if _get_control_set(register) == control_set:
                block.add_register(register, base + lut_index)


def _get_control_set(register: Cell) -> Hashable:
    """Return the signals and modes that `register` must share with the other flip-flops in its slice."""
    nets = (register.nets[port].name if port in register.nets else None for port in ("CK", "CE", "SR"))
    inverted = (
        name for name in register.parameters if name.startswith("IS_") and register.get_integer(name, 0)
    )
    return *nets, "X_FFSYNC" in register.attributes, frozenset(inverted)
