"""Distributions on finitely many cells, where the risk of any rule is an exact sum."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array
from .distribution import Classification
from .streams import Stream


class Cells(Classification, sealed=True):
    """x is the number of a cell j, taken with probability masses[j]; P(y = 1 | j) = p[j]."""

    dim = 1
    blockwise = True

    def __init__(self, masses: ArrayLike, p: ArrayLike) -> None:
        self.masses = np.asarray(masses, float)
        self.p = np.asarray(p, float)
        self.cells = len(self.masses)

    def inputs(self, u: Array) -> Array:
        return np.searchsorted(self.masses.cumsum()[:-1], u).astype(float)

    def posterior(self, X: Array) -> Array:
        return np.asarray(self.p[X[..., 0].astype(np.intp)])

    def nodes(self, stream: Stream, purpose: str, points: int) -> tuple[Array, Array]:
        return np.tile(np.arange(float(self.cells))[:, None], (stream.count, 1, 1)), self.masses
