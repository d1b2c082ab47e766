"""Pairing, between the host's `Node` and the node's firmware."""

import pytest

from eccsoc import DeviceError, HandshakeError, KeyChanged, NotPaired, OutcomeUnknown
from eccsoc.protocol.fingerprints import fingerprint, format_fingerprint
from eccsoc.protocol.frames import Frame
from eccsoc.protocol.handshake import X25519_PROTOCOL, NoiseSession
from eccsoc.protocol.wire import REPLY_FLAG, ErrorCode, Intent, MessageType

ERASE_BUTTONS = 0b1001


def create_unknown_fingerprint(number):
    return fingerprint(bytes([number]))


def test_pairing_is_required_and_survives_reset(connect_device):
    serial_link = connect_device("scripted_node")
    host = serial_link.create_host()
    with pytest.raises(NotPaired, match="eccsoc pair"):
        host.connect()
    assert MessageType.FINISH not in serial_link.sent_types
    assert (host.state().peers, host.state().pairing_open) == (0, True)

    channel = host.pair()
    assert format_fingerprint(channel.request(b"peer")) == fingerprint(channel.host_key)
    assert host.state().fingerprint == fingerprint(channel.node_key)
    assert (host.state().peers, host.state().pairing_open) == (1, False)

    serial_link.reset()
    write_count = serial_link.app.flash.write_count
    for run_handshake in host.connect, host.pair:
        assert run_handshake().node_key == channel.node_key
    assert serial_link.app.flash.write_count == write_count


def test_guest_gets_echo_only(connect_device):
    serial_link = connect_device("scripted_node")
    channel = serial_link.create_host().connect(guest=True)
    assert channel.request(b"count") == b"count"
    for call in (
        channel.log,
        channel.peers,
        channel.receive,
        lambda: channel.allow(create_unknown_fingerprint(1)),
    ):
        with pytest.raises(HandshakeError, match="no peers"):
            call()
    assert serial_link.create_host().pair().request(b"count") == b"\1"
    with pytest.raises(NotPaired):
        serial_link.create_host().connect(guest=True)


def test_unknown_peer_is_rejected_and_session_continues(connect_device):
    serial_link = connect_device()
    channel, other = serial_link.create_host().pair(), serial_link.create_host()
    handshake_hash = channel.handshake_hash
    with pytest.raises(NotPaired, match=r"BTN0.*--allow.*fingerprint is"):
        other.pair()
    assert other.pairings.get_nodes() == {}
    other.pairings.pin(channel.node_key, "elsewhere")
    for run_handshake in other.connect, other.accept:
        with pytest.raises(NotPaired, match="paired with others"):
            run_handshake()
    assert channel.request(b"still") == b"still"
    assert (channel.handshake_hash, other.state().unknown_peers) == (handshake_hash, 3)


def test_one_button_press_pairs_one_host(connect_device):
    serial_link = connect_device()
    first, second, third = serial_link.create_host(), serial_link.create_host(), serial_link.create_host()
    key = first.pair().node_key
    serial_link.set_buttons(1)
    second.pairings.pin(key, "wire")
    with pytest.raises(NotPaired):
        second.connect()
    second.pair()
    with pytest.raises(NotPaired):
        third.pair()
    serial_link.sleep(30)
    serial_link.set_buttons(0)
    for host in first, second:
        assert host.connect().node_key == key


def test_paired_peer_allows_and_revokes(connect_device):
    serial_link = connect_device()
    first, second = serial_link.create_host(), serial_link.create_host()
    with pytest.raises(NotPaired) as raised:
        first.pair()
        second.pair()
    name = str(raised.value)[-39:]
    first.connect().allow(name.upper().replace(" ", ":"))
    serial_link.reset()
    assert fingerprint(second.pair().host_key) == name

    with first.connect() as channel:
        assert channel.peers() == [fingerprint(channel.host_key), name]
        channel.revoke(name)
    with pytest.raises(NotPaired):
        second.connect()


