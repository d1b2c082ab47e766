"""The runtime's I²C driver, built natively and checked against the standard's timing."""

import ctypes
import itertools

import pytest

from eccsoc.soc.firmware_build.images import FIRMWARE_DIRECTORY

CPU_HZ = 80_000_000
SCL, SDA = 1, 2
FAKE_HAL = f"""
const unsigned timer_cpu_hz = {CPU_HZ};
unsigned now;
unsigned (*bus)(int pulled);
unsigned timer_get_cycles(void) {{ return now += 8; }}
void gpio_pull_i2c_low(unsigned lines) {{ bus(lines & 3); }}
unsigned gpio_read_i2c(void) {{ return bus(-1); }}
"""


@pytest.fixture(scope="module")
def runtime(compile_native, tmp_path_factory):
    hal = tmp_path_factory.mktemp("runtime") / "hal.c"
    hal.write_text(FAKE_HAL)
    return ctypes.CDLL(
        compile_native("runtime.so", "-shared", "-fPIC", hal, FIRMWARE_DIRECTORY / "runtime/i2c.c")
    )


class Bus:
    """Records the lines' levels. A device stretches each clock, and holds SDA low where `is_sda_low`."""

    def __init__(self, runtime, is_sda_low, stretch_us=0):
        self._runtime, self._is_sda_low, self._stretch_us = runtime, is_sda_low, stretch_us
        self._pulled_mask, self._released_us, self._clock_count = 0, -1e9, 0
        self.edges = [(-1e9, SCL | SDA)]

    def _update_lines(self, pulled_mask):
        now = ctypes.c_uint.in_dll(self._runtime, "now").value / CPU_HZ * 1e6
        if pulled_mask >= 0:
            self._clock_count += bool(pulled_mask & ~self._pulled_mask & SCL)
            self._released_us = now if self._pulled_mask & ~pulled_mask & SCL else self._released_us
            self._pulled_mask = pulled_mask
        is_stretching = now < self._released_us + self._stretch_us
        lines = ~(self._pulled_mask | SDA * self._is_sda_low(self._clock_count) | SCL * is_stretching) & 3
        if lines != self.edges[-1][1]:
            self.edges.append((now, lines))
        return lines

    def transfer(self, out, read_size):
        callback = ctypes.CFUNCTYPE(ctypes.c_uint, ctypes.c_int)(self._update_lines)
        ctypes.c_void_p.in_dll(self._runtime, "bus").value = ctypes.cast(callback, ctypes.c_void_p).value
        received = ctypes.create_string_buffer(read_size)
        sizes = ctypes.c_size_t(len(out)), ctypes.c_size_t(read_size)
        self._runtime.node_i2c.restype = ctypes.c_bool
        return received.raw if self._runtime.node_i2c(0x4B, out, sizes[0], received, sizes[1]) else None

    def decode_symbols(self):
        """Return S for each start, P for each stop, and SDA's level at each rising edge of SCL."""
        pairs = itertools.pairwise(lines for _, lines in self.edges)
        return "".join("SP"[new >> 1] if old & SCL else str(new >> 1) for old, new in pairs if new & SCL)


#: The acknowledgements of a write of one byte and of the read's address, and the zeros of the byte 0xf0.
SDA_LOW_CLOCKS = {9, 18, 28, 33, 34, 35, 36}


@pytest.mark.parametrize("stretch_us", [0, 300])
def test_write_and_read_meet_standard_mode_timing(runtime, stretch_us):
    bus = Bus(runtime, SDA_LOW_CLOCKS.__contains__, stretch_us)
    assert bus.transfer(b"\x0b", 1) == b"\xf0"
    assert bus.decode_symbols() == "S 10010110 0 00001011 0 1S 10010111 0 11110000 1 0P".replace(" ", "")
    clock = [next(run)[0] for _, run in itertools.groupby(bus.edges, lambda edge: edge[1] & SCL)]
    assert min(later - earlier for earlier, later in itertools.pairwise(clock)) >= 4.7
    assert min(later - earlier for earlier, later in zip(clock, clock[2:], strict=False)) >= 10
    assert min(b[0] - a[0] for a, b in itertools.pairwise(bus.edges) if a[1] & SCL) >= 4.7


def test_bus_clear_releases_device(runtime):
    assert (
        Bus(runtime, lambda clock: clock < 5 or clock - 5 in SDA_LOW_CLOCKS).transfer(b"\x0b", 1) == b"\xf0"
    )


def test_absent_device_and_stuck_line_fail(runtime):
    assert Bus(runtime, lambda _: False).transfer(b"\0", 1) is None
    assert Bus(runtime, lambda _: True).transfer(b"\0", 1) is None
    assert Bus(runtime, SDA_LOW_CLOCKS.__contains__, stretch_us=30_000).transfer(b"\x0b", 1) is None
