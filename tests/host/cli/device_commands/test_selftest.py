import json
import random
import re
from contextlib import nullcontext

import pytest
from click.testing import CliRunner

from eccsoc import HandshakeError, Lab, LinkError
from eccsoc.analysis.known_answers import get_known_answers
from eccsoc.analysis.selftest import check_lab
from eccsoc.cli import main
from eccsoc.device.base import SIMULATOR_TIMEOUT
from eccsoc.device.lab import Key
from eccsoc.device.node import AnyAppDevice
from eccsoc.gateware.curves.registry import KNOWN_CURVES
from eccsoc.gateware.presets import get_preset
from eccsoc.protocol.handshake import NoiseSession
from eccsoc.soc.simulator import process as simulator
from eccsoc.soc.simulator.process import Simulator

from ....hardware_faults import HardwareFault

DESIGN = get_preset("x25519")
QUICK_OPTIONS = "--count", "2", "--samples", "10000"
#: Inverts bit 3 of one DSP's product on every `period`th change of that product. The file has the period.
MULTIPLIER_FAULT = r"""
  integer period, period_file, scanned_count, change_count = 0;
  reg [15:0] last_product = 0;
  wire [15:0] product = \g<product>;
  initial begin
    period_file = $fopen("fault_period", "r");
    scanned_count = $fscanf(period_file, "%d", period);
    if (scanned_count != 1) $finish;
  end
  always @(posedge \g<clock>) begin
    last_product <= product;
    if (product != last_product) change_count <= change_count + 1;
  end
  wire is_faulty = product != last_product && change_count % period == period - 1;
  assign \g<target> = (\g<product>) ^ $signed({1'b0, is_faulty, 3'b0});
"""


@pytest.fixture(autouse=True)
def _use_simulator_timeout(monkeypatch):
    monkeypatch.setattr("eccsoc.device.base.BOARD_TIMEOUT", SIMULATOR_TIMEOUT)


