"""The description that `System.add_peripheral` needs of a peripheral."""

from pathlib import Path

from litex.gen import LiteXModule
from litex.soc.interconnect import wishbone
from migen import Signal

from ...gateware.design import Design


class Peripheral(LiteXModule):
    """A module that describes its connections to the CPU, the firmware and the simulator.

    Its CSR attributes get a CSR page, and accessors in csr.h. Every member below is optional.
    """

    #: A Wishbone slave.
    bus: wishbone.Interface = None
    #: A level-sensitive interrupt request.
    irq: Signal = None

    def generate_verilog_files(self, design: Design) -> list[Path]:
        """Return the files that define the modules that this peripheral instantiates for `design`."""
        return []

    def generate_c_headers(self, design: Design) -> dict[str, str]:
        """Return the firmware's headers for the registers behind `bus`, by file name."""
        return {}

    def connect_simulator(self, skip_ms: Signal) -> dict[str, Signal]:
        """Add any simulation-only logic, and return the ports for the simulator's device model, by name.

        `skip_ms` is 0, except in the first cycle after the simulator has stopped the clocks for that long.
        """
        return {}
