"""Each command loads only what it needs."""

import ast
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

from eccsoc.gateware.presets import get_preset
from eccsoc.soc.simulator.process import Simulator


def list_loaded_modules(eccsoc, *arguments, **environment):
    report = eccsoc(*arguments, PYTHONPROFILEIMPORTTIME="1", **environment).stderr
    modules = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "click" in modules
    return modules


@pytest.mark.parametrize("argument", ["--help", "designs"])
def test_quick_command_loads_no_heavy_library(eccsoc, argument):
    assert not list_loaded_modules(eccsoc, argument) & {
        "amaranth",
        "litex",
        "migen",
        "cryptography",
        "serial",
        "tomlkit",
    }


def test_cached_simulator_loads_no_generator(eccsoc, lab_port):
    assert not list_loaded_modules(eccsoc, "pubkey", "--key", "11" * 32) & {
        "amaranth",
        "litex",
        "migen",
        "cryptography",
    }


POSIX_ONLY = {"fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"}
BUILD_MODULES = {"amaranth", "litex", "pyosys", "eccsoc.soc.simulator.process", "eccsoc.soc.support.cache"}


def list_plain_imports(path):
    """Return the names in the `import NAME` statements of the module at `path`."""
    nodes = ast.walk(ast.parse(path.read_text()))
    return {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}


def run_without_tools(eccsoc, *arguments, path=""):
    """Run a command with an empty PATH, and check that it loads no build module and no POSIX-only module.

    pyserial and filelock select their own modules for each system, so only eccsoc's imports are checked.
    """
    modules = list_loaded_modules(eccsoc, *arguments, PATH=path)
    assert not modules & BUILD_MODULES
    for name in modules:
        if name.startswith("eccsoc."):
            assert not POSIX_ONLY & list_plain_imports(Path(find_spec(name).origin)), name


def test_lab_on_port_needs_no_tools_or_posix(eccsoc, lab_port, tmp_path):
    case = tmp_path / "case"
    case.write_text(f"INPUT_SCALAR = {'11' * 32}\nINPUT_U = {'00' * 32}\nOUTPUT_U = {'00' * 32}\n")
    for arguments in (
        ["pubkey", "--key", "11" * 32, "--format", "pem"],
        ["ecdh", "--key", "11" * 32, "--peer", "22" * 32],
        ["kat", case],
        ["bench"],
        ["entropy", "--samples", 8, "--out", tmp_path / "samples"],
    ):
        run_without_tools(eccsoc, *arguments, "--port", lab_port)


@pytest.mark.parametrize("design", ["x25519", "k233"])
def test_node_on_port_needs_no_tools_or_posix(eccsoc, design, tmp_path):
    # The host's side of a handshake on a binary curve runs in OpenSSL.
    if design == "k233":
        (tmp_path / "openssl").symlink_to(shutil.which("openssl"))
    with Simulator(get_preset(design), "node") as node:
        for arguments in ["pair"], ["demo"], ["status"], ["send", "hello"], ["monitor", "--seconds", 0.1]:
            run_without_tools(eccsoc, *arguments, "--port", node.port, path=str(tmp_path))


def test_simulator_without_posix_is_rejected(eccsoc, tmp_path):
    (tmp_path / "tty.py").write_text("raise ModuleNotFoundError(name='termios')")
    assert "specify --port" in eccsoc("demo", status=1, PYTHONPATH=str(tmp_path)).stderr
