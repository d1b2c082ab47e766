"""Replaces a ROM's contents in a routed design's FASM, so that a new app needs no place and route.

The ROM is synthesised with random words, which Yosys cannot optimise. However Yosys partitions it into block
RAMs, each data bit of a block RAM (a lane) stores one bit of a range of words. That random bit string is
unique, so it identifies the bit and the addresses of the ROM that the lane stores.
"""

import re
from collections.abc import Sequence

from ....soc.support.errors import BuildError

_INIT_LINE = re.compile(r"^(\S+\.INITP?)_([0-9A-F]{2})\[255:0\] = 256'b([01]{256})\n", re.MULTILINE)
_INIT_LINE_BITS = 256
#: The depths and widths of a block RAM's data and parity bits (UG473, table 1-11).
_DEPTHS = [512 << exponent for exponent in range(6)]
_WIDTHS = [1 << exponent for exponent in range(6)]


def patch_rom(fasm: str, old_words: Sequence[int], new_words: Sequence[int]) -> str:
    """Return `fasm` with the random `old_words` replaced by `new_words`, padded with zeros."""
    new_lanes = _list_lane_contents(pad_words(new_words, len(old_words)))
    replacements = dict(zip(_list_lane_contents(old_words), new_lanes, strict=True))
    memories: dict[str, str] = {}
    for name, _, bits in sorted(_INIT_LINE.findall(fasm)):
        memories[name] = memories.get(name, "") + bits[::-1]

    replaced_count, lines = 0, []
    for name, bits in memories.items():
        contents = list(bits)
        for width in _WIDTHS:
            lanes = [lane for lane in range(width) if bits[lane::width] in replacements]
            for lane in lanes:
                contents[lane::width] = replacements[bits[lane::width]]
                replaced_count += len(bits) // width
            if lanes:
                break
        for index in range(len(bits) // _INIT_LINE_BITS):
            line = "".join(contents[index * _INIT_LINE_BITS : (index + 1) * _INIT_LINE_BITS])[::-1]
            # Bits default to 0, and omitting such lines speeds up the assembler.
            if "1" in line:
                lines.append(f"{name}_{index:02X}[255:0] = 256'b{line}\n")
    if replaced_count != 32 * len(old_words):
        raise BuildError(
            f"{replaced_count:,} of the ROM's {32 * len(old_words):,} bits were found in the routed design"
        )
    return _INIT_LINE.sub("", fasm) + "".join(lines)


def pad_words(words: Sequence[int], word_count: int) -> list[int]:
    """Return `words` followed by zeros, up to `word_count`."""
    return [*words, *[0] * (word_count - len(words))]


def _list_lane_contents(words: Sequence[int]) -> list[str]:
    """Return each bit string that a lane can hold. A 1-bit 36 Kb block RAM interleaves its two halves."""
    columns = ["".join(bits) for bits in zip(*(f"{word:032b}" for word in words), strict=True)]
    return [
        column[start + half : start + stride * depth : stride]
        for column in columns
        for depth in _DEPTHS
        for stride, half in ((1, 0), (2, 0), (2, 1))
        for start in range(0, len(words) - stride * depth + 1, stride * depth)
    ]
