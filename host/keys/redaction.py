"""Redacts private keys from error messages, for when a key was passed to the wrong option."""

import re
from collections.abc import Callable

PLACEHOLDER = "<hidden>"
#: More digits than a fingerprint's 32. The separators between them may be escaped, as `repr` writes them.
_HEX = re.compile(r"(?i)[0-9a-f](?:(?:[\s:,]|\\[nrt]|0x){0,16}+[0-9a-f]){33,}+")
#: At least the length of a 163-bit key. Text with a slash and a suffix is a path, and does not match.
_BASE64 = re.compile(r"(?<![\w+/-])(?![\w+-]*+/[\w+/-]*+\.\w)[\w+/-]{27,}=*")
#: Unpadded text with fewer uppercase letters is treated as words, not as base64.
_MIN_UPPERCASE_COUNT = 5


def redact_keys(text: str, predicate: Callable[[str], bool] = bool) -> str:
    """Return `text` with `PLACEHOLDER` for each possible key in hex or base64 that satisfies `predicate`."""

    def redact(match: re.Match[str]) -> str:
        return PLACEHOLDER if predicate(match[0]) else match[0]

    def redact_base64(match: re.Match[str]) -> str:
        is_base64 = match[0].endswith("=") or sum(map(str.isupper, match[0])) >= _MIN_UPPERCASE_COUNT
        return redact(match) if is_base64 else match[0]

    return _BASE64.sub(redact_base64, _HEX.sub(redact, text))
