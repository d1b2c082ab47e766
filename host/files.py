"""Reads user-supplied files, with limits on their size and nesting."""

import codecs
import json
import os
import re
from itertools import accumulate
from pathlib import Path
from typing import Any

#: For lists, tables and dotted keys. eccsoc's formats need 3 levels.
MAX_NESTING_DEPTH = 16
#: A string or a comment of TOML or JSON. An unterminated one matches too, which keeps the scan linear.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:[^"\\]|\\.|"(?!""))*+"{0,5}'
    r"|'''(?:[^']|'(?!''))*+'{0,5}"
    r'|"(?:[^"\\\n]|\\.)*+"?'
    r"|'[^'\n]*+'?"
    r"|#[^\n]*+",
    re.DOTALL,
)


def expand_home(path: str | os.PathLike[str]) -> str:
    """Return `path` with a leading `~` expanded, which a shell does not do in `--option=~/file`."""
    return os.path.expanduser(path)  # noqa: PTH111 (Path.expanduser raises on an unknown user)


def read_limited(path: Path, max_mib: int) -> bytes:
    """Return the bytes of `path`. Raise `ValueError` above `max_mib` MiB, without reading a regular file."""
    max_bytes = max_mib << 20
    if path.stat().st_size <= max_bytes:
        # A pipe or a device has no size, so the read has a limit too.
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
        if len(data) <= max_bytes:
            return data
    raise ValueError(f"it is larger than {max_mib} MiB")


def decode_text(data: bytes) -> str:
    """Decode `data` as UTF-8, or as the UTF-16 that PowerShell's `>` writes. Invalid bytes become U+FFFD.

    All byte-order marks are removed, because concatenated files have one at each boundary.
    """
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_utf16 else "utf-8", errors="replace").replace("\ufeff", "")


def strip_strings_and_comments(text: str) -> str:
    """Return only the structure of the TOML or JSON `text`: its keys, numbers and punctuation."""
    return _STRING_OR_COMMENT.sub(lambda match: "" if match[0].startswith("#") else '""', text)


def check_nesting(structure: str) -> None:
    """Raise `ValueError` if `structure`, from `strip_strings_and_comments`, exceeds `MAX_NESTING_DEPTH`.

    Python's parsers recurse on brackets, and `tomllib` takes quadratic memory for a dotted key.
    """
    bracket_depths = accumulate(1 if bracket in "[{" else -1 for bracket in re.findall(r"[][{}]", structure))
    key_depths = (key.count(".") + 1 for key in re.split(r"[=,\n]", structure))
    if any(depth > MAX_NESTING_DEPTH for depths in (bracket_depths, key_depths) for depth in depths):
        raise ValueError(
            f"its lists, tables or dotted keys nest too deeply: the limit is {MAX_NESTING_DEPTH} levels"
        )


def read_json(path: Path, max_mib: int) -> Any:
    """Return the value in the JSON file `path`. Raise `ValueError` above `max_mib` or the nesting limit."""
    text = decode_text(read_limited(path, max_mib))
    check_nesting(strip_strings_and_comments(text))
    return json.loads(text)
