"""The peripheral of the `dedicated` partition: the registers around a core, in the core's clock domain."""

# mypy: disable-error-code="valid-type"
from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..bus.ports import ENTROPY_SAMPLES, WISHBONE
from ..bus.registers import WORD_BITS
from ..bus.slave import WishboneSlave, pack_fields
from ..commands.operations import Operation
from ..design import Design
from ..entropy.drbg import Drbg
from . import registers as reg
from .controller import Controller
from .key_store import KeyStore
from .sample_register import add_sample_register


class DedicatedPeripheral(wiring.Component):
    """Keys, masks and the DRBG's state have no path to `dat_r`.

    Unused and write-only addresses read zero. Writes to unused and read-only addresses are ignored.
    """

    wb: In(WISHBONE)
    entropy: In(ENTROPY_SAMPLES)
    irq: Out(1)
    busy: Out(1)

    def __init__(self, design: Design, core: wiring.Component) -> None:
        super().__init__()
        self._design = design
        self.core, self.keys, self.drbg = core, KeyStore(design), Drbg()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        wb = self.wb
        m.submodules.core = core = self.core
        m.submodules.keys = keys = self.keys
        m.submodules.drbg = drbg = self.drbg
        m.submodules.controller = controller = Controller(self._design, core, keys, drbg)

        bus = WishboneSlave(m, wb, reg.REGISTER_MAP)
        add_sample_register(m, bus, self.entropy, drbg)

        idle = ~controller.busy
        # The redundant `idle` terms ensure that no single bit flip exposes an intermediate value.
        done, has_result = controller.done & idle, controller.has_result & idle & ~core.result_invalid
        opcode = reg.COMMAND["OPERATION"].extract(wb.dat_w)
        is_abort = bus.is_addressed(reg.COMMAND) & (opcode == Operation.ABORT)
        is_write_blocked = controller.busy & ~is_abort & ~bus.is_addressed(reg.INTERRUPT)
        m.d.comb += [
            controller.write_data.eq(bus.write_data),
            controller.command_strobe.eq(bus.create_write_strobe(reg.COMMAND, idle | is_abort)),
            controller.acknowledge_strobe.eq(bus.create_write_strobe(reg.ACKNOWLEDGE, idle)),
            controller.key_strobe.eq(bus.create_write_strobe(reg.KEY, idle)),
        ]
        for index in range(len(self._design.curve.coordinates)):
            bus.add_write_window(reg.PEER, index, core.peer[index], idle)
            bus.add_read_window(reg.RESULT, index, core.result[index], has_result)

        irq_enable = Signal()
        with m.If(bus.create_write_strobe(reg.INTERRUPT)):
            m.d.sync += irq_enable.eq(reg.INTERRUPT["ENABLE"].extract(bus.write_data))
        m.d.sync += [self.irq.eq(irq_enable & done), self.busy.eq(controller.busy)]

        write_errors = Signal(WORD_BITS)
        with m.If(controller.command_strobe | controller.acknowledge_strobe):
            m.d.sync += write_errors.eq(0)
        for field_name, event in {
            "BUSY_WRITE": bus.create_strobe("busy_write", wb.we & is_write_blocked),
            "PARTIAL_WRITE": bus.create_strobe("partial_write", wb.we & ~bus.is_word_write),
            "STRAY_KEY": controller.key_strobe & ~keys.loading,
        }.items():
            with m.If(event):
                m.d.sync += reg.ERRORS[field_name].extract(write_errors).eq(1)

        bus.drive_read_data(
            {
                reg.ID: pack_fields(reg.ID, MAGIC=reg.MAGIC, VERSION=reg.VERSION),
                reg.STATUS: pack_fields(
                    reg.STATUS,
                    BUSY=controller.busy,
                    DONE=done,
                    SEEDED=drbg.seeded,
                    NOISE_FAULT=drbg.fault,
                    LOADING=keys.loading,
                    VALID=keys.valid,
                ),
                reg.ERRORS: controller.failures | write_errors,
                reg.PARITY: pack_fields(
                    reg.PARITY, EVEN=has_result & ~core.parity, ODD=has_result & core.parity
                ),
                reg.CYCLES: controller.cycles,
                reg.LADDER_CYCLES: controller.ladder_cycles,
                reg.INTERRUPT: pack_fields(reg.INTERRUPT, ENABLE=irq_enable),
            }
        )
        return m
