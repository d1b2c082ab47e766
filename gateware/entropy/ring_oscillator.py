"""An entropy source for Xilinx 7-series parts: the jitter of free-running ring oscillators made of LUTs."""

# mypy: disable-error-code="valid-type"
from amaranth import Const, Instance, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import Out

from ..bus.ports import ENTROPY_SAMPLES

#: The number of inverting LUTs in each ring. Short rings have the most jitter relative to their period, and
#: rings of unequal length are less prone to injection locking.
RING_LENGTHS = (3, 5) * 16
#: The jitter that accumulates between samples grows with the square root of this.
CYCLES_PER_SAMPLE = 256

NAND, NOT = Const(0b0111, 4), Const(0b01, 2)
#: Vivado's design rule LUTLP-1 rejects a combinational loop unless one of its nets has this attribute.
LOOP_WAIVER = {"ALLOW_COMBINATORIAL_LOOPS": "TRUE"}


class RingOscillators(wiring.Component):
    """Samples each ring through its own synchroniser, and outputs the XOR of all. Reset stops the rings."""

    noise: Out(ENTROPY_SAMPLES)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        running = Signal()
        m.d.sync += running.eq(1)

        # Yosys honours the first attribute, and Vivado the others.
        keep_attributes = {"a_keep": 1, "a_DONT_TOUCH": "TRUE"}
        levels = Signal(len(RING_LENGTHS))
        for ring, length in enumerate(RING_LENGTHS):
            # One signal for each LUT output: the slices of a vector become unnamed nets, without attributes.
            nets = [Signal(name=f"ring{ring}_net{stage}", attrs=LOOP_WAIVER) for stage in range(length)]
            m.submodules[f"ring{ring}_stage0"] = Instance(
                "LUT2", p_INIT=NAND, i_I0=nets[-1], i_I1=running, o_O=nets[0], **keep_attributes
            )
            for stage in range(1, length):
                m.submodules[f"ring{ring}_stage{stage}"] = Instance(
                    "LUT1", p_INIT=NOT, i_I0=nets[stage - 1], o_O=nets[stage], **keep_attributes
                )
            m.submodules[f"sampler{ring}"] = FFSynchronizer(nets[-1], levels[ring])

        phase = Signal(range(CYCLES_PER_SAMPLE))
        m.d.sync += [
            phase.eq(phase + 1),
            self.noise.valid.eq(phase.all()),
            self.noise.sample.eq(levels.xor()),
        ]
        return m
