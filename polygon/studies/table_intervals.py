"""The interval of a cross-validated error, which depends on what the independent units are."""

from math import exp, sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from ..measures.measure import Columns
from ..search.supremum import ALPHA
from ..tables.design import Design
from ..tasks.unit import Unit

# Folds share training rows, so their losses are correlated. Nadeau and Bengio's correction
# for ten folds about doubles the variance.
_INFLATION = 2
_Z = NormalDist().inv_cdf(1 - ALPHA)


class TableError(NamedTuple):
    """The mean loss on the tested rows, with its standard error and 95% interval."""

    error: float
    se: float
    lower: float
    upper: float


class _Spread(NamedTuple):
    se: float
    quantile: float
    trials: float  # The number of independent rows that would say as much of a proportion.


def estimate(tested: Columns, unit: Unit, design: Design) -> TableError:
    """The error and its interval, from the sums of the losses in each fold."""
    error = float(tested["loss_sum"].sum() / tested["rows"].sum())
    if design.times is not None:
        spread = _of_later_rows(tested, error)
    elif design.groups is not None:
        spread = _of_groups(tested, error)
    else:
        spread = _of_rows(tested, error)

    if dearest := _dearest_mistake(unit):
        # No loss from 0 to the dearest cost varies more than one that is always either.
        share = error / dearest
        trials = spread.trials
        if design.kind != "independent":
            trials = _effective_trials(share, spread.se / dearest, spread.trials, tested)
        lower, upper = _wilson_interval(share, trials, spread.quantile)
        return TableError(error, spread.se, dearest * lower, dearest * upper)
    # On the log scale, as losses are skewed.
    factor = exp(spread.quantile * spread.se / error) if error else 1
    return TableError(error, spread.se, error / factor, error * factor)


def _dearest_mistake(unit: Unit) -> float | None:
    """The greatest loss, if the loss is a cost for each pair of classes."""
    if unit.loss == "0-1":
        return 1.0
    if unit.own_loss and unit.known_classes and not unit.needs_probabilities:
        return unit.own_loss.ready(unit.known_classes).ceiling
    return None


def _row_variance(tested: Columns, error: float) -> float:
    """The variance of the error, if each row's loss were independent."""
    rows = float(tested["rows"].sum())
    return max(float(tested["loss_squares"].sum()) / rows - error**2, 0) / (rows - 1)


def _group_count(tested: Columns) -> float:
    """Kish's number of groups, which is less than their count if their sizes differ."""
    return float(tested["rows"].sum() ** 2 / tested["group_row_squares"].sum())


def _group_variance(tested: Columns, error: float) -> float:
    """The variance of the error from the groups' sums: sum (S - m error)^2 / n^2, unbiased."""
    squares = (
        tested["group_loss_squares"]
        - 2 * error * tested["group_products"]
        + error**2 * tested["group_row_squares"]
    )
    count = _group_count(tested)
    return max(float(squares.sum() / tested["rows"].sum() ** 2), 0) * count / (count - 1)


def _of_rows(tested: Columns, error: float) -> _Spread:
    se = sqrt(_INFLATION * _row_variance(tested, error))
    return _Spread(se, _Z, float(tested["rows"].sum()) / _INFLATION)


def _of_groups(tested: Columns, error: float) -> _Spread:
    count = _group_count(tested)
    variance = max(_group_variance(tested, error), _row_variance(tested, error))
    return _Spread(sqrt(_INFLATION * variance), _student(count - 1), count / _INFLATION)


def _of_later_rows(tested: Columns, error: float) -> _Spread:
    """The risk of a series may itself wander, so the next stretch's is predicted, not estimated.

    Besides the variance of the mean, that adds what the folds' errors vary by beyond the noise
    of their rows.
    """
    folds = len(tested["rows"])
    between = float(np.var(tested["loss_sum"] / tested["rows"], ddof=1))
    noise = _row_variance(tested, error)
    of_mean = max(between / folds, _group_variance(tested, error), noise)
    wandering = max(folds * (of_mean - noise), 0)
    se = sqrt(_INFLATION * of_mean + wandering)
    return _Spread(se, _student(folds - 1), _group_count(tested) / _INFLATION)


def _student(freedom: float) -> float:
    return float(stdtrit(max(freedom, 1), 1 - ALPHA))


def _effective_trials(share: float, se: float, groups: float, tested: Columns) -> float:
    """The rows that would give a proportion this standard error.

    A few mistakes cannot show how much they cluster, so then each group counts as one row.
    """
    rows = float(tested["rows"].sum())
    if not se:
        return groups
    trials = min(share * (1 - share) / se**2, rows / _INFLATION)
    is_rare = min(share, 1 - share) * rows < 5
    return min(trials, groups) if is_rare else trials


def _wilson_interval(share: float, trials: float, quantile: float) -> tuple[float, float]:
    """An interval for a proportion that has a width even with no errors."""
    pull = quantile**2 / trials
    middle = share + pull / 2
    half = sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max((middle - half) / (1 + pull), 0), min((middle + half) / (1 + pull), 1)
