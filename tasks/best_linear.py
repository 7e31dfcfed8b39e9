"""The best linear rule of a distribution: a base level for judging linear methods."""

from dataclasses import replace
from typing import Any

import numpy as np

from .arrays import Array
from .class_losses import Costs
from .distribution import NARROW, Distribution, cached_per_distribution
from .errors import UnitError
from .linear_fits import Points, fit_classifier, fit_on_line, fit_regression
from .losses import Loss, Squared, ZeroOne
from .risk import fixed_nodes
from .rules import Affine, Hyperplanes, Rule
from .samples import Draw

_POINTS = 2**15  # Of the net on which the rule is fitted, once for each distribution.
_MOST_CLASSES_ON_LINE = 12  # The time of the exact fit on a line doubles with each class.
_MOST_CACHED_SHIFTS = 2**16  # Bounds the memory of the patterns whose best rules are kept.


def best_linear_rule(draw: Draw) -> Rule:
    """The linear rule of least risk for each replicate, under that replicate's symmetry."""
    if draw.distribution.dim > NARROW or draw.distribution.layout:
        raise UnitError(
            f"the best linear rule is worked out for up to {NARROW} numeric inputs without gaps; "
            "take a linear method as the base level"
        )
    best = _for_each_replicate(draw) if draw.distribution.cells else _through_symmetry(draw)
    if draw.distribution.classes:
        return Hyperplanes(best[..., :-1], best[..., -1], draw.loss.probabilities)
    return Affine(best[:, 0, :-1], best[:, 0, -1])


def _through_symmetry(draw: Draw) -> Array:
    """Coefficients from one fit: without cells, a symmetry maps linear rules to linear rules."""
    symmetry = draw.symmetry
    best = _coefficients(draw.distribution, draw.loss)
    # x = signs * (shown - offsets), before the permutation.
    weights = best[:, :-1] * symmetry.signs[:, None]
    bias = best[:, -1] - (weights * symmetry.offsets[:, None]).sum(-1)
    weights = np.take_along_axis(weights, symmetry.order[:, None], 2)
    shown = np.concatenate([weights, bias[..., None]], 2)
    if not symmetry.classes:
        return np.asarray(shown * symmetry.label_signs[..., None])
    source = (np.arange(symmetry.classes) - symmetry.label_shifts) % symmetry.classes
    return np.asarray(shown[np.arange(len(shown))[:, None], source])


def _for_each_replicate(draw: Draw) -> Array:
    """Coefficients from a fit to each pattern of label shifts, which differ cell by cell."""
    distribution = draw.distribution
    loss = draw.loss
    inputs, masses = _cells(distribution, loss)
    truth = distribution.truth(inputs)
    known = _rules_by_pattern(distribution, loss)
    rules = []
    for label_shifts in draw.symmetry.label_shifts:
        pattern = label_shifts.tobytes()
        best = known.get(pattern)
        if best is None:
            symmetry = replace(draw.symmetry, label_shifts=label_shifts[None])
            shown = symmetry.show_truth(truth, inputs)
            best = _fit(distribution, loss, inputs[0], masses, shown)
            if len(known) * len(label_shifts) < _MOST_CACHED_SHIFTS:
                known[pattern] = best
        rules.append(best)
    return np.array(rules)


@cached_per_distribution
def _rules_by_pattern(distribution: Distribution, loss: Loss) -> dict[bytes, Array]:
    """The cache that `_for_each_replicate` fills."""
    return {}


@cached_per_distribution
def _cells(distribution: Distribution, loss: Loss) -> tuple[Array, Array]:
    """The cells in order, as a block of one replicate, and their masses."""
    inputs, weights = fixed_nodes(distribution, _POINTS)
    cells, index = np.unique(inputs[0, :, 0], return_inverse=True)
    return cells[None, :, None], np.bincount(index, np.broadcast_to(weights, len(index)))


@cached_per_distribution
def _coefficients(distribution: Distribution, loss: Loss) -> Array:
    """The best linear rule before any symmetry, in closed form where the moments give it."""
    moments = distribution.moments() if isinstance(loss, Squared) else None
    if moments is not None:
        slope = np.linalg.lstsq(moments.cov_x, moments.cov_xf)[0]
        return np.append(slope, moments.mean_f - slope @ moments.mean_x)[None]
    inputs, weights = fixed_nodes(distribution, _POINTS)
    weights = np.broadcast_to(weights, inputs.shape[1])
    return _fit(distribution, loss, inputs[0], weights, distribution.truth(inputs))


def _as_zero_one(costs: Costs, weights: Array, truth: Array) -> tuple[Array, Array]:
    """Weights and a posterior whose 0-1 risk orders rules as the costs do.

    A rule of least cost is one that saves most on the dearest label at each point.
    """
    expected = costs.of_each_label(truth)
    savings = expected.max(-1, keepdims=True) - expected + 1e-12 * costs.ceiling
    total = savings.sum(-1)
    return weights * total[0], savings / total[..., None]


def _fit(distribution: Distribution, loss: Loss, X: Array, weights: Array, truth: Any) -> Array:
    """Weights and then the bias, in a row for each class or one row for regression."""
    centre = X.mean(0)
    scale = np.maximum(X.std(0), 1e-12)
    design = np.column_stack([(X - centre) / scale, np.ones(len(X))])
    if not distribution.classes:
        best = fit_regression(Points(design, weights, truth.mean), truth, loss)
    else:
        if isinstance(loss, Costs):
            weights, truth = _as_zero_one(loss, weights, truth)
            loss = ZeroOne()
        points = Points(design, weights, np.ascontiguousarray(truth[0].T))
        on_line = distribution.cells and distribution.classes <= _MOST_CLASSES_ON_LINE
        best = fit_on_line(points, loss) if on_line else fit_classifier(points, loss)
    slopes = best[:, :-1] / scale
    return np.column_stack([slopes, best[:, -1] - slopes @ centre])
