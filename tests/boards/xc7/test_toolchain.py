"""Tool discovery. The programs are mocks that print the relevant lines of the real programs' output."""

import os

import pytest

from eccsoc.boards.catalog import BOARDS
from eccsoc.boards.xc7.toolchain import (
    BITREAD,
    find_engine,
    find_xray_database,
    get_chip_database,
    require_toolchain,
)
from eccsoc.soc.support.errors import MissingTool, ToolFailed
from eccsoc.soc.support.tools import Tool

SMALL_BOARD, LARGE_BOARD = BOARDS.values()
EXPORTER = "import sys\nopen(sys.argv[-1], 'w').write(' '.join(sys.argv[1:]))\n"
CLASSIC = """
echo 'nextpnr-xilinx -- Next Generation Place and Route (Version 0.8.2)'
echo '  --xdc arg                             XDC-style constraints file'
"""
HIMBAECHEL = """
[ "$1" = --list-uarch ] && echo 'Info: Supported uarches: xilinx' && exit
echo '"nextpnr-himbaechel" -- Next Generation Place and Route (Version nextpnr-0.11.1-8-g7c0c1c40)'
echo '  -o [ --vopt ] arg                     options to pass to the uarch'
"""
SHIM = "echo 'shim: --chipdb is required' >&2; exit 1"
CLASSIC_DATABASE = bytes.fromhex("04000000 10000000")
HIMBAECHEL_DATABASE = bytes.fromhex("04000000 a77cca00")


def write_file(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def install_program(prefix, name, script):
    write_file(prefix / "bin" / name, f"#!/bin/sh\n{script}\n").chmod(0o755)


@pytest.fixture
def prefix(tmp_path, monkeypatch):
    for name in "CHIPDB", "ARTIX7_CHIPDB", "NEXTPNR_XILINX_DIR", "NEXTPNR_XILINX_PYTHON_DIR", "APIO_HOME":
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "db/artix7/timings").mkdir(parents=True)
    install_program(tmp_path, "bbasm", 'cp "$2" "$3"')
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.defpath}")
    monkeypatch.setenv("PRJXRAY_DB_DIR", str(tmp_path / "db"))
    monkeypatch.setenv("ECCSOC_CACHE", str(tmp_path / "cache"))
    return tmp_path


@pytest.mark.parametrize("command", ["nextpnr-xilinx", "nextpnr-himbaechel"])
@pytest.mark.parametrize(
    ("script", "name", "version"),
    [(CLASSIC, "nextpnr-xilinx", "0.8.2"), (HIMBAECHEL, "nextpnr-himbaechel", "nextpnr-0.11.1-8-g7c0c1c40")],
    ids=["classic", "himbaechel"],
)
def test_find_engine_ignores_command_name(prefix, command, script, name, version):
    install_program(prefix, command, script)
    engine = find_engine()
    assert (engine.program.name, engine.name, engine.version) == (command, name, version)


def test_find_engine_skips_installer_shim(prefix):
    install_program(prefix, "nextpnr-xilinx", SHIM)
    install_program(prefix, "nextpnr-himbaechel", HIMBAECHEL)
    assert find_engine().program.name == "nextpnr-himbaechel"


def test_find_engine_rejects_other_architecture(prefix):
    install_program(prefix, "nextpnr-himbaechel", HIMBAECHEL.replace("uarches: xilinx", "uarches: gowin"))
    with pytest.raises(
        MissingTool, match="nextpnr-himbaechel is not usable: it was built without the xilinx"
    ):
        find_engine()


def test_apio_package_needs_no_environment(prefix, monkeypatch):
    monkeypatch.delenv("PRJXRAY_DB_DIR")
    package = prefix / ".apio/packages/openxc7"
    install_program(package, "nextpnr-xilinx", HIMBAECHEL)
    install_program(package, "bitread", "")
    (package / "share/nextpnr/external/prjxray-db/artix7/timings").mkdir(parents=True)
    expected = write_file(package / "chipdb/chipdb-xc7a50t.bin", HIMBAECHEL_DATABASE)
    assert get_chip_database(SMALL_BOARD) == expected
    assert find_xray_database() == package / "share/nextpnr/external/prjxray-db/artix7"
    assert BITREAD.get_path() == package / "bin/bitread"


@pytest.mark.parametrize("variable", ["CHIPDB", "ARTIX7_CHIPDB"])
@pytest.mark.parametrize("name", ["xc7a35tcsg324.bin", "xc7a35ticsg324.bin"])
def test_chip_database_from_variable(prefix, monkeypatch, variable, name):
    install_program(prefix, "nextpnr-xilinx", CLASSIC)
    monkeypatch.setenv(variable, str(prefix))
    expected = write_file(prefix / name, CLASSIC_DATABASE)
    assert get_chip_database(SMALL_BOARD) == expected


def test_chip_database_classic_exported_once(prefix, monkeypatch):
    install_program(prefix, "nextpnr-xilinx", CLASSIC)
    write_file(prefix / "bbaexport.py", EXPORTER)
    monkeypatch.setenv("NEXTPNR_XILINX_PYTHON_DIR", str(prefix))
    monkeypatch.setenv("CHIPDB", str(prefix / "absent"))
    exported = get_chip_database(LARGE_BOARD)
    assert exported.read_text() == f"--xray {prefix}/db/artix7 --device xc7a100tcsg324-1 --bba chip.bba"
    (prefix / "bin/bbasm").unlink()
    assert get_chip_database(LARGE_BOARD) == exported


def test_chip_database_of_other_engine_ignored(prefix, monkeypatch):
    install_program(prefix, "nextpnr-xilinx", HIMBAECHEL)
    write_file(prefix / "share/nextpnr/himbaechel/uarch/xilinx/gen/xilinx_gen.py", EXPORTER)
    write_file(prefix / "xc7a35tcsg324.bin", CLASSIC_DATABASE)
    monkeypatch.setenv("CHIPDB", str(prefix))
    assert "--device xc7a50t " in get_chip_database(SMALL_BOARD).read_text()


def test_missing_parts_name_installer(prefix, monkeypatch):
    with pytest.raises(MissingTool, match=r"nor nextpnr-himbaechel is on PATH.*toolchain-installer"):
        require_toolchain()
    install_program(prefix, "nextpnr-xilinx", CLASSIC)
    with pytest.raises(MissingTool, match=r"NEXTPNR_XILINX_PYTHON_DIR.*toolchain-installer"):
        get_chip_database(SMALL_BOARD)
    with pytest.raises(MissingTool, match=r"is not on PATH.*toolchain-installer"):
        require_toolchain()
    monkeypatch.setenv("PRJXRAY_DB_DIR", str(prefix))
    with pytest.raises(MissingTool, match="no artix7/timings"):
        find_xray_database()
    monkeypatch.setenv("PRJXRAY_DB_DIR", " ")
    with pytest.raises(MissingTool, match="PRJXRAY_DB_DIR is not set"):
        find_xray_database()


def test_tool_is_stopped_after_timeout():
    with pytest.raises(ToolFailed, match=r"sleep was stopped after 0\.001 minutes"):
        Tool("sleep", "wait").run("600", timeout_minutes=0.001)
