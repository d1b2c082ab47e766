import random
import re

import pytest
from amaranth import ClockDomain, Module, Signal
from amaranth.sim import Simulator

from eccsoc.gateware.bus.crossing import WishboneCrossing
from eccsoc.gateware.codegen.verilog import generate_component_verilog

ACCESS_COUNT = 120


def get_read_data(address):
    return address * 0x9E3779B1 % 2**32


@pytest.mark.parametrize("disturbance", [None, "initiator reset", "target reset", "master abandons"])
@pytest.mark.parametrize(
    ("initiator_mhz", "target_mhz"), [(80, 80), (80, 103.7), (100, 61.3), (7, 190), (190, 7)]
)
def test_accesses_arrive_intact_once_and_in_order(initiator_mhz, target_mhz, disturbance):
    m = Module()
    m.domains.sync, m.domains.target = initiator_domain, target_domain = (
        ClockDomain("sync"),
        ClockDomain("target"),
    )
    m.submodules.crossing = crossing = WishboneCrossing("target")
    initiator, target = crossing.initiator, crossing.target
    ack = Signal()
    m.d.target += [ack.eq(target.cyc & target.stb & ~ack), target.dat_r.eq(target.adr * get_read_data(1))]
    m.d.comb += target.ack.eq(ack)
    rng = random.Random(0)
    acknowledged_addresses, executed_addresses = [], []

    async def run_master(ctx):
        for address in range(1, ACCESS_COUNT + 1):
            ctx.set(initiator.adr, address)
            ctx.set(initiator.dat_w, ~get_read_data(address))
            ctx.set(initiator.cyc, 1)
            ctx.set(initiator.stb, 1)
            abandons = disturbance in ("initiator reset", "master abandons") and address % 3 == 1
            for _ in range(rng.randrange(1, 8) if abandons else 10_000):
                _, _, is_acknowledged, word = await ctx.tick().sample(initiator.ack, initiator.dat_r)
                if is_acknowledged:
                    assert word == get_read_data(address)
                    acknowledged_addresses.append(address)
                    break
            else:
                assert abandons, "the access was never acknowledged"
                ctx.set(initiator.cyc, 0)
                ctx.set(initiator_domain.rst, disturbance == "initiator reset")
                await ctx.tick()
                ctx.set(initiator_domain.rst, 0)
            for _ in range(rng.choice([0, 0, 1, 5])):
                ctx.set(initiator.cyc, 0)
                _, _, is_acknowledged = await ctx.tick().sample(initiator.ack)
                assert not is_acknowledged

    async def run_slave(ctx):
        async for _, _, is_acknowledged, address, word in ctx.tick("target").sample(
            target.ack, target.adr, target.dat_w
        ):
            if is_acknowledged:
                assert word ^ get_read_data(address) == 2**32 - 1
                executed_addresses.append(address)
            ctx.set(target_domain.rst, disturbance == "target reset" and rng.random() < 0.3)

    simulator = Simulator(m)
    simulator.add_clock(1e-6 / initiator_mhz)
    simulator.add_clock(1e-6 / target_mhz, domain="target")
    simulator.add_testbench(run_master)
    simulator.add_testbench(run_slave, background=True)
    simulator.run()
    assert executed_addresses == sorted(set(executed_addresses))
    assert set(acknowledged_addresses) <= set(executed_addresses)
    assert len(acknowledged_addresses) >= ACCESS_COUNT * 2 // 3


def test_synchronizer_stages_have_async_reg():
    verilog = generate_component_verilog(WishboneCrossing("core"), "top")
    attributed = re.findall(r'ASYNC_REG = "TRUE" \*\)\s+(?:reg|output) (\w+)', verilog)
    assert sorted(attributed) == ["stage0", "stage0", "stage1", "stage1"]
