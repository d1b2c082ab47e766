"""A testbench with access to every flip-flop and every writable memory word of the accelerator."""

import ctypes
import platform
from collections.abc import Iterable, Sequence
from enum import IntEnum
from random import Random
from typing import NamedTuple

import numpy as np

from ...gateware.accelerator import registers as reg
from ...gateware.bus.registers import WORD_BYTES
from ...gateware.commands.operations import Operation
from ...gateware.design import Design
from ...gateware.errors import DesignError
from ..peripherals.verilog import generate_accelerator_file
from .bus_testbench import BusTestbench, load_testbench_library
from .state_elements import NATIVE_DIRECTORY, generate_exposed_files

_TOP_MODULE = "accelerator_testbench"
_SCOPE = f"TOP.{_TOP_MODULE}.accelerator."
#: The samples repeat after this many, but the state of the DRBG that absorbs them does not.
_ENTROPY_SAMPLE_COUNT = 65_537
#: An upper bound on the cycles in which the DRBG generates the next command's masks.
_MASK_GENERATION_CYCLES = 150


class StateElement(NamedTuple):
    """A memory, or a register, which has one word. Bit 0 is the least significant bit of word 0."""

    #: The hierarchical name, such as `peripheral.drbg.state`.
    name: str
    word_count: int
    word_width: int

    @property
    def bit_count(self) -> int:
        return self.word_count * self.word_width


class BusAccess(NamedTuple):
    """A write, or a read if `write_data` is None. A read repeats until all bits of `poll_mask` are set."""

    offset: int
    write_data: int | None = None
    poll_mask: int = 0


class ScriptStatus(IntEnum):
    COMPLETED = 0
    ACK_TIMEOUT = 1
    POLL_TIMEOUT = 2


class ScriptResult(NamedTuple):
    status: ScriptStatus
    #: The word on the read data lines at the end of each access, including repeated ones.
    read_data: list[int]


def load_accelerator_library(design: Design) -> ctypes.CDLL:
    """Return the library for an `AcceleratorTestbench` of `design`, which must be `dedicated`."""
    if design.partition != "dedicated":
        raise DesignError(
            f"{design.name} has the partition {design.partition}, in which the CPU holds the keys; "
            "only dedicated can be tested"
        )
    native_names = f"{_TOP_MODULE}.v", f"{_TOP_MODULE}.cpp", "state_elements.h"
    sources = (
        *generate_exposed_files([generate_accelerator_file(design)]),
        *(NATIVE_DIRECTORY / name for name in native_names),
    )
    compiler_flags = "-O2 -mpopcnt" if platform.machine() == "x86_64" else "-O2"
    # In an inlined module, an output register is only a copy, and a flip of it would be lost.
    library = load_testbench_library(sources, _TOP_MODULE, compiler_flags, "-O3", "-fno-inline")
    library.testbench_create_instrumented.restype = ctypes.c_void_p
    library.testbench_get_state_element.restype = ctypes.c_char_p
    library.testbench_get_read_data.restype = ctypes.POINTER(ctypes.c_uint32)
    return library


class AcceleratorTestbench(BusTestbench):
    """An accelerator on a single clock. It starts with its DRBG seeded by samples from `random`."""

    def __init__(self, design: Design, library: ctypes.CDLL, random: Random) -> None:
        super().__init__(design, library)
        self.state_elements: list[StateElement] = []
        word_count, word_width = ctypes.c_size_t(), ctypes.c_size_t()
        outputs = ctypes.byref(word_count), ctypes.byref(word_width)
        while name := self._call("get_state_element", ctypes.c_size_t(len(self.state_elements)), *outputs):
            element = StateElement(name.decode().removeprefix(_SCOPE), word_count.value, word_width.value)
            self.state_elements.append(element)
        self._indices = {element.name: index for index, element in enumerate(self.state_elements)}
        self._toggle_counter_count = 0
        self.set_entropy_samples(random.randbytes(_ENTROPY_SAMPLE_COUNT).translate(b"\0\1" * 128))
        self.reset()

    def _create_handle(self, periods: tuple[int, int]) -> int:
        return self._library.testbench_create_instrumented()

    def prepare_command(self) -> None:
        """Acknowledge the previous command, and wait until the next one can start without a delay."""
        self.write(reg.ACKNOWLEDGE)
        self.run_cycles(_MASK_GENERATION_CYCLES)

    def read_bit(self, name: str, bit: int = 0) -> int:
        return self._call("read_bit", *self._locate_bit(name, bit))

    def flip_bit(self, name: str, bit: int = 0) -> None:
        self._call("flip_bit", *self._locate_bit(name, bit))

    def _locate_bit(self, name: str, bit: int) -> tuple[int, int]:
        """Return the index of the state element `name`, and `bit` after checking its range."""
        index = self._indices[name]
        bit_count = self.state_elements[index].bit_count
        if bit not in range(bit_count):
            raise IndexError(f"{name} has {bit_count} bits, and so no bit {bit}")
        return index, bit

    def save_state(self) -> None:
        """Save every state bit and the entropy source's position, for `restore_state`."""
        self._call("save_state")

    def restore_state(self) -> None:
        self._call("restore_state")

    def add_toggle_counter(self, names: Iterable[str]) -> None:
        """Add a column to the result of `record_trace`, for the state elements `names` together."""
        indices = [self._indices[name] for name in names]
        self._call("add_toggle_counter", (ctypes.c_int * len(indices))(*indices), len(indices))
        self._toggle_counter_count += 1

    def record_trace(self, cycle_count: int, operation: Operation | None = None) -> np.ndarray:
        """Run for `cycle_count` cycles, and return the toggled bits by cycle and toggle counter.

        The first cycles write the command for `operation`, which starts before the write is acknowledged.
        """
        toggle_counts = np.empty((cycle_count, self._toggle_counter_count), np.int64)
        self._call("start_trace", cycle_count, toggle_counts.ctypes)
        try:
            if operation:
                self.start_command(operation)
        finally:
            self._call("finish_trace")
        return toggle_counts

    def record_script(
        self, script: Sequence[BusAccess], timeout_cycles: int
    ) -> tuple[ScriptResult, list[int]]:
        """Run `script` as the reference for `inject_fault`. Also return the first cycle of each access.

        No read is repeated later than `timeout_cycles` after the script's start.
        """
        rows = [
            (write_data is not None, offset // WORD_BYTES, write_data or 0, poll_mask)
            for offset, write_data, poll_mask in script
        ]
        accesses, start_cycles = np.array(rows, np.uint32), (ctypes.c_int * len(script))()
        status = self._call("record_script", accesses.ctypes, len(script), timeout_cycles, start_cycles)
        return self._get_script_result(status), list(start_cycles)

    def inject_fault(self, cycle: int, name: str, bit: int, timeout_cycles: int) -> ScriptResult:
        """Replay the recorded script from the same state, and flip `bit` of `name` at the end of `cycle`."""
        if cycle < 0:
            raise IndexError(f"cycle must be at least 0, not {cycle}")
        status = self._call("inject_fault", cycle, *self._locate_bit(name, bit), timeout_cycles)
        return self._get_script_result(status)

    def _get_script_result(self, status: int) -> ScriptResult:
        count = ctypes.c_size_t()
        read_data = self._call("get_read_data", ctypes.byref(count))
        return ScriptResult(ScriptStatus(status), read_data[: count.value])
