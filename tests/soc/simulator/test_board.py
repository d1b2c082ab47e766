"""The app API on the simulated SoC, with the board's pins and the ADT7420 model."""

import os
import struct
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from eccsoc import BuildError, Node

APP = Path(__file__).with_name("api_app.c")
SENSOR_ADDRESS = 0x4B
STATUS, CONFIGURATION, HIGH_LIMIT, RESET = 0x02, 0x03, 0x04, 0x2F


class AppClient:
    """Makes calls through api_app.c."""

    def __init__(self, node):
        self.board, self.channel, self.pid = node.board, node.connect(), node.simulator.pid

    def read_state(self):
        now, ticks, buttons, switches, *presses = struct.unpack("<8I", self.channel.request(b"?"))
        return SimpleNamespace(now=now, ticks=ticks, buttons=buttons, switches=switches, presses=presses)

    def set_tick_period(self, period_ms):
        self.channel.request(bytes([ord("t"), period_ms // 10]))

    def transfer_i2c(self, *data, read_count=0, address=SENSOR_ADDRESS):
        reply = self.channel.request(bytes([ord("i"), address, read_count, *data]))
        return reply[1:] if reply[0] else None

    def measure_temperature(self, celsius):
        self.board.set_temperature(celsius)
        self.board.wait(0.25)
        return int.from_bytes(self.transfer_i2c(0, read_count=2))


@pytest.fixture(scope="module")
def client():
    with Node.simulated(app=APP) as node:
        yield AppClient(node)


@pytest.fixture
def sensor(client):
    client.board.set_temperature(25)
    client.transfer_i2c(RESET)
    client.board.wait(0.01)
    return client


def test_buttons_switches_and_leds(client):
    for index in range(4):
        client.board.hold(index)
        client.board.set_switch(3 - index, True)
        client.channel.request(bytes([ord("l"), 1 << index]))
        state = client.read_state()
        assert (state.buttons, state.switches, client.board.leds) == (
            1 << index & ~1,
            8 >> index,
            1 << index,
        )
        client.board.release(index)
        client.board.set_switch(3 - index, False)


def test_press_counts_once_except_reserved_button(client):
    client.board.wait(1)
    before = client.read_state().presses
    for button in 0, 1, 3, 3:
        client.board.press(button)
    assert [after - start for after, start in zip(client.read_state().presses, before, strict=True)] == [
        0,
        1,
        0,
        2,
    ]


def test_wait_delivers_ticks_until_period_is_zero(client):
    start = client.read_state().now
    client.set_tick_period(2500)
    # A tick may come a millisecond late, so the wait ends between two ticks.
    client.board.wait(601)
    state = client.read_state()
    assert 240 <= state.ticks <= (state.now - start) // 2500
    client.set_tick_period(0)
    client.board.wait(86_400)
    assert client.read_state().ticks == 0
    assert client.read_state().now - state.now >= 86_400_000


def test_idle_node_ticks_in_real_time(client):
    def get_cpu_time_s():
        user, system = Path(f"/proc/{client.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    start = time.monotonic()
    client.set_tick_period(100)
    cpu_time_s = get_cpu_time_s()
    time.sleep(1)
    cpu_time_s = get_cpu_time_s() - cpu_time_s
    ticks = client.read_state().ticks
    assert 1 <= ticks <= (time.monotonic() - start) / 0.1 + 1
    assert cpu_time_s < 0.02 * (ticks + 1)


def test_log_terminates_and_truncates_lines(client):
    client.channel.log()
    for text in b"plain", b"terminated\n", b"", b"x" * 300:
        client.channel.request(b"g" + text)
    assert client.channel.log() == f"plain\nterminated\n\n{'x' * 200}\n"


def test_send_unsolicited_message(client):
    assert client.channel.request(b"s") == b"\0"
    assert client.channel.request(b"sunsolicited") == b"\1"
    assert client.channel.receive() == b"unsolicited"


def test_memmove_overlaps_in_both_directions(client):
    assert client.channel.request(b"m\x05bcdefghijklmnopq") == b"\x05b\x05bcdehijmnopqpq"


def test_sensor_reset_values(sensor):
    defaults = {CONFIGURATION: "00", HIGH_LIMIT: "2000", 0x06: "0500", 0x08: "4980", 0x0A: "05", 0x0B: "cb"}
    assert {
        offset: sensor.transfer_i2c(offset, read_count=len(text) // 2).hex()
        for offset, text in defaults.items()
    } == defaults
    sensor.transfer_i2c(0x0B, 0)
    assert sensor.transfer_i2c(read_count=1) == sensor.transfer_i2c(read_count=1) == b"\xcb"


def test_sensor_acknowledges_only_its_address(sensor):
    assert [
        address for address in (0, 0x48, 0x4A, 0x4B, 0xCB) if sensor.transfer_i2c(address=address) == b""
    ] == [0x4B]


def test_sensor_13_and_16_bit_codes(sensor):
    codes = {-40: 0x1D80, -25: 0x1E70, -0.0625: 0x1FFF, 0: 0, 0.0625: 1, 25: 0x190, 125: 0x7D0, 150: 0x960}
    assert {celsius: sensor.measure_temperature(celsius) / 8 for celsius in codes} == codes
    assert sensor.measure_temperature(25 + 7 / 128) == 0x0C80
    sensor.transfer_i2c(CONFIGURATION, 0x80)
    assert sensor.measure_temperature(25 + 7 / 128) == 0x0C87


def test_sensor_one_shot_mode(sensor):
    sensor.board.set_temperature(30)
    sensor.transfer_i2c(CONFIGURATION, 0x20)
    sensor.board.wait(0.25)
    assert sensor.transfer_i2c(STATUS, read_count=1) == b"\x00"
    assert sensor.transfer_i2c(CONFIGURATION, read_count=1) == b"\x60"
    assert sensor.measure_temperature(40) == 30 * 128
    assert sensor.transfer_i2c(STATUS, read_count=1) == b"\x80"


def test_sensor_limit_hysteresis(sensor):
    sensor.transfer_i2c(HIGH_LIMIT, *(30 * 128).to_bytes(2))
    sensor.transfer_i2c(CONFIGURATION, 0x10)
    assert [sensor.measure_temperature(celsius) & 7 for celsius in (29, 31, 26, 24, 9, 148)] == [
        0,
        2,
        2,
        0,
        1,
        6,
    ]


def test_invalid_arguments(client):
    with pytest.raises(ValueError, match="from 0 to 3, not 4"):
        client.board.press(4)
    with pytest.raises(ValueError, match="from -40 to 150"):
        client.board.set_temperature(float("nan"))
    with pytest.raises(ValueError, match="from 0 to 86,400"):
        client.board.press(1, seconds=-1)
    assert client.read_state().buttons == 0


def test_closed_simulator_error():
    with Node.simulated(app=APP) as node:
        pass
    with pytest.raises(BuildError, match="has ended"):
        node.board.press(1)
