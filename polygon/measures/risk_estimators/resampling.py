"""Estimators that refit the method on parts of the sample.

The rows of a sample are independent, so consecutive rows make a random split.
"""

from math import exp, sqrt

import numpy as np

from ...tasks.arrays import Array
from ...tasks.noise import normal_quantile
from ...tasks.space import Integer, Real
from ..measure import Columns
from .definition import built_in
from .trial import Trials

LEVEL = 0.95  # Of every interval estimator.
FOLDS = {"folds": Integer(2, 10_000)}
_SHARE = {"share": Real(0.01, 0.99)}
_RESAMPLES = {"resamples": Integer(10, 10_000)}
_OUT = exp(-1)  # The share of rows that a resample leaves out: 0.368.


@built_in("training", uses_fit=True)
def training(columns: Columns) -> Array:
    """The error on the training sample."""
    return columns["empirical_risk"]


def hold_out(trials: Trials, share: float = 0.3) -> Columns:
    tested = min(max(round(share * trials.n), 1), trials.n - 1)
    losses = trials.losses(np.arange(tested, trials.n), np.arange(tested))
    return {"holdout": losses.mean(1), "tested": np.full(trials.count, tested)}


@built_in("holdout", hold_out, _SHARE)
def holdout(columns: Columns) -> Array:
    """The error on a held-out share of the rows."""
    return columns["holdout"]


@built_in("binomial", hold_out, _SHARE, interval=True, zero_one=True)
def binomial(columns: Columns) -> tuple[Array, Array]:
    """Clopper and Pearson's exact interval on the holdout."""
    from scipy.special import betaincinv

    tail = (1 - LEVEL) / 2
    errors = np.round(columns["holdout"] * columns["tested"])
    right = columns["tested"] - errors
    lower = betaincinv(errors, right + 1, tail)
    upper = betaincinv(errors + 1, right, 1 - tail)
    return np.where(errors > 0, lower, 0), np.where(right > 0, upper, 1)


def _fold_losses(trials: Trials, order: Array, folds: int) -> Array:
    """Every row's held-out loss, where consecutive rows in this order make a fold."""
    sizes = [len(part) for part in np.array_split(np.arange(trials.n), min(folds, trials.n))]
    fold_of_row = np.repeat(np.arange(len(sizes)), sizes)
    losses = [trials.fold_losses(fold_of_row, fold, order) for fold in range(len(sizes))]
    return np.concatenate(losses, 1)


def cross_validate(trials: Trials, folds: int = 10) -> Columns:
    losses = _fold_losses(trials, np.arange(trials.n), folds)
    return {"k_fold": losses.mean(1), "k_fold_se": losses.std(1, ddof=1) / sqrt(trials.n)}


@built_in("k-fold", cross_validate, FOLDS)
def k_fold(columns: Columns) -> Array:
    """Cross-validation."""
    return columns["k_fold"]


@built_in("cv-interval", cross_validate, FOLDS, interval=True)
def cv_interval(columns: Columns) -> tuple[Array, Array]:
    """The usual interval, which takes the rows' cross-validated losses to be independent."""
    margin = normal_quantile(np.array((1 + LEVEL) / 2)) * columns["k_fold_se"]
    return np.maximum(columns["k_fold"] - margin, 0), columns["k_fold"] + margin


def cross_validate_repeatedly(trials: Trials, folds: int = 10, repeats: int = 5) -> Columns:
    orders = trials.stream.uniforms("repeats", repeats, trials.n).argsort(2).swapaxes(0, 1)
    total = sum(_fold_losses(trials, order, folds).mean(1) for order in orders)
    return {"repeated": np.asarray(total / repeats)}


@built_in("repeated-k-fold", cross_validate_repeatedly, FOLDS | {"repeats": Integer(1, 1000)})
def repeated_k_fold(columns: Columns) -> Array:
    """Cross-validation, averaged over several random splits."""
    return columns["repeated"]


def leave_each_out(trials: Trials) -> Columns:
    return {"leave_one_out": trials.loss.observed(trials.left_out(), trials.samples.y).mean(1)}


@built_in("leave-one-out", leave_each_out)
def leave_one_out(columns: Columns) -> Array:
    """Cross-validation with one row to a fold; in closed form where the method has one."""
    return columns["leave_one_out"]


def resample(trials: Trials, resamples: int = 50) -> Columns:
    rows = np.arange(trials.n)
    total = np.zeros((trials.count, trials.n))  # Of each row's losses while it is left out,
    times = np.zeros((trials.count, trials.n))  # and how often it is.
    for number in range(resamples):
        drawn = (trials.stream.uniforms(f"resample {number}", trials.n) * trials.n).astype(np.intp)
        out = np.ones(drawn.shape, bool)
        np.put_along_axis(out, drawn, False, 1)
        total += trials.losses(drawn, rows) * out
        times += out
    tested = np.maximum((times > 0).sum(1), 1)
    return {"out_of_bag": (total / np.maximum(times, 1)).sum(1) / tested}


@built_in("bootstrap", resample, _RESAMPLES)
def bootstrap(columns: Columns) -> Array:
    """Each row's mean loss over the resamples that leave it out (Efron 1983)."""
    return columns["out_of_bag"]


@built_in(".632", resample, _RESAMPLES, uses_fit=True)
def point_632(columns: Columns) -> Array:
    """0.368 of the training error and 0.632 of the bootstrap's."""
    return _OUT * columns["empirical_risk"] + (1 - _OUT) * columns["out_of_bag"]


@built_in(".632+", resample, _RESAMPLES, uses_fit=True)
def point_632_plus(columns: Columns) -> Array:
    """.632, raised by the rate of overfitting, which is clipped (Efron and Tibshirani 1997)."""
    fitted = columns["empirical_risk"]
    ceiling = columns["no_information"]
    gap = np.maximum(np.minimum(columns["out_of_bag"], ceiling) - fitted, 0)
    rate = gap / np.where(gap > 0, ceiling - fitted, 1)
    return np.asarray(point_632(columns) + gap * _OUT * (1 - _OUT) * rate / (1 - _OUT * rate))
