"""The folds of a table whose rows depend on one another, from scikit-learn's splitters."""

import warnings

import numpy as np

from ..errors import InputError
from ..measures.table_errors import FOLDS, GivenFolds
from ..tasks.arrays import Array
from .design import Design
from .table import Table

FORWARD_FOLDS = 5
_STRETCHES = 4  # Of each forward fold. Their losses show how far the dependence reaches.
_MOST_STRATIFIED = 2000  # Groups. Stratifying more is slow, and chance spreads them evenly.
_FEWEST_TRAINING_ROWS = 2


def folds_for(table: Table, design: Design, seed: int) -> GivenFolds | None:
    """The folds that the design calls for, or None if its rows may be split at random."""
    if design.times is not None:
        return _forward(design.times, design.groups)
    if design.groups is not None:
        return _grouped(table, design.groups, seed)
    return None


def _grouped(table: Table, groups: Array, seed: int) -> GivenFolds:
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold  # Late, as it is slow.

    count = int(groups.max()) + 1
    folds = min(FOLDS, count)
    can_stratify = table.classes and np.bincount(table.y).max() >= folds
    is_stratified = can_stratify and 2 * folds <= count <= _MOST_STRATIFIED
    splitter = StratifiedGroupKFold if is_stratified else GroupKFold
    with warnings.catch_warnings(action="ignore"):  # Of a class with fewer rows than folds.
        shuffled = splitter(folds, shuffle=True, random_state=seed % 2**32)
        splits = [split for split in shuffled.split(table.X, table.y, groups) if len(split[1])]
    return GivenFolds(tuple(splits), groups)


def _forward(times: Array, groups: Array | None) -> GivenFolds:
    """Each fold trains on earlier times only, and on no row whose group it tests."""
    from sklearn.model_selection import TimeSeriesSplit  # Late, as it is slow.

    rows = np.argsort(times, kind="stable")
    moments = np.arange(times.max() + 1)
    stretch_of_moment = np.zeros(len(moments), np.int64)
    splits = []
    for earlier, later in TimeSeriesSplit(min(FORWARD_FOLDS, len(moments) - 1)).split(moments):
        stretch_of_moment[later] = np.arange(len(later)) * _STRETCHES // len(later)
        train = rows[np.isin(times[rows], earlier)]
        test = rows[np.isin(times[rows], later)]
        if groups is not None:
            train = train[~np.isin(groups[train], groups[test])]
        if len(train) >= _FEWEST_TRAINING_ROWS:
            splits.append((train, test))
    if len(splits) < 2:
        raise InputError(
            "too few earlier rows are left to validate forward; pass --group or --independent"
        )
    return GivenFolds(tuple(splits), stretch_of_moment[times])
