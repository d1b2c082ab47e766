"""The state machine that executes a command: check it, generate its key and mask, run the core, and wipe.

No state's duration depends on a key or a point. Every command discards the mask, and the next mask is
generated while idle. A command that arrives before that has finished waits for it. Otherwise a command's
duration depends only on its operation and on whether it passed its checks.
"""

# mypy: disable-error-code="valid-type"
from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..bus.registers import WORD_BITS
from ..commands.program import PEER_ERROR_CODES
from ..design import Design
from ..entropy.drbg import Drbg
from .command_decoder import CommandDecoder
from .key_store import KeyStore
from .random_buffer import RandomBuffer
from .registers import COMMAND, CYCLES, ERRORS, FAILURE_MASK, LADDER_CYCLES


class Controller(wiring.Component):
    """Drives `core`, `keys` and `drbg`, which are submodules of the parent.

    `command_strobe`, `key_strobe` and `acknowledge_strobe` are one-cycle strobes of bus writes, whose word is
    on `write_data`. While `busy`, the parent may pass only the command ABORT.
    """

    command_strobe: In(1)
    key_strobe: In(1)
    acknowledge_strobe: In(1)
    write_data: In(WORD_BITS)
    busy: Out(1, init=1)
    done: Out(1)
    #: The core's result is final and has passed its checks, so the bus may read it.
    has_result: Out(1)
    #: Has the layout of `ERRORS`.
    failures: Out(WORD_BITS)
    cycles: Out(CYCLES["COUNT"].width)
    ladder_cycles: Out(LADDER_CYCLES["COUNT"].width)

    def __init__(self, design: Design, core: wiring.Component, keys: KeyStore, drbg: Drbg) -> None:
        super().__init__()
        self._design, self._core, self._keys, self._drbg = design, core, keys, drbg

    def _get_failure_flag(self, field_name: str) -> Value:
        return ERRORS[field_name].extract(self.failures)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        core, keys, drbg = self._core, self._keys, self._drbg
        m.submodules.decoder = decoder = CommandDecoder(self._design)
        m.submodules.random_buffer = random_buffer = RandomBuffer(self._design.curve)

        slot_parity = Signal()
        has_had_command = Signal()  # Low during the wipe that follows a reset.
        is_generating = Signal()  # An abort must wipe the slot's key.
        has_started_core = Signal()
        is_in_ladder = Signal()
        m.d.comb += [
            decoder.strobe.eq(self.command_strobe),
            decoder.word.eq(self.write_data),
            random_buffer.block.eq(drbg.block),
            random_buffer.block_valid.eq(drbg.valid),
            random_buffer.is_key_block.eq(is_generating & keys.loading),
            random_buffer.key_word_index.eq(keys.write_index),
            random_buffer.cancel.eq(self.command_strobe),
            keys.write.eq(self.key_strobe | random_buffer.key_word_valid),
            keys.write_word.eq(Mux(self.busy, random_buffer.key_word, self.write_data)),
            keys.read_address.eq(core.key_address),
            core.key_word.eq(keys.read_word),
            core.mask.eq(random_buffer.mask),
            core.random_bits.eq(drbg.random_bits),
        ]
        m.d.sync += [pulse.eq(0) for pulse in (random_buffer.wipe, core.start, core.abort, core.clear)]

        m.d.sync += is_in_ladder.eq(core.counting)
        with m.If(self.busy & has_had_command):
            m.d.sync += self.cycles.eq(self.cycles + 1)
        with m.If(is_in_ladder):
            m.d.sync += self.ladder_cycles.eq(self.ladder_cycles + 1)

        def set_next_state(state: str) -> None:
            """Go to `state`, unless a command preempts it. While busy, that can only be an abort."""
            with m.If(self.command_strobe):
                m.next = "CHECK"
            with m.Else():
                m.next = state

        def start_core_if(is_ready: Value) -> None:
            set_next_state("WAIT_FOR_DRBG")
            with m.If(is_ready):
                m.d.sync += [core.start.eq(~self.command_strobe), has_started_core.eq(1)]
                set_next_state("SCRUB")

        with m.FSM(init="SCRUB"):
            with m.State("IDLE"):
                m.d.comb += drbg.request.eq(drbg.seeded & ~random_buffer.has_mask)
                set_next_state("IDLE")
                with m.If(self.busy):  # Only a bit flip causes this.
                    set_next_state("WAIT_FOR_CORE")

            with m.State("CHECK"):
                is_slot_valid = keys.valid.bit_select(keys.slot, 1)
                m.d.sync += [
                    self._get_failure_flag("BAD_COMMAND").eq(~decoder.is_valid),
                    self._get_failure_flag("ABORTED").eq(decoder.is_abort),
                    self._get_failure_flag("UNSEEDED").eq(decoder.needs_drbg & ~drbg.seeded),
                    self._get_failure_flag("NOISE_FAULT").eq(decoder.needs_drbg & drbg.fault),
                    self._get_failure_flag("EMPTY_SLOT").eq(decoder.needs_key & ~is_slot_valid),
                    core.abort.eq(core.busy),
                    is_generating.eq(0),
                ]
                m.d.comb += [keys.cancel_load.eq(1), keys.invalidate.eq(is_generating)]
                set_next_state("BEGIN")

            with m.State("BEGIN"):
                set_next_state("SCRUB")
                with m.If(~self.failures.any()):
                    m.d.comb += [
                        keys.start_load.eq(decoder.writes_key),
                        keys.invalidate.eq(decoder.wipes_slot),
                    ]
                    m.d.sync += [
                        is_generating.eq(decoder.generates_key),
                        core.program.eq(decoder.program),
                        random_buffer.wipe.eq(decoder.generates_key),
                    ]
                    with m.If(~decoder.is_slot_only):
                        start_core_if(random_buffer.has_mask & ~decoder.generates_key)

            with m.State("WAIT_FOR_DRBG"):
                m.d.comb += drbg.request.eq(1)
                start_core_if(random_buffer.has_mask & ~random_buffer.wipe)

            # The scrub runs in parallel with the core, so it adds no cycles to an exchange.
            with m.State("SCRUB"):
                m.d.comb += keys.scrub.eq(1)
                set_next_state("WAIT_FOR_CORE")

            with m.State("WAIT_FOR_CORE"):
                set_next_state("WAIT_FOR_CORE")
                with m.If(~keys.scrubbing & ~core.busy):
                    set_next_state("FINISH")

            with m.State("FINISH"):
                # No single bit flip may release a result, or withhold one without setting an error flag.
                expects_result = has_started_core | decoder.has_program
                has_error = (self.failures & FAILURE_MASK).any() | has_started_core & core.error_flags.any()
                is_slot_intact = keys.slot.xor() == slot_parity
                succeeded = has_started_core & ~has_error & ~core.result_invalid & is_slot_intact
                m.d.sync += [
                    self.busy.eq(0),
                    self.done.eq(has_had_command | has_started_core),
                    self.has_result.eq(succeeded),
                    core.clear.eq(~succeeded),
                    random_buffer.wipe.eq(1),
                    is_generating.eq(0),
                    self._get_failure_flag("FAULT").eq(expects_result & ~succeeded & ~has_error),
                ]
                for error_code, flag in zip(PEER_ERROR_CODES, core.error_flags, strict=True):
                    with m.If(has_started_core & flag):
                        m.d.sync += self._get_failure_flag(error_code.name).eq(1)
                set_next_state("IDLE")

            # The unused code of the 3-bit state register, which only a bit flip reaches.
            with m.State("ILLEGAL"):
                set_next_state("IDLE")

        with m.If(keys.rejected):
            m.d.sync += self._get_failure_flag("BAD_KEY").eq(1)
        with m.If(self.command_strobe | self.acknowledge_strobe):
            m.d.sync += [self.done.eq(0), self.has_result.eq(0), self.failures.eq(0)]
        with m.If(self.acknowledge_strobe):
            m.d.sync += core.clear.eq(1)
        with m.If(self.command_strobe):
            m.d.sync += [
                self.busy.eq(1),
                self.cycles.eq(0),
                self.ladder_cycles.eq(0),
                has_had_command.eq(1),
                has_started_core.eq(0),
            ]
            with m.If(~self.busy):
                slot = COMMAND["SLOT"].extract(self.write_data)
                m.d.sync += [keys.slot.eq(slot), slot_parity.eq(slot[: len(keys.slot)].xor())]
        return m
