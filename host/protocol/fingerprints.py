"""Fingerprints, which identify a host's or a node's public key."""

import hashlib
import re

from ..errors import InvalidKey
from ..keys.redaction import redact_keys
from .wire import FINGERPRINT_BYTES


def fingerprint(public_key: bytes) -> str:
    """Return the first 128 bits of the BLAKE2s hash of `public_key`, in groups of four hex digits."""
    return format_fingerprint(hashlib.blake2s(public_key).digest()[:FINGERPRINT_BYTES])


def format_fingerprint(digest: bytes) -> str:
    """Return `digest` in the canonical form of a fingerprint."""
    return digest.hex(" ", 2)


def parse_fingerprint(text: str) -> str:
    """Return the canonical form of `text`, a fingerprint in any letter case and with any separators."""
    if not isinstance(text, str):
        raise TypeError(f"a fingerprint must be a str, such as `fingerprint(key)`, not {type(text).__name__}")
    digits = re.sub(r"[\s:\-]", "", text)
    if not re.fullmatch(f"[0-9a-fA-F]{{{2 * FINGERPRINT_BYTES}}}", digits):
        raise InvalidKey(
            f"{redact_keys(text)[:80]!r} is not a fingerprint: expected {2 * FINGERPRINT_BYTES} hex digits, "
            "as `eccsoc pair` prints them; quote it if it has spaces"
        )
    return format_fingerprint(bytes.fromhex(digits))
