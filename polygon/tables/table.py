"""A table ready for learning: inputs, a target, a kind of task and notes on what was read."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from polygon.errors import InputError, public, unknown
from polygon.tables.cells import Cells, Reading
from polygon.tables.columns import (
    Column,
    Parsed,
    decimal_mark,
    pandas_type,
    parse,
    parse_anyhow,
    tidy,
)
from polygon.tables.sources import from_file, from_memory, to_array

MAX_LEVELS = 1_000
MAX_CLASSES = 100
FEW_VALUES = 10

Kind = Literal["classification", "regression"]
Columns = str | int | Iterable[str | int]

_IDENTIFIER_NAME = r"(?i:(.*[ _.])?id|index|row|unnamed: 0|__index_level_\d+__)|.*[a-z](Id|ID)"


@dataclass(frozen=True, eq=False)
class Table:
    """Inputs and target as arrays. In `X`, NaN is a missing cell and categories are codes."""

    name: str
    X: NDArray[np.float64]
    y: NDArray[Any]
    kind: Kind
    columns: tuple[Column, ...]
    target: str
    classes: tuple[str, ...]
    notes: tuple[str, ...]
    target_column: Column
    left_out: tuple[Column, ...]
    dtypes: tuple[str, ...]  # Of `columns`, as pandas would name them.
    dropped: tuple[Column, ...] = ()  # Those given to `drop`.
    group: Column | None = None
    time: Column | None = None

    def summary(self) -> dict[str, Any]:
        """What was read, in JSON's types. Columns given to `drop` were not read."""
        roles = {"input": self.columns, "target": (self.target_column,), "left out": self.left_out}
        columns = [
            {
                "name": column.name,
                "type": column.type,
                "levels": len(column.levels),
                "missing": column.missing,
                "mean": column.mean,
                "role": role,
            }
            for role, group in roles.items()
            for column in group
        ]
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
    group: str | int | None = None,
    time: str | int | None = None,
    drop_missing_target: bool = False,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip: int = 0,
    sheet: str | int | None = None,
    missing: Sequence[str] = (),
    encoding: str = "utf-8",
) -> Table:
    """Read a file, a pandas, Polars or Arrow table, or a 2-D array.

    A column is given by its name, its number from 1, or "last". `target` may also be an array of
    values. The other parameters are those of `polygon.assess`, which describes them.
    """
    if kind not in (None, "classification", "regression"):
        raise unknown("--kind", str(kind), ("classification", "regression"))
    reading = Reading(
        delimiter=delimiter,
        decimal=decimal,
        header=header,
        skip=skip,
        sheet=sheet,
        missing=missing,
        encoding=encoding,
    )
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    try:
        named = target if isinstance(target, str) and not target.isdecimal() else None
        cells = from_file(path, reading, named) if path else from_memory(source)
        cells, goal = _with_target(cells, target)
        dropped, kept, labelled = (_find_all(cells, each) for each in (drop, keep, categorical))
        if goal in dropped:
            raise InputError(f"{cells.names[goal]!r} is the target; take it out of --drop")
        if kind == "classification":
            labelled.add(goal)
        grouping = None if group is None else _find(cells, group)
        timing = None if time is None else _find(cells, time)
        splitting = {i for i in (grouping, timing) if i is not None}
        aside = dropped | (splitting - kept - {goal})
        used = [i for i in range(len(cells.names)) if i not in aside]
        decimal = decimal_mark(cells, used, reading)
        parsed = {i: parse(cells, i, reading, decimal, i in labelled) for i in used}
        parsed |= {i: parse_anyhow(cells, i, reading, decimal) for i in sorted(aside)}
        notes = [*cells.notes]
        if decimal == "," and not reading.decimal:
            notes.append("commas in numbers were read as decimal marks; --decimal changes that")
        present = ~np.isnan(parsed[goal].values)
        if not present.all():
            fault = (
                f"{np.sum(~present)} row(s) with no value of the target {cells.names[goal]!r}, "
                f"first at {cells.where(int(present.argmin()))}"
            )
            if not drop_missing_target:
                raise InputError(f"found {fault}; fill them in, or pass --drop-missing-target")
            notes.append(f"dropped {fault}")
            parsed = {i: column.rows(present) for i, column in parsed.items()}
        described = {i: parsed[i].describe("named") for i in splitting}
        unused = {i: parsed.pop(i) for i in sorted(aside)}
        y = _target(parsed.pop(goal), kind, notes)
        inputs, left_out = _inputs(parsed, kept, labelled, notes)
        dtypes = {
            column.name: pandas_type(column, cells.columns[i].type, i in labelled)
            for i, column in parsed.items()
        }
    except InputError as error:
        raise InputError(f"{path}: {error}" if path else str(error)) from error.__cause__
    return Table(
        name=path.stem if path else "table",
        X=np.column_stack([column.values for column in inputs]),
        y=y.values.astype(np.int64 if y.levels else np.float64),
        kind="classification" if y.levels else "regression",
        columns=tuple(column.describe() for column in inputs),
        target=y.name,
        classes=y.levels,
        notes=tuple(notes),
        target_column=replace(y.describe(), mean=_label_mean(y)) if y.levels else y.describe(),
        left_out=(*left_out, *(described[i] for i in unused if i not in dropped)),
        dropped=tuple(unused[i].describe(_reason(unused[i])) for i in sorted(dropped)),
        group=None if grouping is None else described[grouping],
        time=None if timing is None else described[timing],
        dtypes=tuple(dtypes[column.name] for column in inputs),
    )


