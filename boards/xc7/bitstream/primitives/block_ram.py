"""The bits and pins of a RAMB18E1 or RAMB36E1 (UG473).

A tile has two 18 Kb halves, Y0 and Y1. A RAMB36E1 uses both, with its even bits in Y0 and its odd bits in Y1.
The encodings of the widths and the wiring of the write enables agree with F4PGA's, which follow Vivado.
"""

from collections.abc import Iterator
from typing import Any

from .....soc.support.errors import BuildError
from ...device import Tile
from ..features import Settings
from ..netlist import UNDEFINED, Primitive, Signal
from .hard_block import BlockInput, HardBlock, add_prefix, get_pin_wires, map_outputs

_WIDTH_PARAMETERS = ["READ_WIDTH_A", "READ_WIDTH_B", "WRITE_WIDTH_A", "WRITE_WIDTH_B"]
_HALF_WIDTHS = [1, 2, 4, 9, 18]
_LINE_BITS = 256
#: The lines of data and of parity in one half.
_LINE_COUNTS = {"INIT": 64, "INITP": 8}
#: By port: the names of its address, write enable, data, parity, clock, enable and latch reset.
_PORT_PINS = {
    "A": ("ADDRARDADDR", "WEA", "DIADI", "DIPADIP", "CLKARDCLK", "ENARDEN", "RSTRAMARSTRAM"),
    "B": ("ADDRBWRADDR", "WEBWE", "DIBDI", "DIPBDIP", "CLKBWRCLK", "ENBWREN", "RSTRAMB"),
}


def describe_block_ram(cell: Primitive, tile: Tile, site_name: str) -> HardBlock:
    for parameter in "INIT_A", "INIT_B", "SRVAL_A", "SRVAL_B", "DOA_REG", "DOB_REG":
        if value := cell.get_integer(parameter):
            raise BuildError(
                f"{parameter} of the block RAM {cell.name} is {value}; the open flow supports only 0"
            )
    if cell.type == "RAMB36E1":
        wires = get_pin_wires(tile, site_name)
        wires["RSTRAMARSTRAML"] = wires["RSTRAMARSTRAMLRST"]
        halves = {0: "L", 1: "U"}
    else:
        # The lower site has the pin names of a FIFO, but its wires have those of a RAM.
        half = tile.sites[site_name].y
        prefix = "BRAM_RAMB18_" if half else "BRAM_FIFO18_"
        indices = tile.type.wire_indices.items()
        wires = {name.removeprefix(prefix): index for name, index in indices if name.startswith(prefix)}
        halves = {half: ""}
    settings = add_prefix(f"{tile.name}.RAMB36.", _get_pair_settings(cell))
    inputs = [BlockInput(wires[pin], signal) for pin, signal in _list_data_inputs(cell)]
    for half, suffix in halves.items():
        prefix = f"{tile.name}.RAMB18_Y{half}."
        settings |= add_prefix(prefix, get_mode_settings(cell, half) | get_contents(cell, half))
        inputs += [BlockInput(wires[pin], signal) for pin, signal in _list_half_inputs(cell, suffix)]
        inputs += [
            BlockInput(
                wires[pin + suffix], cell.get_signal(pin), cell.is_inverted(pin), (f"{prefix}ZINV_{pin}", 0)
            )
            for pins in _PORT_PINS.values()
            for pin in pins[4:]
        ]
    return HardBlock(cell, tile, settings, inputs, map_outputs(cell, wires))


def correct_packed_block_rams(module: dict[str, Any]) -> None:
    """Rewire the block RAM pins that nextpnr connects wrongly, in its packed `module`, before routing."""
    for cell in module["cells"].values():
        if not cell["type"].startswith("RAMB"):
            continue
        is_pair = cell["type"].startswith("RAMB36")
        widths = {port: int(cell["parameters"].get(f"WRITE_WIDTH_{port}", "0"), 2) for port in "AB"}
        # Each half of a pair stores the parity bits of alternate addresses, and has its own pin for them.
        parities = [_PORT_PINS[port][3] for port in "AB" if is_pair and widths[port] == 9]
        sources = {f"{parity}1": f"{parity}0" for parity in parities}
        if not is_pair and widths["B"] == 18:
            # nextpnr gives these four pins the bytes 0, 1, 0, 1 in place of 0, 0, 1, 1.
            sources |= {"WEBWE1": "WEBWE0", "WEBWE2": "WEBWE3"}
        for pin, source in sources.items():
            cell["connections"][pin] = cell["connections"].get(source, [])
            cell["port_directions"][pin] = "input"


