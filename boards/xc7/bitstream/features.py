"""Decodes configuration frames into Project X-Ray's features, and edits the features of FASM text.

A feature is a named pattern of set and clear bits within a tile, such as a switch or a flip-flop's initial
value. The features `NAME[0]`, `NAME[1]` and so on form the vector `NAME`.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..device import Device, Flags, Tile

#: The words of each frame, by address. Frames that hold no set bit are left out.
Frames = dict[int, list[int]]
#: Values by FASM name: `TILE.FEATURE`, `TILE.VECTOR[3]` or `TILE.VECTOR[9:0]`.
Settings = dict[str, int]

WORD_BITS = 32
FRAME_BITS = 101 * WORD_BITS

_FEATURE_NAME = re.compile(r"([^\[]+)(?:\[(?:(\d+):)?(\d+)\])?")
_FILE_SUFFIXES = {"CLB_IO_CLK": "db", "BLOCK_RAM": "block_ram.db"}


@dataclass(frozen=True, eq=False)
class Patterns:
    """The features of one tile type on one configuration bus."""

    #: Each feature's name without its index, and that index, which is 0 for a feature that has none.
    names: list[str]
    indices: list[int]
    #: One row for each bit that a feature uses: its frame and its bit, relative to the tile.
    bits: NDArray[np.int64]
    #: For each feature, rows of `bits` and their values. Shorter patterns repeat their first bit.
    rows: NDArray[np.int64]
    values: Flags


@dataclass(frozen=True)
class Configuration:
    #: By tile name, the value of each feature or vector that is not 0.
    features: dict[str, dict[str, int]]
    #: The frame address and bit number of each set bit that belongs to no feature that is present.
    unexplained_bits: list[tuple[int, int]]

    def get_value(self, fasm_name: str) -> int:
        name, low, width = split_feature_name(fasm_name)
        tile_name, _, feature = name.partition(".")
        return self.features.get(tile_name, {}).get(feature, 0) >> low & (1 << width) - 1


def split_feature_name(fasm_name: str) -> tuple[str, int, int]:
    """Return `fasm_name` without its range, the range's lowest index, and its width."""
    name, high, low = _FEATURE_NAME.findall(fasm_name)[0]
    return name, int(low or 0), int(high or low or 0) - int(low or 0) + 1


def format_settings(settings: Mapping[str, int]) -> str:
    lines = []
    for fasm_name, value in settings.items():
        width = split_feature_name(fasm_name)[2]
        if width > 1:
            lines.append(f"{fasm_name} = {width}'b{value:0{width}b}\n")
        elif value:
            lines.append(f"{fasm_name}\n")
    return "".join(lines)


def apply_settings(fasm: str, settings: Mapping[str, int]) -> str:
    """Return `fasm` with `settings` in place of the lines that name the same features."""
    vectors = {split_feature_name(fasm_name)[0] for fasm_name in settings if ":" in fasm_name}
    lines = [
        f"{line}\n"
        for line in fasm.splitlines()
        if line.partition("=")[0].strip() not in settings and line.partition("[")[0] not in vectors
    ]
    return "".join(lines) + format_settings(settings)


def get_pattern_type(tile: Tile, bus: str = "CLB_IO_CLK") -> str:
    """Return the name of the tile type whose features `tile` has, which may be an alias."""
    return tile.bits.get(bus, {}).get("alias", {}).get("type", tile.type.name)


@cache
def read_patterns(database: Path, type_name: str, bus: str = "CLB_IO_CLK") -> Patterns:
    path = database / f"segbits_{type_name.lower()}.{_FILE_SUFFIXES[bus]}"
    records = [line.split() for line in path.read_text().splitlines()] if path.exists() else []
    length = max((len(record) - 1 for record in records), default=0)
    bit_rows: dict[str, int] = {}
    names, indices, rows, values = [], [], [], []
    for full_name, *bits in records:
        name, index, _ = split_feature_name(full_name.partition(".")[2])
        names.append(name)
        indices.append(index)
        bits += bits[:1] * (length - len(bits))
        rows.append([bit_rows.setdefault(bit.lstrip("!"), len(bit_rows)) for bit in bits])
        values.append([not bit.startswith("!") for bit in bits])
    coordinates = np.array([bit.split("_") for bit in bit_rows], np.int64).reshape(-1, 2)
    return Patterns(names, indices, coordinates, np.array(rows, np.int64), np.array(values, np.bool_))


def locate_bits(
    tiles: list[Tile], bus: str, patterns: Patterns
) -> tuple[NDArray[np.int64], NDArray[np.int64], Flags]:
    """Return the frame address and bit number of `patterns.bits` (rows) in each of `tiles` (columns).

    The third array says whether the bit is within the tile: a tile with an alias has only part of its bits.
    """
    regions = [tile.bits[bus] for tile in tiles]
    base_addresses = np.array([int(region["baseaddr"], 16) for region in regions])
    first_bits = np.array([region["offset"] for region in regions]) * WORD_BITS
    bit_counts = np.array([region["words"] if "alias" in region else 101 for region in regions]) * WORD_BITS
    skipped_bits = (
        np.array([region.get("alias", {}).get("start_offset", 0) for region in regions]) * WORD_BITS
    )
    offsets = patterns.bits[:, 1:] - skipped_bits
    is_inside = (offsets >= 0) & (offsets < bit_counts) & (first_bits + offsets < FRAME_BITS)
    return patterns.bits[:, :1] + base_addresses, first_bits + offsets, is_inside


def decode_frames(frames: Frames, device: Device, database: Path) -> Configuration:
    # The last row is a frame of zeros, which stands for every frame that `frames` leaves out.
    addresses = np.array([*sorted(frames), 1 << 32])
    words = np.array([*(frames[address] for address in sorted(frames)), [0] * 101], "<u4")
    bits = np.unpackbits(words.view(np.uint8), bitorder="little").astype(np.bool_)
    is_unexplained = bits.copy()

    groups = defaultdict(list)
    for tile in device.tiles:
        for bus in tile.bits:
            groups[get_pattern_type(tile, bus), bus].append(tile)
    features: dict[str, dict[str, int]] = defaultdict(dict)
    for (type_name, bus), tiles in groups.items():
        patterns = read_patterns(database, type_name, bus)
        if not patterns.names:
            continue
        bit_addresses, bit_numbers, is_inside = locate_bits(tiles, bus, patterns)
        frame_rows = np.searchsorted(addresses, bit_addresses)
        is_stored = is_inside & (addresses[frame_rows] == bit_addresses)
        positions = np.where(is_stored, frame_rows * FRAME_BITS + bit_numbers, len(bits) - 1)
        tile_bits = bits[positions]
        is_present = np.ones((len(patterns.names), len(tiles)), np.bool_)
        for rows, values in zip(patterns.rows.T, patterns.values.T, strict=True):
            is_present &= tile_bits[rows] == values[:, None]
        feature_indices, tile_indices = np.nonzero(is_present)
        is_unexplained[positions[patterns.rows[feature_indices], tile_indices[:, None]]] = False
        tile_features = [features[tile.name] for tile in tiles]
        for feature_index, tile_index in zip(feature_indices.tolist(), tile_indices.tolist(), strict=True):
            present, name = tile_features[tile_index], patterns.names[feature_index]
            present[name] = present.get(name, 0) | 1 << patterns.indices[feature_index]

    unexplained = [divmod(position, FRAME_BITS) for position in np.flatnonzero(is_unexplained).tolist()]
    return Configuration(dict(features), [(int(addresses[row]), bit) for row, bit in unexplained])
