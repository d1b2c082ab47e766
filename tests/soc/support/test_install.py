import os
import subprocess
import sys
from pathlib import Path

import pytest

from eccsoc.soc.support.errors import MissingTool
from eccsoc.soc.support.install import install_packages
from eccsoc.soc.support.tools import MAKE


@pytest.mark.parametrize(("user_id", "prefix"), [(0, "apt-get"), (1000, "sudo apt-get")])
def test_install_lists_packages_first(user_id, prefix, add_program, monkeypatch, capfd):
    monkeypatch.setattr(os, "geteuid", lambda: user_id)
    for name in "apt-get", "sudo":
        add_program(name, f'echo {name} "$@"')
    install_packages(["verilator", "g++"])
    assert capfd.readouterr().err.splitlines() == [
        "Installing with apt: verilator g++",
        f"{prefix} update -qq",
        f"{prefix} install -qq --no-install-recommends verilator g++",
    ]


def test_install_without_apt_names_packages(add_program):
    install_packages([])
    with pytest.raises(MissingTool, match=r"no apt-get.*verilator"):
        install_packages(["verilator"])


def test_make_runs_installer_without_site_packages(tmp_path):
    """PATH has no apt-get, so nothing is installed."""
    command = [
        MAKE.get_path(),
        "-C",
        Path(__file__).parents[3],
        "demo-tools",
        f"PYTHON='{sys.executable}' -S",
    ]
    result = subprocess.run(command, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert result.stderr.startswith("Error: there is no apt-get") and "verilator" in result.stderr
