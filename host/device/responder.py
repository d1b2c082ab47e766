"""The host's end of a session that the node initiated."""

from collections.abc import Callable

from ..errors import HandshakeError
from ..protocol.wire import (
    FIRST_MESSAGE_ID,
    GREETING_NONCE,
    MAX_NONCE,
    MESSAGE_ID_BYTES,
    MessageType,
)
from .endpoint import MAX_ATTEMPTS, Endpoint, to_plaintext


class Responder(Endpoint):
    """A session in which the node sends requests and the host replies.

    If the node has lost the session and has a message to send, it repeats the handshake.
    """

    #: Whether the handshake has been repeated.
    _is_renewed = False

    def serve(self, handler: Callable[[bytes], bytes]) -> bytes:
        """Wait for the node's next message, reply with `handler(message)`, and return the message.

        If `handler` raises an exception, the message stays queued on the node.
        """
        with self._lock:
            while True:
                nonce, request, message = self._accept_request()
                message_id = nonce.to_bytes(MESSAGE_ID_BYTES, "little")
                is_repeated_greeting = self._is_renewed and nonce == GREETING_NONCE
                is_duplicate = is_repeated_greeting or message_id == self._delivery.last_id
                # Only the first handshake's greeting reaches `handler`, and each message only once.
                noise = self._require_session()
                reply = noise.encrypt(nonce, b"" if is_duplicate else to_plaintext(handler(message)))
                self._nonce = nonce
                if nonce >= FIRST_MESSAGE_ID:
                    self._delivery.last_id = message_id
                self._link.reply(MessageType.DATA, nonce, reply)
                if not is_duplicate:
                    self.last_ciphertexts = request, reply
                    return message

    def _get_close_nonce(self) -> int:
        # The lower nonces are those of the replies.
        return MAX_NONCE

    def _accept_request(self) -> tuple[int, bytes, bytes]:
        """Return the nonce, the ciphertext and the plaintext of the node's next authentic request."""
        attempts_left = MAX_ATTEMPTS
        while True:
            noise = self._require_session()
            request = self._link.accept(MessageType.DATA, MessageType.HELLO)
            try:
                if request.type == MessageType.HELLO:
                    self._start_session(self._reconnect())
                    self._is_renewed = True
                elif request.nonce <= self._nonce:
                    raise HandshakeError(
                        f"the node's message is a replay: nonce {request.nonce} has been used"
                    )
                else:
                    return request.nonce, request.payload, noise.decrypt(request.nonce, request.payload)
            except HandshakeError:
                # A retransmission from the previous session may still have been on the wire.
                attempts_left -= 1
                if not attempts_left or request.type == MessageType.HELLO:
                    raise
