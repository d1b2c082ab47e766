"""Decodes the word in `COMMAND` into control signals, according to the command specs."""

# mypy: disable-error-code="valid-type"
from collections.abc import Callable
from functools import reduce
from operator import or_

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..bus.registers import WORD_BITS
from ..commands.operations import Operation, list_operations
from ..commands.program import Program
from ..commands.spec import CommandSpec, SlotAction
from ..design import Design
from .registers import COMMAND


class CommandDecoder(wiring.Component):
    """Latches `word` as one flag for each operation when `strobe` is high. The outputs follow the flags."""

    strobe: In(1)
    word: In(WORD_BITS)
    #: The curve supports the opcode, and the slot exists or is ignored.
    is_valid: Out(1)
    is_abort: Out(1)
    #: These two are low unless `is_valid`.
    needs_drbg: Out(1)
    needs_key: Out(1)
    wipes_slot: Out(1)
    #: The slot receives a new key: from the DRBG with `generates_key`, and otherwise from the bus.
    writes_key: Out(1)
    generates_key: Out(1)
    #: The command runs `program` on the core.
    has_program: Out(1)
    #: The command is complete once it has acted on its slot.
    is_slot_only: Out(1)
    program: Out(Program)

    def __init__(self, design: Design) -> None:
        super().__init__()
        self._design = design

    def elaborate(self, platform: object) -> Module:
        m = Module()
        flags = {
            operation: Signal(name=f"requested_{operation.name.lower()}")
            for operation in list_operations(self._design.curve)
        }
        slot_exists = Signal()
        with m.If(self.strobe):
            opcode = COMMAND["OPERATION"].extract(self.word)
            m.d.sync += [flag.eq(opcode == operation) for operation, flag in flags.items()]
            m.d.sync += slot_exists.eq(COMMAND["SLOT"].extract(self.word) < self._design.key_slots)

        def match_spec(predicate: Callable[[CommandSpec], bool]) -> Value:
            return Cat(flag for operation, flag in flags.items() if predicate(operation.spec)).any()

        programs = (Mux(flag, operation.spec.program or 0, 0) for operation, flag in flags.items())
        m.d.comb += [
            self.is_abort.eq(flags[Operation.ABORT]),
            self.is_valid.eq(Cat(flags.values()).any() & (slot_exists | self.is_abort)),
            self.needs_drbg.eq(self.is_valid & ~match_spec(lambda spec: not spec.needs_drbg)),
            self.needs_key.eq(self.is_valid & match_spec(lambda spec: spec.needs_key)),
            self.wipes_slot.eq(match_spec(lambda spec: spec.slot_action is not SlotAction.KEEP)),
            self.writes_key.eq(match_spec(lambda spec: spec.writes_key)),
            self.generates_key.eq(match_spec(lambda spec: spec.slot_action is SlotAction.GENERATE)),
            self.has_program.eq(match_spec(lambda spec: spec.program is not None)),
            self.is_slot_only.eq(
                match_spec(lambda spec: spec.program is None and spec.slot_action is not SlotAction.KEEP)
            ),
            self.program.eq(reduce(or_, programs)),
        ]
        return m
