"""The samples of a block of replicates."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array
from .distribution import BATCH_NUMBERS, Distribution
from .layout import Layout
from .losses import Loss, Own
from .simulators.simulator import Simulated, Simulator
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
    layout: Layout | None = None  # See Distribution.layout.

    def handed_over(self, X: Array) -> Any:
        """A copy of one replicate's rows for a user's code: a data frame if there is a layout."""
        return self.layout.frame(X) if self.layout else X.copy()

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


class Batch(NamedTuple):
    """Some of the test rows of each replicate of a block."""

    X: Array  # (replicates, rows, dim), as the method sees it
    truth: Any  # The law of y there: (replicates, rows, classes), or a `Conditional`
    weights: Array  # (rows,). They sum to 1 over all the batches.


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
    # A simulator's rows. Copies of the draw share this, so that they do not simulate again.
    _rows: dict[tuple[int, Stream], Simulated] = field(default_factory=dict, repr=False)

    @cached_property
    def symmetry(self) -> Symmetry:
        relabel = not isinstance(self.loss, Own) or self.loss.survives_relabelling
        return Symmetry.draw(self.distribution, self.stream, self.literal, relabel)

    @cached_property
    def samples(self) -> Samples:
        if isinstance(self.distribution, Simulator):
            X, y, _, layout = self._simulated
        else:
            inputs, labels = self.distribution.draw(self.stream, self.n)
            X = self.symmetry.show_inputs(inputs)
            y = self.symmetry.show_labels(labels, inputs)
            layout = self.distribution.layout
        return Samples(
            X=X,
            y=y,
            classes=self.distribution.classes,
            cells=self.distribution.cells,
            probabilities=self.loss.probabilities,
            seeds=self.stream.seeds("method"),
            replicates=self.stream.first + np.arange(self.stream.count),
            layout=layout,
        )

    @property
    def _simulated(self) -> Simulated:
        assert isinstance(self.distribution, Simulator)
        key = id(self.distribution), self.stream
        if key not in self._rows:
            self._rows[key] = self.distribution.simulate(self.stream)
        return self._rows[key]

    def test_batches(self, purpose: str, points: int | None = None) -> Iterator[Batch]:
        """Test rows whose weighted sums are unbiased for means over x, in batches of bounded size.

        Each `purpose` has its own net of `points` rows, a power of 2. A simulator has one set of
        test rows for all purposes, of the size that its unit says.
        """
        distribution = self.distribution
        if isinstance(distribution, Simulator):
            yield from self._simulated_batches(distribution)
            return
        symmetry = self.symmetry
        nodes = distribution.node_batches(self.stream, purpose, points or self.points)
        for inputs, weights in nodes:
            truth = symmetry.show_truth(distribution.truth(inputs), inputs)
            row_weights = np.broadcast_to(weights, inputs.shape[1])
            yield Batch(symmetry.show_inputs(inputs), truth, row_weights)

    def _simulated_batches(self, simulator: Simulator) -> Iterator[Batch]:
        test = self._simulated.test
        weights = np.full(simulator.test_rows, 1 / simulator.test_rows)
        size = BATCH_NUMBERS // simulator.dim
        for start in range(0, len(weights), size):
            part = slice(start, start + size)
            rows = test.rows((slice(None), part))
            yield Batch(rows.X, simulator.law_at(rows), weights[part])
