"""The line or plane on which a distribution of any dimension is pictured."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isqrt
from typing import TypeAlias

import numpy as np

from ..catalogue.wide.common import Described
from ..tasks.arrays import Array
from ..tasks.distribution import NARROW, Distribution
from ..tasks.layout import Layout

Function: TypeAlias = Callable[[Array], Array]  # Gives a number for each row of inputs.
_LEAST_TREND = 0.6  # The correlation with a function that makes its slopes a direction.
_MOST_CELLS = 5_000_000  # Of the inputs at all of a picture's pixels.


@dataclass(frozen=True)
class Slice:
    """The line or plane through `origin` along orthonormal `directions`."""

    origin: Array
    directions: Array
    names: list[str]
    ticks: list[Array]  # Along each direction.

    def values_of(self, function: Function) -> Array | None:
        """A function at each pixel. A user's law or rule need not be defined between its inputs."""
        places = np.stack(np.meshgrid(*self.ticks), -1).reshape(-1, len(self.ticks))
        try:
            values = function(self.origin + places @ self.directions)
        except Exception:
            return None
        return values.reshape([len(ticks) for ticks in reversed(self.ticks)])


def slice_through(
    distribution: Distribution,
    layout: Layout | None,
    X: Array,
    y: Array,
    functions: Sequence[Function],
    pixels: int,
) -> Slice:
    """The slice that shows most of the functions, or else of y. Other inputs stay at the middle.

    It lies in the family's own plane, or along the two inputs that matter most. If those two
    matter less than the rest together, one direction is that in which the first function rises.
    """
    dim = distribution.dim
    middle = np.nanquantile(X, 0.5, axis=0, method="lower")
    is_whole = np.all(np.isnan(X) | (X % 1 == 0), axis=0)
    plane = distribution.plane if isinstance(distribution, Described) else None
    is_discrete = np.zeros(2, bool)
    if plane is not None and np.count_nonzero(plane) > 2:
        directions = plane
        names = ["along the odd inputs", "along the even inputs"]
        middle = np.full(dim, distribution.centre)
    else:
        weights, slopes = _effects(X, functions) if functions else _correlations(X, y)
        axes = sorted(np.argsort(-weights, kind="stable")[:2].tolist())
        directions = np.array([np.arange(dim) == axis for axis in axes], float)
        names = [str(layout.inputs[axis].name) if layout else f"x{axis + 1}" for axis in axes]
        is_spread = weights[axes].sum() < weights.sum() / 2
        if is_spread and np.count_nonzero(slopes) > 2 and not (layout or is_whole.any()):
            directions = _trend_and_across(slopes, directions[0])
            names = ["along the trend of y", f"across it, towards {names[0]}"]
        else:
            is_discrete = is_whole[axes]

    count = min(pixels, isqrt(_MOST_CELLS // dim))
    ticks = []
    for places, discrete in zip(directions @ np.nan_to_num(X).T, is_discrete, strict=True):
        even = np.linspace(places.min(), places.max(), count)
        ticks.append(np.unique(places) if discrete else even)
    return Slice(middle - middle @ directions.T @ directions, directions, names, ticks)


def _effects(X: Array, functions: Sequence[Function]) -> tuple[Array, Array]:
    """How much the functions change when an input's values change places, and the first's slope.

    Only the first inputs of very many are tried. Slopes that explain little are left at 0.
    """
    weights = np.zeros(X.shape[1])
    slopes = np.zeros(X.shape[1])
    if X.shape[1] <= 2:
        return weights, slopes
    before = [function(X) for function in functions]
    moved = X.copy()
    for axis in range(min(X.shape[1], NARROW)):
        moved[:, axis] = X[::-1, axis]
        changes = [one(moved) - old for one, old in zip(functions, before, strict=True)]
        steps = np.nan_to_num(moved[:, axis] - X[:, axis])
        weights[axis] = np.abs(changes).sum()
        if steps.any():
            slopes[axis] = changes[0] @ steps / (steps @ steps)
        moved[:, axis] = X[:, axis]
    trend = np.nan_to_num(X) @ slopes
    if np.cov(trend, before[0], ddof=0)[0, 1] < _LEAST_TREND * trend.std() * before[0].std():
        slopes[:] = 0
    return weights, slopes


def _correlations(X: Array, y: Array) -> tuple[Array, Array]:
    """Weights from a sample alone. It gives no slopes, since they would fit its noise."""
    centred = np.nan_to_num(X - np.nanmean(X, 0))
    lengths = np.linalg.norm(centred, axis=0)
    weights = np.abs((y - y.mean()) @ centred) / np.where(lengths > 0, lengths, 1)
    return weights, np.zeros(X.shape[1])


def _trend_and_across(slopes: Array, other: Array) -> Array:
    trend = slopes / np.linalg.norm(slopes)
    across = other - (other @ trend) * trend
    return np.array([trend, across / np.linalg.norm(across)])
