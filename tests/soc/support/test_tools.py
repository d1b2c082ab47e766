import pytest

from eccsoc.gateware.presets import get_preset
from eccsoc.soc.simulator.process import Simulator
from eccsoc.soc.support.errors import MissingTool, ToolFailed
from eccsoc.soc.support.install import find_missing_packages
from eccsoc.soc.support.tools import SIMULATION_TOOLS


@pytest.mark.parametrize("missing_tool", SIMULATION_TOOLS, ids=lambda tool: tool.name)
def test_missing_tool_is_reported_before_any_build(missing_tool, add_program, tmp_path, monkeypatch):
    monkeypatch.setenv("ECCSOC_CACHE", str(tmp_path / "cache"))
    for tool in set(SIMULATION_TOOLS) - {missing_tool}:
        add_program(tool.name)
    with pytest.raises(MissingTool) as error:
        Simulator(get_preset("x25519"), "lab")
    assert str(error.value).startswith(missing_tool.name)
    assert str(error.value).endswith(missing_tool.package)
    assert find_missing_packages(SIMULATION_TOOLS) == [missing_tool.package]
    assert not (tmp_path / "cache").exists()


def test_run_failure_quotes_output_and_writes_log(add_program, tmp_path):
    tool = add_program("compiler", r"printf 'started \377\n'; echo fatal error >&2; exit 3")
    with pytest.raises(ToolFailed, match=r"(?s)compiler failed with status 3.*fatal error"):
        tool.run(log=tmp_path / "log")
    assert (tmp_path / "log").read_text().endswith("fatal error\n")
