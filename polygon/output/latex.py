"""Text tables in LaTeX, which need no package and fit the page of a standard article."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil

from .text_table import TextTable, printable

# The page, in characters and lines at \footnotesize.
_WIDTH = 85
_HEIGHT = 44
_GAP = 2  # Between columns.
_NARROWEST = 14  # No column is wrapped to less.
_WIDER = 1.2  # For bold type and for symbols.
_SAVED_BY_NARROW = 0.35  # Of a character's width, by a point, a space or a bracket.
_ALWAYS_WRAPS_AT = 36  # Any column of words may be wrapped to this.

_SPECIAL = str.maketrans(
    {
        **{special: "\\" + special for special in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\symbol{34}}",
        "`": r"\`{}",
        "±": r"$\pm$",
        "†": r"$\dagger$",
        "‡": r"$\ddagger$",
        "§": r"$\mathsection$",
    }
)


@dataclass
class _Column:
    name: str
    texts: list[str]
    numeric: bool
    written: list[str]  # The texts as LaTeX.
    has_bold: bool

    @cached_property
    def width(self) -> int:
        # A long heading is a method's SPEC, which has few of the narrow letters of words.
        name = len(self.name) * (_WIDER if len(self.name) > _NARROWEST else 1)
        text = max(map(_bold_width if self.has_bold else len, self.texts), default=0)
        return ceil(max(name, text))

    @cached_property
    def least(self) -> int:
        """The width to which it may be wrapped."""
        if self.numeric or "interval" in self.name or "±" in self.name:
            return self.width
        word = max(map(len, " ".join(self.texts).split()), default=0)
        return min(max(_NARROWEST, word, self.width // 3), _ALWAYS_WRAPS_AT, self.width)


def _bold_width(number: str) -> float:
    narrow = sum(map(number.count, ". ()"))
    return _WIDER * (len(number) - _SAVED_BY_NARROW * narrow)


def to_latex(table: TextTable) -> str:
    """Long text wraps, and what is still too wide or too long goes on in further tables."""
    caption = ". ".join(text for text in (table.title, table.caption) if text)
    written = table.written(_escape, bold=r"{{\bfseries\boldmath {}}}".format)
    with_bold = {column for _, column in table.bold}
    every = [
        _Column(name, texts, numeric, [line[index] for line in written], index in with_bold)
        for index, (name, texts, numeric) in enumerate(
            zip(table.header, table.columns, table.numeric, strict=True)
        )
        if not (name == "status" and set(texts) == {"ok"})  # That says nothing to a reader.
    ]
    parts = []
    for columns in _split_columns(every, table.keys, table.span):
        widths = _widths(columns)
        alignments = list(map(_alignment, columns, widths))
        header = _line([_escape(column.name) for column in columns], alignments)
        cells = list(zip(*(column.texts for column in columns), strict=True))
        # A long caption takes lines from the page.
        for page in _split_rows(cells, widths, _HEIGHT - max(len(caption) // _WIDTH - 3, 0) * 2):
            body: list[str] = []
            for row in page:
                if body and table.totals & {row, row - 1}:
                    body.append(r"\hline")
                body.append(_line([column.written[row] for column in columns], alignments))
            parts.append(_environment(caption, "".join(alignments), header, body))
            caption = f"{table.title} (continued)".strip()
    return "\n\n".join(parts)


def _alignment(column: _Column, width: int) -> str:
    if width < column.width:
        return f"p{{{0.47 * width:.1f}em}}"
    return "r" if column.numeric else "l"


def _fits(widths: Iterable[int]) -> bool:
    return sum(width + _GAP for width in widths) <= _WIDTH


def _widths(columns: Sequence[_Column]) -> list[int]:
    """Narrow the widest columns of words until the table fits, or they can give no more."""
    least = [column.least for column in columns]
    for cap in range(_WIDTH, 0, -1):
        widths = [min(c.width, max(cap, low)) for c, low in zip(columns, least, strict=True)]
        if _fits(widths):
            break
    return widths


def _split_columns(every: list[_Column], keys: int, span: int) -> Iterator[list[_Column]]:
    """Groups of columns that fit the page's width. Each starts with the first `keys` columns."""
    columns = every[:keys]
    for start in range(keys, len(every), span):
        more = every[start : start + span]
        if len(columns) > keys and not _fits(c.least for c in (*columns, *more)):
            yield columns
            columns = every[:keys]
        columns = [*columns, *more]
    yield columns


def _split_rows(
    cells: Sequence[Sequence[str]], widths: Sequence[int], room: int
) -> Iterator[list[int]]:
    """Groups of rows, by their numbers, that take at most `room` lines."""
    page: list[int] = []
    used = 0
    for row, line in enumerate(cells):
        height = max(ceil(len(text) / (w or 1)) for text, w in zip(line, widths, strict=True))
        if page and used + height > room:
            yield page
            page = []
            used = 0
        page.append(row)
        used += height or 1
    yield page


def _line(texts: Sequence[str], alignments: Sequence[str]) -> str:
    cells = [
        rf"\raggedright {text}" if alignment.startswith("p") else text
        for text, alignment in zip(texts, alignments, strict=True)
    ]
    # The line before would take a leading [ or * for an option of its \\.
    start = "{}" if cells[0].lstrip().startswith(("[", "*")) else ""
    # \raggedright redefines \\.
    end = r"\tabularnewline" if alignments[-1].startswith("p") else r"\\"
    return f"{start}{' & '.join(cells)} {end}"


def _environment(caption: str, alignments: str, header: str, body: Sequence[str]) -> str:
    lines = [r"\begin{table}[!htbp]", r"\centering\footnotesize\setlength{\tabcolsep}{4pt}"]
    if caption:
        lines.append(rf"\caption{{{_escape(caption)}}}\smallskip")
    lines.append(rf"\begin{{tabular}}{{{alignments}}}")
    lines += [r"\hline", header, r"\hline", *body, r"\hline"]
    lines += [r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines)


def _escape(text: str) -> str:
    escaped = printable(text).translate(_SPECIAL)
    # Minus signs and infinities are set as mathematics.
    escaped = re.sub(r"(?<![\w-])-(?=\d|inf\])|(?<= )-(?= )", "$-$", escaped)
    escaped = re.sub(r"\binf(?=\]$|, )|^inf$", r"$\\infty$", escaped).replace("$-$$", "$-")
    return re.sub(r"([-'])(?=\1)", r"\1{}", escaped)  # Doubled, these are ligatures.
