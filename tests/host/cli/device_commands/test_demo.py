"""`eccsoc demo`."""

import json


def test_demo_output(eccsoc):
    text = eccsoc("demo").stdout
    for phrase in "e, ee, s, es", "host fingerprint", "node fingerprint", "at 100 MHz", "simulated":
        assert phrase in text
    assert text.count("'Hello, node!'") == 2
    assert max(map(len, text.splitlines())) <= 80


def test_demo_json_without_tools(eccsoc, node_port):
    record = json.loads(eccsoc("demo", "--json", "--port", node_port, PATH="").stdout)
    assert [len(message) // 2 for message in record["handshake"]] == [32, 96, 64]
    assert record["reply"] == record["request"]
    assert sum(step["cpu_cycles"] for step in record["steps"]) == record["handshake_cycles"]


def test_demo_on_ascii_terminal(eccsoc, node_port):
    assert "at 100 MHz" in eccsoc("demo", "--port", node_port, PYTHONIOENCODING="ascii").stdout


def test_demo_rejects_163_bit_curve_before_build(eccsoc, tmp_path):
    assert "80-bit" in eccsoc("demo", "--design", "k163", status=1, ECCSOC_CACHE=str(tmp_path)).stderr
    assert not list(tmp_path.iterdir())


def test_demo_binary_curve(eccsoc):
    assert "Noise_XX_sect233k1_ChaChaPoly_BLAKE2s" in eccsoc("demo", "--design", "k233").stdout
