"""The Python API's functions that read a key in any supported format."""

from collections.abc import Container

from ..gateware.curves.curve import Curve
from ..gateware.design import Design
from ..gateware.presets import DEFAULT_PRESET, get_preset
from .encoded_key import DER_TAGS, EncodedKey, KeySource
from .text import is_text


def read_private_key(source: KeySource, curve: Curve | str | None = None) -> bytes:
    """Return the raw private key in `source`. `curve` defaults to the one that it names, or else X25519."""
    return EncodedKey(source, private=True).decode(curve)


def read_public_key(source: KeySource, curve: Curve | str | None = None) -> bytes:
    """Return the raw public key in `source`. `curve` defaults to the one that it names, or else X25519."""
    return EncodedKey(source, private=False).decode(curve)


def design_for_key(source: KeySource) -> Design:
    """Return the preset for the curve that the private or public key `source` names, or else the default."""
    return EncodedKey(source, private=True).design or get_preset(DEFAULT_PRESET)


def get_raw_bytes(source: KeySource, sizes: Container[int]) -> bytes | None:
    """Return `source` if it is a raw key, and otherwise None.

    It is raw if it is bytes, and either its length is in `sizes` or it is neither DER, PEM nor text.
    """
    if not isinstance(source, bytes | bytearray | memoryview):
        return None
    data = bytes(source)
    is_encoded = data.startswith(DER_TAGS) or b"-----BEGIN" in data or is_text(data)
    return None if is_encoded and data and len(data) not in sizes else data
