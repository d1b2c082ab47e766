import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from eccsoc.protocol.payloads import Info
from eccsoc.protocol.wire import ErrorCode, MessageType

KEY = bytes(range(32))
PEER = X25519PrivateKey.from_private_bytes(bytes(range(1, 33)))
PEER_PUBLIC = PEER.public_key().public_bytes_raw()


def test_slots_work_and_exclude_identity(lab):
    public = X25519PrivateKey.from_private_bytes(KEY).public_key()
    for slot in b"\0", b"\1", b"\2":
        assert (
            len(lab.request(MessageType.GENERATE, slot))
            == len(lab.request(MessageType.LOAD, slot + KEY))
            == 12
        )
        assert lab.request(MessageType.PUBLIC_KEY, slot)[12:] == public.public_bytes_raw()
        for flags in b"\0", b"\1":
            assert lab.request(MessageType.ECDH, slot + flags + PEER_PUBLIC)[12:] == PEER.exchange(public)
        lab.request(MessageType.WIPE, slot)
        assert lab.request(MessageType.PUBLIC_KEY, slot) == ErrorCode.EMPTY_SLOT
    assert lab.used_slots == {1, 2, 3}
    assert lab.status_leds == set()


@pytest.mark.parametrize(
    ("message_type", "payload", "code"),
    [
        (MessageType.GENERATE, b"", ErrorCode.BAD_REQUEST),
        (MessageType.GENERATE, b"\3", ErrorCode.BAD_SLOT),
        (MessageType.WIPE, b"\xff", ErrorCode.BAD_SLOT),
        (MessageType.LOAD, bytes(32), ErrorCode.BAD_REQUEST),
        (MessageType.LOAD, bytes(34), ErrorCode.BAD_REQUEST),
        (MessageType.ECDH, b"\0\2" + PEER_PUBLIC, ErrorCode.BAD_REQUEST),
        (MessageType.ECDH, bytes(34), ErrorCode.INVALID_PUBLIC_KEY),
        (MessageType.SAMPLES, b"\0\0", ErrorCode.BAD_REQUEST),
        (MessageType.SAMPLES, b"\5\0", ErrorCode.BAD_REQUEST),
        (MessageType.SAMPLES, b"\4\x10", ErrorCode.BAD_REQUEST),
        (MessageType.INFO, b"\0", ErrorCode.BAD_REQUEST),
        (MessageType.HELLO, PEER_PUBLIC, ErrorCode.UNKNOWN_TYPE),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_rejected_request_keeps_key(lab, message_type, payload, code):
    lab.request(MessageType.LOAD, b"\0" + KEY)
    assert lab.request(message_type, payload) == code
    assert lab.slots == {1: KEY}


@pytest.mark.parametrize(
    ("fault", "code"), [("corrupts_results", ErrorCode.SELF_TEST), ("noise_fault", ErrorCode.NO_ENTROPY)]
)
def test_failed_self_test_allows_only_wipe_and_samples(boot_app, fault, code):
    lab = boot_app("lab", **{fault: True})
    assert lab.status_leds == {"fault"}
    assert not Info.parse(lab.request(MessageType.INFO)).self_test_passed
    assert lab.request(MessageType.LOAD, b"\0" + KEY) == code
    assert lab.slots == {}
    assert len(lab.request(MessageType.WIPE, b"\0")) == 12
    assert len(lab.request(MessageType.SAMPLES, b"\x08\0")) == 8
