import pytest
from amaranth.sim import Simulator

from eccsoc.gateware.entropy.ascon import ROUND_COUNT, AsconRound

HASH256_IV = 0x0000080100CC0002


# The first two cases of LWC_HASH_KAT_128_256.txt, Ascon-Hash256's known answers in ascon/ascon-c.
@pytest.mark.parametrize(
    ("message", "digest"),
    [
        (b"", "0b3be5850f2f6b98caf29f8fdea89b64a1fa70aa249b8f839bd53baa304d92b2"),
        (b"\0", "0728621035af3ed2bca03bf6fde900f9456f5330e4b5ee23e7f6a1e70291bc80"),
    ],
)
def test_round_matches_ascon_hash256_vectors(message, digest):
    dut = AsconRound()

    async def testbench(ctx):
        def permute(state):
            for index in range(ROUND_COUNT):
                ctx.set(dut.round_index, index)
                ctx.set(dut.state_in.as_value(), state)
                state = ctx.get(dut.state_out.as_value())
            return state

        state = permute(HASH256_IV) ^ int.from_bytes(message + b"\1", "little")
        squeezed = b""
        for _ in range(4):
            state = permute(state)
            squeezed += state.to_bytes(40, "little")[:8]
        assert squeezed.hex() == digest

    simulator = Simulator(dut)
    simulator.add_testbench(testbench)
    simulator.run()
