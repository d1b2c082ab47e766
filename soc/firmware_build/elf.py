"""Symbols and source lines of the firmware's ELF files."""

import re
from pathlib import Path

from ..support.tools import RISCV_ADDR2LINE, RISCV_NM


def read_symbols(elf_file: Path) -> dict[str, int]:
    """Return the address of each global symbol that `elf_file` defines."""
    lines = RISCV_NM.run("--extern-only", "--defined-only", elf_file).splitlines()
    return {name: int(address, 16) for address, _, name in map(str.split, lines)}


class SourceLocator:
    """Maps the addresses in an app's ELF file to the user's source lines."""

    def __init__(self, elf_file: Path) -> None:
        self._elf_file = elf_file
        symbols = read_symbols(elf_file)
        self._user_code = range(symbols["user_code_start"], symbols["user_code_end"])

    def find_user_address(self, program_counter: int, return_address: int) -> int | None:
        """Return `program_counter` if it is in the user's code, else the address of the call from there."""
        return next((item for item in (program_counter, return_address - 4) if item in self._user_code), None)

    def describe_address(self, address: int) -> str:
        """Return "FILE:LINE in FUNCTION" for `address`."""
        function, line = RISCV_ADDR2LINE.run("-fe", self._elf_file, hex(address)).splitlines()[:2]
        return f"{re.sub(r' [(]discriminator .*', '', line)} in {function}"
