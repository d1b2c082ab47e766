from itertools import groupby

from migen import Signal, run_simulation

from eccsoc.soc.peripherals import leds


def test_heartbeat_and_busy_stretch(monkeypatch):
    monkeypatch.setattr(leds, "CPU_HZ", 20)
    monkeypatch.setattr(leds, "BUSY_STRETCH_CYCLES", 10)
    pads, busy, led_masks = Signal(4), Signal(), []
    dut = leds.StatusLEDs(pads, busy)

    def record_leds():
        yield dut.state.fields.fault.eq(1)
        for cycle in range(32):
            yield busy.eq(cycle == 3)
            yield
            led_masks.append((yield pads))

    run_simulation(dut, record_leds())
    assert [len(list(run)) for _, run in groupby(mask & 1 for mask in led_masks)] == [8, 8, 8, 8]
    assert sum(mask >> 1 & 1 for mask in led_masks) == 10
    assert led_masks[-1] >> 2 == 0b10
