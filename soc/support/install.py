"""Installs missing Debian packages.

`make` runs this module with the system's Python, so it and its imports use only the standard library.
"""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path

from .errors import BuildError, MissingTool, ToolFailed
from .tools import CLANG, SIMULATION_TOOLS, SLOW_TEST_TOOLS, TEST_TOOLS, Tool

_TOOL_GROUPS = {"demo": SIMULATION_TOOLS, "test": TEST_TOOLS, "slow": SLOW_TEST_TOOLS}


def find_missing_packages(tools: Iterable[Tool]) -> list[str]:
    """Return the Debian packages of those `tools` that are not installed."""
    return sorted({tool.package for tool in tools if tool.package and not tool.find()})


def install_packages(packages: Sequence[str]) -> None:
    """Print the names of `packages` on standard error, and install them with apt."""
    if not packages:
        return
    names = " ".join(packages)
    apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
    for program in reversed(apt):
        if not shutil.which(program):
            raise MissingTool(f"there is no {program} on PATH; install these packages manually: {names}")
    print(f"Installing with apt: {names}", file=sys.stderr, flush=True)
    for command in [*apt, "update", "-qq"], [*apt, "install", "-qq", "--no-install-recommends", *packages]:
        if subprocess.run(command, stdout=sys.__stderr__).returncode:
            raise ToolFailed(f"`{shlex.join(command)}` failed")


def _install_tool_group(group_name: str) -> None:
    tools = _TOOL_GROUPS[group_name]
    packages = find_missing_packages(tools)
    # Debian's clang only recommends libFuzzer and the sanitizers.
    if CLANG in tools and not any(Path("/usr/lib").glob("llvm-*/lib/clang/*/lib/*/libclang_rt.fuzzer*")):
        packages.append("libclang-rt-dev")
    # Debian ships `ensurepip`, which `venv` needs, in a separate package.
    if not find_spec("ensurepip"):
        packages.append("python3-venv")
    # `cobs` has no wheel for Linux, so pip compiles it.
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        packages.append("python3-dev")
    install_packages(packages)


if __name__ == "__main__":
    try:
        _install_tool_group(sys.argv[1])
    except BuildError as error:
        sys.exit(f"Error: {error}")
