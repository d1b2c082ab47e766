"""The register `NOISE`, through which the bus reads raw entropy samples."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring

from ..bus.registers import WORD_BITS
from ..bus.slave import WishboneSlave
from ..entropy.drbg import Drbg
from .registers import NOISE


def add_sample_register(m: Module, bus: WishboneSlave, entropy: wiring.PureInterface, drbg: Drbg) -> None:
    """Send each sample of `entropy` to `NOISE` unless that is full, in which case `drbg` absorbs it."""
    samples = Signal(WORD_BITS, init=1)
    read_strobe = bus.add_read_register(NOISE, samples)
    m.d.sync += [drbg.entropy.valid.eq(entropy.valid), drbg.entropy.sample.eq(entropy.sample)]
    m.d.comb += drbg.is_disclosed.eq(read_strobe | ~samples[-1])
    with m.If(read_strobe):
        m.d.sync += samples.eq(Mux(drbg.entropy.valid, Cat(drbg.entropy.sample, 1), 1))
    with m.Elif(drbg.entropy.valid & drbg.is_disclosed):
        m.d.sync += samples.eq(Cat(drbg.entropy.sample, samples))
