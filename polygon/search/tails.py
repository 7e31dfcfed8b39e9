"""Whether replicates rule out a tail so heavy that the mean does not exist.

A tail is described by the shape of a generalised Pareto law: 0 for an exponential tail, and 1 or
more for one with no mean. docs/statistics.md gives the rule and its measured error rates.
"""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from statistics import NormalDist

import numpy as np

from ..tasks.arrays import Array

_HEAVY = 0.7  # A shape too heavy to trust.
_NO_MEAN = 0.85  # A shape that the worst point of a search must rule out.
_NO_VARIANCE = 0.5  # The shape from which the variance is infinite.
_ROUNDING = 1e-10  # A difference below this share of the scale is rounding error.
_ENOUGH_TO_CLEAR = 20  # With fewer values, a fitted shape is too noisy to clear a tail.
_ENOUGH_TO_FIT = 5  # With fewer values, no shape is fitted.
# Over the root of the tail's size, these are the shapes that noise alone does not explain.
_NOISE_LIMIT = 3.5
_NOISE_LIMIT_IF_SMALL = 5.5  # More lenient, for a tail that has stayed small beside the scale.


@dataclass(frozen=True)
class Tail:
    """The upper tail of values that start from 0, on a unit of the given scale."""

    x: Array
    scale: float

    @property
    def heavy(self) -> bool:
        """Whether the values suggest that the mean does not exist."""
        size = self._size(one_in=5)
        return self._shape is not None and self._shape > max(_HEAVY, _NOISE_LIMIT / sqrt(size))

    @property
    def doubtful(self) -> bool:
        """Whether a shape could be fitted, and may be close to one with no mean."""
        shape = self._shape
        return shape is not None and shape + 2 * (1 + shape) / sqrt(self._size(one_in=5)) > _NO_MEAN

    @cached_property
    def cleared(self) -> bool:
        """Whether the values are evidence against a tail with no mean."""
        size = self._size(one_in=2)
        if size == 0:
            return False
        threshold, excesses = self._top(size)
        if self._reaches_an_end(excesses):
            return not self.heavy
        shape = _fitted_shape(excesses)
        if shape is not None:
            # At shape 1, the estimate's standard error is 2 / sqrt(size).
            critical_shape = 1 + NormalDist().inv_cdf(_level(size)) * 2 / sqrt(size)
            if size >= _ENOUGH_TO_CLEAR and shape < critical_shape:
                return True
            # A tail that has stayed small beside the scale is given the benefit of the doubt.
            small = excesses[-1] <= self.scale / 4
            if size >= _ENOUGH_TO_CLEAR and small and shape < _NO_VARIANCE:
                return True
            noise_limit = _NOISE_LIMIT_IF_SMALL if small else _NOISE_LIMIT
            if shape > max(_NO_VARIANCE, noise_limit / sqrt(size)):
                return False
        # Hill's test. Pareto's tail of shape 1 is as wide as its threshold is high, and then these
        # logarithms are exponential with mean 1. A tail is let pass if it is narrower than what
        # the bounds allow for anyway: a replicate or two, unseen, that lie a whole scale away.
        width = max(threshold, 2 * self.scale / len(self.x))
        return bool(np.log1p(excesses / width).mean() < _critical_mean(size))

    def _reaches_an_end(self, excesses: Array) -> bool:
        """Whether the largest value recurs, exactly or as a cluster, as where a range ends."""
        repeats = 3 if len(excesses) >= _ENOUGH_TO_FIT else 2
        largest = np.append(0.0, excesses)[-repeats:]
        return bool(np.ptp(largest) <= _ROUNDING * self.scale or _is_cluster(excesses))

    @cached_property
    def _shape(self) -> float | None:
        """The fit to the top fifth, unless it is rounding or a cluster of equal outliers."""
        _, excesses = self._top(self._size(one_in=5))
        if len(excesses) < _ENOUGH_TO_FIT or _is_cluster(excesses):
            return None
        return _fitted_shape(excesses) if excesses[-1] > _ROUNDING * self.scale else None

    def _size(self, one_in: int) -> int:
        """How many values count as the tail: one in `one_in`, and a smaller share of many."""
        return min(len(self.x) // one_in, int(3 * sqrt(len(self.x))))

    def _top(self, size: int) -> tuple[float, Array]:
        """The threshold that `size` values exceed, and their sorted excesses over it."""
        top = np.sort(np.partition(self.x, -size - 1)[-size - 1 :])
        return float(top[0]), top[1:] - top[0]


def _level(size: int) -> float:
    """How often a test passes a tail of shape 1. It falls, as a search repeats the tests."""
    return min(0.025, 2.5 / size**2)


def _is_cluster(excesses: Array) -> bool:
    """Whether the largest excess is under a twentieth of their sum, so that many are near it."""
    return bool(excesses[-1] < excesses.sum() / 20)


def _critical_mean(count: int) -> float:
    """What the mean of `count` standard exponentials falls below as often as a test's level.

    Wilson and Hilferty's formula, or for one or two values, where that falls short, a lower bound.
    """
    level = _level(count)
    if count <= 2:
        return float((level * count) ** (1 / count) / count)
    return (1 - 1 / (9 * count) + NormalDist().inv_cdf(level) / (3 * sqrt(count))) ** 3


def _fitted_shape(excesses: Array) -> float | None:
    """Zhang and Stephens's (2009) estimate from sorted excesses, unless they are few or tied."""
    size = len(excesses)
    if size < _ENOUGH_TO_FIT or excesses[size // 4] <= 0:
        return None
    steps = np.arange(0.5, 30 + int(sqrt(size)))
    rates = 1 / excesses[-1] + (1 - np.sqrt(len(steps) / steps)) / (3 * excesses[size // 4])
    rates = rates[rates != 0]
    shapes = np.log1p(-rates[:, None] * excesses).mean(1)
    likelihood = size * (np.log(-rates / shapes) - shapes)
    weights = np.exp(likelihood - likelihood.max())
    return float(np.log1p(-(weights * rates).sum() / weights.sum() * excesses).mean())
