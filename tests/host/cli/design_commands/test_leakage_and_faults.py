"""`eccsoc leakage` and `eccsoc faults`, on mock results. tests/soc tests the analyses themselves."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from eccsoc.cli import main
from eccsoc.gateware.commands.operations import Operation
from eccsoc.soc.instrumentation import faults, leakage


def run_command(*arguments, status):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.mark.parametrize("peak, status", [(4, 0), (40, 1)])
def test_leakage_report_plot_and_exit_status(monkeypatch, tmp_path, peak, status):
    t = np.zeros((2, 50, 2))
    t[:, 17] = peak
    result = leakage.Assessment(Operation.ECDH, 40, ["accelerator", "scalar"], t)
    monkeypatch.setattr(leakage, "assess_leakage", lambda *_, **__: [result])
    output = run_command("leakage", "x25519", "--plot", tmp_path / "t.svg", status=status)
    assert ["scalar", str(status), "17", f"{peak}.0", f"{peak}.0"] in map(
        str.split, output.stdout.splitlines()
    )
    assert ("leaks in ECDH" in output.stderr) == bool(status)
    assert all(text in (tmp_path / "t.svg").read_text() for text in ("Window", "|t| = 4.5", "Run 2"))
    report = json.loads(run_command("leakage", "x25519", "--json", status=status).stdout)
    assert report["passed"] == (not status)
    expected_peak = {"part": "scalar", "cycle": 17, "t": [peak, peak], "leaks": status}
    assert report["operations"][0]["parts"][1] == expected_peak


@pytest.mark.parametrize("outcome, status", [("detected", 0), ("hung", 1)])
def test_faults_report_and_exit_status(monkeypatch, outcome, status):
    fault = faults.Fault(faults.Outcome(outcome), Operation.ECDH, "keys.memory", 3, 4, 5)
    monkeypatch.setattr(faults, "inject_faults", lambda *_, **__: faults.Campaign(1234, [fault]))
    output = run_command("faults", "x25519", status=status).stdout
    assert "1,234 stored bits" in output
    assert (["hung", "ECDH", "keys.memory", "3", "4", "5"] in map(str.split, output.splitlines())) == bool(
        status
    )
    report = json.loads(run_command("faults", "x25519", "--json", status=status).stdout)
    assert report["counts"][outcome] == 1
    location = {"register": "keys.memory", "word": 3, "bit": 4, "cycle": 5}
    assert report["escapes"] == [{"outcome": "hung", "operation": "ECDH", **location}] * status


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["leakage", "x25519", "--traces", 99], 2, "at least 100, not 99"),
        (["leakage", "x25519", "--plot", "t.pdf"], 1, "must end in .svg or .png"),
        (["leakage", "x25519", "--plot", "no/such/t.png"], 1, "does not exist"),
        (["faults", "x25519", "--runs", 1], 2, "--runs"),
        (["faults", "x25519", "--jobs", 0], 2, "--jobs"),
    ],
)
def test_invalid_options_are_rejected_before_simulation(arguments, status, message):
    assert message in run_command(*arguments, status=status).stderr


@pytest.mark.parametrize("command", ["leakage", "faults"])
def test_other_partition_is_rejected(tmp_path, command):
    text = run_command("designs", "--show", "x25519", status=0).stdout
    (tmp_path / "point.toml").write_text(text.replace('partition = "dedicated"', 'partition = "point"'))
    assert "only dedicated can be tested" in run_command(command, tmp_path / "point.toml", status=1).stderr
