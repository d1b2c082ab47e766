from itertools import groupby
from types import SimpleNamespace

from migen import Signal, run_simulation

from eccsoc.soc.peripherals.erase_gesture import EraseGesture

APP_LEDS = 0b0101


def test_countdown_and_single_pulse():
    """One clock cycle is one millisecond, so the simulator's time skip plays no part."""
    buttons = Signal(8, reset=0b1001)
    controls = SimpleNamespace(_in=SimpleNamespace(status=buttons))
    pins = SimpleNamespace(controls=controls, leds=Signal(4), app_leds=Signal(4, reset=APP_LEDS))
    gesture = EraseGesture(pins, tick=Signal(reset=1))
    led_masks, pulse_times_ms = [], []

    def record_outputs():
        for time_ms in range(10_100):
            led_masks.append((yield pins.leds))
            if (yield gesture.completed):
                pulse_times_ms.append(time_ms)
            yield

    run_simulation(gesture, record_outputs())
    assert pulse_times_ms == [10_000]
    expected = [APP_LEDS, 0b1111, 0b0111, 0b0011, 0b0001, *8 * [0, 0b1111], APP_LEDS]
    assert [mask for mask, _ in groupby(led_masks)] == expected
