"""What all results can do."""

import html
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeAlias, TypeVar

import pyarrow as pa

from ...errors import InputError, unknown
from ...records import Failure, Json, Score
from ..failures import describe_failures
from ..formats import WRITERS, dumps, to_csv, to_json
from ..remarks import describe_incidents, describe_irreproducible, describe_tails
from ..text_table import TextTable, printable, text_table_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

R = TypeVar("R")
Target: TypeAlias = str | os.PathLike[str] | None

# In Arrow these hold JSON even when all their lists are empty.
_LISTS_OF_OBJECTS = ("crossings", "stand_in", "failures")


class BaseResults(ABC, Generic[R]):
    """Typed `records`, shown as `rows` of the documented columns, as text and as a figure."""

    COLUMNS: ClassVar[Sequence[str]] = ()  # If empty, all that the rows have.

    def __init__(self, records: Sequence[R], notes: Sequence[str] = ()) -> None:
        self.records = records
        self.notes = notes

    @abstractmethod
    def full_rows(self) -> Iterable[Json]:
        """The values of each row, which may be more than its columns."""

    @property
    def columns(self) -> Sequence[str]:
        return self.COLUMNS or list(next(iter(self.full_rows()), {}))

    @property
    def rows(self) -> list[Json]:
        columns = self.columns
        return [{name: row.get(name) for name in columns} for row in self.full_rows()]

    def failure_records(self) -> list[Failure]:
        return []

    @property
    def failures(self) -> list[Json]:
        """How each method that failed did so."""
        return [failure.to_dict() for failure in self.failure_records()]

    @property
    def failed(self) -> bool:
        """Whether some method failed."""
        return bool(self.failure_records())

    def __iter__(self) -> Iterator[Json]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: int) -> Json:
        return self.rows[index]

    def to_arrow(self) -> pa.Table:
        """The rows. Columns whose keys differ from row to row, such as `worst`, hold JSON."""
        rows = self.rows
        columns = {name: [row[name] for row in rows] for name in self.columns}
        for name, values in columns.items():
            if name in _LISTS_OF_OBJECTS or any(map(_holds_object, values)):
                columns[name] = [None if value is None else dumps(value) for value in values]
        return pa.table(columns)

    def format(self, format: str = "table") -> str:
        """The rows as table, json, csv, markdown, latex or html."""
        if format == "json":
            return to_json(self.rows)
        if format == "csv":
            return to_csv(self.rows, self.columns)
        if format not in WRITERS:
            raise unknown("format", format, ["json", "csv", *WRITERS])
        if len(self) == 0:
            return "% No results." if format == "latex" else "No results."
        return "\n\n".join(map(WRITERS[format], self.text_tables()))

    def text_tables(self) -> list[TextTable]:
        return [text_table_of("", self.rows, self.columns)]

    def caveats(self) -> list[str]:
        """What the records themselves give a reader to be warned of, besides failures."""
        return []

    def remarks(self) -> list[str]:
        """What a reader must know besides the rows: notes, caveats and failures."""
        remarks = [*self.notes, *self.caveats(), *describe_failures(self.failure_records())]
        return [printable(remark, keep="\n") for remark in remarks]

    def plot(self, path: Target = None) -> "Figure":
        """Draw the results, and save them if `path` ends in .png, .svg or .pdf."""
        from ..figures import save

        return save(self.figure(), path)

    def figure(self) -> "Figure":
        """Subclasses import `figures` only here, as matplotlib is slow to load."""
        raise InputError("these results have no figure")

    def __repr__(self) -> str:
        return "\n\n".join([self.format(), *self.remarks()])

    def _repr_html_(self) -> str:
        return self.format("html") + "".join(f"<pre>{html.escape(r)}</pre>" for r in self.remarks())


def _holds_object(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return any(isinstance(item, dict) for item in items)


class Results(BaseResults[Json]):
    """Rows whose columns are not known beforehand, such as those of a SQL query."""

    def __init__(
        self, records: Sequence[Json], notes: Sequence[str] = (), columns: Sequence[str] = ()
    ) -> None:
        """`columns` keeps their names even if there are no rows."""
        super().__init__(records, notes)
        self._columns = columns

    @property
    def columns(self) -> Sequence[str]:
        return self._columns or super().columns

    def full_rows(self) -> Iterable[Json]:
        return self.records

    @property
    def failed(self) -> bool:
        return any(row.get("status") == "failed" for row in self.records)

    def caveats(self) -> list[str]:
        return describe_irreproducible(row.get("irreproducible") for row in self.records)


class ScoreResults(BaseResults[Score]):
    """The base of the results whose records are scores."""

    def failure_records(self) -> list[Failure]:
        return [score.failure for score in self.records if score.failure]

    def caveats(self) -> list[str]:
        marks = [score.irreproducible for score in self.records]
        return [
            *describe_tails(self.records),
            *describe_incidents(self.records),
            *describe_irreproducible(marks),
        ]
