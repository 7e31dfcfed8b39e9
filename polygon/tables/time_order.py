"""Find whether a table's rows depend on those before them, and what says which those are."""

from dataclasses import dataclass

import numpy as np

from ..tasks.arrays import Array
from . import column_names, likeness
from .columns import Column
from .subsets import other_columns, with_rows
from .table import Table

_FEWEST_ROWS = 20
_FEWEST_TIMES = 8
_DAY = 86_400
# Where a column tells the time, any dependence counts. The order of a file is held to more.
_LEVEL_WITH_TIME = 5e-3
_LEVEL_WITHOUT = 5e-4
_SHORT = 60  # Rows. So few cannot give more.
_LEAST_OF_RESIDUAL = 0.2
_LEAST_OF_TARGET = 0.4
_WANDERING = 0.55
_MOST_INPUTS = 50
_SAME_ORDER = 0.95
_KNOTS = 12


@dataclass(frozen=True)
class Order:
    """An order along which rows depend on one another: a column's, or with None the file's.

    If it is not `certain` to be that of time, the user has to say.
    """

    column: Column | None
    certain: bool = True


def times_of(column: Column) -> Array | None:
    """The column as numbers that grow with time, if it is one of numbers or readable dates."""
    return column.values if column.type == "number" else column.times


def find_orders(table: Table) -> list[Order]:
    """The orders along which rows are dependent. None are found in a table that is only sorted."""
    if len(table.y) < _FEWEST_ROWS:
        return []
    outcomes = likeness.outcome_variables(table)
    clocks = _clocks(table)
    found = [order for column in clocks if (order := _along_clock(column, outcomes, table))]
    if found:
        return _distinct(found)
    if order := _along_rows(table):
        # Several series may stand one below another, each in the order of its dates.
        stacked = [column for column in clocks if column.type == "date" and _mostly_rises(column)]
        return [Order(stacked[0])] if stacked else [order]
    for column in (*table.left_out, *table.dropped):
        if _numbers_shuffled_rows(column):
            order = _along_rows(with_rows(table, np.argsort(column.values)))
            if order and not order.column:
                return [Order(column, certain=False)]
    return []


def find_shared_orders(table: Table, groups: Array) -> list[Order]:
    """The times along which the rows of each group move away from the group's own mean."""
    outcomes = likeness.outcome_variables(table)
    outcomes = outcomes - likeness.level_means(outcomes, groups)[groups]
    clocks = [column for column in _clocks(table) if _tells_time(column)]
    return _distinct([Order(column) for column in clocks if _drifts(column, outcomes)])


def _clocks(table: Table) -> list[Column]:
    """The columns that may tell the time, with those by which the file is sorted first."""
    clocks = []
    for column in other_columns(table):
        times = times_of(column)
        if times is None or column_names.names_an_age(column.name):
            continue
        if np.isnan(times).mean() > 0.2 or len(np.unique(times)) < _FEWEST_TIMES:
            continue
        if column.type == "date":
            is_cyclic = np.nanmin(times) >= 0 and np.nanmax(times) < _DAY
        elif column_names.names_a_time(column.name):
            is_cyclic = np.nanmax(times) <= 53  # Days of a month, or weeks of a year.
        elif column_names.names_a_cycle(column.name):
            is_cyclic = True
        else:
            continue
        if not is_cyclic or _is_sorted(times):
            clocks.append(column)
    return sorted(clocks, key=lambda column: not _is_sorted(_times(column)))


def _times(column: Column) -> Array:
    times = times_of(column)
    assert times is not None
    return times


def _tells_time(column: Column) -> bool:
    return column.type == "date" or _is_sorted(_times(column))


def _along_clock(column: Column, outcomes: Array, table: Table) -> Order | None:
    times = _times(column)
    if _tells_time(column) or column not in table.columns:
        certain = not np.isnan(times).any()
        return Order(column, certain) if _depends_on(column, outcomes) else None
    # An input called `time` or `year` may be a duration or an age, whose effect is smooth.
    rough = likeness.residuals(outcomes, _curve(times))
    return Order(column, certain=False) if _depends_on(column, rough, least=0.1) else None


def _in_order(column: Column, outcomes: Array) -> Array:
    """The rows that have a time, earliest first. Ties are shuffled, as the file may be sorted."""
    times = _times(column)
    shuffle = np.random.default_rng(0).permutation(len(times))
    order = np.lexsort([shuffle, times])
    return np.asarray(outcomes[order[~np.isnan(times[order])]])


def _depends_on(column: Column, outcomes: Array, least: float = 0.02) -> bool:
    neighbours = likeness.between_neighbours(_in_order(column, outcomes))
    if neighbours.beyond_chance(_LEVEL_WITH_TIME) > least:
        return True
    return _drifts(column, outcomes, least)


def _drifts(column: Column, outcomes: Array, least: float = 0.02) -> bool:
    return _within_stretches(_in_order(column, outcomes), _LEVEL_WITH_TIME) > least


