"""Generates the gateware's Verilog."""

import re
from collections.abc import Callable

from amaranth import ClockDomain, Fragment, Value
from amaranth._toolchain.yosys import YosysError
from amaranth.back import verilog
from amaranth.lib import wiring

from ..accelerator.dedicated import DedicatedPeripheral
from ..accelerator.partitions.coprocessor import Coprocessor
from ..accelerator.partitions.field import FieldCoprocessor
from ..accelerator.partitions.point import PointCoprocessor
from ..accelerator.top import CORE_DOMAIN, Accelerator
from ..backends.binary.lut_network import LUT_LAYER_PREFIX
from ..core.core import Core
from ..design import Design
from ..entropy.ring_oscillator import RingOscillators
from ..hash.arx_unit import ArxUnit
from ..module_library import ModuleLibrary

ACCELERATOR_MODULE = "eccsoc_accelerator"
#: The DRBG with its health tests, whose area is reported separately.
DRBG_MODULE = f"{ACCELERATOR_MODULE}.peripheral.drbg"
ENTROPY_SOURCE_MODULE = "eccsoc_noise_source"
ARX_MODULE = "eccsoc_arx"

_PERIPHERAL_FACTORIES: dict[str, Callable[[Design], wiring.Component]] = {
    "software": Coprocessor,
    "field": FieldCoprocessor,
    "point": PointCoprocessor,
    "dedicated": lambda design: DedicatedPeripheral(design, Core(design)),
}


def _convert_module(top: wiring.Component, name: str, library: ModuleLibrary | None = None) -> str:
    """Return `top` as the module `name`. Source paths are omitted, so that the text is reproducible."""
    ports = {"_".join(path): (Value.cast(signal), None) for path, _, signal in top.signature.flatten(top)}
    fragment = Fragment.get(top, library)
    if isinstance(top, Accelerator):
        # Amaranth would add two missing domains in the order of their names' hashes, which varies.
        fragment.add_domains(core := ClockDomain(CORE_DOMAIN))
        ports |= {signal.name: (signal, None) for signal in (core.clk, core.rst)}
    try:
        return verilog.convert(
            fragment, name, library, ports=ports, emit_src=False, strip_internal_attrs=True
        )
    except YosysError as error:
        if not re.search("mmap failed|Cannot allocate memory|MemoryError|bad_alloc", str(error)):
            raise
        raise MemoryError(
            "Amaranth's Yosys, which runs as WebAssembly, reserves over 4 GiB of address space; "
            "raise the limit that `ulimit -v` shows"
        ) from error


def generate_component_verilog(top: wiring.Component, name: str) -> str:
    """Return `top` as the module `name`, with its submodules. Each LUT layer is marked `keep_hierarchy`."""
    library = ModuleLibrary(name)
    text = _convert_module(top, name, library)
    text += "".join(_convert_module(component, module, library) for module, component in library)
    return re.sub(
        rf"^(?=module \S+\.{LUT_LAYER_PREFIX}\d+ )",
        '(* keep_hierarchy = "yes" *)\n',
        text,
        flags=re.MULTILINE,
    )


def generate_accelerator_verilog(design: Design, *, propagate_reset: bool = False) -> str:
    """Return the accelerator of `design`.

    On `clk` and `rst`: the Wishbone slave `wb_*`, `irq` and `busy`. On `core_clk` and `core_rst`:
    `noise_valid` and `noise_sample`. Both resets are synchronous and active high. `core_rst` wipes the keys,
    and with `propagate_reset` so does `rst`.
    """
    peripheral = _PERIPHERAL_FACTORIES[design.partition](design)
    return generate_component_verilog(
        Accelerator(peripheral, propagate_reset=propagate_reset), ACCELERATOR_MODULE
    )


def generate_arx_verilog() -> str:
    """Return the ARX unit, with the ports `clk`, `rst` and `wb_*`."""
    return _convert_module(ArxUnit(), ARX_MODULE)


def generate_entropy_source_verilog() -> str:
    """Return the ring oscillators, with the ports `clk`, `rst`, `noise_valid` and `noise_sample`."""
    return generate_component_verilog(RingOscillators(), ENTROPY_SOURCE_MODULE)
