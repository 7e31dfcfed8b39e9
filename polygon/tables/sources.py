"""Files and in-memory tables, each taken apart into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any

import fsspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from bs4 import UnicodeDammit
from python_calamine import CalamineWorkbook

from polygon.errors import InputError, unknown
from polygon.tables.cells import LIMITS, Cells, Reading, check_size, to_array
from polygon.tables.grid import SAMPLE_ROWS, Row, from_rows

# Quoted text, a brace, a comment or a bare word. Commas and spaces only separate them.
_ARFF_WORD = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[{}]|%.*|[^\s,{}%]+""")


def from_file(path: Path, reading: Reading, target: object) -> Cells:
    """Read a file by its extension. A row on top that holds the name `target` is the header."""
    name = target if isinstance(target, str) and not target.isdecimal() else None
    notes = []
    try:
        with fsspec.filesystem("file").open(str(path), compression="infer") as file:
            content = file.read(LIMITS["bytes"] + 1)
        check_size(bytes=len(content))
        if path.suffix.lower() in (".parquet", ".pq"):
            table = pq.ParquetFile(pa.BufferReader(content))
            check_size(cells=table.metadata.num_rows * len(table.schema_arrow))
            return from_memory(table.read())
        if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
            return _workbook(content, reading, name)
        if reading.encoding or not content:
            text = content.decode(reading.encoding or "utf-8").removeprefix("\ufeff")
        else:
            decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"])
            text = str(decoded.unicode_markup)
            if not (codec := str(decoded.original_encoding)).startswith("utf"):
                notes.append(f"the text is not Unicode and was read as {codec}; see --encoding")
    except InputError:
        raise
    except Exception as error:  # Every codec and format has errors of its own.
        cause = getattr(error, "strerror", None) or " ".join(str(error).split()).rstrip(".")
        raise InputError(f"cannot read it: {cause}; check its path, type and --encoding") from error
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    cells = _arff(lines) if ".arff" in path.name.lower() else _delimited(lines, reading, name)
    if path.suffix == ".zip":
        notes.append(f"{file.name!r}, the first file in the archive, was read")
    cells.notes += notes
    return cells


def from_memory(data: Any) -> Cells:
    """Take apart a pandas, Polars or Arrow table, or a 2-D array."""
    if hasattr(data, "iloc") and data.ndim == 2:
        # pandas' own export to Arrow fails on a column that mixes numbers and text.
        columns = list(data.items())
    elif hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype"):
        data = pa.table(data)
        columns = list(zip(data.column_names, data.columns, strict=True))
    else:
        data = data if isinstance(data, np.ndarray) else np.array(data, dtype=object)
        if data.ndim != 2:
            raise InputError("not a table; pass a path, a data frame or a dense 2-D array")
        columns = [("", column) for column in data.T]
    check_size(rows=len(data), cells=len(data) * len(columns))
    arrays = [to_array(values) for _, values in columns]
    return Cells([str(name) for name, _ in columns], arrays, np.arange(len(data)) + 1, "row")


def _delimited(lines: list[str], reading: Reading, target: str | None) -> Cells:
    lines = lines[reading.skip :]
    delimiter = reading.delimiter or _delimiter(list(islice(filter(None, lines), SAMPLE_ROWS)))
    cells = from_rows(_split(lines, delimiter, reading.skip), "line", reading.header, target)
    cells.delimiter = delimiter
    return cells


