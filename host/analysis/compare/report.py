"""Formats a comparison as Markdown, and as a self-contained HTML page. All text is escaped."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from ...gateware.codegen.markdown import format_markdown_table
from ..reports import charts
from ..reports.tables import Table, format_cell, is_text_column
from .drawings import CaptionedChart

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff; margin: 0 auto; padding: 1rem;
  max-width: 64rem; overflow-wrap: break-word }
h1 { font-size: 1.6rem; line-height: 1.2 }
h2 { font-size: 1.15rem; margin: 2rem 0 .5rem }
.wide { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .6rem; border-bottom: 1px solid #e4e4e4; text-align: right }
th { vertical-align: bottom; border-color: #888 }
td { white-space: pre }
.text { text-align: left }
ul, figcaption { color: #555; font-size: .87rem }
ul { padding-left: 1.2rem }
figure { margin: 1.5rem 0 2.5rem }
svg { width: 100%; min-width: 42rem; height: auto }
@media (max-width: 40rem) {
  table { font-size: .75rem }
  th, td { padding: .2rem .3rem }
  tr > :first-child { position: sticky; left: 0; background: #fff; white-space: pre-wrap; min-width: 7.5rem }
}
"""


def format_markdown(title: str, subtitle: str, tables: Iterable[Table]) -> str:
    def escape_cell(value: object) -> str:
        escaped = re.sub(r"[\\`*_\[\]<>|&#~$!]", r"\\\g<0>", format_cell(value))
        return re.sub(r"^ +", lambda indent: "&nbsp;" * len(indent[0]), escaped)

    blocks = [f"# {escape_cell(title)}\n", f"{escape_cell(subtitle)}\n"]
    for table in tables:
        numeric_columns = [
            index for index in range(len(table.headings)) if not is_text_column(table.rows, index)
        ]
        rows = (map(escape_cell, row) for row in table.rows)
        blocks += [
            f"## {escape_cell(table.title)}\n",
            format_markdown_table(map(escape_cell, table.headings), rows, right_aligned=numeric_columns),
            "".join(f"- {escape_cell(note)}\n" for note in table.notes),
        ]
    return "\n".join(blocks)


def format_html(
    title: str, subtitle: str, tables: Iterable[Table], drawings: Iterable[CaptionedChart]
) -> str:
    lines = [
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title>\n<style>{_STYLE}</style>",
        f"<h1>{escape(title)}</h1>\n<p>{escape(subtitle)}</p>",
        *map(_format_html_table, tables),
        "<h2>Charts</h2>",
        *(
            f'<figure><div class="wide">{charts.render_svg(chart)}</div>'
            f"<figcaption>{escape(caption)}</figcaption></figure>"
            for chart, caption in drawings
        ),
        "</html>\n",
    ]
    return "\n".join(lines)


def _format_html_table(table: Table) -> str:
    def format_row(tag: str, values: Sequence[object]) -> str:
        styles = (
            ' class="text"' if is_text_column(table.rows, column) else "" for column in range(len(values))
        )
        cells = (
            f"<{tag}{style}>{escape(format_cell(value))}</{tag}>"
            for style, value in zip(styles, values, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>\n"

    rows = format_row("th", table.headings) + "".join(format_row("td", row) for row in table.rows)
    notes = "".join(f"<li>{escape(note)}</li>" for note in table.notes)
    return (
        f'<h2>{escape(table.title)}</h2>\n<div class="wide"><table>\n{rows}</table></div>\n<ul>{notes}</ul>'
    )
