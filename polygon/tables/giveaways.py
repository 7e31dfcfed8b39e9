"""Find the inputs that give the target away, and tell them from those that predict it well."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..errors import InputError
from ..tasks.arrays import Array
from .column_names import is_named_after
from .columns import Column
from .likeness import codes_of, combined, normal_scores, runs
from .subsets import without_inputs
from .table import Table

_COPY = "is a copy of the target"

_FEWEST_ROWS = 20
_FEWEST_IN_CLASS = 5
# Each is the error that an input leaves, as a share of the error of knowing nothing.
_CLASS_COPY = 0.02
_NAMED_CLASS_COPY = 0.2
_NUMBER_COPY = 1e-6
_NAMED_NUMBER_COPY = 1e-2
_SUSPICIOUS = 1e-3
_MOST_LEVELS = 20  # With more, a column that decides the class may name subjects.
_THINNER = 1.8
_MOST_PARTS = 200


@dataclass(frozen=True)
class Giveaway:
    """An input that all but decides the target. If `derived`, one was made from the other."""

    name: str
    how: str
    derived: bool


def without_giveaways(table: Table) -> tuple[Table, list[str]]:
    """The table without the inputs that leak or may leak, and a question on each that only may.

    The values cannot tell an input that was made from the target from one that the target is a
    function of. So only one that has the target's name or its very values is left out unasked.
    """
    found = _find_giveaways(table)
    leaving = {one.name for one in found if one.derived and one.name not in table.kept}
    if len(leaving) == len(table.columns) and all(one.how != _COPY for one in found):
        leaving = set()  # The table sets no other task than to learn that formula.
    if len(leaving) == len(table.columns):
        faults = "; ".join(f"{one.name!r} {one.how}" for one in found)
        raise InputError(
            f"every input gives {table.target!r} away: {faults}. "
            "If a column is known before the target is, pass it to --keep"
        )
    notes = []
    questions = []
    for one in found:
        finding = f"{one.name!r} {one.how}"
        keep = f"--keep {one.name!r}"
        if one.name not in leaving:
            notes.append(f"column {finding}; --drop it unless it is known before the target is")
        elif _is_the_target(one.name, table):
            advice = f"and was left out; {keep} keeps it"
            notes.append(f"column {finding}, so it gives the answer away, {advice}")
        else:
            questions.append(
                f"Column {finding}: pass {keep} if it is known before the target is, "
                f"or else --drop {one.name!r}."
            )
    table = without_inputs(table, leaving, "giveaway")
    return replace(table, notes=(*table.notes, *notes)), questions


def _is_the_target(name: str, table: Table) -> bool:
    """Whether the input is named after the target, or holds the same measurements."""
    if is_named_after(name, table.target):
        return True
    [column] = [column for column in table.columns if column.name == name]
    return not table.classes and np.array_equal(column.values, table.y)


def _find_giveaways(table: Table) -> list[Giveaway]:
    """The inputs that copy the target, or from which it was evidently worked out."""
    if len(table.y) < _FEWEST_ROWS:
        return []
    judge = _of_classes if table.classes else _of_numbers
    found = [giveaway for column in table.columns if (giveaway := judge(column, table))]
    if table.classes:
        return found
    copies = {giveaway.name for giveaway in found if giveaway.derived}
    parts = _parts_of_sum([column for column in table.columns if column.name not in copies], table)
    how = "is a term of a sum that equals the target"
    others = [giveaway for giveaway in found if giveaway.name not in parts]
    return others + [Giveaway(name, how, derived=True) for name in parts]


def _of_classes(column: Column, table: Table) -> Giveaway | None:
    y = table.y
    if len(y) - np.bincount(y).max() < _FEWEST_IN_CLASS:
        return None
    name = column.name
    codes = codes_of(column.values)
    levels = int(codes.max()) + 1
    is_named = is_named_after(name, table.target)
    limit = _NAMED_CLASS_COPY if is_named else _CLASS_COPY
    gaps = np.isnan(column.values)
    if levels <= len(table.classes) + gaps.any() and _error_left(codes, y) <= limit:
        return Giveaway(name, _COPY, derived=True)
    if gaps.any() and _error_left(gaps.astype(np.int64), y) <= limit:
        return Giveaway(name, "is filled in for one class only", derived=True)
    is_usual = (codes == np.bincount(codes).argmax()).astype(np.int64)
    if levels > _FEWEST_IN_CLASS and _error_left(is_usual, y) == 0:
        return Giveaway(name, "varies in one class only", derived=True)

    is_few = 5 * levels <= len(y) and (is_named or levels < _MOST_LEVELS)
    if is_few and _error_left(codes, y) == 0:
        return Giveaway(name, "decides the class of every row", derived=is_named)
    if column.type == "number" and not gaps.any() and _cuts_classes(codes, y):
        if _has_no_margin(column.values, y):
            return Giveaway(name, "gives the target when cut at a threshold", derived=True)
        return Giveaway(name, "decides the class of every row", derived=is_named)
    return None


def _error_left(codes: Array, y: Array) -> float:
    """The errors of each level's commonest class, over those of the commonest class of all."""
    cells = combined(codes, y)
    best = np.zeros(codes.max() + 1)
    np.maximum.at(best, codes, np.bincount(cells)[cells])
    return float((len(y) - best.sum()) / (len(y) - np.bincount(y).max()))


