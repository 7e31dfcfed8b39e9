"""Test rows with labels, for code that takes a y and not its law."""

from typing import NamedTuple

import numpy as np

from ...tasks.arrays import Array
from ...tasks.noise import Observed
from .evaluation import Evaluation

_STRATA = 8  # Values of y that stand for its law at one row, in regression.


class Labelled(NamedTuple):
    rows: Array  # Their numbers among the test rows. Some may be repeated.
    y: Array
    weights: Array


def weighted_labels(evaluation: Evaluation) -> Labelled:
    """Each row once for each value that y may take there, weighted by the chance of that value.

    In regression the values are one from each eighth of the law of y.
    """
    rows = evaluation.rows
    if evaluation.classes:
        index, y = np.nonzero(rows.truth > 0)
        return Labelled(index, y, rows.weights[index] * rows.truth[index, y])
    count = len(rows.weights)
    if isinstance(rows.truth.noise, Observed):  # A simulator has drawn one y at each row.
        return Labelled(np.arange(count), rows.truth.mean + rows.truth.spread, rows.weights.copy())
    index = np.arange(count).repeat(_STRATA)
    offsets = evaluation.draw.stream.uniforms("metric labels", count, _STRATA)[0]
    u = (np.arange(_STRATA) + offsets).ravel() / _STRATA
    return Labelled(index, _labels(evaluation, index, u), rows.weights[index] / _STRATA)


def drawn_labels(evaluation: Evaluation) -> Labelled:
    """Rows of equal weight with one drawn label each, for code that takes no weights."""
    weights = evaluation.rows.weights
    stream = evaluation.draw.stream
    index = np.arange(len(weights))
    if np.ptp(weights) > 0 or evaluation.draw.distribution.cells:
        count = max(evaluation.points, len(weights))
        places = (np.arange(count) + stream.uniforms("metric rows")[0]) / count
        index = np.cumsum(weights)[:-1].searchsorted(places)
    y = _labels(evaluation, index, stream.uniforms("metric labels", len(index))[0])
    return Labelled(index, y, np.full(len(index), 1 / len(index)))


def _labels(evaluation: Evaluation, index: Array, u: Array) -> Array:
    """The quantile `u` of the law of y at each of these rows."""
    truth = evaluation.rows.truth
    if evaluation.classes:
        return np.asarray((u[:, None] > truth.cumsum(1)[index, :-1]).sum(1))
    return np.asarray(truth.mean[index] + truth.spread[index] * truth.noise.quantile(u))
