"""Fixtures that build the firmware natively under sanitizers, and run it against Python models."""

import itertools
from pathlib import Path

import pytest

from eccsoc.device import channel
from eccsoc.gateware.presets import get_preset
from eccsoc.protocol import link
from eccsoc.soc.firmware_build.images import FIRMWARE_DIRECTORY

from .fake_serial_link import FakeSerialLink
from .native_program import NativeApp, NativeProgram

NATIVE_DIRECTORY = Path(__file__).parent / "native"
SANITIZERS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")
# The firmware's memcpy and memset are tested too, renamed so that they do not replace the C library's.
MEMORY_FLAGS = ("-Dmemcpy=firmware_memcpy", "-Dmemset=firmware_memset")


@pytest.fixture(scope="session")
def compile_native(compile_driver):
    def compile_native(name, *arguments):
        return compile_driver(get_preset("x25519"), "-O0", "-g", *MEMORY_FLAGS, *arguments, name=name)

    return compile_native


@pytest.fixture
def break_source(tmp_path):
    """`break_source(name, original, replacement)` copies a firmware source with that one substitution.

    It returns a map from the source's path to the copy's.
    """

    def break_source(name, original, replacement):
        text, copy_path = (FIRMWARE_DIRECTORY / name).read_text(), tmp_path / name
        assert text.count(original) == 1
        copy_path.parent.mkdir(parents=True)
        copy_path.write_text(text.replace(original, replacement))
        return {FIRMWARE_DIRECTORY / name: copy_path}

    return break_source


@pytest.fixture(scope="session")
def programs(compile_native):
    shared_object = compile_native(
        "library.o",
        *("-r", *SANITIZERS),
        *FIRMWARE_DIRECTORY.glob("crypto/*.c"),
        NATIVE_DIRECTORY / "arx.c",
        *FIRMWARE_DIRECTORY.glob("protocol/*.c"),
        *FIRMWARE_DIRECTORY.glob("storage/*.c"),
        *(FIRMWARE_DIRECTORY / "driver/self_test.c", FIRMWARE_DIRECTORY / "hal/memory.c"),
        *(
            NATIVE_DIRECTORY / "pipe.c",
            NATIVE_DIRECTORY / "fake_hardware.c",
            NATIVE_DIRECTORY / "fake_flash.c",
            NATIVE_DIRECTORY / "null_counters.c",
        ),
    )
    main_sources = {app: FIRMWARE_DIRECTORY.glob(f"apps/{app}/*.c") for app in ("node", "lab")} | {
        "crypto": [NATIVE_DIRECTORY / "crypto_calls.c"],
        "storage": [NATIVE_DIRECTORY / "storage_calls.c"],
    }
    main_sources["scripted_node"] = {
        *FIRMWARE_DIRECTORY.glob("apps/node/*.c"),
        NATIVE_DIRECTORY / "scripted_app.c",
    } - {FIRMWARE_DIRECTORY / "apps/node/echo.c"}
    return {
        name: compile_native(name, *SANITIZERS, shared_object, *sources)
        for name, sources in main_sources.items()
    }


@pytest.fixture(scope="module")
def crypto_library(programs):
    program = NativeProgram(programs["crypto"])
    yield program
    program.close()


@pytest.fixture
def storage(programs):
    program = NativeProgram(programs["storage"])
    yield program
    program.close()


@pytest.fixture
def boot_app(programs):
    running_apps = []

    def boot_app(name, **options):
        running_apps.append(NativeApp(programs[name], **options))
        running_apps[-1].boot()
        return running_apps[-1]

    yield boot_app
    for app in running_apps:
        app.close()


@pytest.fixture
def node(boot_app):
    return boot_app("node")


@pytest.fixture
def lab(boot_app):
    return boot_app("lab")


@pytest.fixture
def connect_device(boot_app, monkeypatch):
    """Returns a `FakeSerialLink` to a new node. The host's clock follows the most recent link."""
    seeds = itertools.count()

    def connect_device(name="node", **options):
        def start_app(**reset_options):
            return boot_app(name, seed=next(seeds), **options, **reset_options)

        serial_link = FakeSerialLink(start_app)
        for module in link, channel:
            monkeypatch.setattr(module, "time", serial_link)
        return serial_link

    return connect_device
