"""Adds the accelerator to a user's LiteX SoC."""

import operator
import os
from types import SimpleNamespace
from typing import Any

from litex.soc.integration.soc import SoC, SoCRegion
from migen import ClockDomainsRenamer, Constant

from ..design_file.loader import load_design
from ..gateware.accelerator.registers import MAP_BYTES
from ..gateware.design import Design
from ..gateware.errors import DesignError
from ..gateware.presets import DEFAULT_PRESET
from ..soc.peripherals.accelerator import Accelerator
from . import DEFAULT_BASE_ADDRESS
from .files import check_exportable
from .verilog import generate_standalone_core

#: VexRiscv's `linux` variants cache every other address, although LiteX declares all from 0x8000_0000 as I/O.
_LINUX_IO_REGIONS = range(0xB000_0000, 0xC000_0000), range(0xE000_0000, 1 << 32)


def _select_origin(soc: SoC, origin: int | None) -> int:
    """Return `origin`, or the default for `soc`'s CPU if it is None. Reject one that the CPU caches."""
    if not (soc.cpu.name == "vexriscv" and soc.cpu.variant.startswith("linux")):
        return DEFAULT_BASE_ADDRESS if origin is None else origin
    if origin is None:
        return _LINUX_IO_REGIONS[0].start
    if not any(origin in region for region in _LINUX_IO_REGIONS):
        regions = " or ".join(f"from {region[0]:#x} to {region[-1]:#x}" for region in _LINUX_IO_REGIONS)
        raise DesignError(
            f"origin must be {regions} on VexRiscv's {soc.cpu.variant} variant, which caches every other "
            f"address, not {origin:#x}"
        )
    return origin


def add_accelerator(
    soc: SoC,
    design: str | os.PathLike[str] | Design = DEFAULT_PRESET,
    *,
    noise: Any = None,
    origin: int | None = None,
    clock_domain: str = "sys",
) -> Accelerator:
    """Add the accelerator of `design` as `soc.ecc`, with the bus region `ecc` and an optional interrupt.

    `noise` is the entropy source, with the signals `valid` and `sample` in `clock_domain`. Without it the
    DRBG is never seeded, and the accelerator rejects every point multiplication. `origin` defaults to
    0x8000_0000, or to 0xB000_0000 on VexRiscv's `linux` variants, which cache that address.
    """
    design = load_design(design)
    origin = _select_origin(soc, None if origin is None else operator.index(origin))
    check_exportable(design, origin)
    soc.platform.add_source(str(generate_standalone_core(design)))
    null_source = SimpleNamespace(valid=Constant(0), sample=Constant(0))
    accelerator = ClockDomainsRenamer({"core": clock_domain})(
        Accelerator(null_source if noise is None else noise)
    )
    soc.add_module("ecc", accelerator)
    soc.bus.add_slave("ecc", accelerator.bus, SoCRegion(origin, MAP_BYTES, cached=False))
    if soc.irq.enabled:
        # LiteX reads `irq` from an event manager. The accelerator has its own enable and acknowledge.
        accelerator.ev = SimpleNamespace(irq=accelerator.irq)
        soc.irq.add("ecc", use_loc_if_exists=True)
    return accelerator
