"""Compiles and links a user's app, and reports the tools' diagnostics in the user's terms."""

import logging
import re
import tempfile
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path

from ... import firmware
from ..support.errors import BuildError, ToolFailed
from ..support.terminal import escape_control_characters
from ..support.tools import PICOLIBC, RISCV_GCC, RISCV_OBJCOPY
from .apps import App
from .elf import read_symbols

_FIRMWARE = Path(firmware.__file__).parent
_INCLUDE, _RUNTIME = _FIRMWARE / "include", _FIRMWARE / "runtime"
#: The pin drivers, and a memcpy and memset that copy words where picolibc's copy bytes.
_HAL_SOURCES = tuple(_FIRMWARE / "hal" / name for name in ("gpio.c", "timer.c", "memory.c"))
#: The sources that are linked with every app.
RUNTIME_SOURCES = (*sorted(_RUNTIME.glob("*.[cS]")), *_HAL_SOURCES)
#: The symbols of the node's image that bound the app's memories.
_BOUNDARY_SYMBOLS = ("app_code_start", "app_code_end", "app_ram_start", "app_ram_end")

HANDLERS = ("app_request", "app_start", "app_tick", "app_press")
#: The most stack that one function may take: a third of the smallest stack.
MAX_FRAME_BYTES = 2048

#: Warnings that mean a crash or a wrong result, and that GCC 14 mostly rejects too.
_ERRORS = ("implicit", "int-conversion", "incompatible-pointer-types", "return-type")
FLAGS = (
    *("-O2", "-g", "-Wall", "-Wextra", "-Wno-unused-parameter", "-Wno-pointer-sign", "-fmax-errors=10"),
    *(f"-Werror={name}" for name in (*_ERRORS, f"frame-larger-than={MAX_FRAME_BYTES}")),
    # A tail call would lose the return address that locates a crash in a library function.
    "-fno-optimize-sibling-calls",
)
_MEMORIES = {"rom": "the ROM (its code and constants)", "sram": "the RAM (its variables)"}
#: A conversion that picolibc's integer-only printf lacks: floating point, or 64 bits.
_WIDE_CONVERSION = re.compile(rb"%[-+ #\d.*$]*(?:[lL]?[aAeEfFgG]|ll|j)")


def compile_app(app: App, target_flags: Sequence[str]) -> bytes:
    """Return one object file in which only `HANDLERS` are global, so that no name clashes with a library's.

    It is never cached: that takes less time than finding which headers it reads, and shows its warnings.
    """
    libc_flag = f"--specs={PICOLIBC.get_path()}"
    with tempfile.TemporaryDirectory(prefix="eccsoc-") as name:
        directory = Path(name)
        log_file, object_file, script = directory / "log", directory / "app.o", directory / "empty.ld"
        # Without this script, picolibc's would lay out a complete program.
        script.touch()
        # A relative path could begin with a character that makes it an option.
        sources = [f"./{source}" if str(source)[0] in "-@" else str(source) for source in app.sources]
        try:
            diagnostics = RISCV_GCC.run(
                *(*target_flags, libc_flag, *FLAGS, f"-isystem{_INCLUDE}"),
                *("-nostdlib", "-r", f"-T{script}", "-Wl,--no-gc-sections", f"-o{object_file}"),
                *("-x", "c", *sources),
                log=log_file,
            )
        except ToolFailed as error:
            diagnostics = log_file.read_text() if log_file.exists() else str(error)
            raise BuildError(f"the app {app.name} does not compile:\n{_escape_output(diagnostics)}") from None
        diagnostics += _warn_of_misspelt_handlers(object_file)
        if diagnostics:
            logging.getLogger("eccsoc").warning("%s", _escape_output(diagnostics))
        RISCV_OBJCOPY.run(*(f"--keep-global-symbol={handler}" for handler in HANDLERS), object_file)
        return object_file.read_bytes()


def link_app(
    app: App, app_object: bytes, elf_file: Path, node_symbols: Mapping[str, int], flags: Sequence[str]
) -> None:
    """Link `app_object` with the runtime and picolibc into `elf_file`, in the memory that the node leaves.

    `flags` compile the runtime. The complete printf takes 10 KiB more than the integer-only one, so an app
    that needs that space and has no format string with a `_WIDE_CONVERSION` gets the latter.
    """
    object_file = elf_file.with_name("app.o")
    object_file.write_bytes(app_object)

    def run_linker(*options: str) -> None:
        RISCV_GCC.run(
            *(*flags, f"--specs={PICOLIBC.get_path()}", "-nostartfiles", *options),
            *(f"-Wl,--defsym={name}={node_symbols[name]:#x}" for name in _BOUNDARY_SYMBOLS),
            *(f"-T{_RUNTIME / 'link.ld'}", f"-o{elf_file}"),
            *(object_file, *RUNTIME_SOURCES),
        )

    try:
        try:
            run_linker()
        except ToolFailed as error:
            if "rom" not in _parse_overflows(str(error)) or _has_wide_conversion(object_file):
                raise
            run_linker("-DRUNTIME_INTEGER_PRINTF")
    except ToolFailed as error:
        raise _explain_link_failure(app, str(error)) from None


def _has_wide_conversion(object_file: Path) -> bool:
    sections = ("-j", ".rodata.*str*", "-j", ".*data*")
    strings_file = object_file.with_suffix(".data")
    RISCV_OBJCOPY.run("--strip-all", *sections, object_file, strings_file)
    return bool(_WIDE_CONVERSION.search(strings_file.read_bytes()))


def _warn_of_misspelt_handlers(object_file: Path) -> str:
    """Return a warning for each symbol that resembles a missing handler, which would silently never run."""
    defined_names = set(read_symbols(object_file))
    other_names = {name.lower(): name for name in defined_names.difference(HANDLERS)}
    return "".join(
        f"warning: the node never calls {other_names[name]}; did you mean {handler}?\n"
        for handler in HANDLERS
        if handler not in defined_names
        for name in get_close_matches(handler, other_names, cutoff=0.85)
    )


def _parse_overflows(linker_output: str) -> dict[str, str]:
    return dict(re.findall(r"region .(rom|sram). overflowed by (\d+)", linker_output))


def _explain_link_failure(app: App, linker_output: str) -> BuildError:
    missing = dict.fromkeys(re.findall(r"undefined reference to .(\w+)", linker_output))
    overflows = _parse_overflows(linker_output)
    if "app_request" in missing:
        cause = (
            "must define size_t app_request(uint8_t *reply, const uint8_t *request, size_t size), not static"
        )
    elif missing:
        cause = f"uses {', '.join(missing)}, which neither it nor the node defines"
    elif overflows:
        cause = "is " + " and ".join(
            f"{int(size):,} bytes too large for {_MEMORIES[name]}" for name, size in overflows.items()
        )
    else:
        cause = f"cannot be linked:\n{_escape_output(linker_output)}"
    return BuildError(f"the app {app.name} {cause}")


def _escape_output(output: str) -> str:
    """Escape the source lines that the compiler quotes."""
    return escape_control_characters(output.rstrip())
