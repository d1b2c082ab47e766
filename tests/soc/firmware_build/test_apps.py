from pathlib import Path

import pytest

from eccsoc import BuildError
from eccsoc.gateware.presets import get_preset
from eccsoc.soc.firmware_build.apps import find_app
from eccsoc.soc.firmware_build.images import build_firmware


def test_find_app_rejects_invalid_path(tmp_path):
    (tmp_path / "notes.txt").touch()
    for path in tmp_path, tmp_path / "notes.txt":
        with pytest.raises(BuildError, match=r"neither a \.c file nor a directory with one"):
            find_app(path)
    for name in "", "absent.c", "~nobody-of-this-name/app.c":
        with pytest.raises(BuildError, match="there is no app at"):
            find_app(name)
    with pytest.raises(BuildError, match=r"cannot read the app|there is no app at"):
        find_app("x" * 5000)


def test_builtin_name_takes_precedence_over_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lab").mkdir()
    Path("lab/app.c").touch()
    assert [find_app(specifier).base for specifier in (" LAB", "./lab", Path("lab"))] == [
        "lab",
        "node",
        "node",
    ]
    with pytest.raises(BuildError, match="80-bit security"):
        build_firmware(get_preset("b163"), "./lab")
