"""The wheel, built from the sdist. It is unpacked, because installing it would fetch every dependency."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
#: The path of each source directory inside the package.
PACKAGE_PATHS = {"host": "", "boards": "boards", "firmware": "firmware", "gateware": "gateware", "soc": "soc"}


def list_files(directory):
    return {path.relative_to(directory) for path in directory.rglob("[!.]*.*") if path.suffix != ".pyc"}


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    work_directory = tmp_path_factory.mktemp("package")
    # A stale file list in an egg-info directory would hide a missing file.
    ignored = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, work_directory / "source", ignore=ignored)
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", source], cwd=work_directory, check=True)
    (wheel,) = source.glob("dist/*.whl")
    shutil.unpack_archive(wheel, work_directory / "site packages", "zip")
    return work_directory / "site packages"


def test_wheel_has_exactly_the_source_files(site_directory):
    assert list_files(site_directory / "eccsoc") == {
        package_path / path
        for directory, package_path in PACKAGE_PATHS.items()
        for path in list_files(ROOT / directory)
    }


def test_wheel_runs_from_any_directory_without_writes(site_directory, tmp_path):
    (directory := tmp_path / "my work").mkdir()
    initial_files = list_files(site_directory)
    for arguments in (
        ["send", "--app", shutil.copy(ROOT / "examples/thermometer/thermometer.c", directory), "hello"],
        ["demo"],
        ["ecdh", "--key", "11" * 32, "--peer", "09" + "00" * 31],
        ["export", "x25519", "--out", "ecc"],
    ):
        script = (
            f"import eccsoc.cli as cli; assert cli.__file__.startswith({str(site_directory)!r}); cli.main()"
        )
        environment = os.environ | {"PYTHONPATH": str(site_directory)}
        subprocess.run([sys.executable, "-c", script, *arguments], cwd=directory, env=environment, check=True)
    assert list_files(site_directory) == initial_files
