"""The GPIO pins that an app can access: buttons, switches, LEDs and an I²C bus."""

from litex.soc.cores.gpio import GPIOIn, GPIOOut
from litex.soc.interconnect.csr import CSR
from migen import Cat, If, Signal

from .base import Peripheral

#: The size of the registers that an app may access: all except `irq_clear`.
APP_REGISTER_BYTES = 16


class AppPins(Peripheral):
    """A board drives `buttons`, `switches` and `i2c_high`, and reads `leds` and `i2c_pull`.

    The I²C signals have SCL in bit 0 and SDA in bit 1. They are GPIOs because LiteX's I2CMaster cannot read
    SCL, and so does not support clock stretching. `irq` is set when a button or a switch changes, and a write
    to `irq_clear` clears it.
    """

    def __init__(self) -> None:
        self.buttons, self.switches, self.leds = Signal(4), Signal(4), Signal(4)
        self.i2c_high, self.i2c_pull = Signal(2), Signal(2)
        self.irq = Signal()

        self.controls = GPIOIn(Cat(self.buttons, self.switches))
        #: `EraseGesture` forwards these to `leds`.
        self.app_leds = Signal(4)
        self.led_mask = GPIOOut(self.app_leds)
        self.i2c_lines = GPIOIn(self.i2c_high)
        self.i2c_drivers = GPIOOut(self.i2c_pull)
        self.irq_clear = CSR()

        controls, previous_controls = self.controls._in.status, Signal(8)
        self.sync += [
            previous_controls.eq(controls),
            If(controls != previous_controls, self.irq.eq(1)).Elif(self.irq_clear.re, self.irq.eq(0)),
        ]

    def connect_simulator(self, skip_ms: Signal) -> dict[str, Signal]:
        return {name: getattr(self, name) for name in ("buttons", "switches", "leds", "i2c_high", "i2c_pull")}
