"""Detects the format of a user's key, and decodes it. No error message here quotes the key."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..design_file.table import find_curve, find_design_for_curve
from ..errors import InvalidKey, InvalidPublicKey
from ..files import decode_text, expand_home, read_limited
from ..gateware.curves.curve import Curve
from ..gateware.curves.encoding import PointEncoding
from ..gateware.design import Design
from ..gateware.presets import DEFAULT_PRESET, get_preset
from .curves import get_algorithm_name, get_key_sizes, is_sec1_point, resolve_curve
from .redaction import redact_keys
from .text import (
    ParsedKey,
    check_scalar,
    decode_base64,
    extract_hex_digits,
    is_text,
    normalize_text,
    parse_labelled_keys,
)

MAX_KEY_MIB = 1
#: A file's path or contents. A `str` is a path if that file exists, and otherwise the key's text.
KeySource = str | os.PathLike[str] | bytes | bytearray | memoryview
#: The first byte of a DER key: a SEQUENCE, or the OBJECT IDENTIFIER of EC PARAMETERS.
DER_TAGS = b"\x30", b"\x06"


class EncodedKey:
    """The undecoded private or public key in `source`, which is read only once, since it may be a pipe.

    Decoding is a separate step, because the key may name the curve that selects the device.
    """

    def __init__(self, source: KeySource, *, private: bool) -> None:
        self._is_private = private
        self._path: str | None = None
        #: Whether the source is the key's text in a `str`, and not a path or bytes.
        self._is_literal = False
        with self._convert_errors():
            data = self._read_source(source)
            self._text = normalize_text(decode_text(data))
            self._binary = b"" if self._is_literal or is_text(data) else data
            self._parsed_keys = self._parse_containers()

    @property
    def _algorithm(self) -> str:
        """The curve or algorithm that the key names, or "" if it names none."""
        return (self._get_candidates()[0].algorithm or "") if self._parsed_keys else ""

    @property
    def design(self) -> Design | None:
        """The preset for the curve that the key names, or None."""
        return find_design_for_curve(self._algorithm)

    def decode(self, curve: Curve | str | None) -> bytes:
        """Return the raw key. Raise `InvalidKey` unless it is for `curve`, by default the one it names."""
        with self._convert_errors():
            key_curve = resolve_curve(
                curve or find_curve(self._algorithm) or get_preset(DEFAULT_PRESET).curve
            )
            key = (
                self._select_parsed_key(key_curve) if self._parsed_keys else self._decode_bare_key(key_curve)
            )
            sizes = get_key_sizes(key_curve, self._is_private)
            if self._is_private and key_curve.encoding is PointEncoding.SEC_1:
                key = key.lstrip(b"\0").rjust(sizes[0], b"\0")
            if len(key) not in sizes:
                raise self._create_length_error(key, key_curve)
            return key

    @contextmanager
    def _convert_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            error_class, role = (InvalidKey, "private") if self._is_private else (InvalidPublicKey, "peer's")
            cause = error.strerror if isinstance(error, OSError) else error
            path_prefix = "" if self._path is None else f"{self._path}: "
            raise error_class(f"cannot read the {role} key: {path_prefix}{cause}") from None

    def _read_source(self, source: KeySource) -> bytes:
        if isinstance(source, bytes | bytearray | memoryview):
            return _check_size(bytes(source))
        if not isinstance(source, str | os.PathLike):
            raise TypeError(f"a key must be bytes, text or a path, not {type(source).__name__}")
        is_string, source = isinstance(source, str), expand_home(source)
        # Unlike Path.exists, this returns False for a key that is too long to be a file's name.
        exists = os.path.exists(source)  # noqa: PTH110
        if is_string and not exists and not re.fullmatch(r"[^\n#]*\.[a-zA-Z]{3}", source):
            self._is_literal = True
            return _check_size(source.encode(errors="replace"))
        self._path = source if exists else redact_keys(source)
        return read_limited(Path(source), MAX_KEY_MIB)

    def _parse_containers(self) -> list[ParsedKey]:
        text = self._text
        if "-----BEGIN" in text:
            from .containers import parse_pem

            return parse_pem(text)
        if text.startswith("ssh-ed25519 "):
            return [ParsedKey("ed25519", False)]
        digits = extract_hex_digits(text) or ""
        for der in self._binary, bytes.fromhex(digits[len(digits) % 2 :]), decode_base64(text) or b"":
            if der.startswith(DER_TAGS):
                from .containers import parse_der

                if parsed_keys := parse_der(der):
                    return parsed_keys
        return parse_labelled_keys(text)

    def _get_candidates(self) -> list[ParsedKey]:
        """Return the parsed keys of the requested kind, private or public, or all if there is none."""
        return [key for key in self._parsed_keys if key.is_private == self._is_private] or self._parsed_keys

    def _select_parsed_key(self, curve: Curve) -> bytes:
        candidates = self._get_candidates()
        matching_keys = [key for key in candidates if key.algorithm in (None, get_algorithm_name(curve))]
        if not matching_keys:
            raise _create_algorithm_error(str(candidates[0].algorithm), curve)
        if matching_keys[0].is_private != self._is_private:
            if self._is_private:
                raise ValueError("it is a public key, not a private one")
            raise ValueError("it is a private key; `openssl pkey -pubout -in FILE` prints its public key")
        if len(keys := {key.raw for key in matching_keys}) > 1:
            raise ValueError(f"it holds {len(keys)} different keys; use a file with one")
        return keys.pop()

    def _decode_bare_key(self, curve: Curve) -> bytes:
        """Return the key from a source without a container: raw bytes, hex or base64."""
        text, sizes = self._text, get_key_sizes(curve, self._is_private)
        # `_binary` is empty for text, so a text file of a raw key's size is decoded as a shorter key.
        if len(self._binary) in sizes:
            return self._binary
        if self._is_literal and re.fullmatch(r"(?i)[a-f](-?[0-9a-f]){0,6}", text):
            raise ValueError("no file has that name; if it is a number in hex, write 0x before it")
        if digits := extract_hex_digits(text):
            return self._decode_hex(digits, curve)
        # Most words and paths are valid base64, so only padding or a key's full length identifies it.
        is_path = self._is_literal and "/" in text and len("".join(text.split())) % 4
        decoded = (not is_path and decode_base64(text)) or b""
        if len(decoded) in sizes[:2]:
            return decoded
        if decoded and (text.endswith("=") or is_sec1_point(decoded, curve)):
            raise self._create_length_error(decoded, curve)
        if self._binary:
            raise self._create_length_error(self._binary, curve)
        if not text:
            raise ValueError("it is empty")
        if self._is_literal:
            # The text may be a key with one typing error, so it is not quoted.
            raise ValueError("no file has that name, and it is not a key in hex or base64")
        raise ValueError("its text is not a key in hex, base64 or PEM")

    def _decode_hex(self, digits: str, curve: Curve) -> bytes:
        if self._is_private and curve.encoding is PointEncoding.SEC_1:
            check_scalar(self._text, 2 * curve.element_bytes)
            # A small scalar's leading zeros are A's in base64.
            if self._text.startswith("AAAA") and len(decode_base64(self._text) or b"") == curve.element_bytes:
                raise ValueError("it could be hex or base64; write 0x before hex, or = after base64")
            digits = "0" * (len(digits) % 2) + digits
        if len(digits) % 2:
            size = get_key_sizes(curve, self._is_private)[0]
            raise ValueError(f"it has {len(digits)} hex digits, and {curve.name} requires {2 * size}")
        return bytes.fromhex(digits)

    def _create_length_error(self, key: bytes, curve: Curve) -> ValueError:
        if self._is_private and is_sec1_point(key, curve):
            return ValueError("it is a public key, a SEC 1 point, not a private one")
        sizes = get_key_sizes(curve, self._is_private)
        is_point = curve.encoding is PointEncoding.SEC_1 and not self._is_private
        message = (
            f"it is {len(key)} bytes long, and {curve.name} requires {sizes[0]} ({2 * sizes[0]} hex digits)"
        )
        if key.startswith(b"\x30"):
            message = f"it looks like DER, but is corrupt or holds no key: {message}"
        if is_point:
            message += f", starting with 04, or {sizes[1]} if compressed"
        return ValueError(message)


def _check_size(data: bytes) -> bytes:
    if len(data) > MAX_KEY_MIB << 20:
        raise ValueError(f"it is larger than {MAX_KEY_MIB} MiB")
    return data


def _create_algorithm_error(algorithm: str, curve: Curve) -> ValueError:
    """Return the error for a key that is for `algorithm` instead of `curve`."""
    if algorithm == "ed25519":
        return ValueError(
            "it is an Ed25519 key, which is for signatures; "
            "`openssl genpkey -algorithm X25519` generates one for key exchange"
        )
    if key_curve := find_curve(algorithm):
        name = (
            f"{key_curve.name} ({algorithm})" if key_curve.encoding is PointEncoding.SEC_1 else key_curve.name
        )
        design = find_design_for_curve(algorithm)
        hint = f"; the design {design.name} supports it" if design else ""
        return ValueError(f"it is a key for another curve: {name}, not {curve.name}{hint}")
    return ValueError(
        f"it is a key for another curve or algorithm: {algorithm[:40]}, not {curve.name}; "
        "eccsoc supports X25519 and the NIST binary curves"
    )
