"""Tests of whether some rows are more alike than independent rows would be."""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, ndtr, ndtri

from ..tasks.arrays import Array
from .table import Table

_MOST_CLASSES = 5
_FEWEST_IN_CLASS = 8
_MOST_TERMS = 60
_FEW_LEVELS = 12
_ROUNDING = 1e-9


class Likeness(NamedTuple):
    """For each of some variables: a correlation between rows, and its p-value."""

    correlation: Array
    p: Array

    def beyond_chance(self, level: float) -> float:
        """The greatest correlation that is significant after Bonferroni's correction, or 0."""
        return float(self.correlation[self.p * len(self.p) < level].max(initial=0))


def codes_of(values: Array) -> Array:
    """The rank of each value among the distinct ones. All gaps share the last."""
    return np.unique(values, return_inverse=True)[1]


def groups_of(values: Array) -> Array:
    """Like `codes_of`, but each gap is a group of its own."""
    return np.unique(values, return_inverse=True, equal_nan=False)[1]


def combined(one: Array, other: Array) -> Array:
    """A code for each pair of codes that occurs."""
    return codes_of(one * (other.max() + 1) + other)


def runs(codes: Array) -> int:
    """The number of stretches of equal codes."""
    return 1 + int(np.count_nonzero(np.diff(codes)))


def normal_scores(values: Array) -> Array:
    """The values by their ranks, on a normal scale, so that no outlier decides a test."""
    present = ~np.isnan(values)
    _, codes, counts = np.unique(values[present], return_inverse=True, return_counts=True)
    middles = (np.cumsum(counts) - counts / 2) / counts.sum()
    scores = np.zeros(len(values))
    scores[present] = ndtri(middles)[codes]
    return scores


def target_variables(table: Table) -> Array:
    """The target as columns of numbers: itself, or 0/1 columns of its commonest classes."""
    if not table.classes:
        return normal_scores(table.y)[:, None]
    counts = np.bincount(table.y)
    most = 1 if len(counts) == 2 else _MOST_CLASSES
    commonest = np.argsort(-counts, kind="stable")[:most]
    smaller_side = np.minimum(counts, len(table.y) - counts)
    usable = commonest[smaller_side[commonest] >= _FEWEST_IN_CLASS]
    return np.asarray(table.y[:, None] == usable, float)


def residual_variables(table: Table) -> Array:
    """What a linear fit leaves of the target. A flexible fit would hide a leak by using it."""
    targets = target_variables(table) if table.classes else table.y[:, None]
    targets = targets - targets.mean(0)
    left = residuals(targets, _linear_terms(table))
    inexact = left.std(0) > 1e-6 * targets.std(0)
    if table.classes or not inexact.any():
        return np.asarray(left[:, inexact])
    return normal_scores(left[:, 0].round(12))[:, None]


def outcome_variables(table: Table) -> Array:
    """The target, its residual, and the residual's size: all that could make losses alike."""
    left = residual_variables(table)
    sizes = [normal_scores(np.abs(residual)) for residual in left.T[:1]]
    return np.column_stack([target_variables(table), left, *sizes])


def residuals(variables: Array, terms: Array) -> Array:
    """What least squares on the terms and a constant leaves of each variable."""
    terms = terms - terms.mean(0)
    terms = terms / np.where(terms.any(0), terms.std(0) + 1e-300, 1)
    centred = variables - variables.mean(0)
    return np.asarray(centred - terms @ np.linalg.lstsq(terms, centred, rcond=1e-8)[0])


def _linear_terms(table: Table) -> Array:
    most = min(_MOST_TERMS, len(table.y) // 5)
    terms = [np.zeros(len(table.y))]
    for column in table.columns:
        if len(terms) > most:
            break
        if column.type == "number":
            terms.append(np.nan_to_num(column.values, nan=column.mean or 0))
        elif len(column.levels) <= _FEW_LEVELS:
            terms += [column.values == code for code in range(1, len(column.levels))]
    return np.column_stack(terms)


def level_means(variables: Array, codes: Array) -> Array:
    """The mean of each variable at each level, as (levels, variables)."""
    sizes = np.bincount(codes)
    means = np.empty((len(sizes), variables.shape[1]))
    for place, variable in enumerate(variables.T):
        means[:, place] = np.bincount(codes, variable) / sizes
    return means


def within_levels(variables: Array, codes: Array) -> Likeness:
    """The intraclass correlation, and the F test of a one-way analysis of variance."""
    sizes = np.bincount(codes)
    means = level_means(variables, codes)
    between = sizes @ (means - variables.mean(0)) ** 2 / max(len(sizes) - 1, 1)
    return _compare(variables, codes, means, between, len(sizes) - 1)


def within_levels_alone(variables: Array, codes: Array) -> Likeness:
    """The likeness that the rows of a level do not share with the levels next to it.

    Rows of the same age are alike, but hardly more than rows a year apart. Patient 17 is no more
    like patient 18 than like any other. Von Neumann's ratio tells the two apart.
    """
    sizes = np.bincount(codes)
    means = level_means(variables, codes)
    weights = 1 / (1 / sizes[1:] + 1 / sizes[:-1])
    between = weights @ np.diff(means, axis=0) ** 2 / (len(sizes) - 1)
    overall = sizes @ (means - variables.mean(0)) ** 2 / (len(sizes) - 1)
    # Successive differences overlap, which costs a third of the degrees of freedom.
    found = _compare(variables, codes, means, between, 2 * (len(sizes) - 1) / 3)
    is_smooth = between < 0.45 * overall
    return Likeness(np.where(is_smooth, 0, found.correlation), found.p)


def _compare(
    variables: Array, codes: Array, means: Array, between: Array, freedom: float
) -> Likeness:
    """Hold the mean square between levels against that within them."""
    spare = len(codes) - len(means)
    if spare < 1 or freedom <= 0:
        return Likeness(np.zeros(len(between)), np.ones(len(between)))
    within = ((variables - means[codes]) ** 2).sum(0) / spare + _ROUNDING
    size = len(codes) / len(means)
    correlation = (between - within) / (between + (size - 1) * within)
    return Likeness(correlation, fdtrc(freedom, spare, between / within))


def between_neighbours(variables: Array) -> Likeness:
    """The correlation of each row with the next, and its one-sided normal test."""
    centred = variables - variables.mean(0)
    products = centred[1:] * centred[:-1]
    squares = (centred**2).sum(0) + _ROUNDING
    correlation = products.sum(0) / squares
    # The larger of the usual variance and one that allows for rare, large values.
    variance = np.maximum(1 / len(centred), (products**2).sum(0) / squares**2 / 2)
    return Likeness(correlation, ndtr(-correlation / np.sqrt(variance)))
