"""Formats a node's messages for the terminal and for JSON."""

from ...soc.support.terminal import escape_control_characters


def describe_message(text_key: str, message: bytes) -> dict[str, str]:
    """Return the JSON object for `message`: its text under `text_key`, and its bytes in hex."""
    return {text_key: message.decode(errors="replace"), "hex": message.hex()}


def format_message(message: bytes) -> str:
    return escape_control_characters(message.decode(errors="backslashreplace")).removesuffix("\n")
