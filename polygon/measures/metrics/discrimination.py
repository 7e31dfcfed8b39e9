"""The area under the ROC curve, and averaging a two-class metric over more classes."""

from collections.abc import Callable

import numpy as np

from ...methods.fitted import Undefined
from ...tasks.arrays import Array
from .definition import built_in
from .evaluation import Evaluation, Rows


def against_the_rest(
    function: Callable[[Array, Array, Array], float], answers: Array, rows: Rows
) -> float:
    """`function(answers, P(y = k | x), weights)` for class 1 of two, or its mean over classes."""
    occurring = np.flatnonzero(rows.weights @ rows.truth > 0)
    if len(occurring) < 2:
        raise Undefined("the test rows hold one class only")
    classes = [1] if answers.shape[1] == 2 else occurring
    values = [function(answers[:, k], rows.truth[:, k], rows.weights) for k in classes]
    return sum(values) / len(values)


@built_in("auc", "classification", "higher")
def auc(evaluation: Evaluation) -> float:
    """The area under the ROC curve; with more classes, the mean of each against the rest."""
    rows = evaluation.rows
    return against_the_rest(_area, rows.scores, rows)


def _area(scores: Array, chance: Array, weights: Array) -> float:
    """The chance that a positive row outranks a negative one, with half for a tie."""
    _, rank = np.unique(scores, return_inverse=True)
    positive = np.bincount(rank, weights * chance)
    negative = np.bincount(rank, weights * (1 - chance))
    outranked = np.cumsum(negative) - negative / 2
    return float(positive @ outranked / (positive.sum() * negative.sum()))
