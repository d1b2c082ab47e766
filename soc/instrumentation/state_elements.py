"""Finds the flip-flops and memories in Verilog from Yosys, Migen and SpinalHDL."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..support.cache import build_cached

#: The C++ and Verilog sources of this package.
NATIVE_DIRECTORY = Path(__file__).parent / "native"

_NAME = r"\\\S+|[A-Za-z_][\w$]*"
_RANGE = r"\[[^\]\n]*\]"
_CLOCKED_BLOCK = re.compile(
    r"always\s*@\s*\(posedge.*?(?=^\s*(?:always|assign|initial|endmodule)\b)", re.M | re.S
)
_ASSIGNMENT_TARGET = re.compile(rf"^\s*({_NAME})\s*(?:{_RANGE}\s*)*<=", re.M)
_DECLARATION = re.compile(rf"\breg\s+(?:signed\s+)?(?:{_RANGE}\s*|`\w+\s+)?({_NAME})(?:\s*{_RANGE})?")


def expose_state(verilog: str) -> str:
    """Return `verilog` with each variable that a clock edge assigns made public, so that C++ can find it."""
    return "".join(map(_expose_module_state, re.split(r"(?m)^(?=module\b)", verilog)))


def generate_exposed_files(sources: Sequence[Path]) -> list[Path]:
    """Return cached copies of the Verilog files `sources`, with `expose_state` applied."""
    names = [source.name for source in sources]

    def write_copies(output_directory: Path) -> None:
        for source in sources:
            (output_directory / source.name).write_text(expose_state(source.read_text()))

    inputs = [*sources, names, Path(__file__)]
    directory = build_cached("exposed_state", "Finding the state elements", inputs, write_copies)
    return [directory / name for name in names]


def _expose_module_state(module: str) -> str:
    names = {name for block in _CLOCKED_BLOCK.findall(module) for name in _ASSIGNMENT_TARGET.findall(block)}
    return _DECLARATION.sub(
        lambda match: f"{match[0]} /*verilator public_flat_rd*/" if match[1] in names else match[0], module
    )
