"""The host's end of a session that it initiated."""

import codecs
import time
from collections.abc import Callable
from contextlib import suppress

from ..errors import AppCrashed, DeviceError, Error, HandshakeError, LinkError, OutcomeUnknown
from ..protocol.error_replies import AppStopped, NoSession, create_error
from ..protocol.fingerprints import format_fingerprint, parse_fingerprint
from ..protocol.handshake import NoiseSession
from ..protocol.link import Link
from ..protocol.payloads import CrashReport, Session, State, Statistics, unpack_fields
from ..protocol.wire import FINGERPRINT_BYTES, MAX_NONCE, MESSAGE_ID_BYTES, MessageType, Notice
from .endpoint import MAX_ATTEMPTS, DeliveryState, Endpoint, to_plaintext
from .timeouts import check_timeout

#: Marks the position in the log at which text was overwritten before it was read, or the node was reset.
LOG_GAP = "[...]\n"
#: Seconds between polls. The node sends no notice of a message or a log line, since notices are unencrypted.
POLL_INTERVAL = 0.2
#: Seconds without traffic after which a PING precedes the next request. The node's idle timeout is an hour.
_MAX_IDLE_TIME = 1800.0
#: The plaintext of a PING that requests `Statistics`.
_STATISTICS_REQUEST = b"\1"


