"""What a DSP, a block RAM or a PLL of the netlist requires of the tile that it is placed in."""

from dataclasses import dataclass, field

from ...device import Tile
from ..features import Settings
from ..netlist import Primitive, Signal


@dataclass(frozen=True)
class BlockInput:
    #: Index in the tile type's wires.
    wire: int
    signal: Signal
    #: Whether the netlist inverts `signal` at this pin.
    is_inverted: int = 0
    #: The FASM name of the pin's programmable inverter, and the value with which it inverts.
    inverter: tuple[str, int] | None = None


@dataclass(frozen=True)
class HardBlock:
    cell: Primitive
    tile: Tile
    #: The modes and contents. The inverters of routed pins are left out: those depend on the routing.
    settings: Settings
    inputs: list[BlockInput] = field(default_factory=list)
    #: By index in the tile type's wires.
    outputs: dict[int, Signal] = field(default_factory=dict)


def add_prefix(prefix: str, settings: Settings) -> Settings:
    return {prefix + name: int(value) for name, value in settings.items()}


def map_outputs(cell: Primitive, pin_wires: dict[str, int]) -> dict[int, Signal]:
    """Return the outputs of `cell` by wire. `pin_wires` names bit 3 of the port P as P3."""
    return {
        pin_wires[pin]: signal
        for port, signals in cell.outputs.items()
        for index, signal in enumerate(signals)
        for pin in (f"{port}{index}", port)
        if pin in pin_wires
    }


def get_pin_wires(tile: Tile, site_name: str) -> dict[str, int]:
    return {name: pin.wire for name, pin in tile.sites[site_name].pins.items()}
