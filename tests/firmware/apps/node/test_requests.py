"""The permission that the node requires for each message type, as docs/protocol.md states it."""

import pytest

from eccsoc.protocol.handshake import X25519_PROTOCOL, NoiseSession
from eccsoc.protocol.wire import REPLY_FLAG, ErrorCode, MessageType

PUBLIC_TYPES = {"INFO", "SESSION", "STATE"}
HANDSHAKE_TYPES = {"HELLO", "FINISH", "CONNECT"}
GUEST_TYPES = {"DATA", "PING", "CLOSE"}
PAIRED_TYPES = {"RECEIVE", "LOG", "PEERS", "ALLOW", "REVOKE", "CRASH", "FETCH", "ACKNOWLEDGE"}


def test_failed_self_test_leaves_only_public_types(boot_app):
    node, type_names = (
        boot_app("node", corrupts_results=True),
        {member.value: member.name for member in MessageType},
    )
    # The link layer handles MISSING.
    for message_type in set(range(1, REPLY_FLAG)) - {MessageType.MISSING}:
        name, response = type_names.get(message_type), node.request(message_type)
        if name in PUBLIC_TYPES:
            assert isinstance(response, bytes)
        elif name in HANDSHAKE_TYPES | GUEST_TYPES | PAIRED_TYPES:
            assert response == ErrorCode.SELF_TEST
        else:
            assert response == ErrorCode.UNKNOWN_TYPE


@pytest.mark.parametrize("name", sorted(PUBLIC_TYPES | {"CONNECT"}))
def test_unexpected_payload_is_rejected(node, name):
    assert node.request(MessageType[name], b"\0") == ErrorCode.BAD_REQUEST


@pytest.mark.parametrize("name", sorted(GUEST_TYPES | PAIRED_TYPES))
def test_encrypted_type_requires_session_and_pairing(node, name):
    message_type = MessageType[name]
    assert node.request(message_type, bytes(16), 1) == ErrorCode.NO_SESSION
    noise = NoiseSession(X25519_PROTOCOL, initiator=True)
    noise.read(node.request(MessageType.HELLO, noise.write(), 7))
    node.request(MessageType.FINISH, noise.write(), 7)
    # A forged request reaches authentication only if a guest may send its type.
    expected = ErrorCode.AUTHENTICATION if name in GUEST_TYPES else ErrorCode.UNKNOWN_PEER
    assert node.request(message_type, bytes(16), 1) == expected
