"""Non-finite numbers, `~`, closed streams and resource limits, across the commands and the Python API."""

import math
import os
import shlex
import subprocess
from contextlib import nullcontext

import click
import pytest

from eccsoc import DesignError, Error, Lab, LinkError, Node, load_design, read_private_key, read_public_key
from eccsoc.cli import main
from eccsoc.cli.options.param_types import DesignType
from eccsoc.device.channel import Channel
from eccsoc.export.directory import MANIFEST, write_directory
from eccsoc.soc.simulator.board import SimulatedBoard

NON_FINITE = math.nan, math.inf, -math.inf
PARAMETERS = {
    f"{name} {param.name}": param for name, command in main.commands.items() for param in command.params
}
TEXT_TYPES = click.types.StringParamType, click.types.BoolParamType, click.Path, click.File


def select_parameters(predicate):
    return [pytest.param(param, id=name) for name, param in PARAMETERS.items() if predicate(param.type)]


@pytest.mark.parametrize(
    "param", select_parameters(lambda param_type: not isinstance(param_type, TEXT_TYPES))
)
def test_option_rejects_non_finite_number(param):
    for text in "nan", "NaN", "-nan", "inf", "-inf", "Infinity", "1e999":
        # 1e999 is a hex address.
        with nullcontext() if (param.name, text) == ("base", "1e999") else pytest.raises(click.BadParameter):
            param.type.convert(text, param, None)


@pytest.mark.parametrize("value", NON_FINITE)
def test_api_rejects_non_finite_number(value, terminal):
    for call in Lab.open, Node.open:
        with pytest.raises(ValueError, match=f"timeout must be a finite .* not {value}"):
            call(terminal.port, timeout=value)
        with pytest.raises(LinkError, match="baud"):
            call(terminal.port, baud=value)
    for call in Channel.receive, Channel.wait:
        with pytest.raises(ValueError, match="timeout must be a finite"):
            call(None, value)
    board = SimulatedBoard(None)
    for call in board.wait, board.set_temperature, board.hold, lambda seconds: board.press(1, seconds):
        with pytest.raises(ValueError, match=f"not {value}"):
            call(value)
    with pytest.raises(TypeError):
        Lab.noise_samples(None, value)


@pytest.fixture
def home_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    "param",
    select_parameters(lambda param_type: isinstance(param_type, (click.Path, click.File, DesignType))),
)
def test_path_option_expands_home(param, home_directory):
    path = home_directory / "mine"
    if getattr(param.type, "file_okay", True):
        path.write_text('preset = "k233"')
    value = param.type.convert("~/mine", param, None)
    if isinstance(param.type, click.File):
        with value:
            assert value.name == str(path)
    else:
        assert value == (load_design(path) if isinstance(param.type, DesignType) else path)


def test_key_path_expands_home(home_directory):
    (home_directory / "key").write_text("12" * 32)
    assert read_private_key("~/key") == read_public_key("~/key") == b"\x12" * 32
    with pytest.raises(DesignError, match="No such file"):
        load_design("~no-such-user/mine.toml")


@pytest.mark.parametrize("arguments", ["send", "send -", "send --file -"])
def test_closed_stdin_is_an_error(arguments, program):
    result = subprocess.run(f"{shlex.quote(str(program))} {arguments} <&-", shell=True, capture_output=True)
    assert (result.returncode, result.stderr) == (1, b"Error: standard input is closed\n")


def test_address_space_limit_is_an_error(program, tmp_path):
    (tmp_path / "small.toml").write_text('preset = "k163"\ndigit = 2\nkaratsuba_depth = 0\npowers = []')
    command = f"ulimit -v 2000000; {shlex.quote(str(program))} export small.toml --out ecc"
    environment = os.environ | {"ECCSOC_CACHE": str(tmp_path / "cache"), "AMARANTH_USE_YOSYS": "builtin"}
    result = subprocess.run(
        command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert "ulimit -v" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    "contents", ["[" * 100_000, " " * (1 << 20) + '{"version": 1, "sha256": {}}'], ids=["nested", "large"]
)
def test_manifest_beyond_limit_is_an_error(contents, tmp_path):
    (tmp_path / MANIFEST).write_text(contents)
    with pytest.raises(Error, match="nothing was written"):
        write_directory(tmp_path, {"file": "text"})
