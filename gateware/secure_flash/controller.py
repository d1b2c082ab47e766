"""The secure flash controller: its registers, the flash's access control and the accelerator's firewall."""

# mypy: disable-error-code="valid-type"
from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..accelerator import registers as ecc
from ..bus.ports import WISHBONE
from ..bus.registers import WORD_BITS, WORD_BYTES
from ..bus.slave import WishboneSlave, pack_fields
from ..commands import operations
from ..design import Design
from . import partition_table
from . import registers as reg
from .key_manager import KeyManager
from .partition_table import Protection, list_sectors
from .registers import Operation
from .spi import SPI_PINS, SpiMaster


class SecureFlashController(wiring.Component):
    """The CPU never supplies a flash command or an address, only a sector number and a word index.

    Its accesses to the accelerator pass from `cpu` to `ecc` combinationally. While the key manager is busy,
    they read zero and write nothing. A design in which the CPU holds the keys has no key manager, and rejects
    the key operations.

    A write to `LOCK` makes the identity's record, its stored key and its key slot read-only. Only a reset or
    a pulse on `erase_gesture` unlocks them. A key is replaced only while the identity is unlocked and its
    record has been read back empty, which is how a first boot and an erase begin.
    """

    wb: In(WISHBONE)
    cpu: In(WISHBONE)
    ecc: Out(WISHBONE)
    flash: Out(SPI_PINS)
    erase_gesture: In(1)
    #: Zero on a board. A simulator's flash model supplies the number of words that `CHECK_BLANK` may skip.
    blank_word_count: In(range(reg.SECTOR_WORDS))

    def __init__(self, design: Design) -> None:
        super().__init__()
        self._key_manager = KeyManager(design.curve) if design.partition == "dedicated" else None

    def elaborate(self, platform: object) -> Module:
        m = Module()
        wb, key_manager = self.wb, self._key_manager
        m.submodules.spi = spi = SpiMaster()
        wiring.connect(m, spi.pins, wiring.flipped(self.flash))

        data_word = Signal(WORD_BITS)
        is_transferring, failed, is_sealed, is_blank = Signal(), Signal(), Signal(), Signal()
        is_locked, erase_requested, is_record_empty = Signal(), Signal(), Signal()
        # The last key operation succeeded, on this copy.
        is_key_loaded, key_copy = Signal(), Signal()
        busy = is_transferring | key_manager.busy if key_manager else is_transferring

        bus = WishboneSlave(m, wb, reg.REGISTER_MAP, is_pipelined=False, uses_byte_selects=False)
        status = pack_fields(
            reg.STATUS, BUSY=busy, FAILED=failed, BLANK=is_blank, ERASE_REQUESTED=erase_requested
        )
        bus.drive_read_data({reg.DATA: Mux(busy, 0, data_word), reg.STATUS: status})
        with m.If(self.erase_gesture):
            m.d.sync += [is_locked.eq(0), erase_requested.eq(1)]
        with m.If(bus.create_write_strobe(reg.LOCK)):
            m.d.sync += [is_locked.eq(1), erase_requested.eq(0)]
        with m.If(bus.create_write_strobe(reg.SEAL)):
            m.d.sync += is_sealed.eq(1)
        with m.If(bus.create_write_strobe(reg.DATA) & ~busy):
            m.d.sync += data_word.eq(bus.write_data)

        # The word is transferred least significant byte first, and each byte most significant bit first.
        wire_order = Cat(data_word.word_select(byte, 8) for byte in reversed(range(WORD_BYTES)))
        m.d.comb += spi.transmit_bit.eq(wire_order[-1])
        # `CHECK_BLANK` may read the key, so its data is dropped.
        is_checking_blank = Signal()
        with m.If(spi.shift & ~(is_checking_blank & is_transferring)):
            m.d.sync += wire_order.eq(Cat(self.flash.miso, wire_order))

        sector, word_index = Signal(reg.COMMAND["SECTOR"].width), Signal(reg.COMMAND["WORD"].width)
        start, program, erase = Signal(), Signal(), Signal()
        operation, requested_sector = (
            reg.COMMAND[name].extract(bus.write_data) for name in ("OPERATION", "SECTOR")
        )

        def has_protection(*protections: Protection) -> Value:
            return requested_sector.matches(*list_sectors(*protections))

        may_replace_key = ~is_locked & is_record_empty
        may_program = has_protection(Protection.NONE) | has_protection(Protection.LOCKABLE) & ~is_locked
        transfer_permissions = {
            Operation.READ: has_protection(Protection.NONE, Protection.LOCKABLE),
            Operation.PROGRAM: may_program,
            Operation.ERASE: may_program | has_protection(Protection.SECRET) & may_replace_key,
            Operation.CHECK_BLANK: has_protection(*Protection),
        }
        may_transfer = Cat((operation == code) & flag for code, flag in transfer_permissions.items()).any()

        has_command = Signal()
        m.d.comb += has_command.eq(bus.create_write_strobe(reg.COMMAND) & ~busy)
        m.d.sync += start.eq(0)
        with m.If(has_command):
            is_accepted = may_transfer & ~is_sealed
            m.d.sync += [
                start.eq(is_accepted),
                is_transferring.eq(is_accepted),
                failed.eq(~is_accepted),
                program.eq(operation == Operation.PROGRAM),
                erase.eq(operation == Operation.ERASE),
                is_checking_blank.eq(operation == Operation.CHECK_BLANK),
                sector.eq(requested_sector),
                word_index.eq(reg.COMMAND["WORD"].extract(bus.write_data)),
            ]

        next_index = (word_index + self.blank_word_count + 1)[: len(word_index) + 1]
        with m.If(spi.done & is_transferring):
            m.d.sync += [failed.eq(spi.absent), is_blank.eq(spi.blank), word_index.eq(next_index)]
            with m.If(is_checking_blank & spi.blank & ~spi.absent & ~next_index[-1]):
                m.d.sync += start.eq(1)
            with m.Else():
                m.d.sync += is_transferring.eq(0)

        with m.If(spi.done & is_transferring & (sector == partition_table.IDENTITY.sectors[0])):
            with m.If(program | erase | spi.absent):
                m.d.sync += is_record_empty.eq(0)
            with m.Elif(~is_checking_blank & (word_index == reg.RECORD_LENGTH_INDEX)):
                m.d.sync += is_record_empty.eq(data_word[WORD_BITS // 2 :] == 0)

        m.d.comb += [
            spi.start.eq(start),
            spi.program.eq(program),
            spi.erase.eq(erase),
            spi.address.eq(
                partition_table.BASE_ADDRESS | Cat(Const(0, exact_log2(WORD_BYTES)), word_index, sector)
            ),
        ]

        wiring.connect(m, wiring.flipped(self.cpu), wiring.flipped(self.ecc))
        if key_manager:
            m.submodules.key_manager = key_manager
            m.d.comb += [
                key_manager.data_word.eq(data_word),
                key_manager.ecc.dat_r.eq(self.ecc.dat_r),
                key_manager.ecc.ack.eq(self.ecc.ack),
                *(getattr(key_manager, name).eq(getattr(spi, name)) for name in ("done", "absent", "blank")),
            ]
            with m.If(has_command & ~is_sealed):
                m.d.comb += [
                    key_manager.generate.eq((operation == Operation.MAKE_KEY) & may_replace_key),
                    key_manager.load.eq(operation == Operation.LOAD_KEY),
                    key_manager.copy.eq((operation == Operation.COPY_KEY) & ~is_locked & is_key_loaded),
                ]
            with m.If(key_manager.generate | key_manager.load | key_manager.copy):
                m.d.sync += [failed.eq(0), is_key_loaded.eq(1)]
            with m.If(key_manager.generate | key_manager.load & ~is_locked):
                m.d.sync += key_copy.eq(reg.COMMAND["KEY_COPY"].extract(bus.write_data))
            _add_identity_slot_guard(m, self.cpu, self.ecc, is_key_loaded, is_locked)
            with m.If(key_manager.store):
                m.d.sync += data_word.eq(key_manager.result_word)
            with m.If(key_manager.clear):
                m.d.sync += data_word.eq(0)
            with m.If(key_manager.failed):
                m.d.sync += [failed.eq(1), is_key_loaded.eq(0)]
            blocked_ack = Signal()
            m.d.sync += blocked_ack.eq(key_manager.busy & self.cpu.cyc & self.cpu.stb & ~blocked_ack)
            with m.If(key_manager.busy):
                m.d.sync += [
                    start.eq(key_manager.start),
                    program.eq(key_manager.program),
                    erase.eq(key_manager.erase),
                    sector.eq(partition_table.KEY.sectors[0] | key_copy ^ key_manager.other_sector),
                    word_index.eq(key_manager.word_index),
                ]
                outputs = (name for name, member in WISHBONE.members.items() if member.flow == Out)
                m.d.comb += [
                    *(getattr(self.ecc, name).eq(getattr(key_manager.ecc, name)) for name in outputs),
                    self.cpu.ack.eq(blocked_ack),
                    self.cpu.dat_r.eq(0),
                ]
        return m


def _add_identity_slot_guard(
    m: Module,
    cpu: wiring.PureInterface,
    accelerator: wiring.PureInterface,
    is_loaded: Value,
    is_locked: Value,
) -> None:
    """Redirect a command from `cpu` that would change the identity's slot to a slot that does not exist.

    The accelerator then reports `BAD_COMMAND`. This changes one write data bit and no handshake signal.
    `WIPE` passes until `is_locked`, so that the boot can discard a key that fails its check.
    """
    operation, slot = (ecc.COMMAND[name] for name in ("OPERATION", "SLOT"))
    # With any higher bit set, the accelerator rejects the command by itself.
    operation_code = operation.extract(cpu.dat_w)[: max(operations.Operation).bit_length()]
    slot_number = slot.extract(cpu.dat_w)[: exact_log2(ecc.STATUS["VALID"].width)]
    replaces_key = operation_code.matches(
        operations.Operation.GENERATE.value, operations.Operation.LOAD.value
    )
    wipes_key = operation_code == operations.Operation.WIPE
    is_forbidden = replaces_key & (is_loaded | is_locked) | wipes_key & is_locked
    is_command = cpu.adr == ecc.COMMAND.offset // WORD_BYTES
    with m.If(is_command & (slot_number == reg.IDENTITY_SLOT) & is_forbidden):
        m.d.comb += slot.extract(accelerator.dat_w)[-1].eq(1)
