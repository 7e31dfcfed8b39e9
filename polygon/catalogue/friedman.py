"""Friedman's three regression problems (1991)."""

from collections.abc import Callable
from functools import cache

import numpy as np

from ..tasks import Integer, Real, Regression
from ..tasks.arrays import Array
from ..tasks.distribution import Moments
from . import built_in

# The lowest and the highest resistance, frequency, inductance and capacitance.
_CIRCUIT = np.array([[0, 40 * np.pi, 0, 1], [100, 560 * np.pi, 1, 11]])


class OnBox(Regression):
    """`function` of the first `used` inputs, which are uniform on a box, plus normal noise."""

    blockwise = True

    def __init__(self, function: Callable[..., Array], used: int, box: Array, sd: float) -> None:
        self.function = function
        self.used = used
        self.sd = sd
        self.low = box[0]
        self.span = box[1] - box[0]
        self.dim = box.shape[1]
        self.centre = box.mean(0)

    def inputs(self, u: Array) -> Array:
        return np.asarray(self.low + self.span * u)

    def mean(self, X: Array) -> Array:
        return self.function(*np.moveaxis(X, -1, 0)[: self.used])


def _fried(a: Array, b: Array, c: Array, d: Array, e: Array) -> Array:
    return np.asarray(10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e)


class Fried(OnBox):
    def moments(self) -> Moments:
        mean, covariances, variance = _fried_moments()
        cov_xf = np.pad(covariances, (0, self.dim - 5))
        return Moments(self.centre, np.eye(self.dim) / 12, mean, cov_xf, variance)


@cache
def _fried_moments() -> tuple[float, Array, float]:
    """The mean of f, its covariance with each input that it uses, and its variance.

    Gauss-Legendre nodes give these to rounding error: the sine is entire, the rest quadratic.
    """
    rules = [np.polynomial.legendre.leggauss(order) for order in (20, 20, 3, 2, 2)]
    x = np.meshgrid(*((nodes + 1) / 2 for nodes, _ in rules))
    weight = np.prod(np.meshgrid(*(weights / 2 for _, weights in rules)), 0)
    f = _fried(*x)
    mean = float((weight * f).sum())
    covariances = np.array([(weight * f * (axis - 0.5)).sum() for axis in x])
    return mean, covariances, float((weight * (f - mean) ** 2).sum())


@built_in("fried", "regression", {"noise": Real(0, 4)}, scale=25, dim=Integer(5, 200))
def fried(noise: float, dim: int = 10) -> Fried:
    """Friedman 1 at noise 1: an interaction, a square, two slopes and idle inputs.

    Args:
        noise: The standard deviation of the noise in y.
    """
    return Fried(_fried, 5, np.array([np.zeros(dim), np.ones(dim)]), noise)


def _reactance(frequency: Array, inductance: Array, capacitance: Array) -> Array:
    return np.asarray(frequency * inductance - 1 / (frequency * capacitance))


@built_in("friedman-2", "regression", {"noise": Real(0, 250)}, n=200, scale=150_000)
def friedman_2(noise: float) -> OnBox:
    """Friedman 2 at noise 125: a product of inputs on very different scales.

    Args:
        noise: The standard deviation of the noise in y.
    """
    return OnBox(lambda r, *others: np.hypot(r, _reactance(*others)), 4, _CIRCUIT, noise)


@built_in("friedman-3", "regression", {"noise": Real(0, 0.2)}, n=200, scale=0.2)
def friedman_3(noise: float) -> OnBox:
    """Friedman 3 at noise 0.1: nearly flat, with a steep fall near two faces.

    Args:
        noise: The standard deviation of the noise in y.
    """
    return OnBox(lambda r, *others: np.arctan2(_reactance(*others), r), 4, _CIRCUIT, noise)
