"""The ATM example in normal use, and with an attacker on the link between the terminal and the bank."""

import runpy
import signal
import struct
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
import serial

from eccsoc import KeyChanged, Node, NotPaired
from eccsoc.device.base import SIMULATOR_TIMEOUT
from eccsoc.gateware.presets import get_preset
from eccsoc.protocol.frames import Decoder
from eccsoc.protocol.wire import MESSAGE_ID_BYTES, REPLY_FLAG, MessageType
from eccsoc.soc.simulator.process import Simulator

WAITING, CASH, REJECTED = 2, 4, 8


@pytest.fixture
def atm(examples):
    return SimpleNamespace(**runpy.run_path(examples / "atm/bank.py"))


@pytest.fixture
def simulator(examples):
    with Simulator(get_preset("x25519"), examples / "atm") as simulator:
        yield simulator


@pytest.fixture
def paired_node(simulator):
    """The simulator to which the fake serial link connects."""
    return simulator


@pytest.fixture
def connection(serial_proxy):
    with Node.open(serial_proxy.port, timeout=SIMULATOR_TIMEOUT) as node, node.pair() as channel:
        yield node, channel


def test_script_in_simulator(run_script):
    assert run_script("atm/bank.py").stdout.splitlines()[1:] == [
        "card 0 asks for 100: paid, balance 150",
        "card 0 asks for 200: too little money",
        "card 1 asks for 50: wrong pin",
        "card 1 asks for 50: paid, balance 10",
    ]


def test_script_on_port(atm, simulator, examples, eccsoc):
    atm.simulate_customer(simulator, 0, 20, "1231")
    assert simulator.board.leds == REJECTED
    eccsoc("pair", "--port", simulator.port)
    command = [sys.executable, examples / "atm/bank.py", "--port", simulator.port]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as bank:
        try:
            assert "authenticated" in bank.stdout.readline()
            atm.simulate_customer(simulator, 0, 200, "1231")
            assert bank.stdout.readline() == "card 0 asks for 200: paid, balance 50\n"
            assert simulator.board.leds == CASH
        finally:
            bank.send_signal(signal.SIGINT)
    assert bank.returncode == 0


def test_rejection_and_late_response_keep_balance(atm, simulator, connection):
    (_, channel), bank = connection, atm.Bank()

    def withdraw(card, pin, delay_s=0):
        atm.simulate_customer(simulator, card, 20, pin)
        assert simulator.board.leds == WAITING
        simulator.board.wait(delay_s)
        return bank.handle_withdrawal(channel, channel.receive()).partition(": ")[2]

    assert withdraw(0, "1231", delay_s=10) == "the terminal had given up, balance 250"
    assert withdraw(3, "1231") == "unknown card"
    assert [withdraw(1, pin) for pin in ("1111", "2222", "3333", "3322")] == [
        *["wrong pin"] * 3,
        "card blocked",
    ]
    assert simulator.board.leds == REJECTED
    assert [account.balance for account in bank.accounts.values()] == [250, 60]
    assert "dispensed" not in channel.log()


def test_unauthenticated_replies_do_not_depend_on_outcome(atm, simulator, connection):
    (node, channel), public_statistics, encrypted_cycles = connection, set(), set()
    for outcome, balance in (
        (atm.Outcome.WRONG_PIN, 5),
        (atm.Outcome.APPROVED, 5),
        (atm.Outcome.APPROVED, 123456),
    ):
        atm.simulate_customer(simulator, 0, 20, "1231")
        channel.request(channel.receive()[:8] + struct.pack("<II", outcome, balance))
        statistics, session = channel.get_statistics(), node.session()
        encrypted_cycles.add(statistics.session.exchange_cycles)
        assert statistics.stack_used > 0 < statistics.session.handshake_cycles
        public_statistics.add((replace(session, exchanges=0), replace(node.state(), milliseconds=0)))
    assert (len(encrypted_cycles), len(public_statistics)) == (3, 1)
    # The application's use of the caches would show in the next handshake's cycles.
    assert (session.cpu_cycles, node.state().stack_used) == ((0, 0, 0, 0), 0)


def test_each_side_rejects_impostor(simulator, examples, tmp_path):
    port = tmp_path / "the bank's port"
    port.symlink_to(simulator.port)
    with Node.open(port, timeout=SIMULATOR_TIMEOUT) as bank:
        bank.pair()
    with (
        Node.open(port, home=tmp_path / "thief", timeout=SIMULATOR_TIMEOUT) as impostor,
        pytest.raises(NotPaired),
    ):
        impostor.pair()
    with Simulator(get_preset("x25519"), examples / "atm") as other:
        port.unlink()
        port.symlink_to(other.port)
        with Node.open(port, timeout=SIMULATOR_TIMEOUT) as bank, pytest.raises(KeyChanged):
            bank.connect()


def test_withdrawal_cannot_be_read_or_replayed(atm, simulator, serial_proxy, connection):
    (node, channel), bank, sent, received = connection, atm.Bank(), [], []
    serial_proxy.to_device = lambda data: sent.append(data) or data
    serial_proxy.to_host = lambda data: received.append(data) or data
    atm.simulate_customer(simulator, 0, 100, "1231")
    request = channel.receive()
    assert request.endswith(b"1231")
    assert bank.handle_withdrawal(channel, request).endswith("paid, balance 150")
    captured_payloads = b"".join(frame.payload for frame in Decoder().feed(b"".join(sent + received)))
    for secret in b"1231", request[:4], (150).to_bytes(4, "little"):
        assert secret not in captured_payloads

    recording = b"".join(sent)
    for new_session in False, True:
        channel = node.connect() if new_session else channel
        simulator.board.wait(10)
        atm.simulate_customer(simulator, 0, 100, "1231")
        with serial.Serial(simulator.port) as port:
            port.write(recording)
        assert channel.log().count("dispensed") == 1
        assert simulator.board.leds == WAITING


@pytest.mark.parametrize(
    ("direction", "message_type"),
    [("to_device", MessageType.DATA), ("to_host", MessageType.FETCH | REPLY_FLAG)],
)
def test_altered_amount_is_rejected(atm, simulator, serial_proxy, connection, direction, message_type):
    (_, channel), bank, altered = connection, atm.Bank(), []

    def alter_once(data):
        (frame,) = Decoder().feed(data)
        if frame.type != message_type or altered:
            return data
        # Under a stream cipher, this turns the amount from 20 to 200. The frame gets a new checksum.
        payload = bytearray(frame.payload)
        payload[2 if message_type == MessageType.DATA else MESSAGE_ID_BYTES + 2] ^= 20 ^ 200
        altered.append(bytes(payload))
        return replace(frame, payload=altered[0]).encode()

    setattr(serial_proxy, direction, alter_once)
    atm.simulate_customer(simulator, 0, 20, "1231")
    assert bank.handle_withdrawal(channel, channel.receive()) == "card 0 asks for 20: paid, balance 230"
    assert altered
    assert channel.log() == "dispensed 20; the balance is 230\n"
