"""Give each column a type, and turn its cells into numbers or codes."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from polygon.tables.cells import Cells, matches, tidy
from polygon.tables.numerals import BLANK, GAP, NOT_AVAILABLE, missing_codes, to_numbers
from polygon.tables.times import MOMENT, seconds

FEW_VALUES = 10
_TOTAL = r"(?i:(grand )?totals?|sum):?"
# Meant as a number, whether or not it can be read as one: (12), 12-, <12, 12 kg, 1.234,5.
_NUMBER_LIKE = r"[-+(<>]?\p{Sc}? ?-?\pN[\pN.,'\pZ]*([-)%\p{Sc}]|[\p{Ll}°][\pL/²³]{0,3})?"


@dataclass(frozen=True)
class Column:
    """What a column holds. `values` has each row's number, or code of `levels`; NaN is a gap."""

    name: str
    type: Literal["number", "categorical", "date"]
    levels: tuple[str, ...]
    missing: int
    mean: float | None
    values: NDArray[np.float64] = field(compare=False, repr=False)
    # A date column's seconds since 1970, unless their order cannot be told.
    times: NDArray[np.float64] | None = field(default=None, compare=False, repr=False)
    reason: str = ""  # Why it is no input: a key of `table.REASONS`, or "named" by an option.
    dtype: str = "category"  # As pandas would name it.

    def as_categories(self, mean: float | None) -> "Column":
        """Numbers as labels, in numerical order."""
        used = np.unique(self.values[~np.isnan(self.values)])
        codes = np.where(np.isnan(self.values), np.nan, np.searchsorted(used, self.values))
        levels = tuple(repr(value + 0.0).removesuffix(".0") for value in used.tolist())
        return Column(self.name, "categorical", levels, self.missing, mean, codes)

    def summary(self) -> dict[str, Any]:
        facts = {"name": self.name, "type": self.type, "levels": len(self.levels)}
        return facts | {"missing": self.missing, "mean": self.mean}


