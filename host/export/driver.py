"""The firmware's driver, as one directory that compiles with no include path."""

import re
from pathlib import PurePath

from ..gateware.codegen.driver_headers import generate_driver_headers
from ..gateware.design import Design
from ..soc.firmware_build.driver import DRIVER_DIRECTORY, get_driver_sources

_BASE_HEADER = """\
// The accelerator's base address. -DECC_BASE=... overrides it, and so does a LiteX SoC's own header.
#if !defined(ECC_BASE) && __has_include(<generated/mem.h>)
#include <generated/mem.h>
#endif
#ifndef ECC_BASE
#define ECC_BASE {:#x}ul
#endif
"""


def generate_driver_files(design: Design, base_address: int) -> dict[str, str]:
    """Return the driver's files for `design` at `base_address`, by name.

    Every name starts with `ecc`, so that none shadows a user's header.
    """
    files = generate_driver_headers(design) | {"ecc_base.h": _BASE_HEADER.format(base_address)}

    def add_file(path: PurePath) -> str:
        """Add the firmware file `path` and the headers that it includes, and return its exported name."""
        name = path.name if path.name.startswith("ecc") else f"ecc_{path.name}"
        if name not in files:
            text = (DRIVER_DIRECTORY.parent / path).read_text()
            text = re.sub(r'(?<=#include ")[^"]+', lambda match: add_file(PurePath(match[0])), text)
            files[name] = text.replace("<generated/mem.h>", '"ecc_base.h"')
        return name

    for source in get_driver_sources(design):
        add_file(source)
    return files
