"""Distributions given by one function of x, for x uniform on the unit cube."""

from collections.abc import Callable

from .arrays import Array
from .distribution import Classification, Regression
from .noise import Noise


class ClassesOnCube(Classification):
    def __init__(self, function: Callable[[Array], Array], dim: int, classes: int) -> None:
        self.function = function
        self.dim = dim
        self.classes = classes

    def posterior(self, X: Array) -> Array:
        return self.function(X)


class MeanOnCube(Regression):
    def __init__(self, function: Callable[[Array], Array], dim: int, sd: float, noise: Noise):
        self.function = function
        self.dim = dim
        self.sd = sd
        self.noise = noise

    def mean(self, X: Array) -> Array:
        return self.function(X)
