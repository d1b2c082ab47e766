"""The contents of the SoC's ROM: a placeholder for synthesis, and the firmware that replaces it."""

import random
import re
from collections.abc import Sequence
from pathlib import Path

from ..soc.firmware_build.images import Firmware, format_hex_image
from ..soc.support.errors import BuildError
from ..soc.support.tools import RISCV_NM
from .xc7.bitstream.rom_patch import pad_words

#: LiteX's name for the file with the ROM's contents.
IMAGE_FILE = "eccsoc_rom.init"

#: The ROM word that holds the accelerator's clock in Hz, in firmware/protocol/device.c.
_CLOCK_SYMBOL = "device_accelerator_hz"


def create_placeholder(word_count: int) -> list[int]:
    """Return the pseudorandom words by which `patch_rom` locates the ROM in a routed design."""
    rng = random.Random(0)
    return [rng.getrandbits(32) for _ in range(word_count)]


def read_image(project: Path) -> list[int]:
    return [int(word, 16) for word in (project / IMAGE_FILE).read_text().split()]


def write_image(project: Path, words: Sequence[int]) -> None:
    """Replace the placeholder with `words` in `project`, which must be a copy of the cached directory."""
    (project / IMAGE_FILE).write_text(format_hex_image(pad_words(words, len(read_image(project)))))


def set_accelerator_clock(firmware: Firmware, clock_mhz: float) -> list[int]:
    """Return the ROM words of `firmware`, edited to report `clock_mhz` as the accelerator's clock."""
    match = re.search(rf"^([0-9a-f]+) \w {_CLOCK_SYMBOL}$", RISCV_NM.run(firmware.elf), re.MULTILINE)
    if not match:
        raise BuildError(f"{firmware.elf} has no symbol {_CLOCK_SYMBOL}")
    words = firmware.words
    # The ROM starts at address 0.
    words[int(match[1], 16) // 4] = round(clock_mhz * 1e6)
    return words
