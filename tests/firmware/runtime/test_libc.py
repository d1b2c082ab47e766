"""An app's C library, on the simulated SoC, compared with the host's."""

import ctypes
import struct
from pathlib import Path

import pytest

from eccsoc import Node

HOST_LIBC = ctypes.CDLL(None)
TYPES = {"i": ctypes.c_int, "q": ctypes.c_longlong, "d": ctypes.c_double}


@pytest.fixture(scope="module")
def channel():
    with Node.simulated(app=Path(__file__).parent / "libc_app.c") as node, node.connect() as channel:
        yield channel


def run_case(channel, case, layout="q", value=0, text=""):
    return channel.request(case.encode() + struct.pack(f"<{layout}", value).ljust(8) + text.encode() + b"\0")


@pytest.mark.parametrize(
    ("layout", "value", "template"),
    [
        ("i", 3, "%1$.2d|%1$+d|%1$ d|%1$-5d|%1$05d|%1$#x|%1$#o|%1$8.3X"),
        ("i", -(2**31), "%d"),
        ("i", 300, "%hhu%%"),
        ("q", -(2**63), "%lld"),
        ("q", 2**40, "%#020llx"),
        ("d", 21.03, "%.1f"),
        ("d", -1e-7, "%12.3e"),
        ("d", 1234567.0, "%g"),
    ],
)
def test_snprintf_matches_host_libc(channel, layout, value, template):
    expected = ctypes.create_string_buffer(100)
    HOST_LIBC.snprintf(expected, 100, template.encode(), TYPES[layout](value))
    assert run_case(channel, layout, layout, value, template) == expected.value


def test_constructors_and_data_precede_app_start(channel):
    assert run_case(channel, "c") == b"42 5"


def test_math_library(channel):
    assert run_case(channel, "m", "d", 196.0) == b"14"


def test_errno_overlaps_no_variable(channel):
    assert run_case(channel, "e") == b"1 47"


def test_heap_is_bounded(channel):
    assert 8 <= int(run_case(channel, "h")) <= 10


def test_printf_and_node_log_write_log(channel):
    run_case(channel, "p", "i", 7)
    assert channel.log() == "printf +7\n" + "node_log 07".ljust(200) + "\n"
