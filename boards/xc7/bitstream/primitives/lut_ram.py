"""Distributed RAM primitives, as banks of 32 or 64 bits of which each fits one LUT output (UG474)."""

from dataclasses import dataclass

from ..logic import restrict_input
from ..netlist import Primitive, Signal

#: The address bits of the one-bit RAMs. Those above the sixth select a bank.
_ADDRESS_WIDTHS = {"RAM64X1S": 6, "RAM64X1D": 6, "RAM128X1S": 7, "RAM128X1D": 7, "RAM256X1S": 8}
TYPES = {"RAM32M", "RAM64M", *_ADDRESS_WIDTHS}


@dataclass(frozen=True)
class Bank:
    write_address: list[Signal]
    #: The higher address bits, and the value that each has for a write to this bank.
    selects: list[tuple[Signal, int]]
    data: Signal
    contents: int


@dataclass(frozen=True)
class ReadPort:
    address: list[Signal]
    #: The higher address bits, and the bank that each of their values reads.
    selects: list[Signal]
    banks: list[int]


def get_bank_index(cell: Primitive, letter: str, is_upper_half: bool) -> int:
    """Return the bank of `cell` that the LUT `letter` holds. A RAM32M has a bank in each half of a LUT."""
    position = "ABCD".index(letter)
    if cell.type == "RAM32M":
        return 2 * position + is_upper_half
    if cell.type == "RAM64M":
        return position
    return (3 - position) % (1 << _ADDRESS_WIDTHS[cell.type] - 6)


def get_bank(cell: Primitive, index: int) -> Bank:
    if cell.type == "RAM32M":
        letter, half = "ABCD"[index // 2], index % 2
        words = cell.get_integer(f"INIT_{letter}")
        contents = sum((words >> 2 * address + half & 1) << address for address in range(32))
        return Bank(cell.inputs["ADDRD"], [], cell.get_signal(f"DI{letter}", half), contents)
    if cell.type == "RAM64M":
        letter = "ABCD"[index]
        return Bank(
            cell.inputs["ADDRD"], [], cell.get_signal(f"DI{letter}"), cell.get_integer(f"INIT_{letter}")
        )
    address = _get_address(cell, "A")
    contents = cell.get_integer("INIT") >> 64 * index & (1 << 64) - 1
    for bit in _list_grounded_bits(cell):
        contents = restrict_input(contents, bit, 0)
    selects = [(signal, index >> bit & 1) for bit, signal in enumerate(address[6:])]
    return Bank(address[:6], selects, cell.get_signal("D"), contents)


def get_read_port(cell: Primitive, port: str, index: int) -> ReadPort:
    """Return what bit `index` of the output `port` reads."""
    if cell.type in ("RAM32M", "RAM64M"):
        letter = port[-1]
        return ReadPort(cell.inputs[f"ADDR{letter}"], [], [get_bank_index(cell, letter, bool(index))])
    address = _get_address(cell, "DPRA" if port == "DPO" else "A")
    return ReadPort(address[:6], address[6:], list(range(1 << len(address) - 6)))


def _get_address(cell: Primitive, port: str) -> list[Signal]:
    grounded_bits = _list_grounded_bits(cell)
    return ["1" if bit in grounded_bits else signal for bit, signal in enumerate(_get_bus(cell, port))]


def _list_grounded_bits(cell: Primitive) -> list[int]:
    """Return the low address bits that are 0 on every port. nextpnr ties those to 1, which is equivalent."""
    buses = [_get_bus(cell, port) for port in (["A", "DPRA"] if cell.type.endswith("D") else ["A"])]
    return [bit for bit in range(6) if all(bus[bit] == "0" for bus in buses)]


def _get_bus(cell: Primitive, port: str) -> list[Signal]:
    width = _ADDRESS_WIDTHS[cell.type]
    return cell.inputs.get(port) or [cell.get_signal(f"{port}{bit}") for bit in range(width)]
