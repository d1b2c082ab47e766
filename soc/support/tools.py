"""Declares, locates and runs the external programs that builds need.

install.py imports this module before a virtual environment exists, so it uses only the standard library.
"""

import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from .errors import MissingTool, ToolFailed

#: The number of final output lines that the error of a failed tool quotes.
QUOTED_LINE_COUNT = 30


@dataclass(frozen=True)
class Tool:
    name: str
    #: Completes the sentence "it is needed to ...".
    purpose: str
    #: The Debian package that provides it. If there is none, `source` says how to install it.
    package: str | None = None
    source: str = ""
    search_path: ClassVar[str] = "PATH"

    def find(self) -> Path | None:
        """Return the program's path, or None if it is not installed."""
        path = shutil.which(self.name)
        return Path(path) if path else None

    def get_path(self) -> Path:
        """Return the program's path. Raise `MissingTool` if it is not installed."""
        path = self.find()
        if path is None:
            hint = self.source or f"run `eccsoc doctor --install`, or install the package {self.package}"
            raise MissingTool(
                f"{self.name} is not on {self.search_path}, and is needed to {self.purpose}: {hint}"
            )
        return path

    def run(
        self,
        *arguments: str | Path,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        log: Path | None = None,
        timeout_minutes: float | None = None,
    ) -> str:
        """Run the program, and return its standard output and standard error, interleaved.

        The same text is written to the file `log`, also on failure. Raise `ToolFailed` if the exit status is
        not 0, or after `timeout_minutes`.
        """
        try:
            result = subprocess.run(
                [self.get_path(), *arguments],
                cwd=cwd,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                timeout=timeout_minutes and 60 * timeout_minutes,
            )
        except subprocess.TimeoutExpired as error:
            if log:
                log.write_bytes(error.stdout or b"")
            raise ToolFailed(
                f"{self.name} was stopped after {timeout_minutes:g} minutes in {cwd or '.'}"
            ) from None
        except OSError as error:
            raise ToolFailed(f"{self.name} could not be started: {error.strerror}") from error
        if log:
            log.write_text(result.stdout)
        if status := result.returncode:
            cause = f"status {status}" if status > 0 else f"signal {-status}"
            log_hint = f" (its log is {log})" if log else ""
            last_lines = "\n".join(result.stdout.splitlines()[-QUOTED_LINE_COUNT:])
            raise ToolFailed(f"{self.name} failed with {cause}{log_hint}:\n{last_lines}")
        return result.stdout

    def pipe(self, *arguments: str | Path, data: bytes = b"") -> bytes:
        """Run the program with `data` on standard input, and return its standard output.

        Both may be secret, so an error quotes only standard error.
        """
        result = subprocess.run([self.get_path(), *arguments], input=data, capture_output=True)
        if result.returncode:
            raise ToolFailed(f"{self.name} failed: {result.stderr.decode(errors='replace').strip()}")
        return result.stdout


class RiscvLibrary(Tool):
    """A library of the cross compiler. `name` is a file that it installs on the compiler's search path."""

    search_path = "the cross compiler's search path"

    def find(self) -> Path | None:
        if not RISCV_GCC.find():
            return None
        # GCC prints the bare name of a file that it does not find.
        path = Path(RISCV_GCC.run(f"-print-file-name={self.name}").strip())
        return path if path.is_absolute() else None


VERILATOR = Tool("verilator", "build the simulator", "verilator")
CXX = Tool("g++", "build the simulator", "g++")
MAKE = Tool("make", "build the simulator", "make")
RISCV_GCC = Tool("riscv64-unknown-elf-gcc", "build the firmware", "gcc-riscv64-unknown-elf")
RISCV_OBJCOPY = Tool("riscv64-unknown-elf-objcopy", "build the firmware", "binutils-riscv64-unknown-elf")
RISCV_NM = Tool("riscv64-unknown-elf-nm", "build an app", RISCV_OBJCOPY.package)
RISCV_ADDR2LINE = Tool("riscv64-unknown-elf-addr2line", "profile the firmware", RISCV_OBJCOPY.package)
#: It takes 1 GB, so it is not among the tools that the demo installs.
PICOLIBC = RiscvLibrary("picolibc.specs", "build an app", "picolibc-riscv64-unknown-elf")
OPENFPGALOADER = Tool("openFPGALoader", "load a bitstream into a board", "openfpgaloader")
OPENSSL = Tool("openssl", "perform a handshake with a node on a binary curve", "openssl")
VALGRIND = Tool("valgrind", "test that the firmware runs in constant time", "valgrind")
IVERILOG = Tool("iverilog", "test the exported testbench", "iverilog")
CLANG = Tool("clang", "fuzz the firmware", "clang")
LLVM_COV = Tool("llvm-cov", "measure the fuzzers' coverage", "llvm")
LLVM_PROFDATA = Tool("llvm-profdata", LLVM_COV.purpose, LLVM_COV.package)

SIMULATION_TOOLS = (VERILATOR, CXX, MAKE, RISCV_GCC, RISCV_OBJCOPY)
TEST_TOOLS = (*SIMULATION_TOOLS, PICOLIBC, OPENFPGALOADER, OPENSSL, VALGRIND, IVERILOG)
SLOW_TEST_TOOLS = (CLANG, LLVM_COV, LLVM_PROFDATA)
