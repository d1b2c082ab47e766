import ast
import builtins
from pathlib import Path

import eccsoc

ROOT = Path(__file__).parents[3]


def test_every_exception_derives_from_error():
    """Only `Error` may derive from built-in exceptions alone."""
    builtin_names = {
        name
        for name, value in vars(builtins).items()
        if isinstance(value, type) and issubclass(value, Exception)
    }
    root_names = [
        node.name
        for package in ("boards", "gateware", "host", "soc")
        for file in (ROOT / package).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.ClassDef)
        and node.bases
        and set(map(ast.unparse, node.bases)) <= builtin_names
    ]
    assert root_names == ["Error"]


def test_documented_bases():
    assert issubclass(eccsoc.BuildError, eccsoc.Error) and issubclass(eccsoc.MissingTool, eccsoc.BuildError)
    assert issubclass(eccsoc.DesignError, eccsoc.Error) and issubclass(eccsoc.DesignError, ValueError)
