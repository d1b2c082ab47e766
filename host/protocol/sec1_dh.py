"""Noise's DH function on a SEC 1 curve, using the `openssl` command. `cryptography` has no binary curves.

There is no fallback: Python's integers do not run in constant time.
"""

import re
import secrets
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ..errors import HandshakeError
from ..gateware.curves.curve import Curve
from ..gateware.curves.encoding import UNCOMPRESSED
from ..keys.containers import encode_public_key_info, encrypt_private_key, extract_public_key
from ..soc.support.errors import MissingTool, ToolFailed
from ..soc.support.tools import OPENSSL

#: Earlier versions do not validate the peer's key.
MIN_OPENSSL_VERSION = 3
_INSTALL_ADVICE = (
    "install one, and put it first on PATH: the package openssl on Debian and Ubuntu, "
    "`brew install openssl@3` on macOS, or Git for Windows, which includes it"
)


@dataclass(frozen=True)
class KeyPair:
    public_bytes: bytes
    #: DER. It is never on a command line, nor in a temporary file unencrypted.
    private: bytes = field(default=b"", repr=False)

    @property
    def public(self) -> bytes:
        return self.public_bytes


class Sec1Dh:
    """Implements the `noiseprotocol` package's interfaces of a DH function and of a key pair class."""

    def __init__(self, curve: Curve) -> None:
        self.curve, self.name = curve, curve.noise_name
        self.dhlen = curve.point_bytes
        self.klass = self

    def from_private_bytes(self, private: bytes) -> KeyPair:
        public = extract_public_key(self.name, private)
        if len(public) != self.dhlen:
            raise ValueError(f"the private key is not a key pair on {self.name}")
        return KeyPair(public, private)

    def from_public_bytes(self, point: bytes) -> KeyPair:
        if len(point) != self.dhlen or not point.startswith(UNCOMPRESSED):
            raise HandshakeError("the node's key is not an uncompressed SEC 1 point")
        return KeyPair(point)

    def generate_keypair(self) -> KeyPair:
        private = OPENSSL.pipe("ecparam", "-name", self.name, "-genkey", "-noout", "-outform", "DER")
        return self.from_private_bytes(private)

    def dh(self, private: bytes, point: bytes) -> bytes:
        """Return the shared secret. Reject a `point` that is off the curve or outside the subgroup."""
        # `pkeyutl` takes its key only by path, and Windows has no /dev/stdin. So the file is encrypted, under
        # a single-use passphrase that goes only through the pipe.
        passphrase = secrets.token_hex(32).encode()
        with tempfile.TemporaryDirectory(prefix="eccsoc-") as directory:
            key_path, peer_path = Path(directory, "key.pem"), Path(directory, "peer.der")
            key_path.write_bytes(encrypt_private_key(self.name, private, passphrase))
            peer_path.write_bytes(encode_public_key_info(self.name, point))
            key_options = "-inkey", key_path, "-passin", "stdin", "-peerkey", peer_path, "-peerform", "DER"
            try:
                secret = OPENSSL.pipe("pkeyutl", "-derive", *key_options, data=passphrase + b"\n")
            except ToolFailed as error:
                raise HandshakeError(f"OpenSSL rejected the node's key as a point on {self.name}") from error
        return secret.rjust(self.dhlen, b"\0")


@cache
def get_dh_function(curve: Curve) -> Sec1Dh:
    """Return the DH function on `curve`. Raise `MissingTool` unless the `openssl` on PATH can compute it."""
    if cause := _diagnose_openssl(curve):
        raise MissingTool(
            f"a handshake on {curve.name} needs OpenSSL {MIN_OPENSSL_VERSION} or later with the curve "
            f"{curve.noise_name}, but {cause}; {_INSTALL_ADVICE}"
        )
    return Sec1Dh(curve)


def _diagnose_openssl(curve: Curve) -> str | None:
    """Return why the `openssl` on PATH is unusable for `curve`, or None if it is usable."""
    if not (path := OPENSSL.find()):
        return "there is no openssl on PATH"
    version = " ".join(OPENSSL.pipe("version").decode(errors="replace").split()[:2])
    match = re.match(r"OpenSSL (\d+)\.", version)
    if not match or int(match[1]) < MIN_OPENSSL_VERSION:
        return f"{path} is {version!r}"
    if curve.noise_name.encode() not in OPENSSL.pipe("ecparam", "-list_curves"):
        return f"{path} was built without that curve"
    return None
