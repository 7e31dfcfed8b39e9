"""Give each column a type, and turn its cells into numbers or codes."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from polygon.errors import InputError
from polygon.tables.cells import Cells, Reading
from polygon.tables.times import seconds

_UNSIGNED = r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_GROUPED = r"[1-9]\d{0,2}([, '\x{a0}\x{202f}]\d{3})+(\.\d*)?"
_AMBIGUOUS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
# Meant as a number, whether or not it can be read as one: (12), 12-, $12, 12%, 12 kg, 1.234,5.
_NUMBER_LIKE = r"[-+(]?\p{Sc}? ?-?\p{Nd}[\p{Nd}.,'\p{Zs}]*([-)%\p{Sc}]|[\p{L}°][\p{L}/²³]{0,4})?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d\d(\d\d)?|\d\d?\.\d\d?\.\d\d(\d\d)?"
    rf"|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?, \d{{4}}"
)
_DATE = rf"({_DAY})([ T]\d\d?:.*)?|\d\d?:\d\d(:[\d.]+)?"


@dataclass(frozen=True)
class Column:
    """What a column holds. `levels` are the labels of its codes; only numbers have a `mean`.

    `values` has a number, or the code of a level, for each row of the table; NaN is a gap.
    `times` has a date column's seconds since 1970, or is None if their order cannot be told.
    `reason` says why a column was left out: "identifier", "time", "constant", "empty", "levels"
    (too many of them) or "named" (as the group or the time).
    """

    name: str
    type: Literal["number", "categorical", "date"]
    levels: tuple[str, ...]
    missing: int
    mean: float | None
    values: NDArray[np.float64] = field(compare=False, repr=False)
    times: NDArray[np.float64] | None = field(default=None, compare=False, repr=False)
    reason: str = ""


@dataclass(frozen=True)
class Parsed:
    """A column as floats: numbers, or codes of `levels`. NaN is a missing cell."""

    name: str
    type: Literal["number", "categorical", "date"]
    values: NDArray[np.float64]
    levels: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def present(self) -> NDArray[np.float64]:
        return self.values[~np.isnan(self.values)]

    def rows(self, chosen: NDArray[np.bool_]) -> "Parsed":
        """The chosen rows, without the levels that only the others had."""
        values = self.values[chosen]
        if self.type == "number":
            return Parsed(self.name, self.type, values, notes=self.notes)
        codes, used = _codes(values)
        levels = tuple(self.levels[int(code)] for code in used)
        return Parsed(self.name, self.type, codes, levels, self.notes)

    def as_categories(self) -> "Parsed":
        """Numbers as labels, in numerical order."""
        if self.type != "number":
            return self
        codes, used = _codes(self.values)
        levels = tuple(repr(value + 0.0).removesuffix(".0") for value in used.tolist())
        return Parsed(self.name, "categorical", codes, levels, self.notes)

    def describe(self, reason: str = "") -> Column:
        present = self.present
        mean = float(present.mean()) if self.type == "number" and len(present) else None
        times = None
        if self.type == "date":
            codes = pa.array(self.values, from_pandas=True).cast(pa.int64())
            times = seconds(pa.array(self.levels, pa.string()).take(codes))
        missing = len(self.values) - len(present)
        return Column(self.name, self.type, self.levels, missing, mean, self.values, times, reason)


def tidy(text: str) -> str:
    """One spelling for names and labels that look the same."""
    return unicodedata.normalize("NFC", text).replace("\0", "").strip()


def decimal_mark(cells: Cells, columns: list[int], reading: Reading) -> str:
    """The mark given, or else the one that more cells use beyond doubt."""
    if reading.decimal:
        return reading.decimal
    votes = {".": 0, ",": 0}
    doubt = None
    for column in columns:
        if pa.types.is_string(cells.columns[column].type):
            text = pc.utf8_trim_whitespace(cells.columns[column])
            ambiguous = _matches(text, _AMBIGUOUS)
            for mark in votes:
                uses = _matches(text, rf"[-+]?[\d.,]*[{mark}]\d+([eE][-+]?\d+)?")
                votes[mark] += int(np.sum(uses & ~ambiguous & ~_matches(text, _DATE)))
            if doubt is None and ambiguous.any():
                row = int(ambiguous.argmax())
                doubt = f"{cells.where(row)}: {text[row].as_py()!r}"
    # Semicolons are the habit of countries where 1.234 is over a thousand.
    if doubt and cells.delimiter == ";" and not any(votes.values()):
        raise InputError(f"{doubt} may be a decimal or thousands; pass --decimal . or --decimal ,")
    return "," if votes[","] > votes["."] else "."


def parse(cells: Cells, index: int, reading: Reading, decimal: str, categorical: bool) -> Parsed:
    """Type one column. Numbers become categories only if the user or the source says so."""
    name = cells.names[index]
    array = cells.columns[index]
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
        categorical = True
    kind = array.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        parsed = Parsed(name, "number", _floats(array.cast(pa.float64(), safe=False)))
    else:
        try:
            text = pc.utf8_trim_whitespace(array.cast(pa.string()))
        except pa.ArrowException:
            raise InputError(
                f"column {name!r} holds {kind}, neither numbers nor labels; pass --drop {name!r}"
            ) from None
        text = pc.if_else(pc.is_in(text, pa.array(reading.blanks)), None, text)
        parsed = _from_text(cells, name, text, decimal, reading.decimal is not None, categorical)
        if pa.types.is_temporal(kind) and not categorical:
            parsed = _labels(name, "date", text)
    if parsed.type != "number":
        return parsed
    # A mark such as -999 also stands for -999.0.
    marks = _numbers(pa.array(reading.missing, pa.string()), decimal, grouped=False)
    values = np.where(np.isin(parsed.values, marks), np.nan, parsed.values)
    infinite = np.isinf(values)
    if infinite.any():
        row = int(infinite.argmax())
        raise InputError(
            f"{cells.where(row)}: column {name!r} holds an infinity; "
            f"mend it, or pass --missing={values[row]}"
        )
    parsed = Parsed(name, "number", values, notes=parsed.notes)
    return parsed.as_categories() if categorical else parsed


def parse_anyhow(cells: Cells, index: int, reading: Reading, decimal: str) -> Parsed:
    """Type a column that is no input, as labels if nothing else will do."""
    try:
        return parse(cells, index, reading, decimal, False)
    except InputError:
        text = pa.array([str(cell) for cell in cells.columns[index].to_pylist()])
        return _labels(cells.names[index], "categorical", text)


def pandas_type(column: Parsed, source: pa.DataType, categorical: bool) -> str:
    """The type that the column has in a data frame. Text is a category only if declared so."""
    if column.type != "number":
        return "category" if categorical or pa.types.is_dictionary(source) else "str"
    is_whole = bool(np.all(column.values % 1 == 0) and np.all(np.abs(column.values) < 2**53))
    return "int64" if is_whole and not pa.types.is_floating(source) else "float64"


def _from_text(
    cells: Cells, name: str, text: pa.Array, decimal: str, grouped: bool, categorical: bool
) -> Parsed:
    values = _numbers(text, decimal, grouped)
    numbers = ~np.isnan(values)
    filled = text.is_valid().to_numpy(zero_copy_only=False)
    if (numbers == filled).all():
        return Parsed(name, "number", values)
    if categorical:
        return _labels(name, "categorical", text)
    totals = _matches(text, r"(?i:(grand )?totals?|sum):?")
    if totals[-1] and totals.sum() == 1:
        raise InputError(
            f"{cells.where(len(text) - 1)} looks like a row of totals; delete it, "
            f"or pass --categorical {name!r} if it is data"
        )
    if 2 * _matches(text, _DATE).sum() > filled.sum():
        return _labels(name, "date", text)
    if 2 * np.sum(numbers | _matches(text, _NUMBER_LIKE)) >= filled.sum():
        row = int(np.argmax(filled & ~numbers))
        value = text[row].as_py()
        remedy = f"--missing {value[:40]!r} if it marks a missing cell"
        if re.fullmatch(r"[-+]?\d[\d.,'\s]*\d", value):
            remedy = "--decimal . or --decimal , to say which is the decimal mark"
            remedy = "another --decimal" if grouped else remedy
            if " " in value:
                remedy += ", --delimiter space if these are several numbers"
        raise InputError(
            f"{cells.where(row)}: {value[:40]!r} in column {name!r} is not a plain number; "
            f"mend it, pass {remedy}, or --categorical {name!r} if the column holds labels"
        )
    if not numbers.any():
        return _labels(name, "categorical", text)
    note = f"column {name!r} is mostly text, so its {numbers.sum()} number(s) were read as labels"
    return _labels(name, "categorical", text, note)


def _numbers(text: pa.Array, decimal: str, grouped: bool) -> NDArray[np.float64]:
    """The value of each cell, or NaN. Thousands marks count only if `grouped`."""
    text = pc.replace_substring(text, "\N{MINUS SIGN}", "-")
    if decimal == ",":
        for old, new in ((".", "\0"), (",", "."), ("\0", ",")):
            text = pc.replace_substring(text, old, new)
    forms = f"{_UNSIGNED}|(?i:inf|infinity)"
    if grouped:
        forms += f"|{_GROUPED}"
    pattern = f"[-+]?({forms})"
    text = pc.if_else(_matches(text, pattern), text, None)
    if grouped:
        text = pc.replace_substring_regex(text, r"[,'\p{Zs}]", "")
    return _floats(text.cast(pa.float64()))


def _labels(name: str, kind: Literal["categorical", "date"], text: pa.Array, *notes: str) -> Parsed:
    encoded = text.dictionary_encode()
    labels = [tidy(label) for label in encoded.dictionary.to_pylist()]
    levels = tuple(sorted(set(labels)))
    codes = pc.index_in(pa.array(labels, pa.string()), pa.array(levels, pa.string()))
    if len({level.casefold() for level in levels}) < len(levels):
        notes += (f"column {name!r} has labels that differ only in case; they were kept apart",)
    return Parsed(name, kind, _floats(codes.take(encoded.indices)), levels, notes)


def _codes(values: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The rank of each value among the distinct ones, and those."""
    used = np.unique(values[~np.isnan(values)])
    return np.where(np.isnan(values), np.nan, np.searchsorted(used, values)), used


def _floats(array: pa.Array) -> NDArray[np.float64]:
    return np.asarray(array.to_numpy(zero_copy_only=False), dtype=np.float64)


def _matches(text: pa.Array, pattern: str) -> NDArray[np.bool_]:
    found = pc.match_substring_regex(text, f"^({pattern})$").fill_null(False)
    return np.asarray(found.to_numpy(zero_copy_only=False), dtype=np.bool_)
