"""When the supervisor runs an app's ticks, and how much time they leave for the link."""

import subprocess
from pathlib import Path

import pytest

from eccsoc.soc.firmware_build.images import FIRMWARE_DIRECTORY


@pytest.fixture(scope="module")
def program(compile_native):
    sources = FIRMWARE_DIRECTORY / "supervisor/events.c", Path(__file__).with_name("tick_schedule.c")
    return compile_native("tick_schedule", "-ffunction-sections", "-Wl,--gc-sections", *sources)


@pytest.mark.parametrize(
    ("period_ms", "duration_ms", "expected_start_ms"),
    [
        pytest.param(1, 1, [1, 2, 3, 4], id="short"),
        pytest.param(10, 49, [10, 59, 108, 157], id="short overrun"),
        pytest.param(1000, 900, [1000, 2000, 3000, 4000], id="slow"),
        pytest.param(1000, 1000, [1000, 2050, 3100, 4150], id="slow and back to back"),
        pytest.param(1, 1500, [1, 1551, 3101, 4651], id="slow overrun"),
    ],
)
def test_tick_start_times(program, period_ms, duration_ms, expected_start_ms):
    output = subprocess.check_output([program, str(period_ms), str(duration_ms)], timeout=60)
    assert list(map(int, output.split())) == expected_start_ms