def test_full_peer_list_is_reported(connect_device):
    serial_link = connect_device()
    host = serial_link.create_host()
    channel = host.pair()
    for number in range(host.state().most_peers - 1):
        channel.allow(create_unknown_fingerprint(number))
    with pytest.raises(DeviceError, match="full"):
        channel.allow(create_unknown_fingerprint(99))
    serial_link.set_buttons(1)
    with pytest.raises(DeviceError, match="full"):
        serial_link.create_host().pair()


def test_forget_unpairs_both_sides_despite_lost_reply(connect_device):
    serial_link = connect_device()
    host = serial_link.create_host()
    node = fingerprint(host.pair().node_key)
    serial_link.drop_next(MessageType.REVOKE + REPLY_FLAG)
    assert host.forget() == (node, True)
    assert (host.pairings.get_nodes(), host.state().peers, host.session().role) == ({}, 0, None)
    assert "connected" not in serial_link.app.status_leds
    with pytest.raises(NotPaired):
        host.forget()
    assert fingerprint(host.pair().node_key) == node


def test_tombstone_keeps_pairing_closed(connect_device):
    serial_link = connect_device()
    host, other = serial_link.create_host(), serial_link.create_host()
    host.pair()
    host.forget()
    for _ in range(2):
        assert (host.state().peers, host.state().pairing_open) == (0, False)
        for run_handshake in other.pair, lambda: other.connect(guest=True):
            with pytest.raises(NotPaired, match="BTN0"):
                run_handshake()
        serial_link.reset()
    serial_link.set_buttons(1)
    channel = other.pair()
    assert channel.peers() == [fingerprint(channel.host_key)]
    with pytest.raises(NotPaired, match="BTN0"):
        host.pair()

    other.forget()
    (
        serial_link.set_buttons(0),
        serial_link.set_buttons(ERASE_BUTTONS),
        serial_link.sleep(11),
        serial_link.set_buttons(0),
    )
    assert host.state().pairing_open


def test_pairing_button_never_erases(connect_device):
    serial_link = connect_device()
    host = serial_link.create_host()
    key = host.pair().node_key
    serial_link.set_buttons(1)
    serial_link.sleep(3600)
    assert host.connect().node_key == key and serial_link.app.secure_flash.is_locked


def test_abandoned_erase_gesture_does_not_open_pairing(connect_device):
    serial_link = connect_device()
    serial_link.create_host().pair()
    for buttons in ERASE_BUTTONS, 1:
        serial_link.set_buttons(buttons)
        with pytest.raises(NotPaired):
            serial_link.create_host().pair()


def test_identity_stays_locked_after_failed_self_test(boot_app):
    node = boot_app("node", corrupts_results=True)
    for duration_ms in 0, 11_000:
        node.buttons = ERASE_BUTTONS
        node.feed(b"", duration_ms)
        assert node.secure_flash.is_locked and node.flash.write_count == 0


def test_state_reports_foreign_data_in_redundant_copy(connect_device):
    serial_link = connect_device()
    host = serial_link.create_host()
    key = host.pair().node_key
    assert not host.state().foreign_data
    serial_link.app.flash.sectors[2][:2] = 1, 2
    serial_link.reset()
    assert (host.state().storage, host.state().foreign_data) == ("ok", True)
    with host.connect() as channel, pytest.raises(DeviceError, match="another project's data"):
        assert channel.node_key == key
        channel.allow(create_unknown_fingerprint(1))


def test_revoked_host_is_not_treated_as_guest(connect_device):
    host = connect_device().create_host()
    channel = host.pair()
    channel.revoke(fingerprint(channel.host_key))
    with pytest.raises(OutcomeUnknown):
        channel.request(b"first")
    for call in lambda: channel.request(b"second"), host.connect, host.accept:
        with pytest.raises(NotPaired, match="no peers"):
            call()
    assert host.forget() == (fingerprint(channel.node_key), False)


