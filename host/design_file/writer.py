"""Formats a design as a TOML file, with each key's help as a comment."""

import inspect
import re
import textwrap

from ..gateware.design import Design
from .table import NONE_LITERAL, to_design_table

_COMMENT_WIDTH = 108


def get_key_help() -> dict[str, str]:
    """Return the `#:` comment of each field of `Design` that has one, by field name."""
    matches = re.findall(r"((?:^    #: .*\n)+)    (\w+):", inspect.getsource(Design), re.MULTILINE)
    return {
        key: " ".join(comment.replace("#:", "").replace("None", f"`{NONE_LITERAL}`").split())
        for comment, key in matches
    }


def format_design_file(design: Design) -> str:
    """Return the text of a design file that sets every key of `design`."""
    # Every command imports this module, and few of them write a design file.
    import tomlkit

    key_help = {"version": "A design for eccsoc, in this version of the format."} | get_key_help()
    document = tomlkit.document()
    for key, value in to_design_table(design).items():
        if key in key_help:
            document.add(tomlkit.nl())
            for line in textwrap.wrap(key_help[key].replace("`", '"'), _COMMENT_WIDTH):
                document.add(tomlkit.comment(line))
        document.add(key, value)
    return tomlkit.dumps(document).lstrip()
