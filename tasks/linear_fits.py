"""Linear rules of least risk on weighted points at which the law of y is known.

Coefficients have a row for each class, or one row in regression: the weights, then the bias.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from .arrays import Array, softmax
from .losses import Absolute, Conditional, Log, Loss, ZeroOne

_STARTS = 24  # Random starts of the descent, since the risk has local minima.
_DIRECTIONS = 128  # Random directions to cut along, for minima that no descent reaches.
_FEW_POINTS = 2048  # Enough to choose among starts.
_SHARPNESS = (4.0, 16.0, 64.0, 256.0)  # Sizes of the scores: from a smooth risk to nearly 0-1.

# Maps the truth and the scores (outputs, points) to each point's loss and its gradient.
_Objective = Callable[[Array, Array], tuple[Array, Array]]


class Points(NamedTuple):
    design: Array  # (points, inputs + 1): standardised inputs, then a 1.
    weights: Array
    truth: Array  # (classes, points): the posterior; or (1, points): the mean of y.

    def first(self, count: int) -> "Points":
        return Points(self.design[:count], self.weights[:count], self.truth[:, :count])


def fit_regression(points: Points, truth: Conditional, loss: Loss) -> Array:
    """The affine rule of least squared or absolute risk."""
    root = np.sqrt(points.weights)
    design = points.design * root[:, None]
    squares: Array = np.linalg.lstsq(design, points.truth[0] * root)[0][None]
    if not isinstance(loss, Absolute):
        return squares
    # The descent stops by absolute tolerances, so it works on the residual, at a size of 1.
    residual = points.truth - squares @ points.design.T
    size = float(np.abs(residual).mean() + truth.spread.mean())
    if size == 0:
        return squares
    objective = partial(_absolute, truth._replace(spread=truth.spread / size))
    rest = _descend(np.zeros_like(squares), points._replace(truth=residual / size), objective)
    return np.asarray(squares + size * rest)


def fit_classifier(points: Points, loss: Loss) -> Array:
    """The best linear classifier found.

    The risk has local minima, so many starts are tried on a few points and the best is polished.
    """
    logistic = _logistic(points)
    starts = [logistic, *np.random.default_rng(0).normal(size=(_STARTS, *logistic.shape))]
    risk = partial(_risk, points, loss)
    few = points.first(_FEW_POINTS)
    if isinstance(loss, ZeroOne):
        found = min((_sharpen(start, few, _SHARPNESS) for start in starts), key=risk)
        candidates = [logistic, found, _sharpen(found, points, _SHARPNESS), _constant(points)]
        if len(logistic) == 2:
            cut = _best_half_space(points, candidates[:3])
            candidates += [cut, _sharpen(cut, points, _SHARPNESS[2:])]
        return min(candidates, key=risk)
    objective = _objective(loss)
    starts = [start * size for start in starts[:6] for size in (2, 16)]
    found = min((_descend(start, few, objective) for start in starts), key=risk)
    return _polish([logistic, found], points, loss)


def fit_on_line(points: Points, loss: Loss) -> Array:
    """A classifier of one input, whose points are distinct and in increasing order.

    Under the 0-1 loss it is exact. The time doubles with each class.
    """
    sharp = _best_intervals(points)
    if isinstance(loss, ZeroOne):
        return sharp
    spacing = np.ptp(points.design[:, 0]) / len(points.design) or 1.0
    starts = [_logistic(points), sharp * 4 / spacing]
    return _polish(starts, points, loss)


def _best_intervals(points: Points) -> Array:
    """The rule of least 0-1 risk on a line, where each class gets one interval or none.

    `right[chosen][j]` is the most mass that the chosen classes, in any order, can classify
    correctly among the first j points.
    """
    classes = len(points.truth)
    x = points.design[:, 0]
    sums = np.zeros((classes, len(x) + 1))
    sums[:, 1:] = (points.truth * points.weights).cumsum(1)
    right = {frozenset([k]): sums[k] for k in range(classes)}

    def ending_with(chosen: frozenset[int], last: int) -> Array:
        return np.asarray(sums[last] + np.maximum.accumulate(right[chosen - {last}] - sums[last]))

    for size in range(2, classes + 1):
        for chosen in map(frozenset, combinations(range(classes), size)):
            right[chosen] = np.max([ending_with(chosen, last) for last in chosen], 0)

    # Walk back from the right end. At each cut, the next class's score overtakes the last one's.
    cuts = np.concatenate([[x[0] - 1], (x[:-1] + x[1:]) / 2, [x[-1] + 1]])
    coefficients = np.zeros((classes, 2))
    chosen = frozenset(range(classes))
    stop = len(x)
    while len(chosen) > 1:
        _, last = max((ending_with(chosen, k)[stop], k) for k in chosen)
        chosen -= {last}
        stop = int((right[chosen] - sums[last])[: stop + 1].argmax())
        coefficients[list(chosen)] -= [1, -cuts[stop]]
    return coefficients


def _best_half_space(points: Points, rules: Sequence[Array]) -> Array:
    """The best cut of two classes along the rules' directions, the axes and random directions."""
    X = points.design[:, :-1]
    gains = (points.truth[1] - points.truth[0]) * points.weights

    def best_cut(direction: Array, count: int) -> Array:
        along = X[:count] @ direction
        order = along.argsort()
        along = along[order]
        below = gains[:count][order].cumsum()
        advantage = below[-1] - 2 * below[:-1]  # Of calling the points above a cut class 1.
        at = np.abs(advantage * (np.diff(along) > 0)).argmax()
        plane = np.append(direction, -(along[at] + along[at + 1]) / 2)
        return np.outer([0, np.sign(advantage[at])], plane)

    dim = X.shape[1]
    risk = partial(_risk, points, ZeroOne())
    others = [*np.eye(dim), *np.random.default_rng(0).normal(size=(_DIRECTIONS, dim))]
    other = min((best_cut(direction, 2 * _FEW_POINTS) for direction in others), key=risk)
    directions = [(rule[1] - rule[0])[:-1] for rule in (*rules, other)]
    return min((best_cut(direction, len(X)) for direction in directions), key=risk)


