"""Clock domain crossings: the synchronisers' flip-flops, and a Wishbone bridge between unrelated clocks."""

# mypy: disable-error-code="valid-type"
from amaranth import Cat, Module, ResetSignal, Signal
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from .ports import WISHBONE

#: Vivado places such flip-flops together, and neither retimes them nor maps them to a shift-register LUT.
SYNCHRONIZER_ATTRIBUTES = {"ASYNC_REG": "TRUE"}


def elaborate_synchronizer(synchronizer: FFSynchronizer) -> Module:
    """Return the flip-flop chain of `synchronizer`, with `SYNCHRONIZER_ATTRIBUTES` on every stage."""
    m = Module()
    value = synchronizer.i
    # Amaranth's own platforms read these fields in `get_ff_sync`; they have no public accessors.
    for index in range(synchronizer._stages):
        stage = Signal(
            value.shape(),
            name=f"stage{index}",
            init=synchronizer._init,
            reset_less=synchronizer._reset_less,
            attrs=SYNCHRONIZER_ATTRIBUTES,
        )
        m.d[synchronizer._o_domain] += stage.eq(value)
        value = stage
    m.d.comb += synchronizer.o.eq(value)
    return m


class WishboneCrossing(wiring.Component):
    """Connects a master in `sync` to a slave in `target_domain`, with a two-phase handshake.

    It adds 3 cycles of each clock. Only the two toggles cross through synchronisers: the request and the
    response are held in registers for as long as the other domain reads them.

    The handshake has no reset, so neither domain's reset can create, corrupt or lose an access. An access
    stalls while the slave is in reset. One that the master abandons still completes, without an `ack`.
    """

    initiator: In(WISHBONE)
    target: Out(WISHBONE)

    def __init__(self, target_domain: str) -> None:
        super().__init__()
        self._target_domain = target_domain

    def elaborate(self, platform: object) -> Module:
        m = Module()
        initiator, target = self.initiator, self.target
        request_toggle, target_request_toggle = Signal(reset_less=True), Signal(reset_less=True)
        response_toggle, initiator_response_toggle = Signal(reset_less=True), Signal(reset_less=True)
        m.submodules.request_sync = FFSynchronizer(
            request_toggle, target_request_toggle, o_domain=self._target_domain
        )
        m.submodules.response_sync = FFSynchronizer(response_toggle, initiator_response_toggle)

        fields = Cat(initiator.adr, initiator.dat_w, initiator.sel, initiator.we)
        request = Signal(len(fields), reset_less=True)
        response = Signal.like(target.dat_r, reset_less=True)
        is_idle = request_toggle == initiator_response_toggle
        is_requested, is_waiting = initiator.cyc & initiator.stb, Signal()
        with m.If(is_idle):
            m.d.sync += [request.eq(fields), is_waiting.eq(is_requested & ~is_waiting)]
            # With an XOR, an X in four-state simulation would stay in the toggle through a reset.
            with m.If(is_requested & ~is_waiting & ~ResetSignal()):
                m.d.sync += request_toggle.eq(~request_toggle)
        with m.Elif(~is_requested):
            m.d.sync += is_waiting.eq(0)
        m.d.comb += initiator.ack.eq(is_idle & is_waiting & is_requested)
        m.d.sync += initiator.dat_r.eq(response)

        m.d.comb += [
            Cat(target.adr, target.dat_w, target.sel, target.we).eq(request),
            target.cyc.eq(target_request_toggle != response_toggle),
            target.stb.eq(target.cyc),
        ]
        with m.If(target.cyc & target.ack):
            m.d[self._target_domain] += [response.eq(target.dat_r), response_toggle.eq(target_request_toggle)]
        return m
