"""Measures a design's cycle counts on its running RTL, and labels the figures that `bench` reports."""

import os
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from ..device.lab import Lab
from ..device.node import Node
from ..protocol.link import BITS_PER_BYTE
from ..protocol.wire import MAX_PLAINTEXT_BYTES
from .reports.tables import AREA_LABELS

#: The fields of `eccsoc bench --json`. A field that does not apply is None.
Figures = dict[str, Any]

BAUD_RATES_MBAUD = (1, 4)
MESSAGE_SIZES = (16, MAX_PLAINTEXT_BYTES)

LABELS = {
    "curve": "Curve",
    "partition": "Partition",
    "keygen_cycles": "Key generation, cycles",
    "ecdh_cycles": "ECDH, cycles",
    "ladder_cycles": "Ladder to affine point, cycles",
    "cpu_ecdh_cycles": "ECDH with its driver, CPU cycles",
    "handshake_cycles": "Noise XX handshake, CPU cycles",
    "handshake_bytes": "  bytes on the wire",
    "handshake_round_trips": "  round trips",
    "handshake_us_1mbaud": "  at 1 Mbaud, µs",
    "handshake_us_4mbaud": "  at 4 Mbaud, µs",
    "echo_16_cycles": "Encrypted echo of 16 bytes, CPU cycles",
    "echo_16_bytes": "  bytes on the wire",
    "echo_16_kb_s_1mbaud": "  at 1 Mbaud, kB/s",
    "echo_16_kb_s_4mbaud": "  at 4 Mbaud, kB/s",
    "echo_4096_cycles": "Encrypted echo of 4,096 bytes, CPU cycles",
    "echo_4096_bytes": "  bytes on the wire",
    "echo_4096_kb_s_1mbaud": "  at 1 Mbaud, kB/s",
    "echo_4096_kb_s_4mbaud": "  at 4 Mbaud, kB/s",
    **AREA_LABELS,
    "fmax_mhz": "Routed clock, MHz",
    "ecdh_us": "ECDH at the routed clock, µs",
    "clock_mhz": "Assumed clock, MHz",
    "assumed_us": "ECDH at the assumed clock, µs",
}
WIRE_FIELDS = [key for key in LABELS if key.startswith(("handshake_", "echo_"))]


def measure_lab_cycles(lab: Lab, around_exchange: AbstractContextManager[None] | None = None) -> Figures:
    """Return the cycle counts of one key generation and one exchange on `lab`.

    The exchange runs inside the context `around_exchange`, if there is one.
    """
    with lab.generate_key() as key:
        keygen = lab.last_timing
        peer = key.public_key()
        with around_exchange or nullcontext():
            key.exchange(peer)
        ecdh = lab.last_timing
    assert keygen and ecdh
    command_cycles = {
        "keygen_cycles": keygen.accelerator,
        "ecdh_cycles": ecdh.accelerator,
        # Papers count a complete point multiplication. An exchange does not recover y, and a fixed-base table
        # replaces the ladder, so use the larger count.
        "ladder_cycles": max(keygen.ladder, ecdh.ladder),
    }
    return {
        "design": lab.info.design,
        "curve": lab.info.curve,
        "partition": lab.info.partition,
        # If the CPU runs the ladder, no accelerator command is a point multiplication.
        **(command_cycles if ecdh.ladder else dict.fromkeys(command_cycles)),
        "cpu_ecdh_cycles": ecdh.cpu,
    }


def measure_handshake_cycles(node: Node) -> int:
    with node.connect():
        return node.session().handshake_cycles


def measure_wire_figures(node: Node) -> Figures:
    """Return the traffic, CPU cycles and estimated times of a handshake and two echoes on `node`.

    A time is the transmission time plus the computation time, with no overlap. It excludes the host's
    computation and the USB bridge's latency. Throughput counts the plaintext of both directions.
    """

    def estimate_time_us(wire_bytes: int, cycles: int, mbaud: int) -> float:
        return wire_bytes * BITS_PER_BYTE / mbaud + 1e6 * cycles / node.info.cpu_hz

    start_traffic = node.traffic
    with node.connect() as channel:
        round_trip_count, wire_bytes = (
            end - start for end, start in zip(node.traffic, start_traffic, strict=True)
        )
        cycles = node.session().handshake_cycles
        figures: Figures = {
            "handshake_cycles": cycles,
            "handshake_bytes": wire_bytes,
            "handshake_round_trips": round_trip_count,
        }
        figures |= {
            f"handshake_us_{mbaud}mbaud": estimate_time_us(wire_bytes, cycles, mbaud)
            for mbaud in BAUD_RATES_MBAUD
        }
        for length in MESSAGE_SIZES:
            start_traffic = node.traffic
            plaintext_bytes = length + len(channel.request(os.urandom(length)))
            wire_bytes = node.traffic.wire_bytes - start_traffic.wire_bytes
            cycles = node.session().exchange_cycles
            figures |= {f"echo_{length}_bytes": wire_bytes, f"echo_{length}_cycles": cycles}
            for mbaud in BAUD_RATES_MBAUD:
                figures[f"echo_{length}_kb_s_{mbaud}mbaud"] = (
                    1e3 * plaintext_bytes / estimate_time_us(wire_bytes, cycles, mbaud)
                )
    return figures