def test_erase_gesture_replaces_identity(connect_device):
    serial_link = connect_device("scripted_node")
    host = serial_link.create_host()
    channel = host.pair()
    old_fingerprint = fingerprint(channel.node_key)
    channel.request(b"lsecret"), channel.request(b"ssecret")
    for seconds, is_same_identity in (9.9, True), (10.1, False):
        serial_link.set_buttons(ERASE_BUTTONS)
        serial_link.sleep(seconds)
        serial_link.set_buttons(0)
        assert (host.state().fingerprint == old_fingerprint) == is_same_identity
    assert (host.state().peers, host.session().role) == (0, None)

    serial_link.sent_types.clear()
    with pytest.raises(KeyChanged, match=old_fingerprint):
        channel.request(b"count")
    for run_handshake in host.connect, host.pair:
        with pytest.raises(
            KeyChanged, match=rf"(?s){old_fingerprint}.*{host.state().fingerprint}.*pair --forget"
        ):
            run_handshake()
    assert not {MessageType.FINISH, MessageType.DATA} & set(serial_link.sent_types)

    assert host.forget() == (old_fingerprint, False)
    channel = host.pair()
    assert channel.log() == "started\n"
    with pytest.raises(TimeoutError):
        channel.receive(0)


def test_several_nodes_share_a_port(connect_device):
    first = connect_device().create_host()
    second = connect_device().create_host(first.pairings)
    one = fingerprint(first.pair().node_key)
    with pytest.raises(KeyChanged, match="pair --add"):
        second.pair()
    other = fingerprint(second.pair(add=True).node_key)
    for host, node in (first, one), (second, other), (first, one):
        assert fingerprint(host.connect(expect=node).node_key) == node
        assert fingerprint(host.connect().node_key) == node
    for call in second.connect, second.pair, second.forget:
        with pytest.raises(KeyChanged, match=f"not {other[::-1]}"):
            call(expect=other[::-1])
    assert set(first.pairings.get_nodes()) == {one, other}


@pytest.mark.parametrize("method", ["connect", "accept", "pair", "forget"])
def test_other_paired_node_on_a_known_port_stops_the_host(connect_device, method):
    first = connect_device().create_host()
    serial_link = connect_device()
    second = serial_link.create_host(first.pairings)
    second_node = fingerprint(second.pair().node_key)
    first_node = fingerprint(first.pair(add=True).node_key)
    serial_link.sent_types.clear()
    with pytest.raises(KeyChanged, match=rf"(?s)another paired node.*{first_node}.*{second_node}.*--node"):
        getattr(second, method)()
    assert not {MessageType.FINISH, MessageType.FINISH + REPLY_FLAG} & set(serial_link.sent_types)
    assert first.pairings.get_nodes() == {first_node: "wire", second_node: None}
    getattr(second, method)(expect=second_node)


def test_corrupt_record_reported_until_erase(connect_device):
    serial_link = connect_device()
    host = serial_link.create_host()
    host.pair()
    for sector in serial_link.app.flash.sectors[:4]:
        sector[3] ^= 1
    serial_link.reset()
    state = host.state()
    assert (state.storage, state.fingerprint, state.pairing_open) == ("damaged", None, False)
    with pytest.raises(DeviceError, match=r"damaged.*BTN0 and BTN3"):
        host.pair()
    serial_link.set_buttons(ERASE_BUTTONS)
    serial_link.sleep(11)
    assert host.pair(add=True).request(b"new") == b"new"


def test_data_cannot_be_relabelled_as_a_command(node):
    noise = NoiseSession(X25519_PROTOCOL, initiator=True)
    noise.read(node.request(MessageType.HELLO, noise.write(), 7))
    node.request(MessageType.FINISH, noise.write(Intent.PAIR.value), 7)
    assert node.request(MessageType.ALLOW, noise.encrypt(1, bytes(16)), 1) == ErrorCode.AUTHENTICATION
    assert (
        node.request(MessageType.DATA, noise.encrypt(1, b"", MessageType.LOG), 1) == ErrorCode.AUTHENTICATION
    )
    (reply,) = node.send(Frame(MessageType.ALLOW, 1, noise.encrypt(1, bytes(15), MessageType.ALLOW)))
    assert noise.decrypt(1, reply.payload, MessageType.ALLOW) == bytes([ErrorCode.BAD_REQUEST, 0])
