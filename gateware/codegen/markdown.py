"""Formats Markdown tables."""

from collections.abc import Container, Iterable


def format_markdown_table(
    headings: Iterable[str], rows: Iterable[Iterable[object]], *, right_aligned: Container[int] = ()
) -> str:
    """Return a table of `rows` under `headings`. `right_aligned` contains column indexes.

    The cells are Markdown, so the caller escapes any user's text.
    """
    headings = list(headings)
    alignments = ["--:" if index in right_aligned else "---" for index in range(len(headings))]
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in (headings, alignments, *rows))
