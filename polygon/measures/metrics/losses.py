"""The five losses as metrics: their means under the law of y at the test rows."""

import numpy as np

from ...tasks.arrays import Array
from ...tasks.losses import Absolute, Brier, Loss, Squared, ZeroOne
from .definition import built_in
from .evaluation import Evaluation

CLIP = float(np.finfo(float).eps)  # As in scikit-learn's `log_loss`.


def clipped(probabilities: Array) -> Array:
    return np.asarray(np.clip(probabilities, CLIP, 1 - CLIP))


def _mean(loss: Loss, evaluation: Evaluation) -> float:
    rows = evaluation.rows
    answers = rows.probabilities if loss.probabilities else rows.predicted
    return float(rows.weights @ loss.expected(answers, rows.truth))


@built_in("0-1", "classification", "lower")
def zero_one(evaluation: Evaluation) -> float:
    """The share of wrong labels."""
    return _mean(ZeroOne(), evaluation)


@built_in("brier", "classification", "lower")
def brier(evaluation: Evaluation) -> float:
    """The Brier score: (p - y)^2 for two classes."""
    return _mean(Brier(), evaluation)


@built_in("log", "classification", "lower")
def log(evaluation: Evaluation) -> float:
    """The log loss, clipped as in scikit-learn."""
    rows = evaluation.rows
    costs = -np.log(clipped(rows.probabilities))
    return float(rows.weights @ (costs * rows.truth).sum(1))


@built_in("squared", "regression", "lower")
def squared(evaluation: Evaluation) -> float:
    """The mean squared error."""
    return _mean(Squared(), evaluation)


@built_in("absolute", "regression", "lower")
def absolute(evaluation: Evaluation) -> float:
    """The mean absolute error."""
    return _mean(Absolute(), evaluation)
