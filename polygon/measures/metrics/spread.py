"""Squared bias and variance, which describe how rules differ from sample to sample.

Replicates 2j and 2j + 1 predict at the same rows, and each stores a sketch of its predictions:
a few sums with random signs, which keep squared distances in the mean. Half the squared distance
between the two is unbiased for the variance, and the pairs are independent.
"""

from collections.abc import Callable

import numpy as np

from ...methods.fitted import Undefined
from ...tasks.arrays import Array
from .definition import built_in
from .evaluation import Evaluation

_SUMS = 32
_SKETCH = tuple(f"variance:{number}" for number in range(_SUMS))
_ERROR = "squared-bias:error"
OF_PAIRS = {"variance": _SKETCH, "squared-bias": (_ERROR, *_SKETCH)}


@built_in("variance", None, "lower", OF_PAIRS["variance"])
def variance(evaluation: Evaluation) -> Array:
    """The variance of a prediction from sample to sample, averaged over x."""
    rows = evaluation.rows_of_pair
    values = _weighted(rows.probabilities if evaluation.classes else rows.predicted, rows.weights)
    pair = evaluation.stream_of_pair
    signs = np.where(pair.uniforms("signs", len(values))[0] < 0.5, -1.0, 1.0)
    sums = np.arange(len(values)) * _SUMS // len(values)
    return np.bincount(sums, signs * values, _SUMS)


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


def of_pairs(metric: str, read: Callable[[str], Array]) -> Array:
    """One of `OF_PAIRS` for each pair, given a way to read a column as (pairs, 2)."""
    variances = sum(np.diff(read(column))[:, 0] ** 2 for column in _SKETCH) / 2
    if metric == "variance":
        return np.asarray(variances)
    return np.asarray(read(_ERROR).mean(1) - variances)
