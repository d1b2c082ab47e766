"""Searches the node's memory for each secret whose lifetime has ended.

The native program exposes its variables. The simulator exposes all the SoC's state: its RAM with the stack,
the CPU's registers and the ARX unit.
"""

import random
import re
import subprocess
from array import array
from pathlib import Path

import pytest
from noise.state import SymmetricState

from eccsoc import HandshakeError, Node
from eccsoc.gateware.presets import get_preset
from eccsoc.protocol.fingerprints import fingerprint
from eccsoc.protocol.frames import Frame
from eccsoc.protocol.handshake import X25519_PROTOCOL, NoiseSession
from eccsoc.protocol.wire import REPLY_FLAG, MessageType

ERASE_BUTTONS = 0b1001
#: The word that fills the stack beyond its high-water mark.
STACK_PAINT = (0x5A17C3E9).to_bytes(4, "little")
PLAINTEXTS = {name: random.Random(name).randbytes(300) for name in ("request", "reply", "message", "log")}


def read_variables(serial_link):
    """Return the program's .data, and the .bss that follows it."""
    process = serial_link.app.process
    mappings = read_mappings(process.pid)
    index = next(index for index, (*_, name) in enumerate(mappings) if name == str(process.args))
    return read_memory(process.pid, mappings[index : index + 2])


def read_mappings(pid):
    """Return the start, the end and the name of each writable mapping."""
    rows = re.findall(r"^(\w+)-(\w+) rw-p \S+ \S+ \S+ *(.*)$", Path(f"/proc/{pid}/maps").read_text(), re.M)
    return [(int(start, 16), int(end, 16), name) for start, end, name in rows]


def read_memory(pid, mappings):
    with Path(f"/proc/{pid}/mem").open("rb", buffering=0) as memory:
        return b"".join((memory.seek(start), memory.read(end - start))[1] for start, end, _ in mappings)


def find_secrets(serial_link, secrets):
    """Return the names of the secrets of which 8 consecutive bytes are in the program's variables."""
    memory = read_variables(serial_link)
    return {
        name
        for name, secret in secrets.items()
        if any(secret[offset : offset + 8] in memory for offset in range(0, len(secret) - 7, 8))
    }


@pytest.fixture
def keys(monkeypatch):
    """The secrets of the host's handshakes by name, which are the node's too."""
    keys, mix_key, split = {}, SymmetricState.mix_key, SymmetricState.split

    def record_mix_key(state, shared_secret):
        mix_key(state, shared_secret)
        index = len(keys)
        keys.update(
            {f"dh {index}": shared_secret, f"ck {index}": state.ck, f"k {index}": state.cipher_state.k}
        )

    def record_split(state):
        ciphers = split(state)
        keys.update({f"session {len(keys) + index}": cipher.k for index, cipher in enumerate(ciphers)})
        return ciphers

    monkeypatch.setattr(SymmetricState, "mix_key", record_mix_key)
    monkeypatch.setattr(SymmetricState, "split", record_split)
    return keys


def erase_node(serial_link):
    serial_link.set_buttons(ERASE_BUTTONS), serial_link.sleep(10.1), serial_link.set_buttons(0)


@pytest.mark.parametrize("role", ["connect", "accept"])
def test_handshake_leaves_only_session_keys(serial_link, keys, role):
    host = serial_link.create_host()
    host.pair()
    getattr(host, role)()
    assert find_secrets(serial_link, keys) == set(list(keys)[-2:])


def test_padded_secret_is_wiped_on_binary_curve(compile_driver):
    program = compile_driver(
        get_preset("b233"),
        "-ffunction-sections",
        "-Wl,--gc-sections",
        Path(__file__).with_name("padded_secret.c"),
    )
    during_hmac, after_hmac = map(bytes.fromhex, subprocess.check_output(program, text=True).split())
    assert (during_hmac, after_hmac) == (bytes(31) + b"\xa5" * 30, bytes(61))


@pytest.mark.parametrize("end_event", ["forged", "idle"])
def test_unfinished_handshake_is_wiped(serial_link, keys, end_event):
    noise = NoiseSession(X25519_PROTOCOL, initiator=True)
    noise.read(serial_link.app.request(MessageType.HELLO, noise.write(), 7))
    assert find_secrets(serial_link, keys) == {"ck 3", "k 3"}
    if end_event == "idle":
        serial_link.sleep(3600)
    else:
        serial_link.app.send(Frame(MessageType.FINISH, 7, bytes(64)))
    assert find_secrets(serial_link, keys) == set()