def _label_mean(y: Parsed) -> float | None:
    """The mean of class labels that are all numbers, such as grades."""
    if not all(re.fullmatch(r"-?\d+(\.\d+)?", level) for level in y.levels):
        return None
    return float(np.array(y.levels, dtype=np.float64)[y.values.astype(np.int64)].mean())


def _with_target(cells: Cells, target: Any) -> tuple[Cells, int]:
    """Name every column, add the target if it came as values, and give its index."""
    if not cells.places:
        raise InputError("the table has no rows of data; check the source, --skip and --header")
    names = [tidy(name) or f"column{i}" for i, name in enumerate(cells.names, 1)]
    twice = [name for name, count in Counter(names).items() if count > 1]
    if twice:
        raise InputError(
            f"two columns are named {twice[0]!r}; rename one, "
            "or pass --no-header and --skip the header"
        )
    cells = replace(cells, names=names)
    if isinstance(target, str | int | np.integer):
        return cells, _find(cells, target)
    if np.shape(target) != (len(cells.places),):
        raise InputError(
            f"the target has shape {np.shape(target)}; pass a column's name or number, "
            f"or one value for each of the {len(cells.places)} rows"
        )
    name = getattr(target, "name", None)
    if name in names:
        raise InputError(
            f"the target {name!r} is also among the inputs; pass its name instead of its values"
        )
    names = [*names, name if name and isinstance(name, str) else "target"]
    return replace(cells, names=names, columns=[*cells.columns, to_array(target)]), len(names) - 1


def _find_all(cells: Cells, columns: Columns) -> set[int]:
    return {_find(cells, c) for c in ([columns] if isinstance(columns, str | int) else columns)}


def _find(cells: Cells, column: str | int | np.integer) -> int:
    names = cells.names
    name = tidy(str(column))
    if name in names:
        if not isinstance(column, str) and names.index(name) != column - 1:
            raise InputError(
                f"{name} may be a column's name or its number; pass the name as text, {name!r}"
            )
        return names.index(name)
    alike = [i for i, each in enumerate(names) if each.casefold() == name.casefold()]
    if len(alike) == 1:
        return alike[0]
    if name == "last":
        return len(names) - 1
    if re.fullmatch(r"-?\d+", name):
        if not 1 <= int(name) <= len(names):
            raise InputError(f"there is no column {name}; choose 1 to {len(names)}, or 'last'")
        return int(name) - 1
    error = unknown("column", name, names)
    if cells.places[0] > 1 and any(re.fullmatch(r"column\d+", each) for each in names):
        raise InputError(f"{error} (if the names are on a lower line, pass --skip)")
    raise error


