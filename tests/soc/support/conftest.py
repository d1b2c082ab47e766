import pytest

from eccsoc.soc.support.tools import Tool


@pytest.fixture
def add_program(tmp_path, monkeypatch):
    """Empties PATH, and returns a function that adds a shell script to it."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def add_program(name, script=""):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
        return Tool(name, "test")

    return add_program
