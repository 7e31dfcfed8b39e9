"""Rules for a block of replicates. Those with a known shape can have an exact risk."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .arrays import Array, by_class, decide, softmax


class Rule(Protocol):
    def predict(self, X: Array) -> Array:
        """Map inputs (replicates, rows, dim) to labels, numbers or class probabilities."""


@dataclass(frozen=True)
class Boxes:
    """Constant on each box lower < x <= upper of a partition."""

    lower: Array  # (replicates, boxes, dim)
    upper: Array
    outputs: Array  # (replicates, boxes), with a class axis for probabilities
    locate: Callable[[Array], Array]  # Inputs to the number of their box.

    def predict(self, X: Array) -> Array:
        return np.asarray(self.outputs[np.arange(len(X))[:, None], self.locate(X)])


@dataclass(frozen=True)
class Affine:
    """The regression rule x . weights + bias."""

    weights: Array  # (replicates, dim)
    bias: Array

    def predict(self, X: Array) -> Array:
        return np.asarray((X @ self.weights[..., None])[..., 0] + self.bias[:, None])


@dataclass(frozen=True)
class Hyperplanes:
    """A linear score for each class, whose softmax is its probability."""

    weights: Array  # (replicates, classes, dim)
    bias: Array  # (replicates, classes)
    probabilities: bool

    def predict(self, X: Array) -> Array:
        scores = (self.weights @ X.swapaxes(1, 2) + self.bias[..., None]).swapaxes(1, 2)
        return softmax(scores) if self.probabilities else decide(scores)


@dataclass(frozen=True)
class Quadrics:
    """A quadratic score for each class, whose softmax is its probability."""

    means: Array  # (replicates, classes, dim)
    factors: Array  # Each whitens its class.
    bias: Array
    probabilities: bool

    def predict(self, X: Array) -> Array:
        columns = []
        for k in range(self.bias.shape[1]):
            gap = X.swapaxes(1, 2) - self.means[:, k, :, None]
            white = self.factors[:, k].swapaxes(1, 2) @ gap
            columns.append(self.bias[:, k, None] - np.einsum("rji,rji->ri", white, white) / 2)
        scores = by_class(columns)
        return softmax(scores) if self.probabilities else decide(scores)

    def lead_of_class_one(self) -> tuple[Array, Array, Array]:
        """The matrix, weights and bias of class 1's score less class 0's."""
        precisions = self.factors @ self.factors.swapaxes(2, 3)
        weights = (precisions @ self.means[..., None])[..., 0]
        bias = self.bias - (weights * self.means).sum(2) / 2
        matrix = (precisions[:, 0] - precisions[:, 1]) / 2
        return matrix, weights[:, 1] - weights[:, 0], bias[:, 1] - bias[:, 0]