def _risk(points: Points, loss: Loss, coefficients: Array) -> float:
    scores = (coefficients @ points.design.T).T
    predicted = softmax(scores) if loss.probabilities else scores.argmax(1)
    return float(points.weights @ loss.expected(predicted, points.truth.T))


def _constant(points: Points) -> Array:
    """The rule that always answers the most probable class."""
    coefficients = np.zeros((len(points.truth), points.design.shape[1]))
    coefficients[:, -1] = points.truth @ points.weights
    return coefficients


def _logistic(points: Points) -> Array:
    return _descend(np.zeros((len(points.truth), points.design.shape[1])), points, _log)


def _polish(starts: Sequence[Array], points: Points, loss: Loss) -> Array:
    """The best of the ends of long descents from each start."""
    ends = [_descend(start, points, _objective(loss), steps=200) for start in starts]
    return min(ends, key=partial(_risk, points, loss))


def _sharpen(coefficients: Array, points: Points, levels: Sequence[float]) -> Array:
    """Descend on a smoothed 0-1 risk, with less smoothing each time."""
    for sharpness in levels:
        size = np.linalg.norm(coefficients - coefficients.mean(0)) + 1e-12
        coefficients = _descend(coefficients * sharpness / size, points, _drawn_class)
    return coefficients


def _objective(loss: Loss) -> _Objective:
    return partial(_clipped_log, loss.clip) if isinstance(loss, Log) else _brier


def _through_softmax(p: Array, slope: Array) -> Array:
    """A gradient in the probabilities, as one in the scores."""
    return np.asarray(p * (slope - (p * slope).sum(0)))


def _log(truth: Array, scores: Array) -> tuple[Array, Array]:
    p = softmax(scores.T).T
    return -(truth * np.log(p + 1e-300)).sum(0), p - truth


def _clipped_log(clip: float, truth: Array, scores: Array) -> tuple[Array, Array]:
    """The log loss as it is scored. Clipping caps the cost of an error, so it is not convex."""
    p = softmax(scores.T).T
    clipped = np.clip(p, clip, 1 - clip)
    total = clipped.sum(0)
    slope = np.where(clipped == p, 1 / total - truth / clipped, 0)
    return np.log(total) - (truth * np.log(clipped)).sum(0), _through_softmax(p, slope)


def _brier(truth: Array, scores: Array) -> tuple[Array, Array]:
    p = softmax(scores.T).T
    return (p * (p / 2 - truth)).sum(0), _through_softmax(p, p - truth)


def _drawn_class(truth: Array, scores: Array) -> tuple[Array, Array]:
    """The 0-1 risk, less 1, of a class drawn from the softmax."""
    p = softmax(scores.T).T
    return -(p * truth).sum(0), _through_softmax(p, -truth)


def _absolute(law: Conditional, mean: Array, scores: Array) -> tuple[Array, Array]:
    step = 1e-4
    truth = law._replace(mean=mean)
    below, above = (Absolute().expected(scores + d, truth) for d in (-step, step))
    return (below + above)[0] / 2, (above - below) / (2 * step)


def _descend(start: Array, points: Points, objective: _Objective, steps: int = 60) -> Array:
    """The coefficients that L-BFGS reaches from `start` on the weighted mean objective."""
    from scipy.optimize import minimize

    weights = points.weights / points.weights.sum()

    def mean(flat: Array) -> tuple[float, Array]:
        losses, gradient = objective(points.truth, flat.reshape(start.shape) @ points.design.T)
        return losses @ weights, ((gradient * weights) @ points.design).ravel()

    options = {"maxiter": steps, "gtol": 1e-7}
    result = minimize(mean, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(result.x).reshape(start.shape)
