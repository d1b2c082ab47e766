"""The Makefile's test targets."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_all_targets_run_each_test_file_once():
    command = ["make", "--dry-run", "test-all"]
    environment = os.environ | {"MAKEFLAGS": ""}
    output = subprocess.check_output(command, cwd=ROOT, env=environment, text=True)
    paths = [ROOT / name for line in re.findall(r"bin/pytest -n 2 (.*)", output) for name in line.split()]
    files = [file for path in paths for file in (path.rglob("test_*.py") if path.is_dir() else [path])]
    assert sorted(files) == sorted(ROOT.glob("tests/**/test_*.py"))
