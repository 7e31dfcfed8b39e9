"""Piecewise-constant distributions on the unit cube, where boxes have an exact risk."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, by_class
from .distribution import Classification, Distribution, Moments, Regression
from .losses import Conditional, Loss


@dataclass(frozen=True)
class Regions:
    """Disjoint boxes in the unit cube, numbered from 0. The last region is whatever is left."""

    lower: Array  # (boxes, dim)
    upper: Array

    @classmethod
    def random_tree(cls, dim: int, leaves: int, seed: int) -> "Regions":
        """Split the largest leaf again and again, on a random input, near its middle."""
        rng = np.random.default_rng(seed)
        lower = np.zeros((leaves, dim))
        upper = np.ones((leaves, dim))
        for new in range(1, leaves):
            old = (upper - lower)[:new].prod(1).argmax()
            axis = rng.integers(dim)
            lower[new] = lower[old]
            upper[new] = upper[old]
            cut = np.interp(rng.uniform(0.3, 0.7), [0, 1], [lower[old, axis], upper[old, axis]])
            upper[old, axis] = lower[new, axis] = cut
        return cls(lower[:-1], upper[:-1])

    def locate(self, X: Array) -> Array:
        """The number of the region in which each x lies."""
        region = np.full(X.shape[:-1], len(self.lower))
        for number, (lower, upper) in enumerate(zip(self.lower, self.upper, strict=True)):
            inside = np.ones(region.shape, bool)
            for axis in np.flatnonzero(lower > 0):
                inside &= X[..., axis] >= lower[axis]
            for axis in np.flatnonzero(upper < 1):
                inside &= X[..., axis] < upper[axis]
            # Sets `region[inside] = number` without a branch; the boxes are disjoint.
            region -= inside * (len(self.lower) - number)
        return region

    def volumes(self, lower: Array, upper: Array) -> Array:
        """The volume that each box shares with each region."""

        def overlap(low: Array | float, high: Array | float) -> Array:
            sides = np.minimum(upper, high) - np.maximum(lower, low)
            return np.asarray(np.maximum(sides, 0).prod(-1))

        shared = [overlap(*box) for box in zip(self.lower, self.upper, strict=True)]
        return by_class([*shared, overlap(0, 1) - sum(shared)])


class _Piecewise(Distribution):
    blockwise = True

    def __init__(self, regions: Regions, values: ArrayLike) -> None:
        self.regions = regions
        self.values = np.asarray(values, float)
        self.dim = regions.lower.shape[1]
        self.volumes = regions.volumes(np.zeros(self.dim), np.ones(self.dim))

    def box_masses(self, lower: Array, upper: Array) -> Array:
        return self.regions.volumes(lower, upper)

    def bayes_risk(self, loss: Loss) -> float:
        return float(self.volumes @ loss.least(self.strata()))


class PiecewiseClasses(_Piecewise, Classification, sealed=True):
    """`values` holds P(y = 1) for each region, or a row of class probabilities for each."""

    def __init__(self, regions: Regions, values: ArrayLike) -> None:
        super().__init__(regions, values)
        if self.values.ndim == 1:
            self.values = by_class([1 - self.values, self.values])
        self.classes = self.values.shape[1]

    def posterior(self, X: Array) -> Array:
        return np.moveaxis(self.values.T.take(self.regions.locate(X), 1), 0, -1)

    def strata(self) -> Array:
        return self.values


class PiecewiseMean(_Piecewise, Regression, sealed=True):
    """`values` holds the mean of y in each region."""

    def __init__(self, regions: Regions, values: ArrayLike, sd: float) -> None:
        super().__init__(regions, values)
        self.sd = sd

    def mean(self, X: Array) -> Array:
        return np.asarray(self.values[self.regions.locate(X)])

    def strata(self) -> Any:
        return Conditional(self.values, np.full(self.values.shape, self.sd), self.noise)

    def moments(self) -> Moments:
        mean = float(self.volumes @ self.values)
        offsets = (self.regions.lower + self.regions.upper) / 2 - 0.5
        cov_xf = (self.volumes * (self.values - self.values[-1]))[:-1] @ offsets
        variance = float(self.volumes @ (self.values - mean) ** 2)
        return Moments(np.full(self.dim, 0.5), np.eye(self.dim) / 12, mean, cov_xf, variance)
