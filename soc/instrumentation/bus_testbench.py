"""Runs an accelerator's Verilog in Verilator, and accesses its registers through its Wishbone port."""

import ctypes
from functools import cache
from pathlib import Path
from typing import Any, Self

from ...gateware.accelerator import registers as reg
from ...gateware.bus.registers import WORD_BITS, WORD_BYTES, Register, get_word_offset, to_words
from ...gateware.commands.operations import Operation
from ...gateware.design import Design
from ..simulator.verilator import ModelConfig, compile_cached_model
from ..support.errors import ToolFailed
from .state_elements import NATIVE_DIRECTORY

#: An upper bound on the cycles from a reset until the DRBG is seeded.
SEEDING_CYCLES = 5000
_RESET_CYCLES = 8
_POLL_INTERVAL_CYCLES = 50
_ALL_BYTES = 0b1111


@cache
def load_testbench_library(
    sources: tuple[Path, ...], top_module: str, compiler_flags: str, *verilator_options: str
) -> ctypes.CDLL:
    """Return the library for a `BusTestbench` of `top_module` in `sources`. `compiler_flags` are g++'s."""
    config = ModelConfig(
        sources=[*sources, NATIVE_DIRECTORY / "bus_testbench.h", NATIVE_DIRECTORY / "bus_testbench.cpp"],
        options=[
            *("--top-module", top_module, "--no-timing", "--x-initial", "0", "--x-assign", "0"),
            *("-CFLAGS", "-std=c++17 -fPIC -fno-semantic-interposition", "-LDFLAGS", "-shared"),
            *verilator_options,
        ],
        make_options=[f"OPT_FAST={compiler_flags}"],
        is_unity_build=True,
    )
    path = compile_cached_model(config, "testbench", "Compiling the accelerator's testbench")
    library = ctypes.CDLL(str(path))
    library.testbench_create.restype = ctypes.c_void_p
    library.testbench_access_bus.restype = ctypes.c_int64
    return library


def encode_command(operation: int, slot: int) -> int:
    """Return the value of the COMMAND register that starts `operation` on the key in `slot`."""
    return operation | slot << reg.COMMAND["SLOT"].shift


class BusTestbench:
    """One accelerator. `periods` are those of the bus clock and the core clock, in any common unit.

    Separate instances can run in separate threads.
    """

    def __init__(self, design: Design, library: ctypes.CDLL, periods: tuple[int, int] = (1, 1)) -> None:
        self.curve = design.curve
        self._library = library
        self._handle = ctypes.c_void_p(self._create_handle(periods))

    def _create_handle(self, periods: tuple[int, int]) -> int:
        return self._library.testbench_create(*periods)

    def _call(self, name: str, *arguments: object) -> Any:
        """Call the library's function `testbench_NAME` on this instance."""
        return getattr(self._library, f"testbench_{name}")(self._handle, *arguments)

    def close(self) -> None:
        self._call("destroy")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run_cycles(self, cycle_count: int) -> None:
        self._call("run_cycles", cycle_count)

    def set_entropy_samples(self, samples: bytes) -> None:
        """Make the entropy source repeat `samples`, which has one sample in each byte."""
        self._call("set_entropy_samples", samples, len(samples))

    def reset(self) -> None:
        """Reset both clock domains, and run for `SEEDING_CYCLES`."""
        self._call("set_reset", 1)
        self.run_cycles(_RESET_CYCLES)
        self._call("set_reset", 0)
        self.run_cycles(SEEDING_CYCLES)

    def _access_bus(self, is_write: bool, offset: int, word: int, select: int) -> int:
        read_data = self._call("access_bus", is_write, offset // WORD_BYTES, word, select)
        if read_data < 0:
            raise ToolFailed(f"the accelerator did not acknowledge the bus access at offset {offset:#x}")
        return read_data

    def read_at(self, offset: int) -> int:
        return self._access_bus(False, offset, 0, _ALL_BYTES)

    def write_at(self, offset: int, word: int, select: int = _ALL_BYTES) -> None:
        self._access_bus(True, offset, word, select)

    def read(self, register: Register) -> int:
        return self.read_at(register.offset)

    def write(self, register: Register, word: int = 0) -> None:
        self.write_at(register.offset, word)

    def read_flags(self, register: Register) -> set[str]:
        """Return the names of the one-bit fields that are set in `register`."""
        word = self.read(register)
        return {field.name for field in register.fields if field.width == 1 and word & field.mask}

    def start_command(self, operation: int, slot: int = 0) -> None:
        self.write(reg.COMMAND, encode_command(operation, slot))

    def wait_until_done(self) -> set[str]:
        """Wait for the current command to finish, and return the names of its errors."""
        timeout_cycles = 2 ** reg.CYCLES["COUNT"].width
        for _ in range(timeout_cycles // _POLL_INTERVAL_CYCLES):
            if "DONE" in self.read_flags(reg.STATUS):
                return self.read_flags(reg.ERRORS)
            self.run_cycles(_POLL_INTERVAL_CYCLES)
        raise ToolFailed(f"the accelerator's command did not finish in {timeout_cycles:,} cycles")

    def run_command(self, operation: int, slot: int = 0) -> set[str]:
        """Run `operation` on the key in `slot`, and return the names of its errors."""
        self.start_command(operation, slot)
        return self.wait_until_done()

    def load_key(self, key: int, slot: int = 0, words: int | None = None) -> None:
        """Load `key` into `slot`. If `words` is given, write only that many of its words."""
        if errors := self.run_command(Operation.LOAD, slot):
            raise ToolFailed(f"the accelerator's LOAD failed with {', '.join(sorted(errors))}")
        for word in to_words(key, self.curve.element_words)[:words]:
            self.write(reg.KEY, word)

    def set_peer(self, *coordinates: int) -> None:
        for axis, value in enumerate(coordinates):
            for index, word in enumerate(to_words(value, self.curve.element_words)):
                self.write_at(get_word_offset(reg.PEER, axis, index), word)

    def read_result(self, axis: int = 0) -> int:
        """Return the coordinate `axis` of the result."""
        offsets = (get_word_offset(reg.RESULT, axis, index) for index in range(self.curve.element_words))
        return sum(self.read_at(offset) << WORD_BITS * index for index, offset in enumerate(offsets))
