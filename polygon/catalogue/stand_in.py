"""Stand-ins for a table: smoothed inputs, and labels from a fitted model that is then the truth."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import sqrt

import numpy as np

from ..tasks import Classification, Distribution, Regression
from ..tasks.arrays import Array, softmax
from ..tasks.noise import normal_quantile


@dataclass(frozen=True)
class Smoothed:
    """A row at random plus correlated normal noise, shrunk so that the covariance is kept."""

    rows: Array  # Standardised.
    factor: Array  # Of their covariance.
    bandwidth: float

    def __call__(self, u: Array) -> Array:
        rows = self.rows[(u[..., 0] * len(self.rows)).astype(np.intp)]
        noise = self.bandwidth * normal_quantile(u[..., 1:]) @ self.factor.T
        return np.asarray((rows + noise) / sqrt(1 + self.bandwidth**2))


@dataclass(frozen=True)
class Kernel:
    """Linear in x, or with `centres`, in Gaussian bumps around them."""

    weights: Array
    bias: Array
    centres: Array | None = None

    def __call__(self, X: Array) -> Array:
        return np.asarray(bumps(X, self.centres) @ self.weights + self.bias)


def bumps(X: Array, centres: Array | None) -> Array:
    """A Gaussian bump of x around each centre, or x itself if there are no centres."""
    if centres is None:
        return X
    distances = (X * X).sum(-1, keepdims=True) - 2 * X @ centres.T + (centres * centres).sum(-1)
    return np.asarray(np.exp(-distances / X.shape[-1]))


@dataclass(frozen=True)
class Trees:
    """The mean of some trees, each as arrays over its nodes; a leaf is its own child."""

    trees: tuple[tuple[Array, Array, Array, Array], ...]  # Inputs, cuts, children and outputs.
    depth: int
    log: bool

    def __call__(self, X: Array) -> Array:
        flat = X.ravel()
        total = np.zeros(1)
        starts = np.arange(0, X.size, X.shape[-1]).reshape(X.shape[:-1])
        for inputs, cuts, children, outputs in self.trees:
            node = np.zeros(starts.shape, np.intp)
            for _ in range(self.depth):
                goes_right = flat[starts + inputs[node]] > cuts[node]
                node = children[2 * node + goes_right]
            total = total + outputs[node] / len(self.trees)
        return np.asarray(np.log(total + 1e-3) if self.log else total)


@dataclass(frozen=True)
class StandIns:
    """A table's stand-ins, as a unit's family. `labels` names the model that gives the truth.

    `noise` multiplies the fitted residual, or divides the fitted log odds.
    """

    inputs: Smoothed
    teachers: Mapping[str, Callable[[Array], Array]]
    residuals: Mapping[str, float]
    classes: int

    def __call__(self, labels: str, noise: float) -> Distribution:
        if self.classes:
            return _Classes(self, labels, noise)
        return _Numbers(self, labels, noise * self.residuals[labels])


class _StandIn(Distribution):
    blockwise = True
    centre = 0.0
    latent = 1

    def __init__(self, family: StandIns, labels: str, sd: float) -> None:
        self.family = family
        self.teacher = family.teachers[labels]
        self.sd = sd
        self.dim = family.inputs.rows.shape[1]
        self.classes = family.classes

    def inputs(self, u: Array) -> Array:
        return self.family.inputs(u)


class _Classes(_StandIn, Classification):
    def posterior(self, X: Array) -> Array:
        return softmax(self.teacher(X) / self.sd)


class _Numbers(_StandIn, Regression):
    def mean(self, X: Array) -> Array:
        return self.teacher(X)[..., 0]