@pytest.mark.parametrize(
    "role, end_event",
    [
        *((role, end_event) for role in ("connect", "accept") for end_event in ("close", "idle", "erase")),
        ("connect", "revoke"),
    ],
)
def test_session_end_wipes_keys(serial_link, keys, role, end_event):
    host = serial_link.create_host()
    host.pair()
    endpoint = getattr(host, role)()
    {
        "close": endpoint.close,
        "idle": lambda: serial_link.sleep(3600),
        "erase": lambda: erase_node(serial_link),
        "revoke": lambda: endpoint.revoke(fingerprint(endpoint.host_key)),
    }[end_event]()
    assert find_secrets(serial_link, keys) == set()


@pytest.mark.parametrize("size", [100, 300], ids=["one frame", "fragments"])
def test_request_and_reply_are_wiped(serial_link, size):
    host = serial_link.create_host()
    host.pair().request(b"?" + PLAINTEXTS["request"][:size])
    assert find_secrets(serial_link, PLAINTEXTS) == set()
    host.accept().serve(lambda request: PLAINTEXTS["reply"][:size])
    assert find_secrets(serial_link, PLAINTEXTS) == set()


def test_close_wipes_scratch_in_reply_buffer(serial_link):
    with serial_link.create_host().pair() as channel:
        channel.request(b"w" + PLAINTEXTS["reply"])
    assert find_secrets(serial_link, PLAINTEXTS) == set()


@pytest.mark.parametrize("end_event", ["receive", "serve", "revoke", "erase"])
def test_message_and_log_are_wiped(serial_link, end_event):
    host = serial_link.create_host()
    channel = host.pair()
    channel.request(b"s" + PLAINTEXTS["message"]), channel.request(b"l" + PLAINTEXTS["log"])
    assert find_secrets(serial_link, PLAINTEXTS) == {"message", "log"}
    if end_event == "receive":
        channel.receive()
    elif end_event == "serve":
        responder = host.accept()
        responder.serve(bytes), responder.serve(lambda request: b"")
    elif end_event == "revoke":
        channel.revoke(fingerprint(channel.host_key))
    else:
        erase_node(serial_link)
    assert find_secrets(serial_link, PLAINTEXTS) == (set() if end_event == "erase" else {"log"})


def test_crash_in_handler_keeps_only_outbox_and_log(serial_link, keys):
    channel = serial_link.create_host().pair()
    channel.request(b"s" + PLAINTEXTS["message"]), channel.request(b"l" + PLAINTEXTS["log"])
    # `request` would start another session to fetch the cause.
    with pytest.raises(HandshakeError, match="no session"):
        channel._exchange(MessageType.DATA, b"e" + PLAINTEXTS["reply"])
    assert find_secrets(serial_link, keys | PLAINTEXTS) == {"message", "log"}
    assert channel.receive() == PLAINTEXTS["message"]


def test_session_reset_leaves_no_stored_reply(serial_link):
    channel = serial_link.create_host().pair()
    channel.request(b"count")
    erase_node(serial_link)
    (error,) = serial_link.app.send(
        Frame(MessageType.MISSING, 1, bytes([MessageType.DATA + REPLY_FLAG, 1, 0, 0, 0]))
    )
    assert error.type == MessageType.ERROR


def read_heap(node):
    """Return the simulator's heap, once the node is idle."""
    node.board.wait(0.01)
    pid = node.simulator.pid
    return read_memory(pid, [mapping for mapping in read_mappings(pid) if mapping[2] in ("[heap]", "")])


def find_secret_words(node, secrets):
    """Return the names of the secrets of which any aligned word is in the simulator's heap."""
    names = {word: name for name, secret in secrets.items() for word in array("I", secret)}
    return {names[word] for word in names.keys() & array("I", read_heap(node))}


def test_simulated_soc_keeps_no_secret(keys):
    def run_session(role):
        keys.clear()
        plaintext = random.randbytes(300)
        with getattr(node, role)() as endpoint:
            endpoint.request(plaintext) if role == "connect" else endpoint.serve(lambda request: plaintext)
            session_keys = set(list(keys)[-2:])
            during = find_secret_words(node, keys)
            assert session_keys <= during
        return (during - session_keys) | find_secret_words(node, keys | {"plaintext": plaintext})

    with Node.simulated("x25519") as node:
        for role in "connect", "accept":
            # A word can match by chance, but not in two sessions with different secrets.
            assert not (run_session(role) and run_session(role))
        # Which secrets are spilled depends on the compiler, so the stack is zeroed from its high-water mark.
        assert STACK_PAINT + bytes(node.state().stack_used // 2) in read_heap(node)