def _delimiter(sample: list[str]) -> str:
    """The delimiter that splits most lines into one number of cells. The first wins a tie."""
    scores: dict[str, float] = {}
    for delimiter in "\t;,| ":
        widths = Counter({0: 0})
        with suppress(InputError):
            widths.update(len(row) for _, row in _split(sample, delimiter, 0) if len(row) > 1)
        scores[delimiter] = max(widths.values())
    # Spaces are mostly within cells, unless they line numbers up.
    aligned = sum(bool(re.match(r"[^,;|]*\d\.?  +(?!\d+:)\S", line)) for line in sample)
    scores[" "] *= 2 if 2 * aligned > len(sample) else 0.5
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _split(lines: list[str], delimiter: str, skipped: int) -> Iterator[Row]:
    sample = "\n".join(lines[:SAMPLE_ROWS])
    if delimiter == " ":
        lines = [line.replace("\t", " ").replace('\\"', '""') for line in lines]  # R writes \".
    has_single_quotes = "'" in sample and re.search(r"(?m)(^|[,;\t| ])'[^'\n]*'($|[,;\t|])", sample)
    reader = csv.reader(
        (line.rstrip(" ") + "\n" for line in lines),
        delimiter=delimiter,
        quotechar="'" if has_single_quotes and '"' not in sample else '"',
        skipinitialspace=True,
        strict=True,
    )
    number = skipped + 1
    try:
        for row in reader:
            yield number, row
            number = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {number} has a broken quote; check it and --delimiter") from error


def _workbook(content: bytes, reading: Reading, target: str | None) -> Cells:
    book = CalamineWorkbook.from_filelike(BytesIO(content))
    names = book.sheet_names
    if reading.sheet is not None:
        known = {str(i): name for i, name in enumerate(names, 1)} | {name: name for name in names}
        if str(reading.sheet) not in known:
            raise unknown("--sheet", str(reading.sheet), names)
        names = [known[str(reading.sheet)]]
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    notes = [f"sheet {s.name!r} has one column and was not read" for s in sheets if s.width == 1]
    sheets = [sheet for sheet in sheets if sheet.width > 1] or sheets[:1]
    if len(sheets) > 1:
        filled = ", ".join(repr(sheet.name) for sheet in sheets)
        raise InputError(f"sheets {filled} all hold data; choose one with --sheet")

    def spell(cell: object) -> str:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0").replace(".", reading.decimal or ".")
        return str(cell)

    grid = sheets[0].to_python(skip_empty_area=False)[reading.skip :]
    rows = enumerate(([spell(cell) for cell in row] for row in grid), reading.skip + 1)
    cells = from_rows(rows, "row", reading.header, target)
    cells.notes[:0] = notes
    return cells


def _arff(lines: list[str]) -> Cells:
    """Weka's format, with dense or sparse rows. Nominal attributes become dictionary columns."""
    names: list[str] = []
    levels: list[list[str]] = []  # Empty unless the attribute is nominal.
    rows: dict[int, list[str]] = {}
    for number, line in enumerate(lines, 1):
        words = [_unquote(token) for token in _ARFF_WORD.findall(line) if token[0] != "%"]
        keyword = words[0].lower() if words else ""
        if keyword == "@attribute" and len(words) > 2 and words[2].lower() != "relational":
            names.append(words[1])
            levels.append(words[3:-1] if words[2] == "{" else [])
        elif keyword not in ("", "@relation", "@data"):
            if keyword == "{":  # Pairs of an index and a value. The rest are 0, or the first level.
                given = dict(zip(words[1:-1:2], words[2:-1:2], strict=False))
                words = [given.pop(str(i), (each or ["0"])[0]) for i, each in enumerate(levels)]
                words += given
            if len(words) != len(names):
                raise InputError(f"line {number} does not fit the {len(names)} ARFF attributes")
            rows[number] = words
            check_size(rows=len(rows), cells=len(rows) * len(names))
    columns = []
    for declared, *values in zip(levels, *rows.values(), strict=True):
        if declared and (strangers := set(values) - {*declared, "?"}):
            number = list(rows)[values.index(min(strangers))]
            raise InputError(f"line {number}: {min(strangers)!r} is not a declared value")
        column = pa.array(values, pa.string())
        columns.append(column.dictionary_encode() if declared else column)
    return Cells(names, columns, list(rows), "line")


def _unquote(token: str) -> str:
    return re.sub(r"\\([\\'\"%])", r"\1", token[1:-1]) if token[0] in "'\"" else token
