"""The best linear rule of a distribution: a base level for judging linear methods."""

from dataclasses import replace
from typing import Any

import numpy as np

from .arrays import Array
from .distribution import Distribution, remembered
from .linear_fits import Points, fit_classifier, fit_on_line, fit_regression
from .losses import Loss, Squared
from .risk import fixed_nodes
from .rules import Affine, Hyperplanes, Rule
from .samples import Draw

_POINTS = 2**15
_MOST_CLASSES_ON_LINE = 12
_MOST_TURNS = 2**16  # Over all the patterns whose best rules are kept.


def best_linear_rule(draw: Draw) -> Rule:
    """The best rule for the law that each replicate's symmetry shows."""
    best = _for_each_replicate(draw) if draw.distribution.cells else _through_symmetry(draw)
    if draw.distribution.classes:
        return Hyperplanes(best[..., :-1], best[..., -1], draw.loss.probabilities)
    return Affine(best[:, 0, :-1], best[:, 0, -1])


def _through_symmetry(draw: Draw) -> Array:
    """Off cells, a symmetry maps linear rules to linear rules, so one fit serves them all."""
    symmetry, best = draw.symmetry, _coefficients(draw.distribution, draw.loss)
    # x = signs * (shown - offsets), before the permutation.
    weights = best[:, :-1] * symmetry.signs[:, None]
    bias = best[:, -1] - (weights * symmetry.offsets[:, None]).sum(-1)
    weights = np.take_along_axis(weights, symmetry.order[:, None], 2)
    shown = np.concatenate([weights, bias[..., None]], 2)
    if not symmetry.classes:
        return np.asarray(shown * (1 - 2 * symmetry.turns[..., None]))
    source = (np.arange(symmetry.classes) - symmetry.turns) % symmetry.classes
    return np.asarray(shown[np.arange(len(shown))[:, None], source])


def _for_each_replicate(draw: Draw) -> Array:
    """Labels are turned cell by cell, so each pattern of turns has a best rule of its own."""
    distribution, loss = draw.distribution, draw.loss
    inputs, masses = _cells(distribution, loss)
    truth = distribution.truth(inputs)
    known, rules = _rules_by_pattern(distribution, loss), []
    for turns in draw.symmetry.turns:
        pattern = turns.tobytes()
        best = known.get(pattern)
        if best is None:
            shown = replace(draw.symmetry, turns=turns[None]).show_truth(truth, inputs)
            best = _fit(distribution, loss, inputs[0], masses, shown)
            if len(known) * len(turns) < _MOST_TURNS:
                known[pattern] = best
        rules.append(best)
    return np.array(rules)


@remembered
def _rules_by_pattern(distribution: Distribution, loss: Loss) -> dict[bytes, Array]:
    return {}


@remembered
def _cells(distribution: Distribution, loss: Loss) -> tuple[Array, Array]:
    """The cells in order, as a block of one replicate, and their masses."""
    inputs, weights = fixed_nodes(distribution, _POINTS)
    cells, index = np.unique(inputs[0, :, 0], return_inverse=True)
    return cells[None, :, None], np.bincount(index, np.broadcast_to(weights, len(index)))


@remembered
def _coefficients(distribution: Distribution, loss: Loss) -> Array:
    if isinstance(loss, Squared) and (moments := distribution.moments()) is not None:
        slope = np.linalg.lstsq(moments.cov_x, moments.cov_xf)[0]
        return np.append(slope, moments.mean_f - slope @ moments.mean_x)[None]
    inputs, weights = fixed_nodes(distribution, _POINTS)
    weights = np.broadcast_to(weights, inputs.shape[1])
    return _fit(distribution, loss, inputs[0], weights, distribution.truth(inputs))


def _fit(distribution: Distribution, loss: Loss, X: Array, weights: Array, truth: Any) -> Array:
    """Weights and then the bias, in a row for each class or one row for regression."""
    centre, scale = X.mean(0), np.maximum(X.std(0), 1e-12)
    design = np.column_stack([(X - centre) / scale, np.ones(len(X))])
    if not distribution.classes:
        best = fit_regression(Points(design, weights, truth.mean), truth, loss)
    else:
        points = Points(design, weights, np.ascontiguousarray(truth[0].T))
        on_line = distribution.cells and distribution.classes <= _MOST_CLASSES_ON_LINE
        best = fit_on_line(points, loss) if on_line else fit_classifier(points, loss)
    slopes = best[:, :-1] / scale
    return np.column_stack([slopes, best[:, -1] - slopes @ centre])
