"""What the public functions return: rows that print, convert and plot."""

import html
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from ..errors import InputError, unknown
from ..results_store.queries import BOARD, grouped
from ..results_store.store import Row
from .failures import describe_failures, describe_marks
from .formats import WRITERS, dumps, to_csv, to_json
from .labels import board_title, places, provenance, told_apart
from .numbers import cell, estimates, rounding
from .sheet import Sheet, printable
from .tails import describe_tails

if TYPE_CHECKING:
    import pyarrow as pa
    from matplotlib.figure import Figure

Target: TypeAlias = str | os.PathLike[str] | None


@dataclass(frozen=True, repr=False)
class Results:
    """`rows` are the documented columns of `records`, which may hold more."""

    records: Sequence[Row]
    notes: Sequence[str] = ()
    COLUMNS: ClassVar[tuple[str, ...]] = ()  # All that the records have, if empty.

    @property
    def columns(self) -> Sequence[str]:
        return self.COLUMNS or list(self.records[0] if self.records else ())

    @property
    def rows(self) -> list[Row]:
        return [
            {name: row.get(name) for name in self.columns} for row in map(self.view, self.records)
        ]

    def view(self, record: Row) -> Row:
        """A record with the columns that are worked out from it."""
        return record

    @property
    def failed(self) -> bool:
        """Whether some method failed."""
        return any(row.get("status") == "failed" for row in self.records)

    @property
    def failures(self) -> list[Row]:
        return [row["failure"] for row in self.records if isinstance(row.get("failure"), dict)]

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: int) -> Row:
        return self.rows[index]

    def to_arrow(self) -> "pa.Table":
        """The rows. Columns whose keys differ from row to row, such as `worst`, hold JSON."""
        import pyarrow as pa

        rows = self.rows
        return pa.table({name: _flat(name, [r[name] for r in rows]) for name in self.columns})

    def format(self, format: str = "table") -> str:
        """The rows as table, json, csv, markdown, latex or html."""
        if format == "json":
            return to_json(self.rows)
        if format == "csv":
            return to_csv(self.rows, self.columns)
        if format not in WRITERS:
            raise unknown("format", format, ["json", "csv", *WRITERS])
        if not self.records:
            return "% " * (format == "latex") + "No results."
        return "\n\n".join(map(WRITERS[format], self.sheets()))

    def sheets(self) -> list[Sheet]:
        return [sheet_of("", self.rows, self.columns)]

    def remarks(self) -> list[str]:
        """What a reader must know besides the rows: notes, open tails and failures."""
        remarks = [
            *self.notes,
            *describe_tails(self.records),
            *describe_marks(self.records),
            *describe_failures(self.failures),
        ]
        return [printable(remark, keep="\n") for remark in remarks]

    def plot(self, path: Target = None) -> "Figure":
        """Draw the results, and save them if `path` ends in .png, .svg or .pdf."""
        from .figures import save

        return save(self.figure(), path)

    def figure(self) -> "Figure":
        raise InputError("these results have no figure")

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, [self.format(), *self.remarks()]))

    def _repr_html_(self) -> str:
        return self.format("html") + "".join(f"<pre>{html.escape(r)}</pre>" for r in self.remarks())


def _flat(name: str, column: list[Any]) -> list[Any]:
    items = (item for value in column for item in (value if isinstance(value, list) else [value]))
    # These lists of objects hold JSON even when all of them are empty.
    if name in ("crossings", "stand_in", "failures") or any(isinstance(i, dict) for i in items):
        return [None if value is None else dumps(value) for value in column]
    return column


def sheet_of(title: str, rows: Sequence[Row], columns: Sequence[str] = ()) -> Sheet:
    header = columns or list(rows[0])
    return Sheet(title, header, [[cell(row.get(name)) for name in header] for row in rows])


class Leaderboard(Results):
    COLUMNS = (
        *("unit", "method", "rank", "score", "lower", "upper", "worst", "replicates", "status"),
        *("loss", "n", "base_level", "kind", "scale", "home", "resolution", "one_class", "seed"),
        *("precision", "unit_version", "method_version", "irreproducible", "failure"),
    )

    def sheets(self) -> list[Sheet]:
        boards = grouped(told_apart(self.records, "method", "unit"), *BOARD)
        return [self._sheet(rows) for rows in boards.values()]

    def _sheet(self, rows: list[Row]) -> Sheet:
        cells = [
            [
                place,
                row["method"],
                *ends,
                *(cell(row[k]) for k in ("worst", "replicates", "status")),
            ]
            for row, place, ends in zip(rows, places(rows), estimates(rows, "score"), strict=True)
        ]
        caption = (
            "Worst excess of the mean risk over the base level, with 95% intervals; lower is "
            f"better, and = marks a shared rank. {provenance(rows)}"
        )
        header = ["rank", "method", "score", "95% interval", "worst at", "replicates", "status"]
        return Sheet(board_title(rows[0]), header, cells, caption, keys=2)

    def plot_time(self, path: Target = None) -> "Figure":
        """Draw each method's worst gap to the best of these, against the time of a replicate."""
        from .figures import costs, save

        return save(costs(self.records), path)

    def plot_worst(self, path: Target = None) -> "Figure":
        """Draw each method's worst distribution, on the registered units with two inputs."""
        from .figures import save, worst_distributions

        return save(worst_distributions(self.records), path)

    def figure(self) -> "Figure":
        from .figures import rankings

        return rankings(self.records)


class Profile(Results):
    COLUMNS = (
        *("unit", "method", "params", "risk", "base", "excess", "lower", "upper"),
        *("empirical_risk", "se", "replicates", "base_level"),
    )

    def sheets(self) -> list[Sheet]:
        boards = grouped(told_apart(self.records, "method", "unit"), *BOARD)
        return [self._sheet(rows) for rows in boards.values()]

    def _sheet(self, rows: list[Row]) -> Sheet:
        show = rounding(row["risk"] for row in rows)
        cells = [
            [
                *(cell(row["params"]), row["method"], show(row["risk"]), show(row["base"]), *ends),
                *(show(row["empirical_risk"]), cell(row["replicates"])),
            ]
            for row, ends in zip(rows, estimates(rows, "excess"), strict=True)
        ]
        header = ["params", "method", "F", "b", "F - b", "95% interval", "training", "replicates"]
        caption = (
            "The mean risk F and the base level b at each distribution; each interval holds for "
            f"its own row. {provenance(rows)}"
        )
        return Sheet(board_title(rows[0]), header, cells, caption, keys=2)

    def figure(self) -> "Figure":
        from .figures import profiles

        return profiles(self.records)
