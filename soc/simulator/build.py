"""Compiles a Verilog testbench and the C++ harness into the simulator's executable."""

from collections.abc import Sequence
from pathlib import Path

from ...gateware.design import Design
from ..sources import generate_system_sources
from .verilator import ModelConfig, compile_cached_model

_HARNESS_DIRECTORY = Path(__file__).parent / "harness"
_OPTIONS = (
    *("--top-module", "testbench", "--timescale", "1ns/1ps", "--no-timing"),
    *("-O3", "--x-assign", "fast", "--x-initial", "fast"),
)


def get_testbench_sources(design: Design) -> list[Path]:
    """Return the Verilog files of the simulated SoC for `design`, with testbench.v first."""
    system_files = sorted((generate_system_sources(design) / "verilog").iterdir())
    return [_HARNESS_DIRECTORY / "testbench.v", *system_files]


def compile_simulator(
    sources: Sequence[Path], *, with_trace: bool = False, has_wide_xor_logic: bool = False
) -> Path:
    """Return the program that runs the module `testbench` of `sources`. harness/main.cpp lists its ports.

    A header in `sources` replaces the harness's device model of the same name. `with_trace` adds VCD output.
    `has_wide_xor_logic` is for binary fields: -O2 compiles them three times as long as -O1, and gains 25%.
    """
    config = ModelConfig(
        sources=[
            *([_HARNESS_DIRECTORY / "trace.vlt"] if with_trace else []),
            *sorted(_HARNESS_DIRECTORY.glob("*.h")),
            *sources,
            _HARNESS_DIRECTORY / "main.cpp",
        ],
        options=[*_OPTIONS, *(["--trace"] if with_trace else [])],
        make_options=["OPT_FAST=-O1" if has_wide_xor_logic else "OPT_FAST=-O2"],
    )
    return compile_cached_model(config, "simulator", "Compiling the simulator")
