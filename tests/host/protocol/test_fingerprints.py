import pytest

from eccsoc import InvalidKey, fingerprint
from eccsoc.protocol.fingerprints import parse_fingerprint

CANONICAL = fingerprint(bytes(range(32)))


def test_parse_fingerprint_normalizes_case_and_separators():
    for text in (
        CANONICAL.upper(),
        CANONICAL.replace(" ", ""),
        CANONICAL.replace(" ", ":"),
        f" {CANONICAL}\r\n",
    ):
        assert parse_fingerprint(text) == CANONICAL


def test_parse_fingerprint_rejects_invalid_text():
    for text in "", CANONICAL[:-1], CANONICAL + "0", "g" * 32:
        with pytest.raises(InvalidKey, match="32 hex digits"):
            parse_fingerprint(text)
