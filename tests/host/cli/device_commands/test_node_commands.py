"""`pair`, `status` and `send`, on the simulated SoC."""

import json
import os
import random
import re
import subprocess

import pytest

from eccsoc.gateware.presets import get_preset
from eccsoc.soc.simulator.process import Simulator

FINGERPRINT = r"(?:[0-9a-f]{4} ){7}[0-9a-f]{4}"


@pytest.fixture
def paired_options(paired_node, monkeypatch):
    monkeypatch.setenv("ECCSOC_HOME", str(paired_node.home))
    return "--port", paired_node.port


def test_pairing_life_cycle(eccsoc, tmp_path):
    other_home = {"ECCSOC_HOME": str(tmp_path / "other")}
    with Simulator(get_preset("x25519"), "node") as simulator:

        def run_on_node(*arguments, **options):
            return eccsoc(*arguments, "--port", simulator.port, PATH="", **options)

        assert "run `eccsoc pair`" in run_on_node("send", "early", status=1).stderr
        host, node = re.findall(FINGERPRINT, run_on_node("pair").stdout)
        assert run_on_node("send", "hello", "--node", node).stdout == "hello\n"
        assert json.loads(run_on_node("demo", "--json").stdout)["host_fingerprint"] == host

        (second_host,) = re.findall(FINGERPRINT, run_on_node("pair", status=1, **other_home).stderr)
        assert json.loads(run_on_node("pair", "--allow", second_host, "--json").stdout)["peers"] == [
            host,
            second_host,
        ]
        assert re.findall(FINGERPRINT, run_on_node("pair", **other_home).stdout) == [second_host, node]
        assert "node has forgotten this host" in run_on_node("pair", "--forget", **other_home).stdout
        assert "no peer" in run_on_node("pair", "--revoke", second_host, status=1).stderr
        simulator.board.hold(0)
        run_on_node("pair", **other_home)
        simulator.board.release(0)
        assert run_on_node("pair", "--revoke", second_host).stdout.splitlines()[1:] == [
            f"  {host}  (this host)"
        ]
        assert "paired with others" in run_on_node("send", "late", status=1, **other_home).stderr
        eccsoc("pair", "--forget", "--node", node, **other_home)
        assert "none" in eccsoc("pair", "--forget", "--node", node, status=1, **other_home).stderr

        simulator.board.press((0, 3), seconds=10.5)
        assert json.loads(run_on_node("status", "--json").stdout)["key_changed"]
        assert "key has changed" in run_on_node("send", "hello", status=1).stderr
        run_on_node("pair", "--forget")
        assert node not in run_on_node("pair").stdout


@pytest.mark.parametrize("change", [["--add"], ["--forget"], ["--allow", "0" * 32], ["--revoke", "0" * 32]])
def test_pairing_change_requires_persistent_node(eccsoc, change):
    assert "--port or --state" in eccsoc("pair", *change, status=2).stderr


def test_status_simulates_either_app(eccsoc):
    assert [json.loads(eccsoc("status", "--json", *app).stdout)["app"] for app in ([], ["--app", "lab"])] == [
        "node",
        "lab",
    ]


def test_pairing_persists_only_with_state_directory(eccsoc, home, tmp_path):
    assert eccsoc("send", "hi").stdout == "hi\n"
    assert not home.exists()
    node = json.loads(eccsoc("pair", "--state", tmp_path, "--json").stdout)["node_fingerprint"]
    assert eccsoc("send", "--state", tmp_path, "--node", node, "again").stdout == "again\n"


def test_status_output(eccsoc, paired_options, lab_port):
    text = eccsoc("status", *paired_options).stdout
    for line in "design +x25519", "firmware +node 0", f"fingerprint +{FINGERPRINT}", "self-test +passed":
        assert re.search(f"^{line}", text, re.MULTILINE)
    for line in "noise source +healthy", r"damaged frames +\d", "known to this host +yes", "peers +1 of 16":
        assert re.search(f"^{line}", text, re.MULTILINE)
    lab = json.loads(eccsoc("status", "--json", "--port", lab_port).stdout)
    assert (lab["app"], lab["self_test_passed"], "fingerprint" in lab) == ("lab", True, False)


def test_send_reads_argument_file_or_stdin(eccsoc, program, paired_options, tmp_path):
    data = random.Random(0).randbytes(4096)
    (tmp_path / "request").write_bytes(data)
    for arguments, stdin_bytes in ([], data), (["-"], data), (["--file", tmp_path / "request"], b""):
        result = subprocess.run(
            [program, "send", *paired_options, *arguments], input=stdin_bytes, capture_output=True
        )
        assert (result.returncode, result.stdout) == (0, data), result.stderr
    assert eccsoc("send", *paired_options, "é [b]\x1b[2J").stdout == "é [b]\\x1b[2J\n"
    assert json.loads(eccsoc("send", *paired_options, "--json", "").stdout) == {"reply": "", "hex": ""}


@pytest.mark.parametrize(
    "arguments, status, cause",
    [
        (["send", "x" * 4097], 1, "4,096 bytes"),
        (["send", "--file", "/dev/zero"], 1, "4,096 bytes"),
        (["send", "--file", "absent"], 2, "absent"),
        (["send", "text", "--file", os.devnull], 2, "not both"),
        (["pair", "--allow", "12ab"], 2, "32 hex digits"),
        (["pair", "--forget", "--add"], 2, "only one"),
        (["status", "--state", "directory"], 2, "--port"),
    ],
    ids=["long", "unbounded", "absent", "both", "fingerprint", "two actions", "state"],
)
def test_invalid_arguments_are_rejected_before_port_opens(eccsoc, arguments, status, cause):
    assert cause in eccsoc(*arguments, "--port", "no-such-port", status=status).stderr
