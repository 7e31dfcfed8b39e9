"""Estimators that refit the method on parts of the sample.

The rows of a sample are independent, so consecutive rows make a random split.
"""

from math import exp, sqrt

import numpy as np

from ..tasks.arrays import Array
from ..tasks.noise import normal_quantile
from ..tasks.space import Integer, Real
from .estimator import Known, built_in
from .trial import Trials

LEVEL = 0.95  # Of every interval estimator.
FOLDS = {"folds": Integer(2, 10_000)}
_SHARE = {"share": Real(0.01, 0.99)}
_RESAMPLES = {"resamples": Integer(10, 10_000)}
_OUT = exp(-1)  # The share of rows that a resample leaves out: 0.368.


@built_in("training", uses_fit=True)
def training(known: Known) -> Array:
    """The error on the training sample."""
    return known["empirical_risk"]


def split(trials: Trials, share: float = 0.3) -> Known:
    tested = min(max(round(share * trials.n), 1), trials.n - 1)
    losses = trials.losses(np.arange(tested, trials.n), np.arange(tested))
    return {"holdout": losses.mean(1), "tested": np.full(trials.count, tested)}


@built_in("holdout", split, _SHARE)
def holdout(known: Known) -> Array:
    """The error on a held-out share of the rows."""
    return known["holdout"]


@built_in("binomial", split, _SHARE, interval=True, zero_one=True)
def binomial(known: Known) -> tuple[Array, Array]:
    """Clopper and Pearson's exact interval on the holdout."""
    from scipy.special import betaincinv

    errors, tail = np.round(known["holdout"] * known["tested"]), (1 - LEVEL) / 2
    right = known["tested"] - errors
    lower, upper = betaincinv(errors, right + 1, tail), betaincinv(errors + 1, right, 1 - tail)
    return np.where(errors > 0, lower, 0), np.where(right > 0, upper, 1)


def _fold_losses(trials: Trials, order: Array, folds: int) -> Array:
    parts = np.array_split(order, min(folds, trials.n), -1)
    rests = (np.concatenate(parts[:i] + parts[i + 1 :], -1) for i in range(len(parts)))
    return np.concatenate(list(map(trials.losses, rests, parts)), 1)


def cross_validate(trials: Trials, folds: int = 10) -> Known:
    losses = _fold_losses(trials, np.arange(trials.n), folds)
    return {"k_fold": losses.mean(1), "k_fold_se": losses.std(1, ddof=1) / sqrt(trials.n)}


@built_in("k-fold", cross_validate, FOLDS)
def k_fold(known: Known) -> Array:
    """Cross-validation."""
    return known["k_fold"]


@built_in("cv-interval", cross_validate, FOLDS, interval=True)
def cv_interval(known: Known) -> tuple[Array, Array]:
    """The usual interval, which takes the rows' cross-validated losses to be independent."""
    margin = normal_quantile(np.array((1 + LEVEL) / 2)) * known["k_fold_se"]
    return np.maximum(known["k_fold"] - margin, 0), known["k_fold"] + margin


def repeat(trials: Trials, folds: int = 10, repeats: int = 5) -> Known:
    orders = trials.stream.uniforms("repeats", repeats, trials.n).argsort(2).swapaxes(0, 1)
    total = sum(_fold_losses(trials, order, folds).mean(1) for order in orders)
    return {"repeated": np.asarray(total / repeats)}


@built_in("repeated-k-fold", repeat, FOLDS | {"repeats": Integer(1, 1000)})
def repeated_k_fold(known: Known) -> Array:
    """Cross-validation, averaged over several random splits."""
    return known["repeated"]


def leave_each_out(trials: Trials) -> Known:
    return {"leave_one_out": trials.loss.observed(trials.left_out(), trials.samples.y).mean(1)}


@built_in("leave-one-out", leave_each_out)
def leave_one_out(known: Known) -> Array:
    """Cross-validation with one row to a fold; in closed form where the method has one."""
    return known["leave_one_out"]


def resample(trials: Trials, resamples: int = 50) -> Known:
    rows, (total, times) = np.arange(trials.n), np.zeros((2, trials.count, trials.n))
    for number in range(resamples):
        drawn = (trials.stream.uniforms(f"resample {number}", trials.n) * trials.n).astype(np.intp)
        out = np.ones(drawn.shape, bool)
        np.put_along_axis(out, drawn, False, 1)
        total += trials.losses(drawn, rows) * out
        times += out
    tested = np.maximum((times > 0).sum(1), 1)
    return {"out_of_bag": (total / np.maximum(times, 1)).sum(1) / tested}


@built_in("bootstrap", resample, _RESAMPLES)
def bootstrap(known: Known) -> Array:
    """Each row's mean loss over the resamples that leave it out (Efron 1983)."""
    return known["out_of_bag"]


@built_in(".632", resample, _RESAMPLES, uses_fit=True)
def point_632(known: Known) -> Array:
    """0.368 of the training error and 0.632 of the bootstrap's."""
    return _OUT * known["empirical_risk"] + (1 - _OUT) * known["out_of_bag"]


@built_in(".632+", resample, _RESAMPLES, uses_fit=True)
def point_632_plus(known: Known) -> Array:
    """.632, raised by the rate of overfitting, which is clipped (Efron and Tibshirani 1997)."""
    fitted, ceiling = known["empirical_risk"], known["no_information"]
    gap = np.maximum(np.minimum(known["out_of_bag"], ceiling) - fitted, 0)
    rate = gap / np.where(gap > 0, ceiling - fitted, 1)
    return np.asarray(point_632(known) + gap * _OUT * (1 - _OUT) * rate / (1 - _OUT * rate))
