"""Transfers the identity's private key between the accelerator and the flash.

Software can neither interrupt a transfer nor influence it. The accelerator has no path that outputs a private
key, and the key manager adds none: a new key is the x-coordinate of an ephemeral public key, which only the
key manager reads. docs/storage.md bounds the entropy that this loses.
"""

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..accelerator import registers as ecc
from ..accelerator.key_range import count_generated_top_bits, has_key_range
from ..bus.ports import WISHBONE
from ..bus.registers import WORD_BITS, WORD_BYTES, AccessMode, Register
from ..commands.operations import Operation
from ..curves.curve import Curve
from .registers import IDENTITY_SLOT


class KeyManager(wiring.Component):
    """Runs one of three sequences, each started by a pulse, on the key copy that the parent has selected.

    `load` loads the copy into the identity's slot. `generate` first replaces it with a new key, and `copy`
    first duplicates it into the other copy's sector.

    The key passes through the parent's register `data_word`, one word at a time. A failure wipes the slot.
    """

    def __init__(self, curve: Curve) -> None:
        self._curve = curve
        super().__init__(
            {
                "generate": In(1),
                "load": In(1),
                "copy": In(1),
                "busy": Out(1),
                "failed": Out(1),  # A pulse.
                "ecc": Out(WISHBONE),
                "other_sector": Out(1),  # The transfer addresses the copy that is not selected.
                "word_index": Out(range(curve.element_words)),
                "data_word": In(WORD_BITS),
                "store": Out(1),  # Stores `result_word` in `data_word`.
                "result_word": Out(WORD_BITS),
                "clear": Out(1),  # Zeroes `data_word`.
                # These correspond to the ports of `SpiMaster`.
                "start": Out(1),
                "program": Out(1),
                "erase": Out(1),
                "done": In(1),
                "absent": In(1),
                "blank": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bus, curve = self.ecc, self._curve
        is_first_cycle, has_response, is_generating, is_copying = Signal(), Signal(), Signal(), Signal()
        is_last_word = self.word_index == curve.element_words - 1
        m.d.sync += [is_first_cycle.eq(0), has_response.eq(bus.stb & bus.ack)]
        with m.If(bus.ack):
            m.d.sync += bus.stb.eq(0)
        m.d.comb += [
            bus.cyc.eq(bus.stb),
            bus.sel.eq(-1),
            bus.dat_w.eq(self.data_word),
            self.result_word.eq(bus.dat_r),
        ]
        if has_key_range(curve):
            with m.If(is_last_word):
                m.d.comb += self.result_word.eq(bus.dat_r[: count_generated_top_bits(curve)])

        def enter_state(state: str) -> None:
            m.d.sync += is_first_cycle.eq(1)
            m.next = state

        def enter_state_unless(failure: Value, state: str) -> None:
            """Enter `state`, or wipe the slot and fail if `failure` is high."""
            with m.If(failure):
                m.d.comb += self.failed.eq(1)
                enter_state("BEFORE_WIPE")
            with m.Else():
                enter_state(state)

        def access_register(register: Register, word_index: Value | int = 0) -> None:
            """Start a bus access. `has_response` marks its end, and `dat_r` is held until the next one."""
            m.d.comb += [
                bus.adr.eq(register.offset // WORD_BYTES | word_index),
                bus.we.eq(register.access is AccessMode.WRITE),
            ]
            with m.If(is_first_cycle):
                m.d.sync += bus.stb.eq(1)

        def write_command(opcode: Value | int, next_state: str) -> None:
            access_register(ecc.COMMAND)
            m.d.comb += bus.dat_w.eq(self.data_word | opcode | IDENTITY_SLOT << ecc.COMMAND["SLOT"].shift)
            with m.If(has_response):
                enter_state(next_state)

        def add_polling_state(state: str, next_state: str) -> None:
            """Add `state`, which polls `STATUS` until the accelerator is idle."""
            with m.State(state):
                access_register(ecc.STATUS)
                m.d.comb += self.clear.eq(1)
                with m.If(has_response & ecc.STATUS["BUSY"].extract(bus.dat_r)):
                    enter_state(state)
                with m.Elif(has_response):
                    enter_state(next_state)

        with m.FSM():
            with m.State("IDLE"):
                m.d.sync += [
                    self.busy.eq(self.generate | self.load | self.copy),
                    is_generating.eq(self.generate),
                    is_copying.eq(self.copy),
                    self.word_index.eq(0),
                ]
                with m.If(self.generate | self.copy):
                    enter_state("ERASE")
                with m.Elif(self.load):
                    enter_state("BEFORE_COMMAND")

            # The erase is unconditional, since a key programmed over another would be the AND of the two.
            with m.State("ERASE"):
                m.d.comb += [
                    self.start.eq(is_first_cycle),
                    self.erase.eq(1),
                    self.other_sector.eq(is_copying),
                ]
                with m.If(self.done & is_copying):
                    enter_state_unless(self.absent, "READ_FLASH")
                with m.Elif(self.done):
                    enter_state_unless(self.absent, "BEFORE_COMMAND")

            # A command from the CPU may still be running, and the accelerator would reject this one.
            add_polling_state("BEFORE_COMMAND", "COMMAND")

            # LOAD also wipes the ephemeral key and its public key.
            with m.State("COMMAND"):
                m.d.sync += self.word_index.eq(0)
                write_command(Mux(is_generating, Operation.GENERATE.value, Operation.LOAD.value), "RUNNING")

            add_polling_state("RUNNING", "READ_ERRORS")

            with m.State("READ_ERRORS"):
                access_register(ecc.ERRORS)
                with m.If(has_response & is_generating):
                    enter_state_unless(bus.dat_r.any(), "READ_RESULT")
                with m.Elif(has_response):
                    enter_state_unless(bus.dat_r.any(), "READ_FLASH")

            with m.State("READ_RESULT"):
                access_register(ecc.RESULT, self.word_index)
                m.d.comb += self.store.eq(has_response)
                with m.If(has_response):
                    enter_state("PROGRAM")

            with m.State("PROGRAM"):
                m.d.comb += [
                    self.start.eq(is_first_cycle),
                    self.program.eq(1),
                    self.other_sector.eq(is_copying),
                ]
                with m.If(self.done & is_last_word):
                    m.d.sync += [is_generating.eq(0), is_copying.eq(0)]
                    enter_state_unless(self.absent, "BEFORE_COMMAND")
                with m.Elif(self.done):
                    m.d.sync += self.word_index.eq(self.word_index + 1)
                    with m.If(is_copying):
                        enter_state_unless(self.absent, "READ_FLASH")
                    with m.Else():
                        enter_state_unless(self.absent, "READ_RESULT")

            # A blank word is a failure, since an attacker would know that part of the key.
            with m.State("READ_FLASH"):
                m.d.comb += self.start.eq(is_first_cycle)
                with m.If(self.done & is_copying):
                    enter_state_unless(self.blank, "PROGRAM")
                with m.Elif(self.done):
                    enter_state_unless(self.blank, "WRITE_KEY")

            with m.State("WRITE_KEY"):
                access_register(ecc.KEY)
                with m.If(has_response & is_last_word):
                    enter_state("END")
                with m.Elif(has_response):
                    m.d.sync += self.word_index.eq(self.word_index + 1)
                    enter_state("READ_FLASH")

            add_polling_state("BEFORE_WIPE", "WIPE")

            with m.State("WIPE"):
                write_command(Operation.WIPE.value, "END")

            # These reads also overwrite the key's last word in the clock crossing's registers.
            add_polling_state("END", "IDLE")
        return m
