"""The samples of a block of replicates."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .arrays import Array
from .distribution import Distribution
from .losses import Loss
from .streams import Stream
from .symmetry import Symmetry


@dataclass(frozen=True)
class Samples:
    """All that a method is given."""

    X: Array  # (replicates, n, dim)
    y: Array  # (replicates, n)
    classes: int  # 0 in regression
    cells: int  # See Distribution.cells.
    probabilities: bool  # Whether the loss asks for probabilities.
    seeds: Array  # For the method's own randomness.
    replicates: Array  # Their numbers, for naming a failure.

    def rows(self, index: Array) -> "Samples":
        """Keep the rows index[r] of each replicate r."""
        replicate = np.arange(len(self.X))[:, None]
        return replace(self, X=self.X[replicate, index], y=self.y[replicate, index])

    def pick(self, index: Array | slice) -> "Samples":
        """Keep, or repeat, some replicates."""
        X = self.X[index]
        y = self.y[index]
        seeds = self.seeds[index]
        return replace(self, X=X, y=y, seeds=seeds, replicates=self.replicates[index])


@dataclass(frozen=True)
class Draw:
    """A block's samples, with the truth that scores a rule and that no method is shown."""

    distribution: Distribution
    parameters: dict[str, Any]  # The unit's settings too.
    loss: Loss
    stream: Stream
    n: int
    literal: bool
    points: int

    @cached_property
    def symmetry(self) -> Symmetry:
        return Symmetry.draw(self.distribution, self.stream, self.literal)

    @cached_property
    def samples(self) -> Samples:
        X, y = self.distribution.draw(self.stream, self.n)
        return Samples(
            X=self.symmetry.show_inputs(X),
            y=self.symmetry.show_labels(y, X),
            classes=self.distribution.classes,
            cells=self.distribution.cells,
            probabilities=self.loss.probabilities,
            seeds=self.stream.seeds("method"),
            replicates=self.stream.first + np.arange(self.stream.count),
        )
