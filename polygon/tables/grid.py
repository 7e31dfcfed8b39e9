"""Find the table among rows of text: its titles, header, body and footnotes."""

import re
from collections.abc import Iterable
from itertools import takewhile, zip_longest
from statistics import mode

import numpy as np
import pyarrow as pa

from polygon.errors import InputError
from polygon.tables.cells import LIMITS, Cells, check_size
from polygon.tables.numerals import GAP

SAMPLE_ROWS = 100
Row = tuple[int, list[str]]  # The number of a line or row, and its cells.
_Texts = tuple[str, ...]

_is_number = re.compile(r"[-+\u2212(]?[$€£]?[.,]?\d[\d.,' ]*([eE][-+]?\d+)?[ %$€£)]*").fullmatch
_is_gap = re.compile(f"|{GAP}").fullmatch


def from_rows(rows: Iterable[Row], word: str, header: bool | None, target: str | None) -> Cells:
    """Turn rows into columns. `word` is what messages call a row."""
    places, grid = _gather(rows)
    top = grid[:SAMPLE_ROWS]
    if max(map(_extent, top), default=0) < 2:
        raise InputError("the table is empty, or has one column; check --delimiter and --skip")
    start, has_header = _find_start(top, header, target)
    first = f"{word} {places[start]}"
    if has_header is None:
        raise InputError(f"{first} may hold names or data; pass --header or --no-header")
    stop = len(grid)
    for i in takewhile(lambda i: _is_remark(grid[i]), range(stop - 1, start + 1, -1)):
        if len(grid[i]) == 1 or places[i] > places[i - 1] + 1:
            stop = i
    notes = [f"{word} {place} was skipped as a title" for place in places[:start]]
    notes += [f"{word} {place} was skipped as a footnote" for place in places[stop:]]
    if not has_header and header is None:
        notes.append(f"{first} was read as data; pass --header if it holds column names")

    names = top[start] if has_header else ("",) * len(top[start])
    body = grid[start + has_header : stop]
    places = places[start + has_header : stop]
    if has_header and _has_row_names(body, len(names)):
        notes.append("the header is one cell short, so the first column was taken for row names")
        body = [row[1:] for row in body]
    width = _extent(top[start])
    if faulty := [i for i, row in enumerate(body) if len(row) < width or any(row[len(names) :])]:
        faults = ", ".join(f"{word} {places[i]} has {len(body[i])}" for i in faulty[:6])
        cause = f"{first} has {len(names)} cells, but {faults}"
        raise InputError(f"{cause}; mend the file, or pass --skip or --delimiter")
    if has_header and names in body:
        raise InputError(f"{word} {places[body.index(names)]} repeats the header; delete it")
    check_size(rows=len(body), cells=len(body) * width)
    columns = list(zip_longest(names, *body, fillvalue=""))
    while not any(columns[-1]):  # A separator ends every line.
        columns.pop()
    arrays = [pa.array(column[1:], pa.string()) for column in columns]
    cells = Cells(list(names[: len(arrays)]), arrays, places, word)
    cells.notes += notes
    return cells


def _gather(rows: Iterable[Row]) -> tuple[list[int], list[_Texts]]:
    """The places and the trimmed cells of the rows that are not empty."""
    places = []
    grid = []
    count = 0
    for place, row in rows:
        if "".join(row).strip():
            places.append(place)
            grid.append(tuple(map(str.strip, row)))  # The garbage collector skips tuples.
            count += len(row)
        if count > 2 * LIMITS["cells"]:  # Too many, whatever the titles and separators.
            check_size(cells=count)
    return places, grid


def _extent(row: _Texts) -> int:
    """The number of cells up to the last filled one."""
    return max((i for i, cell in enumerate(row, 1) if cell), default=0)


def _is_remark(row: _Texts) -> bool:
    filled = [cell for cell in row if cell]
    return len(filled) == 1 and not _is_number(filled[0])


def _has_row_names(body: list[_Texts], names: int) -> bool:
    """Whether each row has one cell more, a name of its own, as R's `write.table` gives it."""
    if not body or any(_extent(row) != names + 1 for row in body[:SAMPLE_ROWS]):
        return False
    are_distinct = len({row[0] for row in body}) == len(body)
    return are_distinct and not re.fullmatch(r"-?\d*[.,]\d+", body[0][0])


def _find_start(
    top: list[_Texts], header: bool | None, target: str | None
) -> tuple[int, bool | None]:
    """The table's first row, and whether it holds names; None if that cannot be told."""
    first = next((i for i, row in enumerate(top) if not _is_remark(row)), 0)
    if header is False:
        return first, False
    lower = top[len(top) // 2 :][:10]
    width = mode(map(_extent, lower))
    top = [row + ("",) * (width - len(row)) for row in top]
    numeric = []
    for i in range(width):
        filled = [row[i] for row in lower if i < len(row) and not _is_gap(row[i])]
        if 2 * len(list(filter(_is_number, filled))) > len(filled):
            numeric.append(i)

    def words(row: _Texts) -> list[str]:
        return [row[i] for i in numeric if not _is_number(row[i]) and not _is_gap(row[i])]

    data = next((i for i, row in enumerate(top) if _extent(row) >= width and not words(row)), first)
    fits = [min(_extent(row), max(width, 2)) for row in top]
    above = [i for i in range(first, data) if words(top[i]) and fits[i] >= max(2, width - 1)]
    if named := [i for i in [*above, data] if target in top[i]]:
        return max(named, key=fits.__getitem__), True
    figures = [top[data][i] for i in numeric if _is_number(top[data][i])]
    years = [sum(bool(re.fullmatch(r"(19|20)\d\d", cell)) for cell in row) for row in top[data:]]
    if years[0] == len(figures) > 1 + max(years[1:], default=0):
        return data, True
    if above:  # The last of the widest that holds no number, as those before it are titles.
        best = max(above, key=lambda i: (fits[i], not any(map(_is_number, top[i])), i))
        return best, header if any(map(_is_number, top[best])) else True
    if header:
        return data, True
    if not numeric:  # Names do not come again in their columns.
        below = {cell for row in top[data + 1 :] for cell in enumerate(row) if cell[1]}
        return data, True if below.isdisjoint(enumerate(top[data])) else None
    steps = np.diff([int(cell) if cell.isdecimal() else np.nan for cell in figures])
    is_series = len(steps) > 1 and steps[0] > 0 and np.all(steps == steps[0])  # 900, 902, 904
    return first, None if is_series else False
