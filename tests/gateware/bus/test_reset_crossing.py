import pytest
from amaranth import ClockDomain, Module, Signal
from amaranth.sim import Simulator

from eccsoc.gateware.bus.reset_crossing import ResetCrossing


@pytest.mark.parametrize(("bus_mhz", "core_mhz"), [(80, 80), (80, 103.7), (7, 190), (190, 7)])
def test_one_cycle_reset_is_applied_before_pending_falls(bus_mhz, core_mhz):
    m = Module()
    m.domains.sync, m.domains.core = bus_domain, _ = ClockDomain("sync"), ClockDomain("core")
    m.submodules.crossing = crossing = ResetCrossing("core")
    key = Signal()
    with m.If(crossing.target_reset):
        m.d.core += key.eq(0)

    async def testbench(ctx):
        for delay in range(1, 5):
            ctx.set(key, 1)
            await ctx.tick().repeat(delay)
            assert ctx.get(key)
            ctx.set(bus_domain.rst, 1)
            await ctx.tick()
            ctx.set(bus_domain.rst, 0)
            for _ in range(200):
                assert ctx.get(crossing.pending) or not ctx.get(key)
                await ctx.tick()
            assert not ctx.get(crossing.pending | crossing.target_reset)

    simulator = Simulator(m)
    simulator.add_clock(1e-6 / bus_mhz)
    simulator.add_clock(1e-6 / core_mhz, domain="core")
    simulator.add_testbench(testbench)
    simulator.run()
