"""The host's side of Noise XX, using the `noiseprotocol` package, which shares no code with the firmware."""

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from noise.backends.default.backend import DefaultNoiseBackend
from noise.connection import Keypair, NoiseConnection
from noise.exceptions import NoiseValueError

from ..errors import DeviceError, HandshakeError, StoreError
from ..gateware.curves.encoding import PointEncoding
from ..gateware.curves.registry import KNOWN_CURVES
from ..soc.firmware_build.apps import supports_node_app
from .sec1_dh import Sec1Dh, get_dh_function
from .wire import PROLOGUE, MessageType

_PROTOCOL_TEMPLATE = "Noise_XX_{}_ChaChaPoly_BLAKE2s"
X25519_PROTOCOL = _PROTOCOL_TEMPLATE.format("25519")
_SEC1_CURVES = {
    _PROTOCOL_TEMPLATE.format(curve.noise_name): curve
    for curve in KNOWN_CURVES.values()
    if curve.encoding is PointEncoding.SEC_1 and supports_node_app(curve)
}


def _select_dh_function(protocol_name: str) -> Sec1Dh | None:
    """Return the DH function of the protocol `protocol_name`, or None for the package's built-in X25519."""
    # The device reports the name unauthenticated, and must not be able to select a weaker pattern or curve.
    if protocol_name != X25519_PROTOCOL and protocol_name not in _SEC1_CURVES:
        raise DeviceError(
            f"the node uses {protocol_name}, and this eccsoc supports {X25519_PROTOCOL}, "
            "or the same on a NIST binary curve of 233 bits or more"
        )
    return None if protocol_name == X25519_PROTOCOL else get_dh_function(_SEC1_CURVES[protocol_name])


def generate_identity(protocol_name: str) -> bytes:
    """Return a new private key for `protocol_name`: 32 bytes on X25519, or DER on a SEC 1 curve."""
    dh = _select_dh_function(protocol_name)
    return dh.generate_keypair().private if dh else X25519PrivateKey.generate().private_bytes_raw()


class NoiseSession:
    """One handshake and its two transport ciphers. Without `identity`, the static key is a temporary one."""

    def __init__(self, protocol_name: str, identity: bytes | None = None, *, initiator: bool) -> None:
        backend = DefaultNoiseBackend()
        if dh := _select_dh_function(protocol_name):
            backend.diffie_hellmans[dh.name], backend.keypairs[dh.name] = lambda: dh, dh
        self._connection = NoiseConnection.from_name(protocol_name.encode(), backend)
        self._connection.set_prologue(PROLOGUE)
        try:
            self._connection.set_keypair_from_private_bytes(
                Keypair.STATIC, identity or generate_identity(protocol_name)
            )
        except (NoiseValueError, ValueError, TypeError):
            raise StoreError(
                f"the host's stored key for {protocol_name} is corrupt; restore pairings.json"
            ) from None
        if initiator:
            self._connection.set_as_initiator()
        else:
            self._connection.set_as_responder()
        self._connection.start_handshake()
        # The package discards its handshake state, which holds the peer's key, when the handshake ends.
        self._handshake_state = self._connection.noise_protocol.handshake_state
        #: The handshake messages so far, in both directions.
        self.messages: list[bytes] = []

    @property
    def local_key(self) -> bytes:
        return self._handshake_state.s.public_bytes

    @property
    def peer_key(self) -> bytes:
        return self._handshake_state.rs.public_bytes

    @property
    def handshake_hash(self) -> bytes:
        return self._connection.get_handshake_hash()

    def write(self, payload: bytes = b"") -> bytes:
        """Return the next handshake message, which carries `payload`."""
        try:
            self.messages.append(bytes(self._connection.write_message(payload)))
        except ValueError:
            raise HandshakeError("the node's key is a point of low order") from None
        return self.messages[-1]

    def read(self, message: bytes) -> bytes:
        """Process the handshake message `message`, and return its payload."""
        self.messages.append(message)
        try:
            return bytes(self._connection.read_message(message))
        except (InvalidTag, NoiseValueError, ValueError):
            raise HandshakeError(
                f"handshake message {len(self.messages)} is not authentic, so it was altered in transit"
            ) from None

    def encrypt(self, nonce: int, plaintext: bytes, message_type: MessageType = MessageType.DATA) -> bytes:
        cipher = self._connection.noise_protocol.cipher_state_encrypt
        cipher.set_nonce(nonce)
        return cipher.encrypt_with_ad(_get_associated_data(message_type), plaintext)

    def decrypt(self, nonce: int, ciphertext: bytes, message_type: MessageType = MessageType.DATA) -> bytes:
        cipher = self._connection.noise_protocol.cipher_state_decrypt
        cipher.set_nonce(nonce)
        try:
            return cipher.decrypt_with_ad(_get_associated_data(message_type), ciphertext)
        except InvalidTag:
            raise HandshakeError(
                "the node's message is not authentic, so it was altered in transit"
            ) from None


def _get_associated_data(message_type: MessageType) -> bytes:
    """Return the AEAD associated data, which prevents app data from being relabelled as a command."""
    return b"" if message_type == MessageType.DATA else bytes([message_type])
