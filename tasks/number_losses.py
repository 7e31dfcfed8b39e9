"""A user's loss in regression: its mean under the noise, and the best prediction."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .loss_functions import LossFunction
from .losses import Conditional, Own
from .noise import Noise, normal_cdf

_STRATA = 16  # Values of y at each x, one from each of as many equally likely ranges.
_SPREADS = 17  # At which the best prediction is found, if the spread of y varies.
_FARTHEST = 7.5  # The noise is integrated as far as a normal law reaches in so many sd.
# Nodes of the integral over the noise: to scan offsets, to minimise, and for the result.
_SCAN = 2**7
_SEARCH = 2**13
_FINAL = 2**16


@dataclass(frozen=True, eq=False)
class OnNumbers(Own):
    """A function of y and the predicted number. Its means come from `sampled` and `BestOffsets`."""

    function: LossFunction
    probabilities = False
    ceiling = inf

    @classmethod
    def of(cls, function: LossFunction) -> "OnNumbers":
        return cls(function.suited_to(*_trial_pairs()))

    @cached_property
    def has_bayes_rule(self) -> bool:
        return self.depends_on_error_alone(*_trial_pairs())

    def depends_on_error_alone(self, y: Array, predicted: Array) -> bool:
        """Whether these rows' losses stay the same when y and the prediction move together."""
        losses = self.function.unchecked(y, predicted)
        centred = self.function.unchecked(y - predicted, np.zeros_like(y))
        return bool(np.allclose(losses, centred, rtol=1e-6, atol=0))

    def observed(self, predicted: Array, y: Array) -> Array:
        y, predicted = np.broadcast_arrays(y, predicted)
        return self.function(y.astype(float), predicted.astype(float))

    def expected(self, predicted: Array, truth: Conditional) -> Array:
        raise TypeError("a user's loss in regression has no exact mean; use `sampled`")

    def least(self, truth: Conditional) -> Array:
        raise TypeError("the least of a user's loss in regression comes from `BestOffsets`")

    def sampled(self, predicted: Array, best: Array | None, truth: Conditional, u: Array) -> Array:
        """An unbiased value of the expected loss at each x, less that of `best` if it is given.

        `u` holds a uniform for each x, which places y within each stratum of the noise.
        """
        total = np.zeros(u.shape)
        for stratum in range(_STRATA // 2):
            noise = truth.noise.quantile((stratum + u) / _STRATA)
            # The noise is symmetric, so the upper strata mirror the lower.
            for y in (truth.mean + truth.spread * noise, truth.mean - truth.spread * noise):
                total += self.observed(predicted, y)
                if best is not None:
                    total -= self.observed(best, y)
        return total / _STRATA


def _trial_pairs() -> tuple[Array, Array]:
    """Values of y and predictions, of several sizes. All are positive, as some losses need."""
    y = np.geomspace(0.013, 97.0, 24)
    return y, y * np.resize([0.31, 1.07, 2.9, 0.83], len(y))


class BestOffsets(NamedTuple):
    """For a loss of the error alone, the Bayes rule is mean + offset(spread)."""

    offset: Callable[[Array], Array]
    least: Callable[[Array], Array]  # Its expected loss, as a function of the spread too.


def best_offsets(loss: OnNumbers, truth: Conditional) -> BestOffsets | None:
    """The Bayes rule over these laws of y, or None if it cannot be worked out."""
    if not (loss.has_bayes_rule and _holds_on(loss, truth)):
        return None
    spreads = np.unique(truth.spread)
    if len(spreads) > _SPREADS:
        # The least loss may bend sharply near 0, so the spreads are closer together there.
        spreads = spreads[0] + np.ptp(spreads) * np.linspace(0, 1, _SPREADS) ** 2
    grids = [_noise_grid(truth.noise, nodes) for nodes in (_SCAN, _SEARCH, _FINAL)]
    found = [_minimise(loss.function, spread, *grids) for spread in spreads]
    if None in found:
        return None
    offsets, leasts = np.array(found).T
    return BestOffsets(_curve(spreads, offsets), _curve(spreads, leasts))


def _holds_on(loss: OnNumbers, truth: Conditional) -> bool:
    """Whether the loss depends on the error alone, over the values that y takes here."""
    means = np.quantile(truth.mean, np.linspace(0, 1, 64))
    size = truth.spread.mean() + truth.mean.std() or 1.0
    y = means + size * np.resize([-2.9, 0.37, 1.3], len(means))
    return loss.depends_on_error_alone(y, means + size * np.resize([0.11, -0.71], len(means)))


class _Grid(NamedTuple):
    """Values of the noise and their weights."""

    noise: Array
    weights: Array

    def terms(self, function: LossFunction, spread: float, offset: float) -> Array:
        """What each value adds to the expected loss of predicting mean + offset."""
        errors = spread * self.noise - offset
        return np.asarray(function.unchecked(errors, np.zeros_like(errors)) * self.weights)


def _noise_grid(noise: Noise, nodes: int) -> _Grid:
    """Nodes that are evenly spaced in the normal score, and so reach far into the tails."""
    scores = np.linspace(-_FARTHEST, _FARTHEST, nodes)
    lower = noise.quantile(normal_cdf(scores[: nodes // 2]))
    weights = np.exp(-(scores**2) / 2)
    return _Grid(np.concatenate([lower, -lower[::-1]]), weights / weights.sum())


def _minimise(
    function: LossFunction, spread: float, scan: _Grid, search: _Grid, final: _Grid
) -> tuple[float, float] | None:
    """The best offset and its expected loss, if both are finite."""
    from scipy.optimize import minimize_scalar

    def risk(offset: float, grid: _Grid) -> float:
        total = grid.terms(function, spread, offset).sum()
        return float(total) if np.isfinite(total) else inf

    sizes = (spread or 1.0) * np.geomspace(1 / 16, 4096, 33)
    offsets = np.concatenate([-sizes[::-1], [0], sizes])
    risks = np.array([risk(offset, scan) for offset in offsets])
    lowest = np.flatnonzero(risks == risks.min())
    best = lowest[np.abs(offsets[lowest]).argmin()]
    if risks[best] == inf or not 1 < best < len(offsets) - 2:
        return None
    bounds = offsets[best - 2], offsets[best + 2]
    options = {"xatol": 1e-5 * sizes[0]}
    polished = minimize_scalar(risk, bounds=bounds, args=(search,), options=options).x
    offset = min(offsets[best], polished, key=lambda one: risk(one, search))

    terms = final.terms(function, spread, offset)
    least = terms.sum()
    outermost = len(terms) // 30
    in_tails = terms[:outermost].sum() + terms[-outermost:].sum()
    if not np.isfinite(least) or in_tails > 1e-5 * least:  # The integral may not converge.
        return None
    return float(offset), float(least)


def _curve(spreads: Array, values: Array) -> Callable[[Array], Array]:
    from scipy.interpolate import CubicSpline

    if len(spreads) == 1:
        return lambda spread: np.full(spread.shape, values[0])
    spline: Callable[[Array], Array] = CubicSpline(spreads, values)
    return spline
