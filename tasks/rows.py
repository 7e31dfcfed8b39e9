"""A real table as a distribution. It gives samples, but its true risk is not known."""

from typing import NoReturn

import numpy as np

from .arrays import Array
from .distribution import Distribution
from .errors import UnitError
from .layout import Layout
from .streams import Stream


class Rows(Distribution):
    """A sample is n different rows at random, or the whole table in its own order."""

    def __init__(self, X: Array, y: Array, classes: int, layout: Layout) -> None:
        self.layout = layout
        self.X = X
        self.y = y
        self.classes = classes
        self.dim = X.shape[1]

    def draw(self, stream: Stream, n: int) -> tuple[Array, Array]:
        size = len(self.y)
        if n < size:
            generators = map(np.random.default_rng, stream.seeds("rows"))
            chosen = [rng.choice(size, n, replace=False) for rng in generators]
        else:
            chosen = [np.arange(n)] * stream.count
        return self.X[chosen], self.y[chosen]

    def truth(self, X: Array) -> NoReturn:
        raise UnitError("a real table has no known truth")

    def label(self, X: Array, u: Array) -> NoReturn:
        self.truth(X)
