"""How well predicted probabilities match the chances of the classes."""

import numpy as np

from ...methods.fitted import Undefined
from ...tasks.arrays import Array
from .definition import built_in
from .discrimination import against_the_rest
from .evaluation import Evaluation
from .losses import clipped

BINS = 10
_EDGE = 1e-9  # A probability on an edge stays in the lower bin, however it was rounded.
# Noise adds to a bin's absolute gap, and adds more in half of the rows. Taking off this multiple
# of the difference leaves a bias within a quarter of the noise, whatever the true gap; without
# it, the bias reaches four fifths.
_CORRECTION = 5 / 3
_NEWTON_STEPS = 100
_CONVERGED = 1e-6  # Newton's method squares its error, so the next step would be far smaller.


@built_in("calibration-slope", "classification", 1.0)
def calibration_slope(evaluation: Evaluation) -> float:
    """The slope of the logistic regression of y on the predicted log odds; best at 1."""
    rows = evaluation.rows
    return against_the_rest(_slope, rows.probabilities, rows)


@built_in("calibration-intercept", "classification", 0.0)
def calibration_intercept(evaluation: Evaluation) -> float:
    """The shift of the log odds that makes the mean probability of class 1 right; best at 0."""
    if evaluation.classes > 2:
        raise Undefined("it is for two classes")
    rows = evaluation.rows
    return against_the_rest(_intercept, rows.probabilities, rows)


@built_in("calibration-error", "classification", "lower")
def calibration_error(evaluation: Evaluation) -> float:
    """The mean absolute gap between predicted and true probability, over ten equal bins."""
    rows = evaluation.rows
    return against_the_rest(_error, rows.probabilities, rows)


def _log_odds(probabilities: Array) -> Array:
    within = clipped(probabilities)
    return np.asarray(np.log(within / (1 - within)))


def _slope(predicted: Array, chance: Array, weights: Array) -> float:
    """Maximise the expected likelihood by Newton's method, from the constant model."""
    from scipy.special import expit

    log_odds = _log_odds(predicted)
    _require_overlap(log_odds[chance * weights > 0], log_odds[(1 - chance) * weights > 0])
    centred = log_odds - weights @ log_odds
    spread = np.sqrt(weights @ centred**2)
    design = np.stack([np.ones_like(centred), centred / spread])

    coefficients = np.array([float(_log_odds(weights @ chance)), 0.0])
    fitted = expit(coefficients @ design)
    gradient = design @ (weights * (chance - fitted))
    for _ in range(_NEWTON_STEPS):
        information = (design * (weights * fitted * (1 - fitted))) @ design.T
        step = np.linalg.solve(information, gradient)
        if np.abs(step).max() < _CONVERGED * (1 + np.abs(coefficients).max()):
            return float((coefficients[1] + step[1]) / spread)
        start = coefficients
        promised = gradient @ step
        for share in 0.5 ** np.arange(_NEWTON_STEPS):
            coefficients = start + share * step
            fitted = expit(coefficients @ design)
            gradient = design @ (weights * (chance - fitted))
            if gradient @ step > -promised / 2:  # It has not gone far past the top.
                break
    raise Undefined("the regression of y on the log odds does not converge")


def _require_overlap(positive: Array, negative: Array) -> None:
    """The likelihood has a maximum only if the two classes' log odds overlap."""
    if np.ptp(np.concatenate([positive, negative])) < _EDGE:
        raise Undefined("the predicted probability is constant")
    if positive.min() >= negative.max() or negative.min() >= positive.max():
        raise Undefined("the predictions separate the classes, so the slope is infinite")


def _intercept(predicted: Array, chance: Array, weights: Array) -> float:
    from scipy.optimize import brentq
    from scipy.special import expit

    log_odds = _log_odds(predicted)
    rate = weights @ chance

    def surplus(shift: float) -> float:
        return float(weights @ expit(log_odds + shift) - rate)

    # The shift lies between those that bring the highest and the lowest log odds to the rate's.
    target = float(_log_odds(rate))
    return float(brentq(surplus, target - log_odds.max() - 1, target - log_odds.min() + 1))


def _error(predicted: Array, chance: Array, weights: Array) -> float:
    bins = np.maximum(np.ceil(predicted * BINS - _EDGE) - 1, 0).astype(np.intp)
    bins[len(bins) // 2 :] += BINS
    gaps = np.bincount(bins, weights * (predicted - chance), 2 * BINS).reshape(2, BINS)
    of_all = np.abs(gaps.sum(0)).sum()
    of_halves = np.abs(gaps).sum()
    return float(of_all - _CORRECTION * (of_halves - of_all))
