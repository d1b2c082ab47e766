"""Formats table cells, for the terminal and for files."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

Rows = Sequence[Sequence[object]]

#: The heading of each area metric, by its JSON field name.
AREA_LABELS = {"luts": "LUTs", "ffs": "Flip-flops", "dsps": "DSPs", "brams": "Block RAMs", "slices": "Slices"}


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[str]
    rows: Rows
    notes: Sequence[str] = ()


def is_text_column(rows: Rows, column: int) -> bool:
    """Return whether `column` of `rows` contains only text. Other columns are right-aligned."""
    return all(isinstance(row[column], str) for row in rows)


def round_significant(value: float | None) -> Decimal | None:
    """Return `value` rounded to four significant digits."""
    return None if value is None else Decimal(f"{value:.4g}")


def format_cell(value: object) -> str:
    """Return the text of a table cell. None, a figure that does not apply, is `-`."""
    match value:
        case None:
            return "-"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.1f}"
        case Decimal():
            return f"{value:,f}"
        case _:
            return str(value)


def format_csv(results: Sequence[Mapping[str, object]]) -> str:
    def escape_formula(value: object) -> object:
        # A spreadsheet would evaluate text with one of these prefixes as a formula.
        return f"'{value}" if isinstance(value, str) and re.match(r"\s*[-=+@]", value) else value

    writer = csv.DictWriter(text := io.StringIO(), list({key: None for row in results for key in row}))
    writer.writeheader()
    writer.writerows({key: escape_formula(value) for key, value in row.items()} for row in results)
    return text.getvalue()