def get_mode_settings(cell: Primitive, half: int) -> Settings:
    half_count = _get_half_count(cell)
    widths = {name: cell.get_integer(name) // half_count for name in _WIDTH_PARAMETERS}
    is_wide_read, is_wide_write = widths["READ_WIDTH_A"] == 36, widths["WRITE_WIDTH_B"] == 36
    if is_wide_read:
        # Vivado leaves this width at 1 in a lone lower half.
        widths |= {"READ_WIDTH_A": 18 if half or half_count == 2 else 1, "READ_WIDTH_B": 18}
    if is_wide_write:
        widths |= {"WRITE_WIDTH_A": 18, "WRITE_WIDTH_B": 18}
    settings: Settings = {
        f"{name}_{choice}": choice == max(width, 1)
        for name, width in widths.items()
        for choice in _HALF_WIDTHS
    }
    for port in "AB":
        mode = cell.get_text(f"WRITE_MODE_{port}", "WRITE_FIRST")
        settings |= {f"WRITE_MODE_{port}_{choice}": choice == mode for choice in ("NO_CHANGE", "READ_FIRST")}
        settings |= {f"DO{port}_REG": 0, f"ZINIT_{port}[17:0]": 0x3FFFF, f"ZSRVAL_{port}[17:0]": 0x3FFFF}
    return settings | {
        "IN_USE": 1,
        "FIFO_MODE": 0,
        "SDP_READ_WIDTH_36": is_wide_read,
        "SDP_WRITE_WIDTH_36": is_wide_write,
    }


def get_contents(cell: Primitive, half: int) -> Settings:
    half_count, settings = _get_half_count(cell), {}
    for name, line_count in _LINE_COUNTS.items():
        lines = [cell.get_integer(f"{name}_{line:02X}") for line in range(line_count * half_count)]
        bits = "".join(f"{line:0{_LINE_BITS}b}"[::-1] for line in lines)[half % half_count :: half_count]
        for line in range(line_count):
            settings[f"{name}_{line:02X}[255:0]"] = int(bits[line * _LINE_BITS :][:_LINE_BITS][::-1], 2)
    return settings


def _get_pair_settings(cell: Primitive) -> Settings:
    """With a width of 1 or 9, an address bit selects the half that holds the odd bit. nextpnr omits that."""
    is_pair = cell.type == "RAMB36E1"
    settings: Settings = {
        f"BRAM36_{name}_1": is_pair and cell.get_integer(name) in (1, 9) for name in _WIDTH_PARAMETERS
    }
    for port in "AB":
        settings[f"RAM_EXTENSION_{port}_LOWER"] = cell.get_text(f"RAM_EXTENSION_{port}", "NONE") == "LOWER"
    return settings | {
        name: cell.get_text(name, "FALSE") == "TRUE" for name in ("EN_ECC_READ", "EN_ECC_WRITE")
    }


def _get_half_count(cell: Primitive) -> int:
    return 2 if cell.type == "RAMB36E1" else 1


def _list_data_inputs(cell: Primitive) -> Iterator[tuple[str, Signal]]:
    """Yield the data and parity pins that the write widths use, and the cascade inputs."""
    half_count = _get_half_count(cell)
    is_wide_write = cell.get_integer("WRITE_WIDTH_B") == 36 * half_count
    for port, (_, _, data, parity, *_) in _PORT_PINS.items():
        width = 18 * half_count if is_wide_write else cell.get_integer(f"WRITE_WIDTH_{port}")
        for bus, bit_count in (data, width - width // 9), (parity, width // 9):
            yield from ((f"{bus}{index}", cell.get_signal(bus, index)) for index in range(bit_count))
            if bit_count == 1 and half_count == 2:
                yield f"{bus}1", cell.get_signal(bus)
        if isinstance(signal := cell.get_signal(f"CASCADEIN{port}"), int):
            yield f"CASCADEIN{port}", signal


def _list_half_inputs(cell: Primitive, suffix: str) -> Iterator[tuple[str, Signal]]:
    """Yield the address and write enable pins of the half whose pin names have `suffix`."""
    half_count = _get_half_count(cell)
    is_wide_write = cell.get_integer("WRITE_WIDTH_B") == 36 * half_count
    for port, (address, enable, *_) in _PORT_PINS.items():
        for index in range(13 + half_count):
            yield f"{address}{suffix}{index}", cell.get_signal(address, index)
        if suffix == "L":
            is_cascaded = cell.get_text(f"RAM_EXTENSION_{port}", "NONE") != "NONE"
            yield f"{address}L15", cell.get_signal(address, 15) if is_cascaded else "1"
        if half_count == 1:
            yield from ((f"ADDR{port}TIEHIGH{index}", "1") for index in range(2))
        # A pin enables four bits. A byte has four bits in each half of a pair, or eight in a lone half.
        byte_count = max(cell.get_integer(f"WRITE_WIDTH_{port}") // 9, 1)
        for index in range(8 if port == "B" else 4):
            signal = cell.get_signal(enable, index * half_count // 2 % byte_count, default="0")
            if is_wide_write and port == "A":
                signal = UNDEFINED
            elif not is_wide_write and index >= 4:
                signal = "0"
            yield f"{enable}{suffix}{index}", signal
