"""The core: a pure function from a key, a point and a mask to a result, in a fixed number of cycles."""

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..backends.common.unit import get_point_layout
from ..backends.registry import create_backend
from ..bus.ports import RANDOM_BIT_COUNT
from ..commands.program import PEER_ERROR_CODES, Program
from ..design import Design
from .control_flow_monitor import ControlFlowMonitor
from .datapath import Datapath
from .scalar_encoder import STORED_BITS
from .scalar_reader import ScalarReader
from .sequencer import Sequencer


class Core(wiring.Component):
    """Runs one of the curve's programs, then wipes its working registers.

    Members
    -------
    start, program
        A pulse on `start` while idle runs `program`, which the curve must have. It must be stable while busy.
    abort
        A pulse discards the run and its result, and starts the wipe. So does a reset.
    busy
        High from the cycle after `start` or `abort` until the wipe has ended.
    peer, mask
        The peer's coordinates and a fresh random element. They must be stable while busy.
    random_bits
        Fresh in every cycle.
    key_address, key_word
        A combinational read port for the scalar, in the format that `ScalarEncoder` produces.
    result, error_flags, result_invalid
        Final once `busy` falls. Until then `result` shows intermediate values, so the bus must not read it.
        `error_flags` has one bit for each of `PEER_ERROR_CODES`. `result_invalid` is low only if the last run
        completed and passed every check, including those, and its result has not been cleared.
    parity
        The parity of `result` when it was computed.
    clear
        A pulse while idle zeroes `result` and `error_flags` two cycles later.
    counting
        High in the cycles that `ladder_cycles` counts.
    """

    def __init__(self, design: Design) -> None:
        self._backend = create_backend(design)
        super().__init__(
            {
                "start": In(1),
                "program": In(Program),
                "abort": In(1),
                "busy": Out(1),
                "peer": In(get_point_layout(design.curve)),
                "mask": In(design.curve.bits),
                "random_bits": In(RANDOM_BIT_COUNT),
                "key_address": Out(range(design.curve.element_words)),
                "key_word": In(STORED_BITS),
                "result": Out(get_point_layout(design.curve)),
                "parity": Out(1),
                "error_flags": Out(len(PEER_ERROR_CODES)),
                "result_invalid": Out(1),
                "clear": In(1),
                "counting": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        microcode, parameters = self._backend.microcode, self._backend.parameters
        sequencer = Sequencer(microcode)
        # The datapath must be elaborated first, because its control signals define the sequencer's ROM.
        m.submodules.datapath = datapath = Datapath(self._backend, sequencer)
        m.submodules.sequencer = sequencer
        m.submodules.scalar = scalar = ScalarReader(
            parameters.curve,
            microcode.scalar_bit_counts,
            window_width=parameters.window,
            masked_swap=parameters.masked_swap,
        )
        m.submodules.monitor = monitor = ControlFlowMonitor(microcode.cycle_counts)
        m.d.comb += [
            sequencer.start.eq(self.start),
            sequencer.program.eq(self.program),
            sequencer.abort.eq(self.abort | monitor.diverged),
            sequencer.swap.eq(scalar.swap),
            sequencer.mask_bit.eq(scalar.mask_bit),
            sequencer.previous_mask_bit.eq(scalar.previous_mask_bit),
            monitor.start.eq(self.start),
            monitor.program.eq(self.program),
            monitor.idle.eq(sequencer.idle),
            monitor.invalidate.eq(self.abort | datapath.check_failed | scalar.parity_error),
            monitor.scalar_at_end.eq(scalar.at_end),
            scalar.program.eq(self.program),
            scalar.random_bits.eq(self.random_bits),
            scalar.running.eq(sequencer.busy),
            scalar.advance.eq(sequencer.advance_scalar),
            scalar.key_word.eq(self.key_word),
            datapath.random_bit.eq(self.random_bits[-1]),
            datapath.digit.eq(scalar.digit),
            datapath.peer.eq(self.peer),
            datapath.mask.eq(self.mask),
            datapath.clear.eq(self.clear | self.start),
            self.busy.eq(sequencer.busy),
            self.key_address.eq(scalar.key_address),
            self.result.eq(datapath.result),
            self.parity.eq(datapath.parity),
            self.error_flags.eq(datapath.error_flags),
            self.result_invalid.eq(monitor.result_invalid | ~datapath.has_result),
            self.counting.eq(sequencer.add_control("counting", lambda word, _: word.is_counted)),
        ]
        return m
