"""A table ready for learning: inputs, a target, a kind of task and notes on what was read."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from polygon.errors import InputError, public, unknown
from polygon.tables.cells import Columns, Reading
from polygon.tables.columns import FEW_VALUES, Column, Parser
from polygon.tables.numerals import decimal_mark
from polygon.tables.sources import from_file, from_memory

MAX_LEVELS = 1_000
MAX_CLASSES = 100

_IDENTIFIER_NAME = r"(?i:(.*[ _.])?id|index|row|unnamed: 0|__index_level_\d+__)|.*[a-z](Id|ID)|.ID"
_DATE_NAME = r"(?i:(^|[ _.])date$)|[a-z]Date$"
REASONS = {
    "empty": "is empty",
    "constant": "is constant",
    "time": "holds dates or times",
    "identifier": "looks like an identifier",
    "levels": f"has over {MAX_LEVELS:,} labels",
}


@dataclass(frozen=True, eq=False)
class Table:
    """Inputs and target as arrays. In `X`, NaN is a missing cell and categories are codes."""

    name: str
    X: NDArray[np.float64]
    y: NDArray[Any]
    kind: Literal["classification", "regression"]
    columns: tuple[Column, ...]
    target: str
    classes: tuple[str, ...]
    notes: tuple[str, ...]
    target_column: Column
    left_out: tuple[Column, ...]
    dropped: tuple[Column, ...]  # Those given to `drop`.
    group: Column | None
    time: Column | None
    names: tuple[str, ...]  # Of all the columns, in the source's order.
    kept: frozenset[str]  # Those given to `keep`.

    def summary(self) -> dict[str, Any]:
        """What was read, in JSON's types, without the columns given to `drop`."""
        roles = {"input": self.columns, "target": (self.target_column,), "left out": self.left_out}
        columns = [c.summary() | {"role": role} for role, group in roles.items() for c in group]
        rows, inputs = self.X.shape
        counts = np.bincount(self.y).tolist() if self.classes else []
        return {
            "name": self.name,
            "rows": rows,
            "inputs": inputs,
            "Q": rows / inputs,
            "kind": self.kind,
            "target": self.target,
            "classes": dict(zip(self.classes, counts, strict=True)),
            "missing": sum(column["missing"] for column in columns),
            "columns": columns,
            "notes": list(self.notes),
        }


@public
def read_table(
    source: object,
    target: str | int | ArrayLike,
    *,
    kind: str | None = None,
    drop: Columns = (),
    keep: Columns = (),
    categorical: Columns = (),
    group: str | int | ArrayLike | None = None,
    time: str | int | ArrayLike | None = None,
    drop_missing_target: bool = False,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip: int = 0,
    sheet: str | int | None = None,
    missing: Sequence[str] = (),
    encoding: str | None = None,
) -> Table:
    """Read a file, a pandas, Polars or Arrow table, or a 2-D array.

    A column is given by its name, its number from 1, or "last". `target`, `group` and `time` may
    also be arrays of values. `polygon.assess` describes the other parameters.
    """
    if kind not in (None, "classification", "regression"):
        raise unknown("--kind", str(kind), ("classification", "regression"))
    reading = Reading(delimiter, decimal, header, skip, sheet, missing, encoding)
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    try:
        cells = from_file(path, reading, target) if path else from_memory(source)
        goal = cells.find_or_add(target, "target")
        dropped, kept, labelled = map(cells.find_all, (drop, keep, categorical))
        if goal in dropped:
            raise InputError(f"{goal!r} is the target; take it out of --drop")
        group = None if group is None else cells.find_or_add(group, "group")
        time = None if time is None else cells.find_or_add(time, "time")
        unused = dropped | ({group, time} - kept - {goal})
        decimal = decimal or decimal_mark(cells, [c for c in cells.columns if c not in unused])
        parser = Parser(cells, decimal, reading.missing, kept, labelled, unused)
        y = _target(parser, goal, kind, drop_missing_target)
        columns = {name: _judge(parser, name, dropped) for name in cells.columns if name != goal}
        if cells.problems:
            raise InputError(". Also, ".join(cells.problems))
        inputs = [c for c in columns.values() if not c.reason and c.name not in dropped]
        if not inputs:
            raise InputError("; ".join(["no input column is left", *cells.notes[-3:]]))
    except InputError as error:
        raise InputError(f"{path}: {error}" if path else str(error)) from error.__cause__
    return Table(
        name=path.stem if path else "table",
        X=np.column_stack([column.values for column in inputs]),
        y=y.values.astype(np.int64 if y.levels else np.float64),
        kind="classification" if y.levels else "regression",
        columns=tuple(inputs),
        target=goal,
        classes=y.levels,
        notes=tuple(cells.notes),
        target_column=y,
        left_out=tuple(c for c in columns.values() if c.reason and c.name not in dropped),
        dropped=tuple(c for c in columns.values() if c.name in dropped),
        group=columns.get(group, y) if group else None,
        time=columns.get(time, y) if time else None,
        names=tuple(cells.columns),
        kept=frozenset(kept),
    )


