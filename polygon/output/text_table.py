"""A table for people to read, before it is written in some format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..records import Json
from .numbers import cell

_NUMERIC_CELL = re.compile(
    r"""
    ~? -? (\d[-+\d.,e]* | inf)      # A number, perhaps marked as heavy-tailed,
    [=*%\ ]?                        # as a tie, a home unit or a percentage,
    (\ ±\ \S+ | \ \(\w\))?          # with a standard error or a footnote.
    | -? | unbounded\ ? | failed\ ? # Or what stands in place of a number.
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

    @property
    def columns(self) -> list[list[str]]:
        return [[line[index] for line in self.cells] for index in range(len(self.header))]

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold numbers, and so are aligned to the right."""
        return [all(map(_NUMERIC_CELL.fullmatch, texts)) for texts in self.columns]


def text_table_of(title: str, rows: Sequence[Json], columns: Sequence[str]) -> TextTable:
    """These columns of the rows, with each value formatted on its own."""
    return TextTable(title, columns, [[cell(row.get(name)) for name in columns] for row in rows])


def printable(text: str, keep: str = "") -> str:
    """Spell out control characters, which a terminal would obey, but for those in `keep`."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)
