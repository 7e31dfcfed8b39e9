"""Files and in-memory tables, each taken apart into cells by the library for its format."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import arff
import clevercsv
import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from polygon.errors import InputError, unknown
from polygon.tables.cells import Cells, Reading, check_size

SAMPLE_ROWS = 50
SAMPLE_WIDTH = 4_000  # the sniffer's time is quadratic in the length of a cell

Row = tuple[int, list[str]]  # a line number and the cells on that line


def from_file(path: Path, reading: Reading, target: str | None) -> Cells:
    """Read a file by its extension. A first row that holds the name `target` is a header."""
    try:
        check_size(bytes=path.stat().st_size)
        match path.suffix.lower():
            case ".parquet" | ".pq":
                with pq.ParquetFile(path) as file:
                    check_size(rows=file.metadata.num_rows, columns=len(file.schema_arrow))
                    return from_memory(file.read())
            case ".xlsx" | ".xlsm" | ".xls" | ".ods":
                return _workbook(path, reading, target)
            case ".arff":
                return _arff(_text(path, reading))
            case _:
                return _delimited(_text(path, reading), reading, target)
    except (OSError, pa.ArrowException, CalamineError, arff.ArffException) as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split()).rstrip(".")
        raise InputError(
            f"cannot read the file: {cause}; check its path, extension and contents"
        ) from error


def from_memory(data: Any) -> Cells:
    """Take apart a pandas, Polars or Arrow table, or a 2-D array."""
    if hasattr(data, "iloc") and data.ndim == 2:
        # pandas' own export to Arrow fails on a column that mixes numbers and text.
        check_size(rows=data.shape[0], columns=data.shape[1])
        names, columns = zip(*data.items(), strict=True) if data.shape[1] else ((), ())
    elif hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype"):
        table = pa.table(data)
        check_size(rows=table.num_rows, columns=table.num_columns)
        names = table.column_names
        columns = table.columns
    else:
        data = data if isinstance(data, np.ndarray) else np.array(data, dtype=object)
        if data.ndim != 2:
            raise InputError(
                "not a table; pass a path, a pandas, Polars or Arrow table, or a dense 2-D array"
            )
        check_size(rows=data.shape[0], columns=data.shape[1])
        names = ("",) * data.shape[1]
        columns = tuple(data.T)
    arrays = [to_array(column) for column in columns]
    rows = len(arrays[0]) if arrays else 0
    return Cells([str(name) for name in names], arrays, range(1, rows + 1))


def to_array(values: Any) -> pa.Array:
    """One column as an Arrow array; as text if its values are of several types."""
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        array = pa.array([None if value is None else str(value) for value in values], pa.string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _text(path: Path, reading: Reading) -> str:
    try:
        return path.read_text(reading.encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"unknown --encoding {reading.encoding!r}; try cp1252 or utf-16") from None
    except UnicodeError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        line = before.count(b"\n") + 1
        raise InputError(
            f"line {line} is not {reading.encoding} text; unpack the file if it is compressed, "
            "or pass its --encoding, such as cp1252 or utf-16"
        ) from None


def _delimited(text: str, reading: Reading, target: str | None) -> Cells:
    check_size(rows=text.count("\n") - reading.skip - 1)
    lines = [line.strip(" ") for line in text.split("\n")[reading.skip :]]
    # Padding says nothing about the delimiter, and hides the spaces that do delimit.
    head = (line[:SAMPLE_WIDTH] for line in islice(filter(None, lines), SAMPLE_ROWS))
    sample = re.sub(" +", " ", "\n".join(head)).replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, delimiters=list(reading.delimiter or ",;\t| "))
    delimiter = reading.delimiter or (dialect and dialect.delimiter) or ","
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader(
        (line + "\n" for line in lines),
        delimiter=delimiter,
        quotechar="'" if dialect and dialect.quotechar == "'" else '"',
        skipinitialspace=True,
        strict=True,
    )
    filled = len(lines) - lines.count("")
    rows: list[Row] = []
    line = reading.skip + 1
    try:
        for row in reader:
            if len(rows) < SAMPLE_ROWS:  # enough to refuse a large file before it is parsed
                check_size(rows=filled - 1, columns=len(row))
            rows.append((line, row))
            line = reading.skip + reader.line_num + 1
    except csv.Error as error:
        cause = str(error).replace("\t", "tab")
        raise InputError(
            f"line {line} has a broken quoted cell ({cause}); mend its quotes, or check --delimiter"
        ) from None
    return replace(_from_rows(rows, "line", reading, target), delimiter=delimiter)


def _workbook(path: Path, reading: Reading, target: str | None) -> Cells:
    with CalamineWorkbook.from_path(path) as book:
        names = book.sheet_names
        name = str(reading.sheet)
        if reading.sheet is not None:
            numbered = {str(number): each for number, each in enumerate(names, 1)}
            if name not in names and name not in numbered:
                raise unknown("--sheet", name, names)
            names = [name if name in names else numbered[name]]
        sheets = [book.get_sheet_by_name(each, load_merged_cells=False) for each in names]
    prose = [sheet.name for sheet in sheets if sheet.width == 1]
    sheets = [sheet for sheet in sheets if sheet.width > 1] or sheets[:1]
    if len(sheets) > 1:
        filled = ", ".join(repr(sheet.name) for sheet in sheets)
        raise InputError(f"sheets {filled} all hold data; choose one with --sheet")

    def spell(cell: object) -> str:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0").replace(".", reading.decimal or ".")
        return str(cell)

    rows: list[Row] = []
    for sheet in sheets:
        check_size(rows=sheet.height - 1, columns=sheet.width)
        grid = sheet.to_python(skip_empty_area=False)
        rows = [(number, [spell(cell) for cell in row]) for number, row in enumerate(grid, 1)]
    cells = _from_rows(rows[reading.skip :], "row", reading, target)
    notes = (f"sheet {name!r} has one column and was not read" for name in prose)
    return replace(cells, notes=(*notes, *cells.notes))


def _arff(text: str) -> Cells:
    # Weka reads "integer" as any number, where this library would cut off the fraction.
    text = re.sub(r"(?im)^([ \t]*@attribute\s.*\s)integer[ \t]*$", r"\1numeric", text)
    content = arff.loads(text, return_type=arff.DENSE_GEN)
    names = [name for name, _ in content["attributes"]]
    check_size(rows=len(re.findall(r"(?m)^[ \t]*[^%@\s]", text)), columns=len(names))
    rows = arff.loads(text)["data"]  # unlike the lazy read above, this names a faulty line
    columns = [
        to_array(values).dictionary_encode() if isinstance(declared, list) else to_array(values)
        for (_, declared), *values in zip(content["attributes"], *rows, strict=True)
    ]
    return Cells(names, columns, range(1, len(rows) + 1), "data row")


def _from_rows(rows: list[Row], word: str, reading: Reading, target: str | None) -> Cells:
    """Turn rows of text into columns. Rows on top with one filled cell are titles."""
    rows = [(number, row) for number, row in rows if "".join(row).strip()]
    if not rows:
        raise InputError("the table is empty; check the file and --skip")
    wide = (i for i, (_, row) in enumerate(rows) if sum(bool(cell.strip()) for cell in row) > 1)
    start = next(wide, None)
    if start is None:
        raise InputError("the table has only one column; pass the right --delimiter")
    if reading.header is False and len(rows[0][1]) == len(rows[start][1]):
        start = 0
    notes = [f"{word} {number} was skipped as a title" for number, _ in rows[:start]]
    rows = rows[start:]
    top, heading = rows[0]
    first = [cell.strip() for cell in heading]
    faults = list(_faults(rows, word))
    if faults:
        others = ", ".join(str(number) for number, _ in faults[1:6])
        if len(faults) > 6:
            others += ", ..."
        also = f" (also at fault: {word} {others})" if others else ""
        raise InputError(
            f"{word} {faults[0][0]} {faults[0][1]}{also}; mend the file, "
            "or pass --skip if the table starts lower, or --delimiter"
        )
    header = reading.header
    if header is None:
        header = target in first or _has_header(rows[:SAMPLE_ROWS], word, reading)
        if not header:
            notes.append(f"{word} {top} was read as data; pass --header if it holds column names")
    if header:
        rows = rows[1:]
        again = [number for number, row in rows if row == heading]
        if again:
            raise InputError(
                f"{word} {again[0]} repeats the header; delete it, or pass --no-header"
            )
    check_size(rows=len(rows), columns=len(first))
    names = first if header else [""] * len(first)
    # A separator at the end of every line makes no column.
    while not names[-1] and not any("".join(row[len(names) - 1 :]).strip() for _, row in rows):
        names = names[:-1]
    columns = [
        pa.array([row[i] if i < len(row) else "" for _, row in rows], pa.string())
        for i in range(len(names))
    ]
    return Cells(names, columns, [number for number, _ in rows], word, notes=tuple(notes))


def _faults(rows: list[Row], word: str) -> Iterator[tuple[int, str]]:
    """The rows that do not fit under the first one, each with the reason."""
    top, first = rows[0]
    width = max((i for i, cell in enumerate(first, 1) if cell.strip()), default=0)
    for number, row in rows[1:]:
        if len(row) < width or "".join(row[len(first) :]).strip():
            yield number, f"has {len(row)} cell(s) where {word} {top} has {len(first)}"


def _has_header(rows: list[Row], word: str, reading: Reading) -> bool:
    """DuckDB's verdict on the first row, unless that row also looks like the ones below it."""
    width = len(rows[0][1])
    sample = [[cell.strip() for cell in [*row, *[""] * width][:width]] for _, row in rows]
    sample = [["" if c in reading.blanks else c.replace(",", ".") for c in row] for row in sample]
    with TemporaryDirectory() as folder, duckdb.connect() as database:
        path = Path(folder, "sample.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([cell[:100] for cell in row] for row in sample)
        [(header,)] = database.execute(
            "SELECT HasHeader FROM sniff_csv(?, delim=',', quote='\"', escape='\"', comment='', "
            "skip=0, strict_mode=false, auto_type_candidates=['DOUBLE'])",
            [str(path)],
        ).fetchall()
    for name, *below in zip(*sample, strict=True):
        if header and name and (name in below or re.fullmatch(r"[-+]?[\d.]+", name)):
            raise InputError(
                f"{word} {rows[0][0]} may hold column names or data ({name!r} looks like a value); "
                "pass --header or --no-header"
            )
    return bool(header)
