"""The SoC's generated sources, from the cache. LiteX is imported only on a cache miss."""

import threading
from pathlib import Path

from ..gateware.design import Design
from .cache_inputs import get_simulated_system_inputs
from .support.cache import build_cached

# LiteX and Migen keep the SoC under construction in global variables.
_litex_lock = threading.Lock()


def generate_system_sources(design: Design) -> Path:
    """Return a directory with the simulated SoC in `verilog`, and the firmware's headers in `generated`."""

    def write_sources(output_directory: Path) -> None:
        with _litex_lock:
            from .simulated_system import write_simulated_system

            write_simulated_system(design, output_directory)

    return build_cached("system", "Generating the SoC", get_simulated_system_inputs(design), write_sources)
