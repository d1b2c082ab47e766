import pytest

from eccsoc import Lab
from eccsoc.soc.instrumentation.activity_monitor import IDLE_CYCLES, ActivityMonitor
from eccsoc.soc.support.errors import ToolFailed


@pytest.fixture(scope="module")
def monitor():
    with ActivityMonitor() as monitor:
        yield monitor


@pytest.fixture(scope="module")
def lab(monitor):
    with Lab.simulated("x25519", instrument=monitor) as lab:
        yield lab


@pytest.mark.slow
def test_exchange_counts(monitor, lab):
    with lab.generate_key() as key:
        peer = key.public_key()
        with monitor.count_activity(lab.board):
            key.exchange(peer)
        timing = lab.last_timing
    counts = monitor.get_interval_counts(timing.cpu)
    # Eight words each way, and a poll takes more than 8 cycles.
    assert 16 < counts.accelerator_transfers < min(counts.bus_transfers, timing.cpu / 8)
    # A 255-bit value that is new in a cycle changes about 128 bits.
    assert counts.accelerator_toggles > 128 * timing.accelerator
    with pytest.raises(ToolFailed, match="no interval"):
        monitor.get_interval_counts(10 * timing.cpu)


@pytest.mark.slow
def test_idle_counts(monitor, lab):
    idle = monitor.measure_idle(lab.board)
    assert idle.cycles >= IDLE_CYCLES and idle.bus_transfers == 0
    # Half of Ascon's 320 bits change in a round. A free-running counter changes two bits a cycle.
    assert 160 < idle.generator_toggles / idle.cycles < 250
    assert 2 <= idle.system_toggles / idle.cycles < 20
