"""Reads test vectors: RFC 7748's cases, and NIST CAVP's ECC CDH, key pair and validation files."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from ..errors import InvalidVectorFile
from ..files import decode_text, read_limited

MAX_FILE_MIB = 16


class Kind(Enum):
    """A kind of test case. Its value is the names of its fields."""

    RFC_7748 = ("INPUT_SCALAR", "INPUT_U", "OUTPUT_U")
    CDH = ("QCAVSX", "QCAVSY", "DIUT", "QIUTX", "QIUTY", "ZIUT")
    KEY_PAIR = ("D", "QX", "QY")
    VALIDATION = ("QX", "QY", "RESULT")


@dataclass(frozen=True)
class Case:
    line: int
    curve: str
    kind: Kind
    #: Hex digits by field name in upper case. RESULT is P or F.
    fields: Mapping[str, str] = field(repr=False)


_FIELD_NAMES = {name for kind in Kind for name in kind.value}
_CURVE_HEADING = re.compile(r"\[_?([BKP]-[0-9]{3}|X[0-9]{3,5})_?\]")
#: A KeyPair file names FIPS 186's generation method below each curve.
_METHOD_HEADING = re.compile(r"\[_?B\.4\.")
#: A line as an editor counts it. `splitlines` would also split at each of the RFC's form feeds.
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)?")
#: RFC 7748's cases name no curve, so the number of hex digits selects it.
_MONTGOMERY_CURVES = {64: "X25519", 112: "X448"}


def read_cases(path: Path) -> list[Case]:
    """Return the cases in the file `path`. Raise `InvalidVectorFile` if it is malformed or has none."""
    try:
        cases = list(parse_cases(decode_text(read_limited(path, MAX_FILE_MIB))))
    except OSError as error:
        raise InvalidVectorFile(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise InvalidVectorFile(f"{path}: {error}") from None
    if not cases:
        raise InvalidVectorFile(
            f"{path}: it holds no case; kat reads INPUT_SCALAR, INPUT_U and OUTPUT_U lines, "
            "and NIST's ECC CDH, KeyPair and PKV files"
        )
    return cases


def parse_cases(text: str) -> Iterator[Case]:
    """Yield the cases in `text`. Each ends with its last field. Raise `ValueError` for an incomplete one."""
    section, start_line = None, 0
    fields: dict[str, str] = {}
    for line_number, name, value in _parse_entries(text):
        heading = _CURVE_HEADING.fullmatch(name)
        if fields and (heading or name == "COUNT" or name in fields):
            raise _create_incomplete_error(start_line, fields)
        if heading:
            section = heading[1]
        elif name.startswith("[") and not _METHOD_HEADING.match(name):
            # An unknown curve's points would be rejected on the previous curve, and so pass as invalid.
            section = None
        elif name in _FIELD_NAMES:
            start_line = start_line if fields else line_number
            fields[name] = _parse_value(line_number, name, "".join(value))
            for kind in Kind:
                if fields.keys() == set(kind.value):
                    yield Case(start_line, _determine_curve(start_line, section, kind, fields), kind, fields)
                    fields = {}
    if fields:
        raise _create_incomplete_error(start_line, fields)


def _parse_entries(text: str) -> Iterator[tuple[int, str, list[str]]]:
    """Yield the line number, name and value of each entry. As in RFC 7748, lines of hex continue a value."""
    entry: tuple[int, str, list[str]] | None = None
    for line_number, match in enumerate(_LINE.finditer(text), 1):
        line = match[0].partition("#")[0].strip()
        if entry and re.fullmatch("[0-9A-Fa-f]+", line):
            entry[2].append(line)
        elif line:
            if entry:
                yield entry
            name, *value = re.split("[=:]", line, maxsplit=1)
            entry = line_number, "_".join(name.upper().split()).removesuffix("-COORDINATE"), value
    if entry:
        yield entry


def _parse_value(line: int, name: str, text: str) -> str:
    text = text.strip()
    if name == "RESULT":
        if text[:1].upper() not in ("P", "F"):
            raise ValueError(f"line {line}: Result must start with P or F")
        return text[0].upper()
    digits = re.sub(r"[\s:]", "", text.lower().strip("\"'")).removeprefix("0x")
    if not re.fullmatch("[0-9a-f]+", digits):
        raise ValueError(f"line {line}: {name} is not hex")
    return digits


def _determine_curve(line: int, section: str | None, kind: Kind, fields: Mapping[str, str]) -> str:
    if kind is Kind.RFC_7748:
        lengths = {len(digits) for digits in fields.values()}
        if len(lengths) > 1 or not lengths <= _MONTGOMERY_CURVES.keys():
            actual_lengths = ", ".join(f"{name} has {len(digits)}" for name, digits in fields.items())
            raise ValueError(
                f"line {line}: an X25519 case has 64 hex digits in each field, but {actual_lengths}"
            )
        return _MONTGOMERY_CURVES[lengths.pop()]
    if section is None or section in _MONTGOMERY_CURVES.values():
        raise ValueError(f"line {line}: a NIST case needs a heading such as [B-233] above it")
    return section


def _create_incomplete_error(line: int, fields: Mapping[str, str]) -> ValueError:
    match_counts = {kind: len(fields.keys() & set(kind.value)) for kind in Kind}
    # QX and QY alone may belong to a key pair case or to a validation case.
    nearest_kinds = [kind for kind in Kind if match_counts[kind] == max(match_counts.values())]
    missing = (" and ".join(name for name in kind.value if name not in fields) for kind in nearest_kinds)
    return ValueError(f"line {line}: the case lacks {', or '.join(missing)}")
