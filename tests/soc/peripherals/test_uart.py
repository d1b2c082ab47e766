from litex.soc.cores.uart import UARTInterface
from migen import run_simulation

from eccsoc.soc.peripherals import uart


def test_rx_overrun_keeps_fifo_and_is_counted(monkeypatch):
    monkeypatch.setattr(uart, "FIFO_BYTES", 8)
    phy = UARTInterface()
    dut = uart.BufferedUART(phy)
    fields = dut.rx.fields

    def drive_ports():
        assert not (yield dut.irq)
        yield phy.source.valid.eq(1)
        for byte in range(20):
            yield phy.source.data.eq(byte)
            yield
        yield phy.source.valid.eq(0)
        yield
        assert (yield dut.irq)
        received = []
        while not (yield fields.empty):
            received.append((yield fields.data))
            yield from dut.rx.read()
            yield
        # The FIFO's output register holds one more.
        assert received == list(range(9))
        assert (yield dut.overruns.status) == 11
        assert not (yield dut.irq)

    run_simulation(dut, drive_ports())


def test_txfree_bytes_fit_in_fifo(monkeypatch):
    monkeypatch.setattr(uart, "FIFO_BYTES", 8)
    phy = UARTInterface()
    dut = uart.BufferedUART(phy)

    def drive_ports():
        write_count = 0
        while free_space := (yield dut.txfree.status):
            for _ in range(free_space):
                yield from dut.tx.write(write_count)
                write_count += 1
            yield
        yield phy.sink.ready.eq(1)
        yield
        transmitted = []
        while (yield phy.sink.valid):
            transmitted.append((yield phy.sink.data))
            yield
        assert transmitted == list(range(9)) == list(range(write_count))

    run_simulation(dut, drive_ports())
