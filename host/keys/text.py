"""Parses keys in text formats: hex, base64, `openssl pkey -text` output, and WireGuard configuration."""

import base64
import re
from dataclasses import dataclass, field

from ..files import decode_text

_SEPARATORS = re.compile(r"[\s:,\-\u200b]+")
#: A label has at least three characters, since a byte's two hex digits are followed by a colon too.
_LABEL = re.compile(r"(?m)^([a-z][a-z0-9 ()-]{2,30}):")
#: The hex digits of a 64-bit word. A wider group is a line of a wrapped number.
_MAX_WORD_DIGITS = 16
#: A random scalar has more leading zero digits than this with a probability below 2^-28.
_LEADING_ZERO_DIGITS = 8
UNNAMED_CURVE = "it does not name its curve; `openssl pkey -ec_param_enc named_curve` rewrites it"


@dataclass(frozen=True)
class ParsedKey:
    """A key from a format that says whether it is private or public."""

    #: In lowercase: `x25519`, `rsa`, or the SEC 2 name of an EC key's curve. None if the file names none.
    algorithm: str | None
    is_private: bool
    #: Empty for an algorithm that has no raw encoding.
    raw: bytes = field(default=b"", repr=False)


def is_text(data: bytes) -> bool:
    """Return whether `data` is text. A raw 32-byte key is misclassified with a probability near 10^-13."""
    text = decode_text(data)
    is_printable = "\ufffd" not in text and _SEPARATORS.sub("", text).isprintable()
    return is_printable and _SEPARATORS.sub("", normalize_text(text)).isascii()


def normalize_text(text: str) -> str:
    """Return `text` without comments, indentation, blank lines or enclosing quotes."""
    lines = (line.partition("#")[0].strip() for line in text.replace("\u200b", "").splitlines())
    return "\n".join(filter(None, lines)).strip("\"'")


def extract_hex_digits(text: str) -> str | None:
    """Return the digits of `text` without separators and 0x prefixes, or None if it is not hex."""
    digits = "".join(_split_hex_groups(text))
    return digits if re.fullmatch("[0-9a-f]+", digits) else None


def check_scalar(text: str, digit_count: int | None = None) -> None:
    """Raise `ValueError` unless the layout of the hex `text` shows that none of its digits is missing.

    A scalar has no fixed length to show that. `digit_count` is its full width, if the curve is known.
    """
    if re.search(r"(?:^|[\s,:])-(?:0[xX])?[0-9a-fA-F]", text):
        raise ValueError("it has a minus sign")
    if text.endswith(":"):
        raise ValueError("its hex ends in a colon, so it is truncated")
    groups = _split_hex_groups(text)
    if len(groups) == 1 or _is_padded_word_list(groups, digit_count):
        return
    # The members of a list are numbers, which may have lost leading zeros. Other groups may form one number.
    is_list = "," in text or text.lower().count("0x") > 1
    widths = [len(group) for group in groups]
    # The first line's width may or may not count a 0x.
    line_width, prefix_width = max(widths), 2 if text.lower().startswith("0x") else 0
    is_wrapped = (
        line_width > _MAX_WORD_DIGITS
        and widths[0] + prefix_width >= line_width
        and all(width == line_width for width in widths[1:-1])
    )
    if is_list or not (is_wrapped or sum(widths) == digit_count):
        sizes = f"{min(widths)} to {max(widths)}" if len(set(widths)) > 1 else widths[0]
        raise ValueError(
            f"its hex is in {len(groups)} groups of {sizes} digits, which may lack leading zeros; write one "
            "number, or pad each byte or word to its full width, with the most significant first"
        )


def _is_padded_word_list(groups: list[str], digit_count: int | None) -> bool:
    """Return whether `groups` are bytes or words of one size, of which only the first may be unpadded."""
    first, *others = groups
    width = len(others[0])
    if (
        width < 2
        or width.bit_count() > 1
        or len(first) > width
        or any(len(group) != width for group in others)
    ):
        return False
    # A few groups with no leading zero could be small values of a wider word.
    is_full_length = digit_count is not None and sum(map(len, groups)) >= digit_count - _LEADING_ZERO_DIGITS
    return width == 2 or is_full_length or any(group.startswith("0") for group in others)


def _split_hex_groups(text: str) -> list[str]:
    words = (word.removeprefix("0x") for word in _SEPARATORS.split(text.lower()))
    return [word for word in words if word]


def decode_base64(text: str) -> bytes | None:
    """Return the bytes of `text`, or None. It may be padded, or unpadded and URL-safe as in a JWK."""
    characters = "".join(text.split()).rstrip("=").replace("-", "+").replace("_", "/")
    characters += "=" * (-len(characters) % 4)
    try:
        decoded = base64.b64decode(characters, validate=True)
    except ValueError:
        return None
    # No encoder sets the unused bits of the last character.
    return decoded if base64.b64encode(decoded).decode() == characters else None


def parse_labelled_keys(text: str) -> list[ParsedKey]:
    """Return the keys that are labelled as private or public in `text`, which is from `normalize_text`."""
    return _parse_wireguard_keys(text) or _parse_openssl_text(text.lower())


def _parse_wireguard_keys(text: str) -> list[ParsedKey]:
    keys = []
    for kind, value in re.findall(r"(?im)^(private|public)key[ \t]*=(.*)", text):
        if not (key := decode_base64(value.strip(" \t\"'"))):
            raise ValueError(f"its {kind.title()}Key is not base64")
        keys.append(ParsedKey("x25519", kind.lower() == "private", key))
    return keys


def _parse_openssl_text(text: str) -> list[ParsedKey]:
    _, *parts = _LABEL.split(text)
    entries = [(label, value.strip()) for label, value in zip(parts[::2], parts[1::2], strict=True)]
    blocks = [(label == "priv", value) for label, value in entries if label in ("priv", "pub")]
    if blocks and any(label == "field type" for label, _ in entries):
        raise ValueError(UNNAMED_CURVE)
    algorithms = set(
        re.findall(r"(?m)^(?:asn1 oid:\s*|(?=\w+ (?:private|public)-key:))([a-z0-9]{1,24})\b", text)
    )
    if blocks and len(algorithms) > 1:
        raise ValueError("it holds keys on several curves")
    keys = []
    for is_private, value in blocks:
        digits = extract_hex_digits(value)
        if not digits or len(digits) % 2 or value.endswith(":"):
            raise ValueError(f"the hex under {'priv' if is_private else 'pub'}: is corrupt or truncated")
        if is_private and algorithms != {"x25519"}:
            check_scalar(value)
        keys.append(ParsedKey(min(algorithms, default=None), is_private, bytes.fromhex(digits)))
    return keys
