"""Rows as text. Whatever a user wrote stays text in each format."""

import csv
import html
import io
import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from ..records import Json
from .latex import to_latex
from .text_table import TextTable
from .text_table import printable as printable

# Where a spreadsheet would see a formula. In many locales it also splits cells at semicolons.
_FORMULA = re.compile(r'(^|;)(?=[\s"]*[-=+@])')


def to_json(rows: Sequence[Json]) -> str:
    """Strict JSON, which has no infinity: an unbounded `upper` is null."""
    finite = json.loads(dumps(rows), parse_constant=lambda _: None)
    return json.dumps(finite, indent=1)


def dumps(value: Any) -> str:
    return json.dumps(value, default=_jsonable)


def _jsonable(value: Any) -> Any:
    return float(value) if hasattr(value, "as_integer_ratio") else str(value)


def to_csv(rows: Sequence[Json], columns: Sequence[str]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_csv_cell(column) for column in columns)
    for row in rows:
        writer.writerow(_csv_cell(row[column]) for column in columns)
    return text.getvalue().removesuffix("\n")


def _csv_cell(value: Any) -> Any:
    """The value, with a quote before any text that a spreadsheet would take for a formula."""
    if isinstance(value, dict | list):
        value = dumps(value)
    return _FORMULA.sub(r"\1'", printable(value)) if isinstance(value, str) else value


def _to_terminal(table: TextTable) -> str:
    from tabulate import SEPARATING_LINE, DataRow, Line, TableFormat, tabulate

    rule = Line("", "-", "  ", "")
    row = DataRow("", "  ", "")
    style = TableFormat(None, rule, None, None, row, row, padding=0, with_header_hide=None)
    header = [printable(text) for text in table.header]
    starred = {column for _, column in table.bold}
    body: list[Any] = []
    for index, line in enumerate(table.cells):
        texts = [printable(text) for text in line]
        for column in starred:
            texts[column] += " *" if (index, column) in table.bold else "  "
        if table.totals & {index, index - 1}:
            body.append(SEPARATING_LINE)
        body.append(texts)
    # The header goes in as a plain row, since tabulate would widen each column around a real one.
    text = tabulate(
        [header, SEPARATING_LINE, *body],
        tablefmt=style,
        colalign=["right" if numeric else "left" for numeric in table.numeric],
        disable_numparse=True,
        preserve_whitespace=True,
    )
    return f"{printable(table.title)}\n{text}" if table.title else text


def _to_markdown(table: TextTable) -> str:
    lines = [
        [_escape_markdown(text) for text in table.header],
        ["--:" if numeric else "---" for numeric in table.numeric],
        *table.written(_escape_markdown, bold="**{}**".format),
    ]
    paragraphs = []
    if table.title:
        paragraphs.append(f"**{_escape_markdown(table.title)}**")
    paragraphs.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
    if table.caption:
        paragraphs.append(_escape_markdown(table.caption))
    return "\n\n".join(paragraphs)


def _escape_markdown(text: str) -> str:
    marked = re.sub(r"[\\`*_|~$!#]|\](?=[(\[:])", r"\\\g<0>", printable(text))
    return html.escape(marked, quote=False)


def _to_html(table: TextTable) -> str:
    sides = ["right" if numeric else "left" for numeric in table.numeric]

    def row(tag: str, texts: Sequence[str]) -> str:
        cells = [_html_element(tag, text, side) for text, side in zip(texts, sides, strict=True)]
        return f"<tr>{''.join(cells)}</tr>"

    title = _html_element("caption", _escape_html(table.title), "left") if table.title else ""
    header = row("th", [_escape_html(text) for text in table.header])
    body = "".join(row("td", texts) for texts in table.written(_escape_html, "<b>{}</b>".format))
    return f"<table>{title}<thead>{header}</thead><tbody>{body}</tbody></table>"


def _html_element(tag: str, content: str, side: str) -> str:
    return f'<{tag} style="text-align:{side}">{content}</{tag}>'


def _escape_html(text: str) -> str:
    # Notebooks typeset whatever lies between $ or \( and its partner, unless a tag splits it.
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(printable(text)))


WRITERS: dict[str, Callable[[TextTable], str]] = {
    "table": _to_terminal,
    "markdown": _to_markdown,
    "latex": to_latex,
    "html": _to_html,
}
