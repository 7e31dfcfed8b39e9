"""Whether two parts of one call are more alike than parts of different calls.

If random halves are not, it makes no difference where test rows come from. If they are but the two
ends of a call are not, the likeness is only between neighbouring rows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .coding import Coded
from .evidence import QUERIES, Z, few_columns, moments, nearest, y_distance

_KEPT_ROWS = 256  # Of each part, among which neighbours are sought.
_ROUNDING = 1e-9


class Part(NamedTuple):
    """What is kept of a part of a call."""

    X: Array  # Some rows, in random order.
    y: Array
    moments: tuple[Array, Array, Array]  # Of all its rows.


Pair = tuple[Part, Part]


def halves(call: Coded, rng: np.random.Generator) -> Pair:
    """The call, split at random."""
    order = rng.permutation(len(call.y))
    size = len(order) // 2
    return _part(call, order[:size]), _part(call, order[-size:])


def ends(call: Coded, rng: np.random.Generator) -> Pair:
    """The first and the last third of the call."""
    rows = len(call.y)
    first = rng.permutation(max(rows // 3, 1))
    return _part(call, first), _part(call, rows - 1 - first)


def _part(call: Coded, rows: Array) -> Part:
    X = call.X[rows]
    y = call.y[rows]
    return Part(few_columns(X[:_KEPT_ROWS]), y[:_KEPT_ROWS].copy(), moments(X, y))


def are_alike(pairs: Sequence[Pair], classes: int) -> bool:
    """Whether a part says more of the other part of its own call than of another call's."""
    return bool(pairs) and (_moments_agree(pairs) or _neighbours_agree(pairs, classes))


def _moments_agree(pairs: Sequence[Pair]) -> bool:
    """Whether the two parts' means, squares or products with y rise and fall together.

    All have one centre. About a part's own, fixed class counts would give both the same variance.
    """
    parts = [part.moments for pair in pairs for part in pair]
    means, variances, correlations = map(np.array, zip(*parts, strict=True))
    offsets = means - means.mean(0)
    squares = variances + offsets**2
    covariances = correlations * np.sqrt(variances[:, :-1] * variances[:, -1:])
    products = covariances + offsets[:, :-1] * offsets[:, -1:]
    return any(_go_together(values[::2], values[1::2]) for values in (means, squares, products))


def _go_together(one: Array, other: Array) -> bool:
    """Whether matching columns are correlated, one of them clearly or all of them a little."""
    calls = len(one)
    rng = np.random.default_rng(0)
    one = _scores(one, rng)
    other = _scores(other, rng)
    correlations = (one * other).mean(0)
    limit = np.sqrt(Z**2 + 2 * np.log(len(correlations)))  # Higher, as the largest is taken.
    if correlations.max() > np.tanh(limit * np.sqrt(1.06 / (calls - 3))):  # Fisher's z for ranks.
        return True
    products = one @ other.T
    return bool(np.trace(products) > Z * products.std() * np.sqrt(calls))


def _scores(values: Array, rng: np.random.Generator) -> Array:
    """The ranks in each column, standardised, with ties and rounding errors ordered at random."""
    jitter = _ROUNDING * np.abs(values).max(0) * rng.random(values.shape)
    ranks = np.lexsort((rng.random(values.shape), values + jitter), axis=0).argsort(0)
    return np.asarray((ranks - ranks.mean(0)) / ranks.std(0))


def _neighbours_agree(pairs: Sequence[Pair], classes: int) -> bool:
    """Whether a row's nearest neighbour is nearer, in X or in y, if it is from the same call."""
    spread = np.concatenate([first.X for first, _ in pairs]).std(0)
    spread[spread == 0] = 1
    gains = []
    for index, (asked, own) in enumerate(pairs):
        foreign = pairs[index - 1][1]
        distances = []
        for known in (foreign, own):
            found, in_x = nearest(asked.X[:QUERIES] / spread, known.X / spread)
            in_y = y_distance(asked.y[:QUERIES], known.y[found], classes)
            distances.append(np.array([in_x, in_y]))
        gains.append(np.sign(distances[0] - distances[1]).mean(1))
    error = np.std(gains, axis=0, ddof=1) / np.sqrt(len(gains))
    return bool((np.mean(gains, axis=0) > Z * error).any())
