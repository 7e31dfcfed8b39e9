"""A user's losses in classification: costs of labels, and losses on probabilities."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Array, by_class
from .loss_functions import LossFunction
from .losses import Own

_TRIAL_ROWS = 41  # Of class probabilities, at which a function is tried for each label.
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Costs(Own):
    """matrix[y, predicted] is the cost of predicting that label when the class is y."""

    matrix: Array
    probabilities = False

    @classmethod
    def of(cls, function: LossFunction, classes: int) -> "Costs":
        y, predicted = np.indices((classes, classes))
        return cls(function.suited_to(y.ravel(), predicted.ravel())(y, predicted))

    @property
    def ceiling(self) -> float:
        return float(self.matrix.max())

    @property
    def survives_relabelling(self) -> bool:
        return np.array_equal(self.matrix, np.roll(self.matrix, 1, (0, 1)))

    def observed(self, predicted: Array, y: Array) -> Array:
        return np.asarray(self.matrix[y, predicted])

    def expected(self, predicted: Array, truth: Array) -> Array:
        return np.asarray(sum(row[predicted] * truth[..., k] for k, row in enumerate(self.matrix)))

    def of_each_label(self, truth: Array) -> Array:
        """The expected cost of every prediction, on the class axis."""
        labels = range(len(self.matrix))
        return by_class([self.expected(np.array(label), truth) for label in labels])

    def least(self, truth: Array) -> Array:
        return np.asarray(self.of_each_label(truth).min(-1))


@dataclass(frozen=True, eq=False)
class OnProbabilities(Own):
    """A function of the label and of a probability for each class."""

    function: LossFunction
    classes: int
    probabilities = True

    @classmethod
    def of(cls, function: LossFunction, classes: int) -> "OnProbabilities":
        predicted = trial_probabilities(classes)
        y = np.arange(len(predicted)) % classes
        return cls(function.suited_to(y, predicted), classes)

    @cached_property
    def ceiling(self) -> float:
        """The largest loss of the trial predictions, which include the certain ones."""
        tried = self._candidates if self.classes == 2 else trial_probabilities(self.classes)
        return float(self._for_each_label(tried).max())

    @cached_property
    def has_bayes_rule(self) -> bool:
        """With more than two classes it must be proper: no prediction may beat the truth."""
        if self.classes == 2:
            return True
        truth = trial_probabilities(self.classes)[self.classes :]
        least = self.expected(truth, truth) - _ROUNDING * self.ceiling
        # Each truth is moved towards a class of its own, and towards another of the truths.
        certain = np.eye(self.classes)[np.arange(len(truth)) % self.classes]
        return all(
            (self.expected(truth + step * (target - truth), truth) >= least).all()
            for target in (certain, np.roll(truth, 1, 0))
            for step in (0.001, 0.1, 1.0)
        )

    def observed(self, predicted: Array, y: Array) -> Array:
        losses = self.function(y, predicted)
        if losses.max() > self.ceiling * (1 + 1e-3):
            raise self.function.error(
                f"gave {losses.max():g}, above the {self.ceiling:g} that a certain mistake costs"
            )
        return losses

    def expected(self, predicted: Array, truth: Array) -> Array:
        return np.asarray((self._for_each_label(predicted) * truth).sum(-1))

    def least(self, truth: Array) -> Array:
        if not self.has_bayes_rule:
            return np.zeros(truth.shape[:-1])
        honest = self.expected(truth, truth)
        if self.classes > 2:
            return honest
        # A loss that is not proper has another best prediction, which is looked up.
        chances, best_losses = self._best_on_grid
        above = chances.searchsorted(truth[..., 1]).clip(1, len(chances) - 1)
        found = [(best_losses[index] * truth).sum(-1) for index in (above - 1, above)]
        return np.asarray(np.minimum(honest, np.minimum(*found)))

    def _for_each_label(self, predicted: Array) -> Array:
        shape = predicted.shape[:-1]
        return by_class([self.function(np.full(shape, k), predicted) for k in range(self.classes)])

    @cached_property
    def _candidates(self) -> Array:
        """Predictions for two classes: evenly spaced, and closer together near 0 and 1."""
        small = np.geomspace(1e-12, 1e-2, 200)
        chances = np.unique(np.concatenate([np.linspace(0, 1, 1025), small, 1 - small]))
        return np.column_stack([1 - chances, chances])

    @cached_property
    def _best_on_grid(self) -> tuple[Array, Array]:
        """Values of P(y = 1), and at each the losses for both labels of the best candidate."""
        losses = self._for_each_label(self._candidates)
        best = (self._candidates @ losses.T).argmin(1)
        return self._candidates[:, 1], losses[best]


def trial_probabilities(classes: int) -> Array:
    """Fixed rows of class probabilities: every certain one, then others away from the edges."""
    steps = np.outer(np.arange(1, _TRIAL_ROWS + 1), np.sqrt(np.arange(classes) + 2.1))
    odds = 0.2 + steps % 1
    return np.concatenate([np.eye(classes), odds / odds.sum(1, keepdims=True)])
