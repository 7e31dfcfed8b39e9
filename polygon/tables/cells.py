"""The cells of a table before they have types, the options for reading them, and size limits."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from polygon.errors import InputError, unknown

LIMITS = {"bytes": 200_000_000, "rows": 1_000_000, "cells": 10_000_000}

Columns = str | int | Iterable[str | int]


@dataclass
class Reading:
    """How a file is written. What is left at None is worked out from the file."""

    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip: int = 0
    sheet: str | int | None = None
    missing: Sequence[str] = ()
    encoding: str | None = None

    def __post_init__(self) -> None:
        words = {"tab": "\t", "\\t": "\t", "space": " "}
        self.delimiter = words.get(self.delimiter or "", self.delimiter)
        marks = [self.missing] if np.isscalar(self.missing) else self.missing
        self.missing = [str(mark).strip() for mark in marks]
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in "\"'\r\n"):
            raise InputError("--delimiter takes one character, 'tab' or 'space'")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes '.' or ',', not {self.decimal!r}")
        if self.skip < 0:
            raise InputError(f"--skip takes a number of lines, 0 or more, not {self.skip}")


class Cells:
    """Named columns, and the line or row of the source that each row came from."""

    def __init__(self, names: list[str], columns: list[pa.Array], places: Any, word: str) -> None:
        names = [tidy(name) or f"column{i}" for i, name in enumerate(names, 1)]
        if not (len(places) and names):
            raise InputError("the table has no rows of data; check the source, --skip and --header")
        if twice := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(f"two columns are named {twice[0]!r}; rename one, or pass --no-header")
        self.columns = dict(zip(names, columns, strict=True))
        self.places = np.asarray(places)
        self.word = word
        self.delimiter = ""
        self.notes: list[str] = []
        self.problems: list[str] = []  # What needs the user's decision.

    def where(self, row: int | np.integer) -> str:
        return f"{self.word} {self.places[row]}"

    def find_or_add(self, given: Any, role: str) -> str:
        """The name of the target, the group or the time, which is added if it came as values."""
        if np.isscalar(given):
            return self.find(given)
        name = str(getattr(given, "name", None) or role)
        if np.asarray(given, object).shape != self.places.shape:
            raise InputError(f"the {role} needs a value for each of the {len(self.places)} rows")
        if name in self.columns:
            raise InputError(f"the {role} {name!r} is also among the inputs; pass its name instead")
        self.columns[name] = to_array(given)
        return name

    def keep_rows(self, chosen: NDArray[np.bool_]) -> None:
        self.columns = {name: column.filter(chosen) for name, column in self.columns.items()}
        self.places = self.places[chosen]

    def find(self, column: object) -> str:
        """The name of a column that is given by its name, its number from 1, or "last"."""
        name = tidy(str(column))
        numbered = {str(i): each for i, each in enumerate(self.columns, 1)}
        if name in self.columns:
            if not isinstance(column, str) and numbered.get(name) != name:
                raise InputError(f"{name} may be a column's name or its number; pass {name!r}")
            return name
        alike = [each for each in self.columns if each.casefold() == name.casefold()]
        if len(alike) == 1:
            return alike[0]
        if name == "last" or name in numbered:
            return numbered.get(name) or list(self.columns)[-1]
        if name.lstrip("-").isdecimal():
            raise InputError(f"there is no column {name}; choose 1 to {len(numbered)}, or 'last'")
        raise unknown("column", name, self.columns)

    def find_all(self, columns: Columns) -> set[str]:
        return set(map(self.find, [columns] if isinstance(columns, str | int) else columns))


def to_array(values: Any) -> pa.Array:
    """One column as an Arrow array; as text if its values are of several types."""
    try:
        is_arrow = isinstance(values, pa.ChunkedArray)
        array = values if is_arrow else pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        array = pa.array([None if value is None else str(value) for value in values], pa.string())
    if str(array.type).startswith("dictionary<values=string_view"):  # As Polars gives categories.
        array = array.cast(pa.dictionary(pa.int32(), pa.string()))
    elif "_view" in str(array.type):  # Arrow cannot filter these.
        array = pa.array(array.to_pylist())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def tidy(text: str) -> str:
    """One spelling for names and labels that look the same."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())


def check_size(**sizes: int) -> None:
    """Refuse a table beyond `LIMITS`."""
    for what, size in sizes.items():
        if size > LIMITS[what]:
            raise InputError(f"over the limit of {LIMITS[what]:,} {what}; use a part of the table")


def matches(text: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Which cells match the pattern in full."""
    return np.asarray(pc.match_substring_regex(text, f"^(?:{pattern})$").fill_null(False))
