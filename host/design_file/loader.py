"""Loads a design from a preset's name or from a TOML file."""

import os
import re
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..files import check_nesting, decode_text, expand_home, read_limited, strip_strings_and_comments
from ..gateware.design import Design
from ..gateware.errors import DesignError
from ..gateware.presets import PRESETS, get_preset
from ..keys.redaction import redact_keys
from .table import NONE_LITERAL, find_key, parse_design_table, sanitize_design_name

MAX_FILE_MIB = 1
#: Outside strings, comments and white space. A file with every key has about 300.
MAX_STRUCTURE_CHARACTERS = 16_384


def is_design_file(name: str) -> bool:
    """Return whether `name` refers to a file. A preset's name never does, even if such a file exists."""
    is_path = name.lower().endswith(".toml") or os.sep in name or os.path.isfile(name)  # noqa: PTH113
    return is_path and name.strip().lower() not in PRESETS


def load_design(design: str | os.PathLike[str] | Design, partition: str | None = None) -> Design:
    """Return the preset named `design`, or the design in that TOML file. `partition` overrides its own."""
    if partition is not None:
        return replace(load_design(design), partition=partition.strip().lower())
    if isinstance(design, Design):
        return design
    if isinstance(design, str) and not is_design_file(design):
        return get_preset(design)
    return read_design_file(Path(expand_home(design)))[0]


def read_design_file(path: Path) -> tuple[Design, set[str]]:
    """Return the design in the TOML file `path`, and the names of the `Design` fields that the file sets."""
    try:
        name = sanitize_design_name(path.stem)
        table = _parse_toml(decode_text(read_limited(path, MAX_FILE_MIB)))
        return parse_design_table(table, name), set(filter(None, map(find_key, table)))
    except OSError as error:
        raise DesignError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        # The file may be a key that was passed to the wrong option, and a value may be as long as the file.
        cause = re.sub(r"(\S{120})\S+", r"\1...", redact_keys(str(error)))
        raise DesignError(f"{path}: {cause}") from None


def _parse_toml(text: str) -> dict[str, Any]:
    """Return the table in the TOML `text`. Raise `ValueError` if it is malformed or exceeds a limit."""
    lines = re.split(r"\r\n?|\n", text)
    text = "\n".join(lines)
    structure = strip_strings_and_comments(text)
    check_nesting(structure)
    if (character_count := sum(map(len, structure.split()))) > MAX_STRUCTURE_CHARACTERS:
        raise DesignError(
            f"it has {character_count:,} characters outside strings, comments and white space, "
            f"and the limit is {MAX_STRUCTURE_CHARACTERS:,}"
        )
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line_match = re.search(r"at line (\d+)", str(error))
        line = lines[int(line_match[1]) - 1] if line_match else text.rstrip().rpartition("\n")[2]
        hint = (
            f'; write "{NONE_LITERAL}", with the quotes' if re.search(r"(?i)= ?(none|null)\b", line) else ""
        )
        raise DesignError(f"it is not TOML: {error}: {redact_keys(line)[:80]!r}{hint}") from None