def _cuts_classes(codes: Array, y: Array) -> bool:
    """Whether each class has a range of the values to itself."""
    return runs(y[np.argsort(codes)]) == len(np.unique(y)) and _error_left(codes, y) == 0


def _has_no_margin(values: Array, y: Array) -> bool:
    """Classes that nature separates thin out towards their border. Those that are cut do not."""
    order = np.argsort(values)
    borders = np.flatnonzero(np.diff(y[order])) + 1
    parts = np.split(values[order], borders)
    step = np.diff(np.unique(values)).min()
    for below, above in pairwise(parts):
        rows = max(min(len(below), len(above)) // 4, 1)
        across = above[rows - 1] - below[-rows]
        inside = max(_narrowest(below, 2 * rows), _narrowest(above, 2 * rows))
        if across > _THINNER * (inside + step):
            return False
    return True


def _narrowest(values: Array, rows: int) -> float:
    """The shortest range that holds so many of these sorted values."""
    rows = min(rows, len(values))
    return float((values[rows - 1 :] - values[: len(values) - rows + 1]).min())


def _of_numbers(column: Column, table: Table) -> Giveaway | None:
    present = ~np.isnan(column.values)
    values = column.values[present]
    y = table.y[present]
    if column.type != "number" or present.mean() < 0.5 or not (np.ptp(values) and np.ptp(y)):
        return None
    left = 1 - np.corrcoef(values, y)[0, 1] ** 2
    is_named = is_named_after(column.name, table.target)
    if left <= _NUMBER_COPY or (is_named and left <= _NAMED_NUMBER_COPY):
        return Giveaway(column.name, _COPY, derived=True)
    left_of_ranks = 1 - np.corrcoef(normal_scores(values), normal_scores(y))[0, 1] ** 2
    if left_of_ranks < 1e-12 or (is_named and left_of_ranks <= _SUSPICIOUS):
        return Giveaway(column.name, "is the target on another scale", derived=True)
    if _rounds_to(values, y) or _rounds_to(y, values):
        return Giveaway(column.name, "is the target but for rounding", derived=True)
    if min(left, left_of_ranks) <= _SUSPICIOUS:
        return Giveaway(column.name, "accounts for over 99.9% of the target", derived=False)
    return None


def _rounds_to(fine: Array, coarse: Array) -> bool:
    distinct = np.unique(coarse)
    if len(distinct) < _FEWEST_IN_CLASS:
        return False
    return bool(np.abs(fine - coarse).max() <= 0.501 * np.diff(distinct).min())


def _parts_of_sum(columns: list[Column], table: Table) -> list[str]:
    """Some of the inputs, if adding and subtracting them gives the target exactly."""
    numbers = [column for column in columns if column.type == "number" and not column.missing]
    if not 2 <= len(numbers) <= min(_MOST_PARTS, len(table.y) / 2):
        return []
    rows = np.linspace(0, len(table.y) - 1, min(len(table.y), 2000)).astype(int)
    terms = np.column_stack([column.values for column in numbers])
    weights = np.linalg.lstsq(terms[rows], table.y[rows])[0].round()
    is_exact = np.abs(terms @ weights - table.y).max() <= 1e-3 * table.y.std()
    if not is_exact or np.abs(weights).max() != 1:
        return []
    return [column.name for column, weight in zip(numbers, weights, strict=True) if weight]
