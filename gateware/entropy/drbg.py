"""The DRBG: an Ascon sponge with a rate of 128 bits, which continuously absorbs entropy samples.

The permutation is free-running, at one round per cycle, so its 320 flip-flops need no enable. A request
restarts the round counter. The truncated permutation is an extra bijection before a complete one, which costs
no security, and the first block has the same latency in every phase of the counter.
"""

# mypy: disable-error-code="valid-type"
from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..bus.ports import ENTROPY_SAMPLES, RANDOM_BIT_COUNT
from .ascon import ROUND_COUNT, STATE, AsconRound
from .health_tests import HealthTests

BLOCK_BITS = 128
LANE_BITS = 64
#: The healthy windows that seed the DRBG. The first is the start-up test, and is credited with no entropy.
SEED_WINDOW_COUNT = 3


class Drbg(wiring.Component):
    """While `request` is high, `valid` marks each new `block`: after 13 cycles, and then every 12."""

    entropy: In(ENTROPY_SAMPLES)
    #: The bus can read the current sample, so it is health-tested but not absorbed.
    is_disclosed: In(1)
    request: In(1)
    valid: Out(1)
    block: Out(BLOCK_BITS)
    #: For short-lived masks. Each bit is the XOR of one bit from every lane, and never reaches the bus.
    random_bits: Out(RANDOM_BIT_COUNT)
    seeded: Out(1)
    fault: Out(1)

    def __init__(self) -> None:
        super().__init__()
        self.state = Signal(STATE.size)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.health = health = HealthTests()
        m.submodules.ascon = ascon = AsconRound()
        wiring.connect(m, wiring.flipped(self.entropy), health.entropy)
        m.d.sync += self.fault.eq(health.fault)

        # A disclosed sample restarts the count, so that reading samples cannot reduce the seed's entropy.
        passed_windows = Signal(SEED_WINDOW_COUNT)
        m.d.comb += self.seeded.eq(passed_windows[-1])
        with m.If(self.entropy.valid & self.is_disclosed & ~self.seeded):
            m.d.sync += passed_windows.eq(0)
        with m.Elif(health.passed):
            m.d.sync += passed_windows.eq(Cat(1, passed_windows))

        was_requested, is_last_round, starts_permutation = Signal(), Signal(), Signal()
        m.d.comb += [
            is_last_round.eq(ascon.round_index == ROUND_COUNT - 1),
            starts_permutation.eq(is_last_round | self.request & ~was_requested),
        ]
        m.d.sync += [
            was_requested.eq(self.request),
            ascon.round_index.eq(Mux(starts_permutation, 0, ascon.round_index + 1)),
            self.valid.eq(is_last_round & self.request & was_requested),
        ]

        # Permutations start at most ROUND_COUNT cycles apart, so no sample is missed.
        recent_samples, absorbed_samples = Signal(ROUND_COUNT), Signal(ROUND_COUNT)
        with m.If(self.entropy.valid & ~self.is_disclosed):
            m.d.sync += recent_samples.eq(Cat(self.entropy.sample, recent_samples))
        m.d.sync += [
            absorbed_samples.eq(Mux(starts_permutation, recent_samples, 0)),
            self.state.eq(ascon.state_out),
        ]
        m.d.comb += [ascon.state_in.eq(self.state ^ absorbed_samples), self.block.eq(self.state[:BLOCK_BITS])]

        m.d.sync += [
            random_bit.eq(self.state[bit_index::LANE_BITS].xor())
            for bit_index, random_bit in enumerate(self.random_bits)
        ]

        # Forward secrecy: after a request, one permutation's rate is zeroed unread, so it cannot be inverted.
        has_output, ratchet = Signal(), Signal()
        m.d.sync += ratchet.eq(has_output & ~self.request & (ascon.round_index == ROUND_COUNT - 2))
        with m.If(self.valid):
            m.d.sync += has_output.eq(1)
        with m.If(ratchet):
            m.d.sync += [self.state[:BLOCK_BITS].eq(0), has_output.eq(0)]
        return m
