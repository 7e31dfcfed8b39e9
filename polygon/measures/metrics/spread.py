"""What each replicate stores for squared bias and variance. `measures/pairs.py` explains it."""

import numpy as np

from ...methods.fitted import Undefined
from ...tasks.arrays import Array
from ..pairs import OF_PAIRS, SUMS
from .definition import built_in
from .evaluation import Evaluation


@built_in("variance", None, "lower", OF_PAIRS["variance"])
def variance(evaluation: Evaluation) -> Array:
    """The variance of a prediction from sample to sample, averaged over x."""
    rows = evaluation.rows_of_pair
    values = _weighted(rows.probabilities if evaluation.classes else rows.predicted, rows.weights)
    pair = evaluation.stream_of_pair
    signs = np.where(pair.uniforms("signs", len(values))[0] < 0.5, -1.0, 1.0)
    sums = np.arange(len(values)) * SUMS // len(values)
    return np.bincount(sums, signs * values, SUMS)


@built_in("squared-bias", None, "lower", OF_PAIRS["squared-bias"])
def squared_bias(evaluation: Evaluation) -> Array:
    """The squared gap between the mean prediction and the truth, averaged over x."""
    if not evaluation.draw.distribution.knows_truth:
        raise Undefined("the simulator gives no truth to hold the mean prediction against")
    rows = evaluation.rows_of_pair
    if evaluation.classes:
        errors = _weighted(rows.probabilities - rows.truth, rows.weights)
    else:
        errors = _weighted(rows.predicted - rows.truth.mean, rows.weights)
    return np.concatenate([[errors @ errors], variance(evaluation)])


def _weighted(values: Array, weights: Array) -> Array:
    """A vector whose squared length is the mean square, on the squared or Brier loss's scale."""
    if values.ndim == 1:
        return np.asarray(values * np.sqrt(weights))
    if values.shape[1] == 2:
        return _weighted(values[:, 1], weights)
    return np.asarray((values * np.sqrt(weights / 2)[:, None]).ravel())
