"""Times the erase gesture in hardware, so that software can neither forge it nor hide its countdown."""

from migen import Case, If, Mux, Replicate, Signal

from ...gateware.secure_flash.registers import ERASE_BUTTON_MASK
from .base import Peripheral
from .pins import AppPins

HOLD_MS = 10_000
_COUNTER_BITS = HOLD_MS.bit_length()
#: The countdown turns one LED off each time this counter bit changes, which is every 2,048 ms.
_STEP_BIT = 11
#: In the last step all LEDs blink, with a period of 256 ms.
_BLINK_BIT = 7


class EraseGesture(Peripheral):
    """`completed` pulses once the erase buttons have been down together for `HOLD_MS`, to within one tick.

    `tick` pulses once a millisecond. This module drives `pins.leds`: with the countdown while the gesture
    runs, and with `pins.app_leds` otherwise.
    """

    def __init__(self, pins: AppPins, tick: Signal) -> None:
        self._tick = tick
        self.completed = Signal()
        #: High while the buttons are down and `counter` has not overflowed into its top bit.
        self.is_counting = Signal()
        self.counter = Signal(_COUNTER_BITS + 1, reset=(1 << _COUNTER_BITS) - (HOLD_MS - 1))

        is_pressed, had_overflowed = Signal(), Signal()
        has_overflowed = self.counter[-1]
        self.sync += [
            is_pressed.eq(pins.controls._in.status & ERASE_BUTTON_MASK == ERASE_BUTTON_MASK),
            had_overflowed.eq(has_overflowed),
            If(~is_pressed, self.counter.eq(self.counter.reset)).Elif(
                tick & ~has_overflowed, self.counter.eq(self.counter + 1)
            ),
        ]

        led_count = len(pins.leds)
        last_step = (1 << _COUNTER_BITS - _STEP_BIT) - 1
        countdown = {last_step - count: pins.leds.eq((1 << count) - 1) for count in range(1, led_count + 1)}
        countdown[last_step] = pins.leds.eq(Replicate(self.counter[_BLINK_BIT], led_count))
        self.comb += [
            self.is_counting.eq(is_pressed & ~has_overflowed),
            self.completed.eq(has_overflowed & ~had_overflowed),
            pins.leds.eq(pins.app_leds),
            If(self.is_counting, Case(self.counter[_STEP_BIT:_COUNTER_BITS], countdown)),
        ]

    def connect_simulator(self, skip_ms: Signal) -> dict[str, Signal]:
        """Advance a running gesture by `skip_ms` in each cycle, in addition to `tick`."""
        overflow = 1 << _COUNTER_BITS
        total = Signal(len(skip_ms) + 1)
        self.comb += total.eq(self.counter + skip_ms + self._tick)
        self.sync += If(self.is_counting, self.counter.eq(Mux(total < overflow, total, overflow)))
        return {}
