from pathlib import Path

import pytest

from eccsoc.gateware.accelerator import registers as reg
from eccsoc.gateware.codegen.verilog import ACCELERATOR_MODULE
from eccsoc.gateware.presets import DEFAULT_PRESET, get_preset
from eccsoc.soc.instrumentation.bus_testbench import BusTestbench, load_testbench_library
from eccsoc.soc.peripherals.verilog import generate_accelerator_file


class SnapshotTestbench(BusTestbench):
    def __init__(self, design, directory, periods, verilog):
        sources = (*(verilog or [generate_accelerator_file(design)]), Path(__file__).with_name("save.cpp"))
        super().__init__(
            design, load_testbench_library(sources, ACCELERATOR_MODULE, "-O1", "--savable"), periods
        )
        self._directory = directory

    def save_state(self):
        """Return the value of every flip-flop and memory word."""
        path = self._directory / "state"
        self._call("save", bytes(path))
        return path.read_bytes()

    def read_valid_slots(self):
        valid = self.read(reg.STATUS) >> reg.STATUS["VALID"].shift
        return {slot for slot in range(valid.bit_length()) if valid >> slot & 1}

    def get_cycle_count(self):
        return self._call("cycles")

    def get_irq(self):
        return self._call("irq")

    def get_busy(self):
        return self._call("busy")


@pytest.fixture
def design():
    """The name of the preset that `boot` uses. Parametrise a test on `design` to override it."""
    return DEFAULT_PRESET


@pytest.fixture
def boot(design, tmp_path, generate_samples):
    """A function that resets a new accelerator, and runs it until its DRBG is seeded."""
    testbenches = []

    def boot(samples=None, periods=(10, 10), verilog=()):
        testbenches.append(testbench := SnapshotTestbench(get_preset(design), tmp_path, periods, verilog))
        testbench.set_entropy_samples(generate_samples(20_011) if samples is None else samples)
        testbench.reset()
        return testbench

    yield boot
    for testbench in testbenches:
        testbench.close()
