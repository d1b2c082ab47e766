import pytest
from migen import Signal, run_simulation

from eccsoc.soc.peripherals import timer


@pytest.fixture
def dut(monkeypatch):
    monkeypatch.setattr(timer, "CYCLES_PER_MS", 10)
    return timer.MillisecondTimer()


def test_counter_and_alarm(dut):
    outputs = []

    def record_outputs():
        yield dut.alarm.r.eq(3)
        for cycle in range(60):
            yield dut.alarm.re.eq(cycle == 12)
            outputs.append(((yield dut.now.status), (yield dut.irq)))
            yield

    run_simulation(dut, record_outputs())
    assert outputs == [(cycle // 10, not 14 <= cycle < 40) for cycle in range(60)]


@pytest.mark.parametrize("skip_cycle", range(2, 12))
def test_time_skip_loses_no_tick(dut, skip_cycle):
    skip_ms, outputs = Signal(32), []
    dut.connect_simulator(skip_ms)

    def skip_time():
        yield dut.alarm.r.eq(200)
        for cycle in range(15):
            yield dut.alarm.re.eq(cycle == 0)
            yield skip_ms.eq(100 if cycle == skip_cycle else 0)
            yield
        outputs.extend([(yield dut.now.status), (yield dut.remaining_ms)])

    run_simulation(dut, skip_time())
    assert outputs == [101, 99]
