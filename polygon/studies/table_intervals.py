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
_FEW_MISTAKES = 5
_Z = NormalDist().inv_cdf(1 - ALPHA)


class TableError(NamedTuple):
    """The mean loss on the tested rows, with its standard error and 95% interval."""

    error: float
    se: float
    lower: float
    upper: float


def estimate(tested: Columns, unit: Unit, design: Design) -> TableError:
    """The error and its interval, from the sums of the losses in each fold."""
    rows = float(tested["rows"].sum())
    error = float(tested["loss_sum"].sum()) / rows
    of_rows = _row_variance(tested, error)
    dearest = _dearest_mistake(unit)
    if design.kind == "independent":
        se = sqrt(_INFLATION * of_rows)
        if dearest:
            return TableError(error, se, *_wilson_interval(error, dearest, rows / _INFLATION, _Z))
        return TableError(error, se, *_log_interval(error, se, _Z))

    groups = _group_count(tested)
    variance = max(_group_variance(tested, error), of_rows)
    freedom = groups - 1
    if design.kind == "forward":
        fold_errors = tested["loss_sum"] / tested["rows"]
        variance = max(variance, float(np.var(fold_errors, ddof=1)) / len(fold_errors))
        freedom = len(fold_errors) - 1
    quantile = float(stdtrit(max(freedom, 1), 1 - ALPHA))

    def interval(error: float, se: float) -> tuple[float, float]:
        if not dearest:
            return _log_interval(error, se, quantile)
        trials = _effective_trials(error / dearest, se / dearest, rows, groups)
        return _wilson_interval(error, dearest, trials, quantile)

    se = sqrt(_INFLATION * variance)
    lower, upper = interval(error, se)
    if design.kind == "forward":
        # A series may move on to where the rule has never been. So the upper end also allows the
        # next stretch to differ from the mean as the folds did, beyond the noise of their rows.
        wandering = len(tested["rows"]) * (variance - of_rows)
        upper = max(upper, interval(error, sqrt(variance + wandering))[1])
        # Under a trend the errors keep growing, and the latest fold says more than the mean.
        latest = float(fold_errors[-1])
        if latest > error:
            upper = max(upper, interval(latest, se * latest / error)[1])
    return TableError(error, se, lower, upper)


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
    return max(float(squares.sum() / tested["rows"].sum() ** 2), 0) * count / max(count - 1, 0.1)


def _effective_trials(share: float, se: float, rows: float, groups: float) -> float:
    """The number of independent rows that would give a proportion this standard error.

    A few mistakes cannot show how much they cluster, so then each group counts as one row.
    """
    is_rare = min(share, 1 - share) * rows < _FEW_MISTAKES
    most = (groups if is_rare else rows) / _INFLATION
    return min(share * (1 - share) / se**2, most) if se else groups / _INFLATION


def _log_interval(error: float, se: float, quantile: float) -> tuple[float, float]:
    """An interval on the log scale, as losses are skewed."""
    factor = exp(quantile * se / error) if error else 1
    return error / factor, error * factor


def _wilson_interval(
    error: float, dearest: float, trials: float, quantile: float
) -> tuple[float, float]:
    """Wilson's interval for a proportion, which has a width even with no mistakes.

    It serves for costs too: no loss from 0 to the dearest varies more than one that is either.
    """
    share = min(error / dearest, 1)
    pull = quantile**2 / trials
    middle = share + pull / 2
    half = sqrt(pull * share * (1 - share) + pull**2 / 4)
    return dearest * max((middle - half) / (1 + pull), 0), dearest * (middle + half) / (1 + pull)
