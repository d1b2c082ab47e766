"""Transfers a reset to an unrelated clock domain."""

# mypy: disable-error-code="valid-type"
from amaranth import Module, ResetSignal, Signal
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import Out

# The request is dual-rail, so that no single bit flip resets the target domain in the middle of a command.
_IDLE, _REQUESTED = 0b10, 0b01


class ResetCrossing(wiring.Component):
    """Holds the reset of `sync` until `target_domain` has applied it, however short the pulse is.

    `target_reset` is in `target_domain`. `pending` is in `sync`, and is high until the acknowledgement.
    """

    target_reset: Out(1)
    pending: Out(1)

    def __init__(self, target_domain: str) -> None:
        super().__init__()
        self._target_domain = target_domain

    def elaborate(self, platform: object) -> Module:
        m = Module()
        request, target_request = Signal(2, init=_IDLE, reset_less=True), Signal(2)
        applied, acknowledged = Signal(reset_less=True), Signal()
        m.submodules.request_sync = FFSynchronizer(
            request, target_request, o_domain=self._target_domain, init=_IDLE
        )
        m.submodules.acknowledge_sync = FFSynchronizer(applied, acknowledged)
        m.d.comb += [
            self.pending.eq(request == _REQUESTED),
            self.target_reset.eq(target_request == _REQUESTED),
        ]
        m.d[self._target_domain] += applied.eq(self.target_reset)
        with m.If(ResetSignal()):
            m.d.sync += request.eq(_REQUESTED)
        with m.Elif(acknowledged | ~self.pending):
            m.d.sync += request.eq(_IDLE)
        return m
