"""`eccsoc bench`."""

import json

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

KEY = bytes(range(32))
PEER = X25519PrivateKey.from_private_bytes(KEY[::-1]).public_key()


def test_bench_binary_curves(eccsoc):
    small, large = json.loads(eccsoc("bench", "b163", "k233", "--json").stdout)
    assert small["handshake_cycles"] is None
    assert (
        large["handshake_cycles"] > large["keygen_cycles"] > large["ladder_cycles"] > small["ladder_cycles"]
    )


def test_bench_matches_rtl_cycle_counts(eccsoc, lab):
    (figures,) = json.loads(eccsoc("bench", "X25519", "--json").stdout)
    assert list(figures) == [
        "design",
        "curve",
        "partition",
        "keygen_cycles",
        "ecdh_cycles",
        "ladder_cycles",
        "cpu_ecdh_cycles",
        "handshake_cycles",
    ]
    lab.load_key(KEY).exchange(PEER.public_bytes_raw())
    assert (figures["ecdh_cycles"], figures["ladder_cycles"]) == (lab.last_cycles, lab.last_timing.ladder)
    assert figures["handshake_cycles"] > figures["keygen_cycles"]


def test_bench_wire_figures(eccsoc):
    figures, lab_only = json.loads(eccsoc("bench", "x25519", "b163", "--wire", "--json").stdout)
    # The sizes in docs/protocol.md.
    assert (figures["handshake_bytes"], figures["handshake_round_trips"]) == (46 + 110 + 79 + 30, 2)
    assert (figures["echo_16_bytes"], figures["echo_4096_bytes"]) == (2 * 46, 2 * (4112 + 18 * 14))
    assert figures["handshake_us_4mbaud"] == pytest.approx(662.5 + figures["handshake_cycles"] / 80)
    assert figures["echo_16_kb_s_1mbaud"] == pytest.approx(32_000 / (920 + figures["echo_16_cycles"] / 80))
    assert list(lab_only) == list(figures) and lab_only["handshake_bytes"] is None


def test_bench_labels_assumed_clock(eccsoc, lab_port):
    assert "Assumed clock, MHz" in eccsoc("bench", "--port", lab_port).stdout
