"""`eccsoc pubkey` and `eccsoc ecdh`."""

import json

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from eccsoc.gateware.curves.nist import BINARY_CURVES

KEY = bytes(range(32))
PRIVATE = X25519PrivateKey.from_private_bytes(KEY)
PEER = X25519PrivateKey.from_private_bytes(KEY[::-1]).public_key()


def test_pubkey_and_ecdh_x25519(eccsoc, lab_port, tmp_path):
    assert eccsoc("pubkey", "--key", KEY.hex()).stdout == PRIVATE.public_key().public_bytes_raw().hex() + "\n"
    (tmp_path / "peer").write_bytes(PEER.public_bytes_raw())
    result = eccsoc("ecdh", "--key", KEY.hex(), "--peer", tmp_path / "peer", "--port", lab_port, "--json")
    assert json.loads(result.stdout)["shared_secret"] == PRIVATE.exchange(PEER).hex()


def test_pubkey_and_ecdh_binary_curve(eccsoc, openssl):
    curve, options = BINARY_CURVES["B-163"], ("--design", "b163", "--key", "0xabc")
    assert eccsoc("pubkey", *options).stdout.strip() == openssl.derive_public_key(curve, 0xABC).hex()
    peer = openssl.compress_point(curve, openssl.derive_public_key(curve, 7))
    result = eccsoc("ecdh", *options, "--peer", peer.hex(), "--cofactor")
    assert result.stdout.strip() == openssl.derive(curve, 0xABC, peer, True).hex()
