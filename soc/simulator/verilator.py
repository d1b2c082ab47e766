"""Compiles Verilog and C++ sources with Verilator, into a program or a shared library."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..support.cache import build_cached
from ..support.tools import CXX, MAKE, VERILATOR

#: The C++ class of every model, and so the name of its header.
_CLASS_NAME = "Vtop"
_OUTPUT_NAME = "model"
_COMMON_OPTIONS = (
    *("--cc", "--exe", "--prefix", _CLASS_NAME, "--Mdir", ".", "-o", _OUTPUT_NAME),
    # The Verilog is generated, by three tools whose coding styles cause lint warnings.
    *("-Wno-fatal", "-Wno-lint", "-Wno-style", "-Wno-COMBDLY"),
)
_COMMON_MAKE_OPTIONS = ("OPT_SLOW=-O0", "OPT_GLOBAL=-O1", "OBJCACHE=")


@dataclass(frozen=True)
class ModelConfig:
    """The inputs of one Verilator build."""

    #: Verilog, Verilator configuration, C++ and header files. One replaces any earlier file of the same name.
    sources: Sequence[Path]
    #: Additional arguments for Verilator.
    options: Sequence[str]
    #: Additional arguments for make, such as `OPT_FAST=-O2` for the code that runs in every cycle.
    make_options: Sequence[str]
    #: Compile two translation units. In Verilator's dozens, parsing the headers takes most of the time.
    is_unity_build: bool = False

    @property
    def sources_by_name(self) -> dict[str, Path]:
        return {source.name: source for source in self.sources}


def compile_model(config: ModelConfig, output_directory: Path) -> Path:
    """Compile `config` into `output_directory`, which also receives the logs. Return the result's path."""
    # Verilator's makefile rejects a path that contains a space, as the user's directories may.
    with tempfile.TemporaryDirectory(prefix="eccsoc-") as temporary_name:
        work_directory = Path(temporary_name)
        for name, source in config.sources_by_name.items():
            shutil.copyfile(source, work_directory / name)
        VERILATOR.run(
            *(*_COMMON_OPTIONS, *config.options),
            *(name for name in config.sources_by_name if not name.endswith(".h")),
            cwd=work_directory,
            log=output_directory / "verilator.log",
        )
        MAKE.run(
            *("-f", f"{_CLASS_NAME}.mk", f"-j{os.cpu_count()}", *_COMMON_MAKE_OPTIONS, *config.make_options),
            *(_write_unity_sources(work_directory) if config.is_unity_build else ()),
            cwd=work_directory,
            log=output_directory / "make.log",
        )
        return Path(shutil.move(work_directory / _OUTPUT_NAME, output_directory))


def compile_cached_model(config: ModelConfig, kind: str, description: str) -> Path:
    """Return the result of `compile_model` from the cache. `build_cached` defines the other parameters."""
    sources = config.sources_by_name
    settings = list(sources), list(config.options), list(config.make_options), config.is_unity_build
    inputs = [*sources.values(), settings, Path(__file__), VERILATOR, CXX]
    directory = build_cached(kind, description, inputs, lambda staging: compile_model(config, staging))
    return directory / _OUTPUT_NAME


def _write_unity_sources(work_directory: Path) -> list[str]:
    """Include the model's files in fast.cpp and slow.cpp, and return the make options that select these."""
    names = sorted(path.name for path in work_directory.glob(f"{_CLASS_NAME}*.cpp"))
    slow_names = [name for name in names if name.endswith(("Slow.cpp", "Syms.cpp"))]
    fast_names = [name for name in names if name not in slow_names]
    for unit, unit_names in ("slow", slow_names), ("fast", fast_names):
        (work_directory / f"{unit}.cpp").write_text("".join(f'#include "{name}"\n' for name in unit_names))
    return ["VM_PARALLEL_BUILDS=1", "VM_FAST=fast", "VM_SLOW=slow"]