def _target(parser: Parser, name: str, kind: str | None, drop_missing: bool) -> Column:
    """Read the target, and drop the rows that have none. It has levels if it is a class."""
    cells = parser.cells
    y = parser.parse(name, as_classes=kind == "classification")
    if cells.problems:
        return y
    if y.missing:
        present = ~np.isnan(y.values)
        cell = cells.columns[name][present.argmin()].as_py()
        rows = f"{y.missing} row(s) with no target, first at {cells.where(present.argmin())}"
        if drop_missing:
            cells.notes.append(f"dropped {rows}")
            cells.keep_rows(present)
        else:
            option = "--categorical" if y.levels else "--keep"
            hint = f", or {option} {name!r} if {cell!r} is a value" if cell else ""
            cells.problems.append(f"found {rows}; pass --drop-missing-target{hint}")
        y = replace(y, values=y.values[present], missing=0)
    distinct = len(np.unique(y.values))
    if y.type == "number" and kind is None:
        is_whole = np.all(y.values % 1 == 0)
        if distinct == 2 or (is_whole and distinct <= min(FEW_VALUES, len(y.values) / 2)):
            y = y.as_categories(y.mean)
        if is_whole and 2 < distinct <= MAX_CLASSES:
            read, other = ("classes", "regression") if y.levels else ("amounts", "classification")
            parser.note(name, f"has {distinct} values, read as {read}; --kind {other} changes that")
    if distinct < 2:
        parser.ask(name, "is constant or empty; pick another --target")
    elif y.type == "date":
        parser.ask(name, "holds dates; pick another --target, or pass --kind classification")
    elif y.levels and kind == "regression":
        parser.ask(name, "holds labels, not numbers; pass --kind classification")
    elif len(y.levels) > MAX_CLASSES:
        parser.ask(name, f"has {distinct:,} classes, over {MAX_CLASSES}; merge some, or see --kind")
    elif y.levels:
        for code in np.flatnonzero(np.bincount(y.values.astype(np.int64)) == 1):
            cells.notes.append(f"class {y.levels[code]!r} has one row, so it cannot be predicted")
    return y


def _judge(parser: Parser, name: str, dropped: set[str]) -> Column:
    """Read a column, and give the reason if a method should not learn from it."""
    column = parser.parse(name)
    present = column.values[~np.isnan(column.values)]
    distinct = len(np.unique(present))
    is_varied = distinct >= FEW_VALUES and 2 * distinct > len(present)
    counts_rows = is_varied and distinct == len(column.values) == np.ptp(present) + 1
    is_key = column.levels or counts_rows or re.fullmatch(_IDENTIFIER_NAME, name)
    are_serial_days = np.all((present > 20_000) & (present < 60_000))  # As spreadsheets count.
    is_labelled = name in parser.labelled
    reasons = {
        "named": name in parser.unused and name not in dropped,
        "empty": distinct == 0,
        "constant": distinct == 1 and not column.missing,
        "time": column.type == "date" or (are_serial_days and re.search(_DATE_NAME, name)),
        "identifier": is_varied and is_key and np.all(present % 1 == 0) and not is_labelled,
        "levels": len(column.levels) > MAX_LEVELS,
    }
    if reasons["levels"] and (is_labelled or name in parser.kept):
        parser.ask(name, f"has {distinct:,} levels, over {MAX_LEVELS:,}; pass --drop {name!r}")
    reason = next((reason for reason, holds in reasons.items() if holds), "")
    if not reason or name in parser.kept:
        return column
    remedy = "" if reasons["levels"] else f"; --keep {name!r} keeps it"
    parser.note(name, f"{REASONS.get(reason)} and was left out{remedy}")
    return replace(column, reason=reason)