def _within_stretches(variables: Array, level: float) -> float:
    """The likeness of rows in long and in short stretches, which shows a slow drift in noise."""
    rows = len(variables)
    counts = {5, max(rows // 12, 5)}
    stretches = [np.arange(rows) * count // rows for count in counts]
    return max(likeness.within_levels(variables, one).beyond_chance(level / 2) for one in stretches)


def _distinct(orders: list[Order]) -> list[Order]:
    """One order if they all agree with it or it is the file's, and else all that are certain."""
    orders = [order for order in orders if order.certain] or orders
    times = [_times(order.column) for order in orders if order.column]
    if len(orders) < 2 or _is_sorted(times[0]):
        return orders[:1]
    agreement = np.corrcoef([likeness.normal_scores(one) for one in times])[0]
    return orders[:1] if np.all(np.abs(agreement) >= _SAME_ORDER) else orders


def _along_rows(table: Table) -> Order | None:
    """Dependence between neighbours in the file, beyond what sorting it by its columns gives."""
    strata = _strata(table)
    keys = [
        column
        for column in (*table.columns, *table.dropped)
        if column.type == "number" and not column.reason and _is_key(column.values, strata)
    ]
    if strata.max() >= _FEWEST_TIMES and all(_is_sorted(x, strata) for x in table.X.T):
        return None  # A grid of inputs, written out in order.
    level = _LEVEL_WITH_TIME if len(table.y) < _SHORT else _LEVEL_WITHOUT
    if _is_sorted(table.y, strata) or _is_by_class(table):
        if not _inputs_wander(table, strata, keys):
            return None
        # If each class comes once, no rule could be trained on the rows before it.
        return Order(None, certain=likeness.runs(table.y) > len(table.classes))

    def is_dependent(variables: Array, least: float) -> bool:
        variables = variables - likeness.level_means(variables, strata)[strata]
        if keys:
            variables = likeness.residuals(variables, _curve(keys[0].values))
        near = likeness.between_neighbours(variables).beyond_chance(level)
        return near >= least or _within_stretches(variables, _LEVEL_WITHOUT) >= least / 2

    by_target = is_dependent(likeness.target_variables(table), _LEAST_OF_TARGET)
    if not (by_target or is_dependent(likeness.residual_variables(table), _LEAST_OF_RESIDUAL)):
        return None
    return Order(keys[0], certain=False) if keys else Order(None)


def _is_by_class(table: Table) -> bool:
    """Whether the classes come in a few long stretches, as when sorted parts were joined."""
    return likeness.runs(table.y) <= min(10 * len(table.classes), len(table.y) / 3)


def _inputs_wander(table: Table, strata: Array, keys: list[Column]) -> bool:
    """Whether most inputs stay close from row to row, beyond what sorting explains."""
    numbers = [column.values for column in table.columns if column.type == "number"]
    numbers = [values for values in numbers if not _is_sorted(values, strata)]
    if not numbers:
        return False
    inputs = np.column_stack([likeness.normal_scores(one) for one in numbers[:_MOST_INPUTS]])
    if table.classes:
        strata = likeness.combined(strata, _run_of_row(table.y))
    inputs = inputs - likeness.level_means(inputs, strata)[strata]
    if keys or not table.classes:
        inputs = likeness.residuals(inputs, _curve(keys[0].values if keys else table.y))
    return bool(np.median(likeness.between_neighbours(inputs).correlation) >= _WANDERING)


def _strata(table: Table) -> Array:
    """The stretches of rows that sorting by one column after another has brought together."""
    rows = len(table.y)
    strata = np.zeros(rows, np.int64)
    columns = [c for c in other_columns(table) if not _counts_time(c)]
    stepwise = [likeness.codes_of(column.values) for column in (*columns, table.target_column)]
    stepwise = [codes for codes in stepwise if 1 < likeness.runs(codes) <= rows / 2]
    for codes in sorted(stepwise, key=likeness.runs):
        cells = likeness.combined(strata, codes)
        if likeness.runs(cells) == cells.max() + 1:
            strata = cells
    return strata


def _counts_time(column: Column) -> bool:
    name = column.name
    is_named = column_names.names_a_time(name) or column_names.names_a_cycle(name)
    return is_named or column.type == "date"


def _run_of_row(codes: Array) -> Array:
    return np.concatenate([[0], np.cumsum(np.diff(codes) != 0)])


def _steps(values: Array, strata: Array | None) -> Array:
    steps = np.diff(values)
    if strata is not None:
        steps = steps[np.diff(strata) == 0]
    return np.asarray(steps[~np.isnan(steps)])


def _is_sorted(values: Array, strata: Array | None = None) -> bool:
    """Whether the values never fall, or never rise, within each stratum."""
    steps = _steps(values, strata)
    return bool(np.all(steps >= 0) or np.all(steps <= 0))


def _is_key(values: Array, strata: Array) -> bool:
    changes = int(np.count_nonzero(_steps(values, strata)))
    return _is_sorted(values, strata) and changes >= _FEWEST_TIMES


def _mostly_rises(column: Column) -> bool:
    times = _times(column)
    return not np.isnan(times).any() and bool(np.mean(np.diff(times) >= 0) >= 0.8)


def _numbers_shuffled_rows(column: Column) -> bool:
    is_counter = column.type == "number" and column.reason == "identifier" and not column.missing
    return is_counter and not _is_sorted(column.values)


def _curve(values: Array) -> Array:
    """The terms of a broken line through the values, which can follow any smooth effect."""
    filled = np.nan_to_num(values, nan=np.nanmedian(values))
    pieces = min(_KNOTS, len(values) // 10)
    knots = np.quantile(filled, np.arange(pieces) / pieces)
    return np.asarray(np.maximum(filled[:, None] - knots, 0))
