import subprocess
from pathlib import Path

import pytest

from eccsoc.design_file.loader import load_design
from eccsoc.soc.firmware_build.driver import get_driver_sources
from eccsoc.soc.firmware_build.images import FIRMWARE_DIRECTORY

TEST_DIRECTORY = Path(__file__).parent


def test_sample_order_and_timeouts(compile_native):
    program = compile_native(
        "driver",
        TEST_DIRECTORY / "driver_timeouts.c",
        FIRMWARE_DIRECTORY / "driver/ecc.c",
        FIRMWARE_DIRECTORY / "driver/status.c",
    )
    assert subprocess.run(program, timeout=60).returncode == 0


def test_late_result_is_not_returned_for_next_command(compile_driver):
    design = load_design("x25519", "point")
    program = compile_driver(design, "-O0", TEST_DIRECTORY / "late_result.c", *get_driver_sources(design))
    assert subprocess.run(program, timeout=60).returncode == 0


@pytest.mark.parametrize("preset_name", ["x25519", "b163"])
def test_software_controller_runs_every_call(compile_driver, preset_name):
    design = load_design(preset_name, "software")
    program = compile_driver(
        design, "-O0", TEST_DIRECTORY / "software_controller.c", *get_driver_sources(design)
    )
    assert subprocess.run(program, timeout=60).returncode == 0
