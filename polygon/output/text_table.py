"""A table for people to read, before it is written in some format."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..records import Json
from .numbers import cell

_NUMERIC_CELL = re.compile(
    r"""
    [~<>]? -? (\d[-+\d.,e]* | inf)      # A number, perhaps marked as heavy-tailed,
    [=*%\ ]?                        # as a tie, a home unit or a percentage,
    (\ ±\ \S+ | \ \(\S+\) | \ /\ \S+)? # with a standard error, a footnote or a second share,
    (\ [†‡§][\d,]+)*                # and counts of replicates that a caption explains.
    | -? | unbounded\ ? | undefined # Or what stands in place of a number.
    | failed\ ?[\d,/]*
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class TextTable:
    """A title, a header and lines of cells whose numbers are already rounded."""

    title: str
    header: Sequence[str]
    cells: Sequence[Sequence[str]]
    caption: str = ""  # What a reader needs if the table is copied into a paper.
    keys: int = 1  # How many leading columns name a row.
    bold: frozenset[tuple[int, int]] = frozenset()  # The row and column of each cell in bold.
    totals: frozenset[int] = frozenset()  # The rows that sum up those above them.
    span: int = 1  # How many of the other columns stay together if the table is split.

    @property
    def columns(self) -> list[list[str]]:
        return [[line[index] for line in self.cells] for index in range(len(self.header))]

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold numbers, and so are aligned to the right."""
        return [all(map(_NUMERIC_CELL.fullmatch, texts)) for texts in self.columns]

    def written(self, escape: Callable[[str], str], bold: Callable[[str], str]) -> list[list[str]]:
        """The cells in some format, given how it escapes text and then makes it bold."""
        lines = [[escape(text) for text in line] for line in self.cells]
        for row, column in self.bold:
            lines[row][column] = bold(lines[row][column])
        return lines


def text_table_of(title: str, rows: Sequence[Json], columns: Sequence[str]) -> TextTable:
    """These columns of the rows, with each value formatted on its own."""
    return TextTable(title, columns, [[cell(row.get(name)) for name in columns] for row in rows])


def printable(text: str, keep: str = "") -> str:
    """Spell out control characters, which a terminal would obey, but for those in `keep`."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)
