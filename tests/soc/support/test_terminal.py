import pytest

from eccsoc.soc.support.terminal import escape_control_characters


@pytest.mark.parametrize(
    "text, expected, expected_single_line",
    [
        ("é \\ µ", "é \\ µ", "é \\ µ"),
        ("\x1b[2J\x9b\x7f", r"\x1b[2J\x9b\x7f", r"\x1b[2J\x9b\x7f"),
        ("\u202e\u2028\udc80", r"\u202e\u2028\udc80", r"\u202e\u2028\udc80"),
        ("a\r\n\tb\r", "a\n\tb\\r", r"a\r\n\tb\r"),
        ("a\u200db", "a\u200db", r"a\u200db"),
    ],
    ids=["printable", "control", "unicode control", "white space", "zero width"],
)
def test_escape_control_characters(text, expected, expected_single_line):
    assert escape_control_characters(text) == expected
    assert escape_control_characters(text, single_line=True) == expected_single_line
