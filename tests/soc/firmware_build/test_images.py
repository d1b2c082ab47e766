import shutil

import pytest

from eccsoc.gateware.presets import get_preset
from eccsoc.soc.firmware_build import images
from eccsoc.soc.firmware_build.images import FIRMWARE_DIRECTORY, SIZE_OPTIMISED_PATTERNS, build_firmware
from eccsoc.soc.support.cache import compute_digest


@pytest.mark.parametrize("pattern", SIZE_OPTIMISED_PATTERNS)
def test_size_optimised_pattern_matches(pattern):
    assert any(source.match(pattern) for source in FIRMWARE_DIRECTORY.rglob("*.c"))


@pytest.mark.parametrize(
    "pattern, is_input",
    [
        ("apps/lab/*.c", True),
        ("hal/*.S", True),
        ("hal/*.ld", True),
        ("driver/*.h", True),
        ("include/*.h", True),
        ("apps/node/*.c", False),
        ("runtime/*.c", False),
    ],
)
def test_lab_firmware_key(tmp_path, monkeypatch, pattern, is_input):
    copy = shutil.copytree(FIRMWARE_DIRECTORY, tmp_path / "firmware")
    monkeypatch.setattr(images, "FIRMWARE_DIRECTORY", copy)
    monkeypatch.setattr(images, "get_driver_sources", lambda _: [])
    monkeypatch.setattr(images, "build_cached", lambda kind, description, inputs, _: compute_digest(*inputs))
    original = build_firmware(get_preset("x25519"), "lab")
    min(copy.glob(pattern)).write_text("edited")
    assert (build_firmware(get_preset("x25519"), "lab") != original) == is_input
