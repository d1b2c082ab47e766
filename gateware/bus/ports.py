"""Port signatures: the Wishbone bus, the entropy source, and the DRBG's random bits for the core."""

from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .registers import PORT_BYTES, WORD_BITS, WORD_BYTES

#: Classic Wishbone, from the master's side. `adr` is a word address.
WISHBONE = wiring.Signature(
    {
        "adr": Out(range(PORT_BYTES // WORD_BYTES)),
        "dat_w": Out(WORD_BITS),
        "dat_r": In(WORD_BITS),
        "sel": Out(WORD_BYTES),
        "cyc": Out(1),
        "stb": Out(1),
        "we": Out(1),
        "ack": In(1),
    }
)

#: Raw one-bit samples, at most one per cycle, from the entropy source's side.
ENTROPY_SAMPLES = wiring.Signature({"valid": Out(1), "sample": Out(1)})

#: The number of new random bits that the core receives in each cycle: two for the scalar, one for the units.
RANDOM_BIT_COUNT = 3
