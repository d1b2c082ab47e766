"""A UART front end for a link with no flow control.

LiteX's UART takes three bus accesses to receive a byte, and drops bytes silently. This one takes one access,
and counts overruns.
"""

from litex.soc.interconnect.csr import CSR, CSRField, CSRStatus
from migen import If, Module
from migen.genlib.fifo import SyncFIFOBuffered

from .base import Peripheral

#: Holds several complete frames, and fills exactly one 18 Kb block RAM.
FIFO_BYTES = 2048


class BufferedUART(Peripheral):
    """`phy` has LiteX's `sink` and `source` byte streams. `irq` is high while the RX FIFO is not empty."""

    def __init__(self, phy: Module) -> None:
        self.rx = CSRStatus(
            description="A read pops one byte from the receive FIFO.",
            fields=[CSRField("data", 8), CSRField("empty", description="The FIFO was empty.")],
        )
        self.tx = CSR(8)
        self.txfree = CSRStatus(FIFO_BYTES.bit_length(), description="Free bytes in the transmit FIFO.")
        self.overruns = CSRStatus(32, description="Bytes dropped because the receive FIFO was full.")

        self.rx_fifo = rx_fifo = SyncFIFOBuffered(8, FIFO_BYTES)
        self.tx_fifo = tx_fifo = SyncFIFOBuffered(8, FIFO_BYTES)
        self.irq = rx_fifo.readable

        self.comb += [
            rx_fifo.din.eq(phy.source.data),
            rx_fifo.we.eq(phy.source.valid),
            phy.source.ready.eq(rx_fifo.writable),
            self.rx.fields.data.eq(rx_fifo.dout),
            self.rx.fields.empty.eq(~rx_fifo.readable),
            rx_fifo.re.eq(self.rx.we),
            tx_fifo.din.eq(self.tx.r),
            tx_fifo.we.eq(self.tx.re),
            self.txfree.status.eq(FIFO_BYTES - tx_fifo.fifo.level),
            phy.sink.data.eq(tx_fifo.dout),
            phy.sink.valid.eq(tx_fifo.readable),
            tx_fifo.re.eq(phy.sink.ready),
        ]
        self.sync += If(
            phy.source.valid & ~rx_fifo.writable, self.overruns.status.eq(self.overruns.status + 1)
        )
