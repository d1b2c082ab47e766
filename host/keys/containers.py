"""Parses and encodes keys in PEM or DER: PKCS #8, SEC 1's ECPrivateKey, and SubjectPublicKeyInfo."""

import hashlib
import os
import re
from contextlib import suppress
from typing import Any

from asn1crypto import core, keys, parser, pem

from .text import UNNAMED_CURVE, ParsedKey, decode_base64

#: The exceptions that asn1crypto raises for data that does not have the requested structure.
_PARSE_ERRORS = ValueError, TypeError, KeyError, AttributeError, IndexError, RecursionError
#: More than a 16,384-bit RSA key. The time to parse an identifier grows with the square of its length.
_MAX_DER_BYTES = 16384
#: Unlike `pem.unarmor`, this reads a block whose line breaks were lost in pasting.
_PEM_BLOCK = re.compile(r"-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END", re.DOTALL)
_MAX_PEM_BLOCKS = 100
_ENCRYPTED_MESSAGE = "it is an encrypted private key; `openssl pkey -in FILE -out PLAIN` decrypts it"


def parse_pem(text: str) -> list[ParsedKey]:
    """Return the keys in the PEM `text`. Raise `ValueError` if it has no readable key."""
    if text.count("-----BEGIN") > _MAX_PEM_BLOCKS:
        raise ValueError(f"it has more than {_MAX_PEM_BLOCKS} PEM blocks")
    blocks, parsed_keys = _PEM_BLOCK.findall(text), []
    for label, body in blocks:
        if "DEK-Info" in body or label == "ENCRYPTED PRIVATE KEY":
            raise ValueError(_ENCRYPTED_MESSAGE)
        der = decode_base64(body) or b""
        if label == "OPENSSH PRIVATE KEY":
            parsed_keys.append(ParsedKey("ed25519" if b"ssh-ed25519" in der else "OpenSSH", True))
        elif label.endswith(" KEY"):
            parsed_keys += parse_der(der)
    if parsed_keys:
        return parsed_keys
    labels = {label for label, _ in blocks}
    if "CERTIFICATE" in labels:
        raise ValueError("it is a certificate; `openssl x509 -pubkey -noout -in FILE` prints its public key")
    if labels == {"EC PARAMETERS"} and text.count("-----BEGIN") == 1:
        raise ValueError("it names a curve, but holds no key; `openssl ecparam` generates one with -genkey")
    raise ValueError("it looks like PEM, but is corrupt or holds no key")


def parse_der(der: bytes) -> list[ParsedKey]:
    """Return the key in `der`, or an empty list if it is no key. Raise `ValueError` for an unusable one."""
    if len(der) > _MAX_DER_BYTES:
        return []
    # EC PARAMETERS before the key are its curve's identifier, which the key repeats.
    with suppress(*_PARSE_ERRORS):
        if _parse_structure(core.ObjectIdentifier, der[: parser.peek(der)]):
            der = der[parser.peek(der) :]
    if key := _parse_structure(keys.ECPrivateKey, der):
        return [ParsedKey(_get_curve_name(key["parameters"]), True, _encode_scalar(key))]
    if key := _parse_structure(keys.PrivateKeyInfo, der):
        identifier, is_private, value = key["private_key_algorithm"], True, key["private_key"]
    elif key := _parse_structure(keys.PublicKeyInfo, der):
        identifier, is_private, value = key["algorithm"], False, key["public_key"]
    elif _parse_structure(keys.EncryptedPrivateKeyInfo, der):
        raise ValueError(_ENCRYPTED_MESSAGE)
    else:
        return [ParsedKey("rsa", True)] if _parse_structure(keys.RSAPrivateKey, der) else []
    if identifier["algorithm"] == "ec":
        return [
            ParsedKey(
                _get_curve_name(identifier["parameters"]),
                is_private,
                _encode_scalar(value) if is_private else value,
            )
        ]
    return [ParsedKey(identifier["algorithm"], is_private, value if isinstance(value, bytes) else b"")]


def encode_public_key_info(algorithm: str, key: bytes) -> bytes:
    """Return `key` as a DER SubjectPublicKeyInfo. `algorithm` is "x25519" or the SEC 2 name of a curve."""
    ec_identifier = {"algorithm": "ec", "parameters": ("named", algorithm)}
    identifier = {"algorithm": algorithm} if algorithm == "x25519" else ec_identifier
    return keys.PublicKeyInfo({"algorithm": identifier, "public_key": key}).dump()


def encode_public_key_pem(der: bytes) -> bytes:
    return pem.armor("PUBLIC KEY", der)


def encrypt_private_key(curve_name: str, private_der: bytes, passphrase: bytes) -> bytes:
    """Return `private_der`, in SEC 1's form or PKCS #8, as an encrypted PKCS #8 key in PEM.

    `passphrase` must be random and of full strength, since it gets one iteration of PBKDF2.
    """
    from cryptography.hazmat.primitives import ciphers, padding

    if _parse_structure(keys.ECPrivateKey, private_der):
        algorithm = {"algorithm": "ec", "parameters": ("named", curve_name)}
        key = {
            "version": 0,
            "private_key_algorithm": algorithm,
            "private_key": keys.ECPrivateKey.load(private_der),
        }
        private_der = keys.PrivateKeyInfo(key).dump()
    salt, iv = os.urandom(16), os.urandom(16)
    aes = ciphers.algorithms.AES256(hashlib.pbkdf2_hmac("sha256", passphrase, salt, iterations=1))
    padder, encryptor = (
        padding.PKCS7(aes.block_size).padder(),
        ciphers.Cipher(aes, ciphers.modes.CBC(iv)).encryptor(),
    )
    ciphertext = encryptor.update(padder.update(private_der) + padder.finalize()) + encryptor.finalize()
    pbkdf2 = {"salt": ("specified", salt), "iteration_count": 1, "prf": {"algorithm": "sha256"}}
    pbes2 = {
        "key_derivation_func": {"algorithm": "pbkdf2", "parameters": pbkdf2},
        "encryption_scheme": {"algorithm": "aes256_cbc", "parameters": iv},
    }
    encrypted = {
        "encryption_algorithm": {"algorithm": "pbes2", "parameters": pbes2},
        "encrypted_data": ciphertext,
    }
    return pem.armor("ENCRYPTED PRIVATE KEY", keys.EncryptedPrivateKeyInfo(encrypted).dump())


def extract_public_key(curve_name: str, private_der: bytes) -> bytes:
    """Return the public point in `private_der`, or b"" unless it is a key pair on `curve_name`."""
    if [(key.algorithm, key.is_private) for key in parse_der(private_der)] != [(curve_name, True)]:
        return b""
    key = (
        _parse_structure(keys.ECPrivateKey, private_der)
        or _parse_structure(keys.PrivateKeyInfo, private_der)["private_key"]
    )
    return key["public_key"] or b""


def _parse_structure(structure: Any, der: bytes) -> Any:
    """Return the native value of `der` as the ASN.1 type `structure`, or None if it is not one."""
    with suppress(*_PARSE_ERRORS):
        return structure.load(der, strict=True).native
    return None


def _get_curve_name(parameters: object) -> str:
    if not isinstance(parameters, str):
        raise ValueError(UNNAMED_CURVE)
    return parameters


def _encode_scalar(key: dict[str, Any]) -> bytes:
    return key["private_key"].to_bytes(key["private_key"].bit_length() // 8 + 1)
