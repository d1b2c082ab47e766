import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[3] / "examples"


@pytest.fixture
def run_script(examples, tmp_path):
    """Runs an example's host script from another directory, as a user would."""

    def run(name, *arguments, status=0):
        command = [sys.executable, examples / name, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=600)
        assert "Traceback" not in result.stderr
        assert result.returncode == status, result.stderr
        return result

    return run