def run_selftest(*arguments, status=0):
    result = CliRunner().invoke(main, ["selftest", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def get_checks(port, *, status=0, options=QUICK_OPTIONS):
    report = json.loads(run_selftest("--port", port, "--json", *options, status=status).stdout)
    assert report["passed"] == (status == 0) and report["simulated"]
    return {check["name"]: check for check in report["checks"]}


def get_failed_names(checks):
    return {name for name, check in checks.items() if check["status"] == "failed"}


def read_state(port):
    with AnyAppDevice.open(port) as node:
        return node.state()


def assert_no_key_material(text):
    assert not re.search(r"[0-9a-f]{16}|([0-9a-f]{4} ){3}", text, re.IGNORECASE)


def test_lab_passes(lab_port, home):
    report = run_selftest("--port", lab_port, *QUICK_OPTIONS).stdout
    assert report.startswith("eccsoc selftest: passed\n") and "a simulator" in report
    for row in "known answers +5 of 5", "random exchanges +2 of 2", "raw samples +10,000 ", "lag estimate":
        assert re.search(f"^passed +{row}", report, re.MULTILINE)
    assert_no_key_material(report)
    assert not home.exists()


def test_new_node_passes_as_guest_and_stays_unpaired(node_port, home):
    checks = get_checks(node_port)
    assert checks["guest handshakes"]["detail"] == "2 of 2"
    assert read_state(node_port).peers == 0 and not home.exists()
    assert_no_key_material(json.dumps(checks))


def test_paired_node_passes_and_store_is_unchanged(paired_node, monkeypatch, tmp_path):
    monkeypatch.setenv("ECCSOC_HOME", str(paired_node.home))
    stored, peer_count = (paired_node.home / "pairings.json").read_bytes(), read_state(paired_node.port).peers
    # An ordinary connection would record this new name of the port.
    (other_port := tmp_path / "port").symlink_to(paired_node.port)
    report = run_selftest("--port", other_port, *QUICK_OPTIONS).stdout
    assert re.search("passed +paired handshakes +2 of 2", report)
    assert (paired_node.home / "pairings.json").read_bytes() == stored
    assert read_state(paired_node.port).peers == peer_count
    assert_no_key_material(report)


def test_node_of_other_host_does_not_pass(paired_node, home):
    handshakes = get_checks(paired_node.port, status=1)["guest handshakes"]
    assert handshakes["status"] == "skipped" and "paired host" in handshakes["detail"]
    assert not home.exists()


def test_other_fingerprint_is_rejected(node_port):
    assert "not 0000" in run_selftest("--port", node_port, "--node", "0" * 32, status=1).stderr


@pytest.mark.parametrize("option", ["--count", "--samples"])
def test_zero_count_is_usage_error(option):
    assert option in run_selftest(option, 0, status=2).stderr


@pytest.mark.parametrize(
    "app, fault, name",
    [
        ("lab", HardwareFault.STUCK_DATA_LINE, "power-on self-test"),
        ("lab", HardwareFault.STUCK_ENTROPY_SOURCE, "entropy source"),
        ("node", HardwareFault.STUCK_DATA_LINE, "power-on self-test"),
        ("node", HardwareFault.MISSING_FLASH, "storage"),
    ],
)
def test_hardware_fault_is_named(app, fault, name):
    with Simulator(DESIGN, app, instrument=fault) as device:
        checks = get_checks(device.port, status=1)
    assert name in get_failed_names(checks)
    assert checks["random exchanges" if app == "lab" else "handshakes"]["status"] == "skipped"


def test_wrong_secret_fails_without_disclosing_it(lab_port, monkeypatch):
    exchange = Key.exchange
    monkeypatch.setattr(Key, "exchange", lambda *arguments: exchange(*arguments)[::-1])
    checks = get_checks(lab_port, status=1)
    assert get_failed_names(checks) == {"known answers", "random exchanges"}
    assert checks["random exchanges"]["failures"] == {"the device's shared secret differs from the host's": 2}


def test_repeated_key_and_periodic_samples_fail(lab_port, monkeypatch):
    period = bytes(random.Random(0).choices((0, 1), k=100))
    monkeypatch.setattr(Lab, "generate_key", lambda lab: lab.load_key(bytes(32)))
    monkeypatch.setattr(Lab, "noise_samples", lambda lab, count: period * (count // 100))
    checks = get_checks(lab_port, status=1)
    assert get_failed_names(checks) == {"random exchanges", "lag estimate"}
    assert checks["random exchanges"]["failures"] == {"the device generated the same key twice": 1}


def test_retried_handshake_fails(node_port, monkeypatch):
    read, errors = NoiseSession.read, [HandshakeError("not authentic")]

    def fail_once(noise, message):
        if errors:
            raise errors.pop()
        return read(noise, message)

    monkeypatch.setattr(NoiseSession, "read", fail_once)
    failures = get_checks(node_port, status=1)["guest handshakes"]["failures"]
    assert failures == {"the handshake succeeded only on a retry": 1}


def test_lost_link_keeps_earlier_results(lab_port, monkeypatch):
    def raise_timeout(lab):
        raise LinkError("no response")

    monkeypatch.setattr(Lab, "generate_key", raise_timeout)
    checks = get_checks(lab_port, status=1)
    assert checks["known answers"]["status"] == "passed"
    assert checks["remaining checks"]["detail"] == "no response"


@pytest.mark.parametrize("curve_name", KNOWN_CURVES)
def test_every_curve_has_known_answers(curve_name):
    assert len(get_known_answers(curve_name)) >= 4


@pytest.mark.slow
@pytest.mark.parametrize("design, partition", [("b163", "dedicated"), ("k233", "native")])
def test_binary_curve_passes(open_lab, design, partition):
    with open_lab(design, partition) as lab:
        results = check_lab(lab, 5, 10_000, lambda *_: nullcontext(lambda amount: None))
        statuses = {result.name: result.status for result in results}
    assert statuses["known answers"] == statuses["random exchanges"] == "passed"


@pytest.mark.slow
@pytest.mark.parametrize(
    "app, row", [("lab", "exchanges +1,000 of 1,000"), ("node", "handshakes +100 of 100")]
)
def test_default_counts_pass(eccsoc, app, row):
    assert re.search(row, eccsoc("selftest", "--app", app).stdout)


@pytest.fixture
def start_with_broken_multiplier(tmp_path, monkeypatch):
    def inject_fault(source):
        if source.name != "accelerator.v":
            return source
        text, count = re.subn(
            r"(?s)(?P<head>^module \S+\.multiplier .*?input (?P<clock>\w*clk);.*?)"
            r"  assign (?P<target>\S+ ) = (?P<product>\$signed\(\S+ ?\) \* \$signed\(\S+ ?\));",
            r"\g<head>" + MULTIPLIER_FAULT,
            source.read_text(),
            count=1,
            flags=re.MULTILINE,
        )
        assert count == 1
        (tmp_path / source.name).write_text(text)
        return tmp_path / source.name

    sources = [*map(inject_fault, simulator.get_testbench_sources(DESIGN))]
    monkeypatch.setattr(simulator, "get_testbench_sources", lambda design: sources)
    monkeypatch.chdir(tmp_path)

    def start_simulator(app, period):
        (tmp_path / "fault_period").write_text(str(period))
        return Simulator(DESIGN, app)

    return start_simulator


@pytest.mark.slow
def test_permanent_multiplier_fault_fails(start_with_broken_multiplier):
    with start_with_broken_multiplier("lab", period=1) as device:
        assert "power-on self-test" in get_failed_names(get_checks(device.port, status=1))


@pytest.mark.slow
@pytest.mark.parametrize("app, name", [("lab", "random exchanges"), ("node", "accelerator faults")])
def test_intermittent_multiplier_fault_fails(start_with_broken_multiplier, app, name):
    with start_with_broken_multiplier(app, period=40_009) as device:
        checks = get_checks(device.port, status=1, options=("--count", 20, "--samples", 10_000))
    assert checks["power-on self-test"]["status"] == "passed"
    assert name in get_failed_names(checks)
    assert_no_key_material(json.dumps(checks))
