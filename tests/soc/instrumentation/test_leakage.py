from random import Random

import numpy as np
import pytest

from eccsoc.gateware.commands.operations import Operation
from eccsoc.gateware.presets import get_preset
from eccsoc.soc.instrumentation import leakage
from eccsoc.soc.instrumentation.accelerator_testbench import AcceleratorTestbench
from eccsoc.soc.instrumentation.leakage import Assessment, Peak, assess_leakage, get_part, group_by_part
from eccsoc.soc.support.errors import ToolFailed


class FixedMaskTestbench(AcceleratorTestbench):
    """Its DRBG passes through the same states after every `load_key`, so every trace has the same masks."""

    def __init__(self, design, library, random):
        super().__init__(design, library, Random(0))
        self._has_saved_state = False

    def load_key(self, key):
        if not self._has_saved_state:
            self.save_state()
            self._has_saved_state = True
        self.restore_state()
        super().load_key(key)


def test_leak_requires_window_and_both_runs():
    t = np.zeros((2, 10, 2))
    t[0, 1, 0] = t[1, 2, 0] = t[:, 8, 0] = 9
    t[:, 4, 0] = 4.5, 7
    result = Assessment(Operation.ECDH, 8, ["accelerator", "keys"], t)
    assert result.passed
    assert result.peaks == [Peak("accelerator", 4, (4.5, 7), 0), Peak("keys", 0, (0, 0), 0)]
    t[:, 7, 1] = -4.6
    assert not result.passed


@pytest.mark.parametrize(
    "name, part",
    [
        ("drbg.health.ones", None),
        ("keys.range.borrow", "keys"),
        ("core.scalar.swap", "scalar"),
        ("core.sequencer.read0", "sequencer"),
        ("core.datapath.registers", "register file"),
        ("core.datapath.register3", "register file"),
        ("core.datapath.exit.inverter.f0", "exit"),
        ("core.datapath.bus0", "the rest"),
        ("controller.random_buffer.words", "the rest"),
    ],
)
def test_get_part(name, part):
    assert get_part(f"peripheral.{name}") == part


def test_unmatched_part_pattern_is_rejected():
    with pytest.raises(ToolFailed, match=r"no state element.*keys"):
        group_by_part(["peripheral.drbg.state", "peripheral.renamed.memory"])


def test_too_few_traces_are_rejected():
    with pytest.raises(ValueError, match="at least 100, not 99"):
        assess_leakage(get_preset("x25519"), 99)


@pytest.mark.parametrize("design", ["x25519", pytest.param("b233", marks=pytest.mark.slow)])
def test_fixed_masks_leak(design, monkeypatch):
    monkeypatch.setattr(leakage, "AcceleratorTestbench", FixedMaskTestbench)
    for result in assess_leakage(get_preset(design), 100):
        assert not result.passed
        leaks = {peak.part: peak.leaks for peak in result.peaks}
        # Nearly every multiplication leaks the key. A leak of the swap alone would be one cycle in each step.
        assert leaks["accelerator"] > result.window / 4
        assert leaks["register file"]


def test_random_masks_do_not_leak():
    assert all(result.passed for result in assess_leakage(get_preset("x25519"), 100))


@pytest.mark.slow
def test_runs_differ_and_job_count_is_irrelevant():
    serial, parallel = (assess_leakage(get_preset("x25519"), 100, job_count=count)[0].t for count in (1, 2))
    assert np.array_equal(serial, parallel)
    assert not np.array_equal(*serial)


@pytest.mark.slow
@pytest.mark.parametrize("design", ["x25519", "b233"])
def test_full_assessment_passes(design):
    for result in assess_leakage(get_preset(design), 10_000):
        print(result.operation.name, result.window, *result.peaks, sep="\n")
        assert result.passed, (result.operation, result.peaks)
