"""The board's top level: its Verilog, and its simulation with the serial UART at the real baud rate."""

import re
import shutil
import struct
import time
from contextlib import contextmanager
from pathlib import Path

import pyosys
import pytest
import serial
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from eccsoc import Lab, Node
from eccsoc.boards.catalog import BOARDS
from eccsoc.boards.project import generate_project
from eccsoc.boards.rom import write_image
from eccsoc.gateware.presets import get_preset
from eccsoc.protocol.frames import Decoder, Frame
from eccsoc.protocol.wire import MessageType
from eccsoc.soc.clocks import BAUD
from eccsoc.soc.firmware_build.images import build_firmware
from eccsoc.soc.simulator.build import compile_simulator
from eccsoc.soc.simulator.process import Harness

DESIGN = get_preset("x25519")
CELL_MODELS = Path(pyosys.__file__).parent / "share/xilinx/cells_sim.v"
SERIAL_UART_MODEL = Path(__file__).parents[1] / "soc/simulator/serial_pins/uart.h"
TIMEOUT_S = 300


@contextmanager
def simulate_board(app, directory):
    project = generate_project(DESIGN, BOARDS["arty-a7-35"], BAUD)
    for image in project.glob("*.init"):
        shutil.copy(image, directory)
    write_image(directory, build_firmware(DESIGN, app).words)
    sources = {source.name: source for source in sorted(project.glob("*.v"))}
    del sources["noise_source.v"]
    testbench = Path(__file__).with_name("arty_testbench.v")
    model = compile_simulator([testbench, CELL_MODELS, *sources.values(), SERIAL_UART_MODEL])
    with Harness(model, core_mhz=DESIGN.clock_mhz, cwd=directory) as harness:
        yield harness


def wait_for_leds(directory, pattern):
    """Wait until the status LEDs, in the order fault, connected, busy and alive, match `pattern`."""
    deadline = time.monotonic() + TIMEOUT_S
    while not re.fullmatch(pattern, (directory / "leds").read_text().split()[-1]):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_verilog_is_identical_for_both_boards():
    small, large = (generate_project(DESIGN, board, BAUD) / "eccsoc.v" for board in BOARDS.values())
    assert small.read_text() == large.read_text()
    assert "sha1" not in small.read_text()


def test_plls_generate_cpu_and_accelerator_clocks():
    top = (generate_project(DESIGN, BOARDS["arty-a7-35"], BAUD) / "eccsoc.v").read_text()
    setting = r"\.{} *\(\d+'d(\d+)\)"
    names = "CLKFBOUT_MULT", "DIVCLK_DIVIDE", "CLKOUT0_DIVIDE"
    plls = zip(*(map(int, re.findall(setting.format(name), top)) for name in names), strict=True)
    frequencies_mhz = [
        100 * multiplier / input_divider / output_divider
        for multiplier, input_divider, output_divider in plls
    ]
    assert frequencies_mhz == pytest.approx([80, DESIGN.clock_mhz], rel=1e-3)


@pytest.mark.slow
def test_status_leds_follow_handshake_and_reset_button(tmp_path):
    with simulate_board("node", tmp_path) as arty, Node.open(arty.port, timeout=TIMEOUT_S) as node:
        wait_for_leds(tmp_path, "00.1")
        with node.pair() as channel:
            assert channel.request(b"over two wires") == b"over two wires"
            wait_for_leds(tmp_path, "0111")
        (tmp_path / "press").touch()
        wait_for_leds(tmp_path, "0000")
        (tmp_path / "press").unlink()
        with node.connect() as new_channel:
            assert new_channel.node_key == channel.node_key


@pytest.mark.slow
def test_app_accesses_pins_and_pmod(tmp_path):
    app = Path(__file__).parents[1] / "soc/simulator/api_app.c"
    with (
        simulate_board(app, tmp_path) as arty,
        Node.open(arty.port, timeout=TIMEOUT_S) as node,
        node.pair() as channel,
    ):
        assert channel.request(b"i\x4b\x01\x0b") == b"\x01\xcb"
        channel.request(b"l\x05")
        arty.board.hold(2)
        arty.board.set_switch(3, True)
        assert arty.board.leds == 5
        assert struct.unpack("<8I", channel.request(b"?"))[2:4] == (4, 8)


@pytest.mark.slow
def test_uart_receives_back_to_back_frames_during_ecdh(tmp_path):
    key, peer = X25519PrivateKey.from_private_bytes(scalar := bytes(range(32))), bytes(range(32, 64))
    secret = key.exchange(X25519PublicKey.from_public_bytes(peer))
    requests = [Frame(MessageType.LOAD, 1, b"\0" + scalar)]
    requests += [Frame(MessageType.ECDH, nonce, b"\0\0" + peer) for nonce in range(2, 22)]
    with simulate_board("lab", tmp_path) as arty:
        port = arty.port
        Lab.open(port, timeout=TIMEOUT_S).close()
        replies, decoder = {}, Decoder()
        with serial.Serial(port, timeout=TIMEOUT_S) as serial_port:
            serial_port.write(b"".join(request.encode() for request in requests))
            while requests[-1].nonce not in replies:
                received = serial_port.read(1)
                assert received
                replies |= {frame.nonce: frame.payload for frame in decoder.feed(received) if frame}
        assert [replies[request.nonce][-32:] for request in requests[1:]] == [secret] * 20
        with Lab.open(port, timeout=TIMEOUT_S) as lab:
            assert (lab.info.overruns, lab.info.damaged_frames) == (0, 0)