@dataclass
class Parser:
    """Types a table's columns, and adds to its notes and problems, except for `unused` ones."""

    cells: Cells
    decimal: str
    missing: Sequence[str]
    kept: set[str]
    labelled: set[str]
    unused: Container[str | None]

    def note(self, name: str, text: str) -> None:
        if name not in self.unused:
            self.cells.notes.append(f"column {name!r} {text}")

    def ask(self, name: str, text: str, row: int | np.integer | None = None) -> None:
        place = "" if row is None else f"{self.cells.where(row)}: "
        if name not in self.unused:
            self.cells.problems.append(f"{place}column {name!r} {text}")

    def parse(self, name: str, as_classes: bool = False) -> Column:
        """One column. Numbers become categories only if the user or the source says so."""
        array = self.cells.columns[name]
        is_declared = name in self.labelled or pa.types.is_dictionary(array.type)
        are_labels = is_declared or as_classes
        marks = [mark.removeprefix(f"{name}=") for mark in self.missing]
        if str(array.type).startswith(("int", "uint", "float", "double", "decimal")):
            values = np.asarray(array.cast(pa.float64(), safe=False))
        else:
            text = self._text(name, marks)
            values = to_numbers(text, self.decimal)
            words = text.filter(np.isnan(values)).drop_null().unique()
            numbers = np.unique(values[~np.isnan(values)])
            # Beside a few counts, "None" or "-" may mean 0.
            are_measured = len(numbers) > FEW_VALUES or np.any(numbers != numbers.round())
            gap = GAP if are_measured and not are_labels else f"{BLANK}|{NOT_AVAILABLE}"
            if len(words) and (words := words.filter(~matches(words, gap))):
                if are_labels:
                    return self._labels(name, text, is_declared)
                return self._dates_or_labels(name, text, words, numbers)
        if marks:  # A mark such as -999 also stands for -999.0.
            values = np.where(np.isin(values, to_numbers(pa.array(marks), ".")), np.nan, values)
        if not (is_declared or name in self.kept or name in self.unused):
            values = self._without_codes(name, values)
        for row in np.flatnonzero(np.isinf(values))[:1]:
            self.ask(name, f"holds an infinity; mend it, or pass --missing={values[row]}", row)
        is_whole = np.all(np.abs(values) < 2**53) and np.all(values % 1 == 0)
        dtype = "int64" if is_whole and not pa.types.is_floating(array.type) else "float64"
        mean = float(values[np.isfinite(values)].mean()) if np.isfinite(values).any() else None
        column = Column(name, "number", (), int(np.isnan(values).sum()), mean, values, dtype=dtype)
        return column.as_categories(mean if as_classes else None) if are_labels else column

    def _text(self, name: str, marks: list[str]) -> pa.Array:
        array = self.cells.columns[name]
        try:
            text = pc.utf8_trim_whitespace(array.cast(pa.string()))
        except pa.ArrowException:
            self.ask(name, f"holds {array.type}, neither numbers nor labels; pass --drop {name!r}")
            text = pa.array(map(str, array.to_pylist()))
        return pc.if_else(pc.is_in(text, pa.array(["", *marks])), None, text)

    def _without_codes(self, name: str, values: NDArray[np.float64]) -> NDArray[np.float64]:
        remedy = f"--keep {name!r} if it was measured"
        for code, is_sure in missing_codes(values).items():
            if is_sure:
                self.note(name, f"has {code:.10g}, which was read as a gap; pass {remedy}")
                values = np.where(values == code, np.nan, values)
            else:
                option = f"--missing {f'{name}={code:g}'!r} if it marks a gap"
                self.ask(name, f"has {code:g}, far from the rest; pass {option}, or {remedy}")
        return values

    def _labels(self, name: str, text: pa.Array, is_declared: bool = False) -> Column:
        """Text as codes. `NA` is a label if declared so, beside blanks, or among codes like it."""
        words = text.drop_null().unique()
        gaps = set(words.filter(matches(words, f"{BLANK}|NaN|nan")).tolist())
        is_label = is_declared or text.null_count > 0 or len(gaps) > 0
        for word in sorted(set(words.filter(matches(words, NOT_AVAILABLE)).tolist()) - gaps):
            if is_label or (word == "NA" and matches(words, r"[A-Z]\w").mean() > 2 / 3):
                self.note(name, f"has {word} as a label; --missing {word} makes it a gap")
            else:
                gaps.add(word)
        labels = [tidy(word) for word in words.tolist()]
        levels = tuple(sorted(set(labels) - gaps))
        if len({normalize("NFKC", level).casefold().rstrip(".") for level in levels}) < len(levels):
            self.note(name, "has labels that differ only in case, width or a full stop, kept apart")
        codes = pc.index_in(pa.array(labels), pa.array(levels)).take(pc.index_in(text, words))
        values = np.asarray(codes, np.float64)
        dtype = "category" if is_declared else "str"
        return Column(name, "categorical", levels, codes.null_count, None, values, dtype=dtype)

    def _dates_or_labels(self, name: str, text: pa.Array, words: pa.Array, numbers: Any) -> Column:
        """Text of no declared type. Object if it is faulty numbers, or ends in a row of totals."""
        remedy = f"--categorical {name!r} if it holds labels"
        distinct = len(words) + len(numbers)
        are_few = distinct <= min(FEW_VALUES, len(text) / 2)
        are_grades = are_few and matches(words, r"[<>].*|\d.*[\pL+-].*").mean() > 0.5  # 1st, 3+
        are_codes = matches(words, r".*\pL.*\d.*").sum() > max(2, len(words) / 2)  # PC 17599
        are_amounts = len(numbers) + matches(words, _NUMBER_LIKE).sum() > distinct / 2
        if np.array_equal(np.flatnonzero(matches(text, _TOTAL)), [len(text) - 1]):
            # Even in an unused column, as the totals are in the others.
            fault = f"column {name!r} ends in a row of totals; delete it, or pass {remedy}"
            self.cells.problems.append(f"{self.cells.where(-1)}: {fault}")
        elif 2 * matches(words, MOMENT).sum() > distinct:
            text = pc.if_else(matches(text, GAP), None, text)
            return replace(self._labels(name, text), type="date", times=seconds(text))
        elif are_amounts and not ((are_grades or are_codes) and np.all(numbers % 1 == 0)):
            word = words[0].as_py()
            option = f"--missing {word[:40]!r} if it marks a gap"
            if re.fullmatch(r"[-+]?\d[\d.,'\s]*\d", word):
                option = "another --decimal or --delimiter"
            fault = f"has {word[:40]!r} among numbers; mend it, pass {option}, or {remedy}"
            self.ask(name, fault, text.index(word).as_py())
        elif len(numbers):
            self.note(name, "holds text, so its numbers were read as labels")
        return self._labels(name, text)
