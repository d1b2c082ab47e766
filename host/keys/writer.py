"""Formats a public key as a file's contents."""

import base64

from ..gateware.curves.curve import Curve
from .curves import get_algorithm_name, resolve_curve
from .redaction import redact_keys

PUBLIC_KEY_FORMATS = ("hex", "pem", "der", "base64")


def format_public_key(key: bytes, curve: Curve | str, format: str) -> bytes:
    """Return `key` on `curve` as a line of hex or base64, or as SubjectPublicKeyInfo in PEM or DER."""
    if (format := format.lower()) not in PUBLIC_KEY_FORMATS:
        raise ValueError(
            f"format must be one of {', '.join(PUBLIC_KEY_FORMATS)}, not {redact_keys(format)!r}"
        )
    if format in ("hex", "base64"):
        return (key.hex().encode() if format == "hex" else base64.b64encode(key)) + b"\n"
    from .containers import encode_public_key_info, encode_public_key_pem

    der = encode_public_key_info(get_algorithm_name(resolve_curve(curve)), key)
    return der if format == "der" else encode_public_key_pem(der)
