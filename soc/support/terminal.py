"""Escapes untrusted text before it is written to a terminal."""

import unicodedata

_CONTROL_CATEGORIES = ("Cc", "Cs", "Zl", "Zp")
#: Embeddings, overrides and isolates, which reorder the text that follows them.
_BIDIRECTIONAL_CONTROLS = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def escape_control_characters(text: str, *, single_line: bool = False) -> str:
    """Return `text` with a Python escape sequence for each character that could control a terminal.

    Tabs and line feeds are kept, and CRLF becomes LF. `single_line` is for names and values: it escapes every
    unprintable character, including those two and zero-width characters.
    """
    if not single_line:
        text = text.replace("\r\n", "\n")
    return "".join(
        ascii(character)[1:-1] if _needs_escape(character, single_line) else character for character in text
    )


def _needs_escape(character: str, single_line: bool) -> bool:
    if single_line:
        return not character.isprintable()
    return character not in "\n\t" and (
        unicodedata.category(character) in _CONTROL_CATEGORIES
        or unicodedata.bidirectional(character) in _BIDIRECTIONAL_CONTROLS
    )
