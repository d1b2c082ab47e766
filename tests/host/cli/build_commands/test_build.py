"""What `eccsoc build` passes to the open flow."""

from unittest.mock import Mock

import pytest
from click.testing import CliRunner

from eccsoc.boards import build as open_flow
from eccsoc.cli.build_commands.build import build


@pytest.fixture
def run_build(monkeypatch):
    """Return the command's result, and the keyword arguments of its call of the open flow."""
    build_bitstream = Mock(return_value=Mock(report=""))
    monkeypatch.setattr(open_flow, "build_bitstream", build_bitstream)

    def run_command(*arguments):
        result = CliRunner().invoke(build, ["--board", "arty-a7-35", *map(str, arguments)])
        return result, build_bitstream.call_args and build_bitstream.call_args.kwargs

    return run_command


@pytest.mark.parametrize(
    ("line", "expected"), [("", False), ("clock_mhz = 100", True), ("Clock-MHz = 90", True)]
)
def test_design_file_clock_is_required(run_build, tmp_path, line, expected):
    (tmp_path / "mine.toml").write_text(f'preset = "x25519"\n{line}')
    _, options = run_build("--design", tmp_path / "mine.toml", "--partition", "point")
    assert options["is_clock_required"] == expected


def test_preset_clock_is_free(run_build):
    _, options = run_build("--design", "b233")
    assert not options["is_clock_required"]


def test_keep_routing_option(run_build):
    assert not run_build()[1]["keep_routing"]
    assert run_build("--keep-routing")[1]["keep_routing"]


def test_keep_routing_rejected_with_vivado(run_build):
    result, _ = run_build("--keep-routing", "--toolchain", "vivado")
    assert result.exit_code == 2
    assert "--keep-routing needs --toolchain openxc7" in result.output