def _target(y: Parsed, kind: str | None, notes: list[str]) -> Parsed:
    """Settle the kind of task: the result has levels if it is classification."""
    notes += y.notes
    what = f"the target {y.name!r}"
    distinct = len(np.unique(y.values))
    if distinct < 2:
        raise InputError(f"{what} is constant, so there is nothing to learn; pick another --target")
    if y.type == "date":
        raise InputError(f"{what} holds dates; pick another --target, or --kind classification")
    if y.type == "categorical" and kind == "regression":
        raise InputError(f"{what} holds labels, not numbers; pass --kind classification")
    if y.type == "number" and kind is None:
        whole = bool(np.all(y.values == np.round(y.values)))
        if distinct == 2 or (whole and distinct <= min(FEW_VALUES, len(y.values) / 2)):
            y = y.as_categories()
        if whole and 2 < distinct <= MAX_CLASSES:
            read, other = ("classes", "regression") if y.levels else ("amounts", "classification")
            notes.append(
                f"{what} has {distinct} distinct whole numbers, read as {read}; "
                f"--kind {other} changes that"
            )
    if len(y.levels) > MAX_CLASSES:
        raise InputError(
            f"{what} has {distinct:,} classes, over the limit of {MAX_CLASSES}; "
            "merge some, or pass --kind regression if they are amounts"
        )
    if y.levels:
        counts = np.bincount(y.values.astype(np.int64))
        notes += [
            f"class {y.levels[code]!r} has one row, so it is never predicted when held out"
            for code in np.flatnonzero(counts == 1)
        ]
    return y


def _inputs(
    parsed: dict[int, Parsed], kept: set[int], labelled: set[int], notes: list[str]
) -> tuple[list[Parsed], list[Column]]:
    """Split the columns into inputs and those left out."""
    inputs = []
    left_out = []
    reasons = []
    for index, column in parsed.items():
        notes += column.notes
        reason = _unusable(column, index in labelled)
        if reason and index not in kept:
            left_out.append(column.describe(_reason(column)))
            reasons.append(f"column {column.name!r} {reason}")
            notes.append(f"{reasons[-1]} and was left out; --keep {column.name!r} keeps it")
        elif len(column.levels) > MAX_LEVELS:
            raise InputError(
                f"column {column.name!r} has {len(column.levels):,} levels, over the limit of "
                f"{MAX_LEVELS:,}; merge some, or pass --drop {column.name!r}"
            )
        else:
            inputs.append(replace(column, type="categorical") if column.type == "date" else column)
    if not inputs:
        why = f" ({', '.join(reasons[:3])})" if reasons else ""
        raise InputError(f"no input column is left{why}; check --drop, --keep and --delimiter")
    return inputs, left_out


def _reason(column: Parsed) -> str:
    words = _unusable(column, False) or ""
    return next((each for each in ("identifier", "time", "constant", "empty") if each in words), "")


def _unusable(column: Parsed, labelled: bool) -> str | None:
    """Why a method should not learn from this column, if there is a reason."""
    present = column.present
    distinct = len(np.unique(present))
    if distinct == 0:
        return "is empty"
    if distinct == 1 and len(present) == len(column.values):
        return "is constant"
    if column.type == "date":
        return "holds dates or times"
    if labelled or distinct < FEW_VALUES or 2 * distinct <= len(present):
        return None
    if column.type == "categorical":
        return f"looks like an identifier ({distinct} labels in {len(present)} rows)"
    if np.all(present == np.round(present)):
        if distinct == len(column.values) == np.ptp(present) + 1:
            return "looks like an identifier (it numbers the rows)"
        if re.fullmatch(_IDENTIFIER_NAME, column.name):
            return "looks like an identifier (by its name)"
    return None