class Channel(Endpoint):
    """A session in which the host sends requests and the node replies.

    If the session has ended, the channel repeats the handshake before its next request, with the same node.
    """

    def __init__(
        self, link: Link, noise: NoiseSession, reconnect: Callable[[], NoiseSession], delivery: DeliveryState
    ) -> None:
        super().__init__(link, noise, reconnect, delivery)
        #: The node's count of STARTED notices when the session was last known to be valid.
        self._start_count = link.notices[Notice.STARTED]
        #: The type and the ciphertext of the last request, until its reply arrives.
        self._pending_request: tuple[MessageType, bytes] | None = None
        self._log_position: int | None = None
        self._log_decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    def _start_session(self, noise: NoiseSession) -> None:
        super()._start_session(noise)
        self._last_reply_time = time.monotonic()
        #: Whether the node's firmware has FETCH, or None until a sealed reply has shown it.
        self._supports_fetch: bool | None = None

    def request(self, message: bytes) -> bytes:
        """Send `message`, of at most 4,096 bytes, and return the node's reply.

        The node executes it at most once: possibly after `OutcomeUnknown`, and never after any other error.
        """
        return self._execute_once(MessageType.DATA, to_plaintext(message))

    def receive(self, timeout: float | None = None) -> bytes:
        """Return the app's next unsolicited message. Raise `TimeoutError` after `timeout` seconds."""
        check_timeout(timeout)
        timeout = self._link.timeout if timeout is None else timeout
        deadline = time.monotonic() + timeout
        while True:
            # After a reset, the next iteration repeats the handshake.
            with self._lock, suppress(NoSession):
                self._recover_session()
                if not self._delivery.inbox:
                    self._fetch_message()
                if self._delivery.inbox:
                    return self._delivery.inbox.popleft()
            if time.monotonic() >= deadline:
                raise TimeoutError(f"the node sent no message in {timeout:g} s")
            self.wait(deadline - time.monotonic())

    def log(self) -> str:
        """Return the text that the node has logged since the last call, or at first its entire log buffer."""
        with self._lock:
            position = self._log_position
            reply = self._query(MessageType.LOG, b"" if position is None else position.to_bytes(4, "little"))
            (start,), text = unpack_fields("I", reply), reply[4:]
            self._log_position = (start + len(text)) % 2**32
            return ("" if position in (None, start) else LOG_GAP) + self._log_decoder.decode(text)

    def wait(self, timeout: float = POLL_INTERVAL) -> None:
        """Sleep for the polling interval of `receive` and `log`, or for `timeout` seconds if that is less."""
        check_timeout(timeout)
        time.sleep(max(0, min(timeout, POLL_INTERVAL)))

    def get_statistics(self) -> Statistics:
        """Return the node's cycle counts and stack usage, which it omits from unauthenticated replies."""
        with self._lock:
            if reply := self._query(MessageType.PING, _STATISTICS_REQUEST):
                return Statistics.parse(reply)
        # The firmware of release 0.1.0 reports them only in SESSION and STATE.
        session = Session.parse(self._link.request(MessageType.SESSION))
        return Statistics(session, State.parse(self._link.request(MessageType.STATE)).stack_used)

    def peers(self) -> list[str]:
        """Return the fingerprints of the node's paired peers."""
        with self._lock:
            digests = self._query(MessageType.PEERS)
        offsets = range(0, len(digests), FINGERPRINT_BYTES)
        return [format_fingerprint(digests[offset : offset + FINGERPRINT_BYTES]) for offset in offsets]

    def allow(self, peer: str) -> None:
        """Add the host or node with the fingerprint `peer` to the node's peers."""
        self._modify_peers(MessageType.ALLOW, peer)

    def revoke(self, peer: str) -> None:
        """Remove the host or node with the fingerprint `peer` from the node's peers."""
        self._modify_peers(MessageType.REVOKE, peer)

    def _fetch_message(self) -> None:
        """Move the node's oldest message, if it has one, to the inbox. The caller holds the lock."""
        if self._supports_fetch is None:
            # UNKNOWN_TYPE is unauthenticated, so it must not select RECEIVE, which can lose a message.
            self._supports_fetch = bool(self._exchange(MessageType.PING, _STATISTICS_REQUEST))
        if not self._supports_fetch:
            if message := self._exchange(MessageType.RECEIVE):
                self._delivery.inbox.append(message)
            return
        while reply := self._exchange(MessageType.FETCH):
            message_id, message = reply[:MESSAGE_ID_BYTES], reply[MESSAGE_ID_BYTES:]
            if message_id == self._delivery.last_id:
                self._exchange(MessageType.ACKNOWLEDGE, message_id)
                continue
            self._delivery.inbox.append(message)
            self._delivery.last_id = message_id
            # The message has arrived in any case, and the next FETCH or CLOSE repeats the acknowledgement.
            with suppress(LinkError, HandshakeError, DeviceError):
                self._exchange(MessageType.ACKNOWLEDGE, message_id)
            return

    def _modify_peers(self, message_type: MessageType, peer: str) -> None:
        code, detail = unpack_fields(
            "2B", self._execute_once(message_type, bytes.fromhex(parse_fingerprint(peer)))
        )
        if code:
            raise create_error(message_type, code, detail)

    def _execute_once(self, message_type: MessageType, plaintext: bytes) -> bytes:
        """Return the reply to a request with side effects, which is never repeated in a second session."""
        with self._lock:
            self._recover_session()
            try:
                return self._exchange(message_type, plaintext)
            except (LinkError, HandshakeError, DeviceError) as error:
                if message_type == MessageType.DATA and isinstance(error, NoSession | AppStopped):
                    self._raise_if_app_crashed()
                raise OutcomeUnknown(
                    f"the request's outcome is unknown: the node may or may not have executed it ({error})"
                ) from error

    def _raise_if_app_crashed(self) -> None:
        """Raise `AppCrashed` if the node's sealed report says that the app ended this session or stopped."""
        failed_session_hash = self.handshake_hash
        try:
            report = CrashReport.parse(self._query(MessageType.CRASH))
        except Error:
            # The reply is empty after a reset, and the node may be unreachable. The original error applies.
            return
        if report.is_stopped or failed_session_hash.startswith(report.session_prefix):
            source_line = None
            if monitor := self._link.app_monitor:
                source_line = monitor.find_source_line(report.program_counter, report.return_address)
            raise AppCrashed(report.cause, source_line, report.is_stopped) from None

    def _query(self, message_type: MessageType, plaintext: bytes = b"") -> bytes:
        """Return the reply to an idempotent request, repeated after a reset. The caller holds the lock."""
        self._recover_session()
        with suppress(NoSession):
            return self._exchange(message_type, plaintext)
        self._recover_session()
        return self._exchange(message_type, plaintext)

    def _recover_session(self) -> None:
        """Probe the session if it may have ended, and repeat the handshake if it has."""
        self._require_session()
        start_count = self._link.poll()[Notice.STARTED]
        # A PING may need a nonce too.
        if self._nonce >= MAX_NONCE - 1:
            self._start_session(self._reconnect())
        elif (
            self._pending_request
            or start_count != self._start_count
            or time.monotonic() - self._last_reply_time > _MAX_IDLE_TIME
        ):
            try:
                if not self._pending_request or self._pending_request[0] != MessageType.RECEIVE:
                    self._exchange(MessageType.PING)
                # The stored reply is the only copy of the message, if there was one.
                elif message := self._transmit(*self._pending_request):
                    self._delivery.inbox.append(message)
            except HandshakeError:
                self._start_session(self._reconnect())
        self._pending_request, self._start_count = None, start_count

    def _exchange(self, message_type: MessageType, plaintext: bytes = b"") -> bytes:
        """Encrypt `plaintext` under the next nonce, send it, and return the decrypted reply."""
        self._nonce += 1
        self._pending_request = (
            message_type,
            self._require_session().encrypt(self._nonce, plaintext, message_type),
        )
        return self._transmit(*self._pending_request)

    def _transmit(self, message_type: MessageType, request: bytes) -> bytes:
        """Send the ciphertext `request` under the current nonce, and return the decrypted reply."""
        attempts_left = MAX_ATTEMPTS
        while True:
            try:
                reply = self._link.request(message_type, request, self._nonce)
                plaintext = self._require_session().decrypt(self._nonce, reply, message_type)
            except (HandshakeError, DeviceError) as error:
                attempts_left -= 1
                if not attempts_left or isinstance(error, NoSession):
                    raise
            else:
                self._pending_request, self._last_reply_time = None, time.monotonic()
                if message_type not in (MessageType.PING, MessageType.ACKNOWLEDGE):
                    self.last_ciphertexts = request, reply
                return plaintext
