"""Regression units whose regression function is linear."""

from math import sqrt

import numpy as np

from ..tasks import Integer, Noise, Normal, Real, Regression, Student, Uniform
from ..tasks.arrays import Array
from ..tasks.distribution import NARROW, Moments
from ..tasks.losses import Conditional, Loss, Squared
from ..tasks.noise import normal_quantile
from ..tasks.unit import DIM
from . import built_in

_NOISE = Real(0, 1)
_NORMAL = Normal()


class Hyperplane(Regression):
    """y = e * sum(x), with x uniform on the cube and e uniform on 1 +- `width`."""

    blockwise = True
    noise = Uniform()

    def __init__(self, dim: int, width: float) -> None:
        self.dim = dim
        self.sd = width / sqrt(3)

    def mean(self, X: Array) -> Array:
        return np.asarray(X.sum(-1))

    def spread(self, X: Array) -> Array:
        return self.sd * self.mean(X)

    def bayes_risk(self, loss: Loss) -> float:
        # The squared loss needs the root mean square of sum(x), and the absolute loss its mean.
        size = sqrt(self.dim / 12 + self.dim**2 / 4) if loss == Squared() else self.dim / 2
        spread = np.array(self.sd * size)
        return float(loss.least(Conditional(np.zeros(()), spread, self.noise)))

    def moments(self) -> Moments:
        ones = np.ones(self.dim)
        return Moments(ones / 2, np.diag(ones / 12), self.dim / 2, ones / 12, self.dim / 12)


@built_in("hyperplane", "regression", {"spread": Real(0, 0.2)}, scale=lambda dim: dim / 12)
def hyperplane(spread: float, dim: int = 10) -> Hyperplane:
    """Taskin's hyperplane: a sum of the inputs, with noise in proportion to it.

    Args:
        spread: y is the sum of the inputs times a factor that is uniform on 1 ± spread.
    """
    return Hyperplane(dim, spread)


class GaussianLinear(Regression):
    """y = x . weights + noise for a normal x; the weights are scaled to a signal of variance 1."""

    blockwise = True
    centre = 0.0

    def __init__(self, cov: Array, weights: Array, sd: float, noise: Noise = _NORMAL) -> None:
        self.cov = cov
        self.weights = weights / sqrt(weights @ cov @ weights)
        self.dim = len(cov)
        self.sd = sd
        self.noise = noise
        self._factor = np.linalg.cholesky(cov)

    def inputs(self, u: Array) -> Array:
        return np.asarray(self._factor @ normal_quantile(u).swapaxes(-1, -2)).swapaxes(-1, -2)

    def mean(self, X: Array) -> Array:
        return np.asarray((X * self.weights).sum(-1))

    def moments(self) -> Moments:
        return Moments(np.zeros(self.dim), self.cov, 0.0, self.cov @ self.weights, 1.0)


class WideLinear(Regression):
    """`GaussianLinear` for independent inputs that are too many for a covariance matrix."""

    blockwise = True
    centre = 0.0

    def __init__(self, weights: Array, sd: float) -> None:
        self.weights = weights / np.linalg.norm(weights)
        self.dim = len(weights)
        self.sd = sd

    def inputs(self, u: Array) -> Array:
        return normal_quantile(u)

    def mean(self, X: Array) -> Array:
        return np.asarray((X * self.weights).sum(-1))


def _of_independent_inputs(weights: Array, sd: float) -> Regression:
    if len(weights) > NARROW:
        return WideLinear(weights, sd)
    return GaussianLinear(np.eye(len(weights)), weights, sd)


@built_in("linear-dense", "regression", {"noise": _NOISE}, scale=2, dim=DIM)
def linear_dense(noise: float, dim: int = 10) -> Regression:
    """Independent normal inputs that all count equally: the cost of each weight.

    Args:
        noise: The standard deviation of the noise in y. The signal's is 1.
    """
    return _of_independent_inputs(np.ones(dim), noise)


@built_in(
    "linear-sparse", "regression", {"noise": _NOISE}, scale=2, informative=Integer(1, 200), dim=DIM
)
def linear_sparse(noise: float, dim: int = 30, informative: int = 3) -> Regression:
    """A few weights that are not zero: the gain from selecting inputs.

    Args:
        noise: The standard deviation of the noise in y. The signal's is 1.
        informative: How many weights are not zero.
    """
    return _of_independent_inputs(np.where(np.arange(dim) < informative, 1.0, 0.0), noise)


@built_in("linear-collinear", "regression", {"noise": _NOISE}, scale=2, correlation=Real(0, 0.999))
def linear_collinear(noise: float, dim: int = 20, correlation: float = 0.99) -> GaussianLinear:
    """Inputs that nearly repeat their neighbours: the gain from shrinkage.

    Args:
        noise: The standard deviation of the noise in y. The signal's is 1.
        correlation: Between neighbouring inputs.
    """
    lags = np.abs(np.subtract.outer(np.arange(dim), np.arange(dim)))
    return GaussianLinear(correlation**lags, np.ones(dim), noise)


@built_in(
    "low-rank", "regression", {"noise": Real(0.05, 1.05)}, n=50, scale=2, rank=Integer(1, 200)
)
def low_rank(noise: float, dim: int = 20, rank: int = 2) -> GaussianLinear:
    """x and y are a few hidden factors plus the same noise: the gain from compression.

    Args:
        noise: The standard deviation of the noise in each input, and in y.
        rank: The number of hidden factors.
    """
    rank = min(rank, dim)
    loadings = np.eye(rank)[np.arange(dim) % rank]
    cov = loadings @ loadings.T + noise**2 * np.eye(dim)
    return GaussianLinear(cov, np.linalg.solve(cov, loadings.sum(1)), noise)


@built_in("heavy-tails", "regression", {"df": Real(5, 25, log=True)}, scale=2, noise=Real(0, 100))
def heavy_tails(df: float, dim: int = 5, noise: float = 1.0) -> GaussianLinear:
    """Student's noise of one variance, with df degrees of freedom: the pull of outliers.

    Args:
        df: The degrees of freedom of the noise. Fewer give heavier tails.
        noise: The standard deviation of the noise in y. The signal's is 1.
    """
    return GaussianLinear(np.eye(dim), np.ones(dim), noise, Student(df))
