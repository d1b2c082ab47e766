"""The CPU's privilege mode, and the address ranges that each mode may access."""

from collections.abc import Iterable
from functools import reduce
from operator import or_

from litex.gen import LiteXModule
from litex.soc.integration.soc import SoCRegion
from litex.soc.interconnect.csr import CSR
from migen import If, Mux, Signal, log2_int
from migen.fhdl.structure import _Value

from ..cpu import ProtectionPorts

#: Alignment of the start of the app's code and of the end of its data. hal/link.ld uses the same.
CODE_ALIGNMENT_BYTES, DATA_ALIGNMENT_BYTES = 256, 32
_WORD_BYTES = 4


class MemoryProtection(LiteXModule):
    """Checks each fetch, load and store before it reaches a cache or the bus. A denied access traps.

    Machine mode may execute and read `rom`, and read and write `ram` and `other_regions`. Every other
    address is unmapped. User mode, which `mret` enters and only a trap leaves, has these rights alone:

    - execute and read `rom` from `code_start` up;
    - read and write `ram` below `data_end`, and from `reply_start` to below `reply_end`;
    - read `ram` from `request_start` to below `request_end`;
    - read and write `pins`.

    The six boundaries are write-only registers that take byte addresses.
    """

    def __init__(
        self,
        cpu: ProtectionPorts,
        *,
        rom: SoCRegion,
        ram: SoCRegion,
        pins: SoCRegion,
        other_regions: Iterable[SoCRegion],
    ) -> None:
        user_mode = cpu.user_mode
        self.sync += If(cpu.trap_taken, user_mode.eq(0)).Elif(cpu.trap_return, user_mode.eq(cpu.to_user_mode))

        code_start = self._add_boundary("code_start", rom, CODE_ALIGNMENT_BYTES)
        data_end = self._add_boundary("data_end", ram, DATA_ALIGNMENT_BYTES)
        request_start = self._add_boundary("request_start", ram, _WORD_BYTES)
        request_end = self._add_boundary("request_end", ram, _WORD_BYTES)
        reply_start = self._add_boundary("reply_start", ram, _WORD_BYTES)
        reply_end = self._add_boundary("reply_end", ram, _WORD_BYTES)

        def is_readable_rom(address: Signal) -> _Value:
            return _is_in_region(address, rom) & ~(user_mode & code_start.is_above(address))

        address, is_load = cpu.data_address, ~cpu.data_is_store
        is_app_ram = (
            data_end.is_above(address)
            | (~reply_start.is_above(address) & reply_end.is_above(address))
            | (~request_start.is_above(address) & request_end.is_above(address) & is_load)
        )
        is_user_access = (_is_in_region(address, ram) & is_app_ram) | _is_in_region(address, pins)
        is_mapped = reduce(or_, (_is_in_region(address, region) for region in (ram, *other_regions)))
        self.comb += [
            cpu.fetch_denied.eq(~is_readable_rom(cpu.fetch_address)),
            cpu.data_denied.eq(
                ~(Mux(user_mode, is_user_access, is_mapped) | (is_readable_rom(address) & is_load))
            ),
        ]

    def _add_boundary(self, name: str, region: SoCRegion, alignment_bytes: int) -> "_Boundary":
        """Add the register `name`, and return the boundary in `region` that it sets."""
        register, boundary = CSR(32, name=name), _Boundary(region, alignment_bytes)
        setattr(self, name, register)
        self.sync += If(register.re, boundary.offset.eq(register.r[boundary.address_bits]))
        return boundary


class _Boundary:
    """An offset in `region`, held in units of `alignment_bytes`."""

    def __init__(self, region: SoCRegion, alignment_bytes: int) -> None:
        self.address_bits = slice(log2_int(alignment_bytes), log2_int(region.size))
        self.offset = Signal(self.address_bits.stop - self.address_bits.start)

    def is_above(self, address: Signal) -> _Value:
        """Compare with the offset of `address`, which the caller must check to be in the region."""
        return address[self.address_bits] < self.offset


def _is_in_region(address: Signal, region: SoCRegion) -> _Value:
    """Decode all 32 bits of `address`. The size of `region` is a power of two that divides its origin."""
    offset_bits = log2_int(region.size)
    return address[offset_bits:] == region.origin >> offset_bits
