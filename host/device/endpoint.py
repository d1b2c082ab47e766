"""The session state that the host keeps in either role."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from ..errors import Error, HandshakeError
from ..protocol.handshake import NoiseSession
from ..protocol.link import Link
from ..protocol.wire import (
    MAX_NONCE,
    MAX_PLAINTEXT_BYTES,
    MessageType,
)

#: ERROR replies and corrupt ciphertexts are unauthenticated, so only this many in a row fail a request.
MAX_ATTEMPTS = 3
#: Seconds to wait for the reply to CLOSE. If the request is lost, the node's idle timeout wipes the keys.
_CLOSE_TIMEOUT = 2.0


@dataclass
class DeliveryState:
    """The host's receive state for one node's outbox. Like the outbox, it outlives a session."""

    #: The ID of the last message. The node retransmits that message if its acknowledgement was lost.
    last_id: bytes = b""
    #: Received messages that have not yet been returned to the caller.
    inbox: deque[bytes] = field(default_factory=deque)


class Endpoint:
    """One end of the session `noise` on `link`. As a context manager, it closes the session on exit.

    `reconnect` repeats the handshake with the same node.
    """

    _noise: NoiseSession | None

    def __init__(
        self, link: Link, noise: NoiseSession, reconnect: Callable[[], NoiseSession], delivery: DeliveryState
    ) -> None:
        #: The public keys that the handshake authenticated.
        self.node_key = noise.peer_key
        self.host_key = noise.local_key
        #: The request and the reply of the last exchange, encrypted.
        self.last_ciphertexts = (b"", b"")
        self._link = link
        self._reconnect = reconnect
        self._delivery = delivery
        # Prevents two threads from using the same nonce.
        self._lock = threading.RLock()
        self._start_session(noise)

    def close(self) -> None:
        """Make the node wipe its session keys, and drop the host's. Queued messages stay on the node."""
        with self._lock:
            noise, self._noise = self._noise, None
            if noise and self._link.is_responsive and self._nonce < MAX_NONCE:
                nonce = self._get_close_nonce()
                request = noise.encrypt(nonce, self._delivery.last_id, MessageType.CLOSE)
                # The session may have ended already, and the firmware of release 0.1.0 has no CLOSE.
                with suppress(Error):
                    self._link.request(MessageType.CLOSE, request, nonce, timeout=_CLOSE_TIMEOUT)

    def drop_keys(self) -> None:
        """Close the host's end of a session that a later handshake has replaced on the node."""
        self._noise = None

    def _get_close_nonce(self) -> int:
        return self._nonce + 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _start_session(self, noise: NoiseSession) -> None:
        self.handshake_hash = noise.handshake_hash
        #: The three handshake messages.
        self.handshake = tuple(noise.messages)
        self._noise = noise
        # The handshake's confirmation has used nonce 0.
        self._nonce = 0

    def _require_session(self) -> NoiseSession:
        if self._noise is None:
            raise HandshakeError("the channel has been closed, or a later handshake ended it; connect again")
        return self._noise


def to_plaintext(message: bytes) -> bytes:
    """Return `message` as `bytes`. Raise `TypeError` or `ValueError` unless it can be a plaintext."""
    if not isinstance(message, bytes | bytearray | memoryview):
        raise TypeError(f"a message must be bytes, not {type(message).__name__}")
    plaintext = bytes(message)
    if len(plaintext) > MAX_PLAINTEXT_BYTES:
        raise ValueError(f"a message is at most {MAX_PLAINTEXT_BYTES:,} bytes, not {len(plaintext):,}")
    return plaintext
