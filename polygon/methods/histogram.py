"""The histogram classifier: the majority in each cell, with a fair coin on ties."""

from functools import partial
from math import log

import numpy as np

from ..tasks.arrays import Array, by_class, one_hot
from ..tasks.rules import Boxes
from ..tasks.samples import Samples
from ..tasks.space import Integer
from .learner import Blockwise
from .method import built_in

MAX_CELLS = 256  # On continuous inputs.


class Grid:
    """A discrete unit's own cells, or equal bins over the sample's range of the first inputs."""

    def __init__(self, samples: Samples, bins: int) -> None:
        self.bins = samples.cells or bins
        self.axes = 1
        while self.axes < samples.X.shape[2] and 1 < self.bins ** (self.axes + 1) <= MAX_CELLS:
            self.axes += 1
        self.cells = self.bins**self.axes
        X = samples.X[..., : self.axes]
        self.low = X.min(1, keepdims=True)
        span = np.ptp(X, 1, keepdims=True)
        self.width = np.where(span > 0, span, 1) / self.bins
        if samples.cells:
            self.low = np.full_like(span, -0.5)
            self.width = np.ones_like(span)

    def locate(self, X: Array) -> Array:
        steps = np.ceil((X[..., : self.axes] - self.low) / self.width) - 1
        index = np.clip(steps, 0, self.bins - 1).astype(np.intp)
        return np.asarray(sum(index[..., axis] * self.bins**axis for axis in range(self.axes)))

    def boxes(self, dim: int) -> tuple[Array, Array]:
        index = np.arange(self.cells)[:, None] // self.bins ** np.arange(self.axes) % self.bins
        upper = np.full((len(self.low), self.cells, dim), np.inf)
        lower = -upper
        start = self.low + index * self.width
        lower[..., : self.axes] = np.where(index > 0, start, -np.inf)
        upper[..., : self.axes] = np.where(index < self.bins - 1, start + self.width, np.inf)
        return lower, upper

    def counts(self, samples: Samples) -> Array:
        """The number of rows by replicate, cell and class."""
        cell = self.locate(samples.X) + self.cells * np.arange(len(samples.X))[:, None]
        size = len(cell) * self.cells
        counts = [np.bincount(cell[samples.y == k], minlength=size) for k in range(samples.classes)]
        return by_class([count.reshape(-1, self.cells) for count in counts])


def _vote(counts: Array, cell: Array, samples: Samples) -> Array:
    """The answer in each cell: its classes' shares, or its majority with ties broken at random."""
    if samples.probabilities:
        empty = counts.sum(-1, keepdims=True) == 0
        filled = np.where(empty, 1, counts)
        return np.asarray(filled / filled.sum(-1, keepdims=True))
    return np.asarray((counts + _tie_breakers(cell, samples)).argmax(-1))


def _tie_breakers(cell: Array, samples: Samples) -> Array:
    """A number in [0, 1/2) for each cell and class: a hash (SplitMix64) of them and the seed."""
    address = (samples.seeds[:, None] << 31) + cell * samples.classes
    z = by_class([address + k for k in range(samples.classes)]).astype(np.uint64)
    z *= np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> 27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(((z ^ (z >> 31)) >> 32) / 2**33)


def _leave_one_out(samples: Samples, bins: int = 4) -> tuple[Array, Array]:
    """Leave-one-out predictions, and a mask of the rows that need a real refit instead.

    A row votes in its own cell only; but without an extreme row, the bins move.
    """
    grid = Grid(samples, bins)
    cell = grid.locate(samples.X)
    X = samples.X[..., : grid.axes]
    others = grid.counts(samples)[np.arange(len(X))[:, None], cell]
    others -= one_hot(samples.y, samples.classes)
    moves = np.zeros(cell.shape, bool)
    if not samples.cells:
        for edge in (X.min(1, keepdims=True), X.max(1, keepdims=True)):
            at_edge = edge == X
            alone = at_edge.sum(1, keepdims=True) == 1
            moves |= (at_edge & alone).any(2)
    return _vote(others, cell, samples), moves


def _capacity(samples: Samples, bins: int = 4) -> dict[str, float]:
    """The log of the number of rules on fixed cells, or of labellings where the bins move."""
    grid = Grid(samples, bins)
    if samples.cells:
        return {"log_rules": grid.cells * log(2)}
    cuts = grid.axes * (grid.bins - 1) * log(2 * samples.y.shape[1] + 1)
    return {"log_growth": cuts + grid.cells * log(2)}


@built_in(
    "histogram",
    "classification",
    home=("cells", "histogram-worst"),
    learner=partial(Blockwise, shortcut=_leave_one_out, counts_rules=_capacity),
    bins=Integer(1, MAX_CELLS),
)
def histogram(samples: Samples, bins: int = 4) -> Boxes:
    """The majority in each cell; continuous inputs get `bins` each, up to 256 cells in all."""
    grid = Grid(samples, bins)
    outputs = _vote(grid.counts(samples), np.arange(grid.cells), samples)
    return Boxes(*grid.boxes(samples.X.shape[2]), outputs, grid.locate)
