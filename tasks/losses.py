"""Losses: observed on a label, and expected under the true conditional law of y."""

from dataclasses import dataclass
from math import inf, log
from typing import Any, NamedTuple, Protocol

import numpy as np

from .arrays import Array, decide, highest
from .noise import Noise

LOG_CLIP = 1e-3  # By default, the least probability in the log loss. It keeps that loss bounded.


class Conditional(NamedTuple):
    """The law of y given x in regression: mean + spread * noise."""

    mean: Array
    spread: Array
    noise: Noise


class Loss(Protocol):
    """`truth` is P(y | x) in classification and a `Conditional` in regression."""

    @property
    def probabilities(self) -> bool:
        """Whether predictions are class probabilities, not labels or numbers."""

    @property
    def ceiling(self) -> float:
        """The largest value that the loss can take."""

    def __hash__(self) -> int: ...

    def observed(self, predicted: Array, y: Array) -> Array: ...

    def expected(self, predicted: Array, truth: Any) -> Array: ...

    def least(self, truth: Any) -> Array:
        """The expected loss of the Bayes rule."""


def _pick(values: Array, labels: Array) -> Array:
    """Each row's value for the class that its label names."""
    if values.shape[-1] == 2:
        return np.where(labels, values[..., 1], values[..., 0])
    return np.take_along_axis(values, labels[..., None], -1)[..., 0]


@dataclass(frozen=True)
class ZeroOne:
    """1 for a wrong label, and 0 for the right one."""

    probabilities = False
    ceiling = 1.0

    def observed(self, predicted: Array, y: Array) -> Array:
        return np.asarray(predicted != y, dtype=float)

    def expected(self, predicted: Array, truth: Array) -> Array:
        return 1 - _pick(truth, predicted)

    def least(self, truth: Array) -> Array:
        return 1 - highest(truth)


@dataclass(frozen=True)
class Brier:
    """Half the squared distance to the one-hot label: (p - y)^2 for two classes."""

    probabilities = True
    ceiling = 1.0

    def observed(self, predicted: Array, y: Array) -> Array:
        return np.asarray((1 + (predicted**2).sum(-1)) / 2 - _pick(predicted, y))

    def expected(self, predicted: Array, truth: Array) -> Array:
        return np.asarray((1 + (predicted * (predicted - 2 * truth)).sum(-1)) / 2)

    def least(self, truth: Array) -> Array:
        return self.expected(truth, truth)


@dataclass(frozen=True)
class Log:
    """Minus the natural log of the label's probability, clipped and then renormalised."""

    clip: float = LOG_CLIP
    probabilities = True

    @property
    def ceiling(self) -> float:
        """Renormalising adds less than `clip` for each of up to 100 classes."""
        return log(1 + 1 / self.clip) + 100 * self.clip

    def _costs(self, predicted: Array) -> Array:
        clipped = np.clip(predicted, self.clip, 1 - self.clip)
        return np.asarray(-np.log(clipped / clipped.sum(-1, keepdims=True)))

    def observed(self, predicted: Array, y: Array) -> Array:
        return _pick(self._costs(predicted), y)

    def expected(self, predicted: Array, truth: Array) -> Array:
        return np.asarray((self._costs(predicted) * truth).sum(-1))

    def least(self, truth: Array) -> Array:
        return self.expected(truth, truth)


@dataclass(frozen=True)
class Squared:
    """The square of the error."""

    probabilities = False
    ceiling = inf

    def observed(self, predicted: Array, y: Array) -> Array:
        return np.asarray((predicted - y) ** 2)

    def expected(self, predicted: Array, truth: Conditional) -> Array:
        return np.asarray((predicted - truth.mean) ** 2 + truth.spread**2)

    def least(self, truth: Conditional) -> Array:
        return truth.spread**2


@dataclass(frozen=True)
class Absolute:
    """The size of the error."""

    probabilities = False
    ceiling = inf

    def observed(self, predicted: Array, y: Array) -> Array:
        return np.asarray(np.abs(predicted - y))

    def expected(self, predicted: Array, truth: Conditional) -> Array:
        error = predicted - truth.mean
        noisy = truth.spread != 0
        smoothed = truth.noise.absolute(error / np.where(noisy, truth.spread, 1))
        return np.where(noisy, np.abs(truth.spread) * smoothed, np.abs(error))

    def least(self, truth: Conditional) -> Array:
        return self.expected(truth.mean, truth)


class Own:
    """A user's loss. No closed form may assume anything of its shape."""

    @property
    def survives_relabelling(self) -> bool:
        """Whether it stays the same when the classes are rotated, or the sign of y is flipped."""
        return False

    @property
    def has_bayes_rule(self) -> bool:
        """False if the best prediction cannot be worked out. The least loss then counts as 0."""
        return True


def as_prediction(posterior: Array, probabilities: bool) -> Array:
    """A rule's prediction from its class probabilities, in the form that the loss takes."""
    return posterior if probabilities else decide(posterior)


LOSSES: dict[str, Loss] = {
    "0-1": ZeroOne(),
    "brier": Brier(),
    "log": Log(),
    "squared": Squared(),
    "absolute": Absolute(),
}
LOSSES_OF = {"classification": ("0-1", "brier", "log"), "regression": ("squared", "absolute")}
