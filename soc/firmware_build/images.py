"""Cross-compiles the firmware into ROM images."""

import shutil
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ... import firmware
from ...gateware.design import Design
from ..sources import generate_system_sources
from ..support.cache import build_cached, compute_files_digest
from ..support.tools import PICOLIBC, RISCV_GCC, RISCV_OBJCOPY
from . import app_image, elf
from .app_image import RUNTIME_SOURCES, compile_app, link_app
from .apps import App, AppSpecifier, resolve_app
from .driver import get_driver_sources
from .elf import read_symbols

FIRMWARE_DIRECTORY = Path(firmware.__file__).parent
#: The subdirectories whose sources are part of every image.
LIBRARIES = ("hal", "crypto", "protocol", "storage")
#: The node's default app, which a user's app replaces.
ECHO_SOURCE = FIRMWARE_DIRECTORY / "apps" / "node" / "echo.c"

TARGET_FLAGS = (
    # Version 2.2 of the ISA counts the CSR instructions as part of `i`, and GCC has a libgcc for that name.
    *("-march=rv32im", "-misa-spec=2.2", "-mabi=ilp32"),
    *("-ffunction-sections", "-fdata-sections"),
)
_WARNING_FLAGS = ("-Wall", "-Wextra", "-Werror")
_IMAGE_FLAGS = (
    *(*TARGET_FLAGS, *_WARNING_FLAGS),
    *("-ffreestanding", "-nostdlib", "-O2", "-flto", "-g", "-Wl,--gc-sections"),
)
#: These sources have no hot loops, and the ROM that they save is available to an app.
SIZE_OPTIMISED_PATTERNS = (
    *("node/*.c", "storage/*.c", "supervisor/*.c"),
    *("protocol/device.c", "protocol/link.c", "protocol/noise.c", "hal/flash.c", "self_test.c"),
)


@dataclass(frozen=True)
class Firmware:
    """The output files of one firmware build."""

    directory: Path

    @property
    def elf(self) -> Path:
        return self.directory / "firmware.elf"

    @property
    def app_elf(self) -> Path:
        """A user's app, which is linked separately from `elf` and follows it in `binary`."""
        return self.directory / "app.elf"

    @property
    def binary(self) -> Path:
        return self.directory / "firmware.bin"

    @property
    def hex(self) -> Path:
        """The ROM's words, for `$readmemh`."""
        return self.directory / "firmware.hex"

    @property
    def words(self) -> list[int]:
        image = self.binary.read_bytes()
        return [word for (word,) in struct.iter_unpack("<I", image + bytes(-len(image) % 4))]


def format_hex_image(words: Iterable[int]) -> str:
    """Return `words` in the format of `$readmemh`."""
    return "".join(f"{word:08x}\n" for word in words)


def compile_image(output_directory: Path, design: Design, sources: Iterable[Path], *options: str) -> Firmware:
    """Compile and link `sources` for `design`'s SoC, with `options` as additional compiler flags."""
    image, linker_inputs = Firmware(output_directory), []
    flags = [*_IMAGE_FLAGS, *options, *_get_include_flags(design)]
    for index, source in enumerate(sources):
        if any(map(source.match, SIZE_OPTIMISED_PATTERNS)):
            linker_inputs.append(output_directory / f"{index}.o")
            RISCV_GCC.run(*flags, "-Os", "-c", source, "-o", linker_inputs[-1])
        else:
            linker_inputs.append(source)
    RISCV_GCC.run(
        *flags,
        *(f"-L{_get_generated_directory(design)}", "-T", FIRMWARE_DIRECTORY / "hal" / "link.ld"),
        *linker_inputs,
        *("-lgcc", "-o", image.elf),
    )
    RISCV_OBJCOPY.run("-O", "binary", image.elf, image.binary)
    image.hex.write_text(format_hex_image(image.words))
    return image


def build_firmware(design: Design, app_specifier: AppSpecifier) -> Firmware:
    """Return the ROM image that runs `app_specifier` on `design`, from the cache if possible."""
    app = resolve_app(design, app_specifier)
    # A missing compiler or an error in the app is reported before the SoC is generated.
    RISCV_GCC.get_path()
    app_object = compile_app(app, TARGET_FLAGS) if app.sources else None
    base = _build_base_image(design, app)
    if app_object is None:
        return base

    def append_app(output_directory: Path) -> None:
        image, symbols = Firmware(output_directory), read_symbols(base.elf)
        shutil.copy(base.elf, image.elf)
        flags = [*TARGET_FLAGS, "-O2", *_WARNING_FLAGS, *_get_include_flags(design)]
        link_app(app, app_object, image.app_elf, symbols, flags)
        RISCV_OBJCOPY.run("-O", "binary", image.app_elf, image.binary)
        padded_base = base.binary.read_bytes().ljust(symbols["app_code_start"], b"\0")
        image.binary.write_bytes(padded_base + image.binary.read_bytes())
        image.hex.write_text(format_hex_image(image.words))

    # The base image's key covers the headers, the linker scripts, the tools and this module.
    build_scripts = Path(app_image.__file__), Path(elf.__file__)
    inputs = [app_object, base.directory.name, *RUNTIME_SOURCES, *build_scripts, PICOLIBC]
    return Firmware(build_cached("firmware", "Linking the app", inputs, append_app))


def _build_base_image(design: Design, app: App) -> Firmware:
    """Build `node` or `lab`. For a user's app, the node has the supervisor instead of the echo app."""
    directories = [*LIBRARIES, f"apps/{app.base}", *(["supervisor"] if app.sources else [])]
    sources = [file for name in directories for file in sorted((FIRMWARE_DIRECTORY / name).glob("*.[cS]"))]
    if app.sources:
        sources.remove(ECHO_SOURCE)
    sources += get_driver_sources(design)

    def build(output_directory: Path) -> None:
        compile_image(output_directory, design, sources)

    # Any source can include any header. The order of `sources` determines the layout.
    included_files = [*FIRMWARE_DIRECTORY.rglob("*.h"), *FIRMWARE_DIRECTORY.rglob("*.ld")]
    inputs = [
        [source.relative_to(FIRMWARE_DIRECTORY).as_posix() for source in sources],
        compute_files_digest(FIRMWARE_DIRECTORY, [*sources, *included_files]),
        *(_get_generated_directory(design), Path(__file__), RISCV_GCC, RISCV_OBJCOPY),
    ]
    return Firmware(build_cached("firmware", f"Compiling the {app.base} firmware", inputs, build))


def _get_generated_directory(design: Design) -> Path:
    return generate_system_sources(design) / "generated"


def _get_include_flags(design: Design) -> list[str]:
    generated = _get_generated_directory(design)
    directories = FIRMWARE_DIRECTORY, FIRMWARE_DIRECTORY / "hal", generated, generated.parent
    return [f"-I{directory}" for directory in directories]
