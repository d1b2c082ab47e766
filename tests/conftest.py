import os
import random
import signal
import subprocess
import uuid
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from eccsoc.soc.firmware_build.images import FIRMWARE_DIRECTORY

settings.register_profile("seeded", derandomize=True, deadline=None)
settings.load_profile("seeded")
# A shell's background job ignores SIGINT, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _isolate_session_home(tmp_path_factory):
    """Keep fixtures of wider scope than `home` out of the user's ECCSOC_HOME."""
    os.environ["ECCSOC_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """The directory for the host's key and pairings. It does not exist yet."""
    directory = tmp_path_factory.getbasetemp() / f"home-{uuid.uuid4()}"
    monkeypatch.setenv("ECCSOC_HOME", str(directory))
    return directory


@pytest.fixture(scope="session")
def vectors():
    """The directory of published test vectors, which the project does not ship."""
    name = os.environ.get("ECCSOC_VECTORS")
    if not name:
        pytest.skip("ECCSOC_VECTORS does not name a directory of published test vectors")
    if not Path(name).is_dir():
        pytest.fail(f"ECCSOC_VECTORS names {name}, which is not a directory")
    return Path(name).absolute()


class LineNoise:
    """Drops, duplicates, corrupts or inserts one byte in a thousand. `error_counts` is by kind of error."""

    def __init__(self, seed):
        self.rng, self.error_counts, self.byte_count = random.Random(seed), Counter(), 0

    def __call__(self, data):
        self.byte_count += len(data)
        data, index = bytearray(data), 0
        while (index := index + int(self.rng.expovariate(1 / 1000))) < len(data):
            byte = data[index]
            kind, replacement = self.rng.choice(
                [
                    ("lost", []),
                    ("doubled", [byte, byte]),
                    ("flipped", [byte ^ self.rng.randrange(1, 256)]),
                    ("injected", [self.rng.randrange(256), byte]),
                ]
            )
            data[index : index + 1] = replacement
            self.error_counts[kind] += 1
            index += len(replacement)
        return bytes(data)


@pytest.fixture
def line_noise():
    return LineNoise(2)


@pytest.fixture(scope="session")
def compile_driver(tmp_path_factory):
    """A function that compiles C natively against a design's headers, and returns the output's path."""
    from eccsoc.gateware.codegen.driver_headers import generate_driver_headers
    from eccsoc.gateware.codegen.register_headers import generate_peripheral_headers
    from eccsoc.gateware.hash import arx_registers
    from eccsoc.gateware.secure_flash import registers as secure_flash_registers

    common_headers = generate_peripheral_headers(
        arx_registers.REGISTER_MAP, secure_flash_registers.REGISTER_MAP
    )

    @cache
    def write_headers(design):
        directory = tmp_path_factory.mktemp("headers")
        for file_name, text in (generate_driver_headers(design) | common_headers).items():
            (directory / file_name).write_text(text)
        return directory

    def compile_driver(design, *arguments, name="output", compiler="gcc"):
        output_file = tmp_path_factory.mktemp("driver") / name
        native = Path(__file__).parent / "firmware/native"
        includes = (f"-I{path}" for path in (FIRMWARE_DIRECTORY, write_headers(design), native))
        flags = ("-O2", "-Wall", "-Wextra", "-Werror", *includes)
        subprocess.run([compiler, *flags, *arguments, "-o", output_file], check=True)
        return output_file

    return compile_driver
