"""Connects the Wishbone ports of an Amaranth component to LiteX interfaces."""

from litex.soc.interconnect import wishbone
from migen import ClockSignal, ResetSignal

#: The address range of such a port.
REGISTER_WINDOW_BYTES = 4096
_ADDRESS_WIDTH = (REGISTER_WINDOW_BYTES // 4 - 1).bit_length()


def get_bus_ports(bus: wishbone.Interface, prefix: str, *, is_master: bool = False) -> dict[str, object]:
    """Return the `Instance` arguments that connect `bus` to the ports `PREFIX_*` of a slave or a master."""
    request, response = ("o", "i") if is_master else ("i", "o")
    return {
        f"{request}_{prefix}_adr": bus.adr[:_ADDRESS_WIDTH],
        **{f"{request}_{prefix}_{name}": getattr(bus, name) for name in ("dat_w", "sel", "cyc", "stb", "we")},
        **{f"{response}_{prefix}_{name}": getattr(bus, name) for name in ("dat_r", "ack")},
    }


def get_slave_ports(bus: wishbone.Interface) -> dict[str, object]:
    """Return the `Instance` arguments that connect `wb_*` to `bus`, and `clk` and `rst` to `sys`."""
    return {"i_clk": ClockSignal("sys"), "i_rst": ResetSignal("sys"), **get_bus_ports(bus, "wb")}
