"""What an estimator of risk may do with a sample: fit the method on some rows, test on others."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...methods.learner import Keywords, announce
from ...methods.method import Method
from ...tasks.arrays import Array
from ...tasks.losses import Loss
from ...tasks.risk import evaluate_rule
from ...tasks.samples import Draw, Samples
from ...tasks.streams import Stream
from ...workers.randomness import seed_everything

_BATCH_NUMBERS = 1_000_000
_TRUTH_POINTS = 1024
_PAIRINGS = 256


@dataclass
class Trials:
    """A block of samples, for the built-in estimators. It counts the fits of each replicate."""

    samples: Samples
    method: Method
    loss: Loss
    stream: Stream

    def __post_init__(self) -> None:
        self.count, self.n = self.samples.y.shape
        self.fits = np.zeros(self.count)
        self.learner = self.method.learner_for(self.samples.layout)

    def losses(self, train: Array, test: Array) -> Array:
        """Fit on the rows `train` and find the loss on the rows `test`, of every replicate."""
        self.fits += 1
        tested = self.samples.rows(test)
        predicted = self.method.fit(self.samples.rows(train)).predict(tested.X)
        return self.loss.observed(predicted, tested.y)

    def fold_losses(self, fold_of_row: Array, fold: int, order: Array | None = None) -> Array:
        """The losses on one fold, of the rule fitted on the others. `order` shuffles rows first."""
        rows = np.arange(self.n) if order is None else order
        held_out = fold_of_row == fold
        return self.losses(rows.compress(~held_out, -1), rows.compress(held_out, -1))

    def left_out(self, rows: int | None = None) -> Array:
        """The prediction for each of the first `rows` rows by the rule fitted on all the others."""
        samples = self.samples
        predicted, refit = self.learner.leave_one_out(samples)
        if self.learner.has_leave_one_out:
            self.fits += 1

        to_refit = np.argwhere(refit[:, :rows])
        self.fits += np.bincount(to_refit[:, 0], minlength=self.count)
        batch = max(_BATCH_NUMBERS // samples.X[0].size, 1)
        positions = np.arange(self.n - 1)
        for start in range(0, len(to_refit), batch):
            replicate, row = to_refit[start : start + batch].T
            other_rows = positions + (positions >= row[:, None])
            rule = self.method.fit(samples.pick(replicate).rows(other_rows))
            predicted[replicate, row] = rule.predict(samples.X[replicate, row, None])[:, 0]
        return np.asarray(predicted[:, :rows])


@dataclass(frozen=True)
class Trial:
    """One sample, for a user's estimator."""

    X: Array
    y: Array
    rng: np.random.Generator
    _trials: Trials

    def losses(self, train: ArrayLike, test: ArrayLike) -> Array:
        """Fit the method on the rows `train`, and return its loss on each of the rows `test`."""
        rows = np.arange(len(self.y))
        return np.asarray(self._trials.losses(rows[np.asarray(train)], rows[np.asarray(test)])[0])


@dataclass(frozen=True)
class Resampling(Keywords):
    """The measure `function(trials)`. Estimators with equal ones share a series, and its fits."""

    def __call__(self, draw: Draw, method: Method) -> dict[str, Array | float]:
        trials = Trials(draw.samples, method, draw.loss, draw.stream)
        return {**self.function(trials, **self.changes), "fits": trials.fits}


@dataclass(frozen=True)
class OneAtATime(Keywords):
    """The measure of a user's `function(trial)`, which gives a number or an interval."""

    interval: bool = False
    version: str = ""

    def __call__(self, draw: Draw, method: Method) -> dict[str, Array | float]:
        names = ("lower", "upper") if self.interval else ("estimate",)
        rows = []
        for index in range(draw.stream.count):
            sample = draw.samples.pick(slice(index, index + 1))
            trials = Trials(sample, method, draw.loss, draw.stream)
            rng = np.random.default_rng([sample.seeds[0], 1])
            seed_everything(int(rng.integers(2**32)))
            announce(sample, 0, timed=True)
            trial = Trial(sample.X[0].copy(), sample.y[0].copy(), rng, trials)
            given = np.array(self.function(trial, **self.changes), float).ravel()
            if given.shape != (len(names),) or not np.isfinite(given).all():
                raise ValueError(f"the estimator gave {given}; expected finite {', '.join(names)}")
            rows.append([*given, trials.fits[0]])
        return dict(zip((*names, "fits"), np.transpose(rows), strict=True))


def truth(draw: Draw, method: Method) -> dict[str, Any]:
    """The measure of the rule fitted on the whole sample, which every estimate is held against.

    Two independent nets show the variance of the integration, so that it can be subtracted.
    """
    draw = replace(draw, points=max(draw.points, _TRUTH_POINTS))
    samples = draw.samples
    observed = draw.loss.observed
    (one, other), fitted, _ = evaluate_rule(draw, method.fit(samples), nets=2)
    if samples.classes:  # The loss if labels and predictions were paired at random.
        unpaired = sum(
            observed(fitted, np.full_like(samples.y, k)).mean(1) * (samples.y == k).mean(1)
            for k in range(samples.classes)
        )
    else:
        shifts = np.unique(np.arange(_PAIRINGS) * draw.n // _PAIRINGS)
        losses = (observed(fitted, np.roll(samples.y, shift, 1)).mean(1) for shift in shifts)
        unpaired = sum(losses) / len(shifts)
    return {
        "risk": (one + other) / 2,
        "risk_variance": (one - other) ** 2 / 4,
        "empirical_risk": observed(fitted, samples.y).mean(1),
        "no_information": unpaired,
        "dim": draw.distribution.dim,
        "cells": draw.distribution.cells,
        "classes": draw.distribution.classes,
    }
