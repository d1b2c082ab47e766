"""Encodes FASM text as configuration frames.

Project X-Ray's fasm2frames does the same, and takes minutes on a SoC where its optional ANTLR parser is not
installed. The tests compare the two.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from ....soc.support.errors import BuildError
from ..device import Device, Tile
from .features import FRAME_BITS, Frames, get_pattern_type, locate_bits, read_patterns, split_feature_name

_LINE = re.compile(r"(\w+)\.([\w.]+(?:\[\d+(?::\d+)?\])?)(?: *= *\d*?('b[01]+|'h[\da-fA-F]+|'d\d+|\d+))?")
_BASES = {"'b": 2, "'d": 10, "'h": 16}


def encode_fasm(fasm: str, device: Device, database: Path) -> Frames:
    # By tile type and bus: a column for each tile, and the column and pattern of each feature that is set.
    columns: dict[tuple[str, str], dict[Tile, int]] = defaultdict(dict)
    features = defaultdict(list)
    for tile, name, index in _parse_fasm(fasm, device):
        for bus in tile.bits:
            group = get_pattern_type(tile, bus), bus
            if (pattern := _index_patterns(database, *group).get((name, index))) is not None:
                features[group].append((columns[group].setdefault(tile, len(columns[group])), pattern))
                break
        else:
            if name not in _read_bitless_switches(database, tile.type.name):
                raise BuildError(f"the FASM sets {tile.name}.{name}[{index}], which is not in {database}")

    set_bits, clear_bits = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for (type_name, bus), tiles in columns.items():
        patterns = read_patterns(database, type_name, bus)
        addresses, bit_numbers, is_inside = locate_bits(list(tiles), bus, patterns)
        tile_indices, pattern_indices = np.array(features[type_name, bus]).T
        selection = patterns.rows[pattern_indices], tile_indices[:, None]
        positions, values = (
            (addresses * FRAME_BITS + bit_numbers)[selection],
            patterns.values[pattern_indices],
        )
        set_bits.append(positions[is_inside[selection] & values])
        clear_bits.append(positions[is_inside[selection] & ~values])
    positions = np.concatenate(set_bits)
    for position in np.intersect1d(positions, np.concatenate(clear_bits))[:1].tolist():
        address, bit = divmod(position, FRAME_BITS)
        raise BuildError(f"the FASM both sets and clears bit {bit} of the frame {address:#010x}")

    addresses, frame_rows = np.unique(positions // FRAME_BITS, return_inverse=True)
    bits = np.zeros((len(addresses), FRAME_BITS), np.bool_)
    bits[frame_rows, positions % FRAME_BITS] = True
    words = np.packbits(bits, axis=1, bitorder="little").view("<u4")
    return dict(zip(addresses.tolist(), words.tolist(), strict=True))


def _parse_fasm(fasm: str, device: Device) -> Iterator[tuple[Tile, str, int]]:
    """Yield the tile, name and index of each feature that is set."""
    for number, line in enumerate(fasm.splitlines(), 1):
        if not (text := line.partition("#")[0].strip()):
            continue
        match = _LINE.fullmatch(text)
        if not match or match[1] not in device.tiles_by_name:
            raise BuildError(f"line {number} of the FASM names no feature of a tile: {text[:100]!r}")
        tile, (name, low, width) = device.tiles_by_name[match[1]], split_feature_name(match[2])
        digits = match[3] or "1"
        value = int(digits[2:], _BASES[digits[:2]]) if digits.startswith("'") else int(digits)
        if value >> width:
            raise BuildError(
                f"line {number} of the FASM has a value of more than {width} bits: {text[:100]!r}"
            )
        yield from ((tile, name, low + index) for index in range(value.bit_length()) if value >> index & 1)


@cache
def _index_patterns(database: Path, type_name: str, bus: str) -> dict[tuple[str, int], int]:
    patterns = read_patterns(database, type_name, bus)
    return {key: row for row, key in enumerate(zip(patterns.names, patterns.indices, strict=True))}


@cache
def _read_bitless_switches(database: Path, type_name: str) -> set[str]:
    path = database / f"ppips_{type_name.lower()}.db"
    lines = path.read_text().splitlines() if path.exists() else []
    return {line.split()[0].partition(".")[2] for line in lines}
