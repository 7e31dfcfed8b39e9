"""Fitting a block of replicates with code that takes one sample at a time."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..tasks.arrays import Array
from ..tasks.samples import Samples
from ..workers.randomness import seed_everything
from . import usage
from .entropy import Entropy
from .learner import announce
from .other_rows import TESTED_REPLICATES, Asked, require_rows_alone
from .predictions import as_labels, as_numbers, over_all_classes
from .predictor import Predictor

# Fits (X, y, seed) and returns the function that predicts.
FitOne: TypeAlias = Callable[[Array, Array, int], Callable[[Array], Any]]


class LastCall(NamedTuple):
    """The rows that the latest rule was last asked about, and what it gave."""

    inputs: Array
    answers: Array
    probabilities: Array | None  # If they were worked out on the way to labels.


@dataclass
class _Progress:
    """How often a block has predicted, and the rule that it fitted last."""

    calls: int = 0
    index: int = -1
    predict: Callable[[Array], Any] | None = None
    asked: LastCall | None = None
    entropy: Entropy = field(default_factory=Entropy)


@dataclass(frozen=True)
class OneByOne:
    """Rules that are fitted when asked to predict, so only one is in memory at a time.

    A block of one replicate is fitted once, however often it predicts. A larger block is fitted
    anew for each call, with the same result: a user's code may refit one shared model, so only
    its latest rule can be trusted.
    """

    samples: Samples
    fit: FitOne
    takes_seed: bool = False  # Whether its requests for fresh entropy are to be seeded.
    has_jobs: bool = False  # Whether it sets `n_jobs`.
    validates_once: bool = False  # Whether one check of its settings holds for every fit.
    built_in: bool = False
    _progress: _Progress = field(default_factory=_Progress, init=False, compare=False)

    @property
    def latest(self) -> Callable[[Array], Any] | None:
        """What `fit` returned last, or None if no sample has needed a fit."""
        return self._progress.predict

    @property
    def last_call(self) -> LastCall | None:
        return self._progress.asked

    def predict(self, X: Array) -> Array:
        answers = []
        validating = self.validates_once
        with self.reproducibly(), ExitStack() as stack:
            for index, inputs in enumerate(X):
                announce(self.samples, index, timed=True)
                self.reseed(int(self.samples.seeds[index]))
                with usage.noting_warnings(int(self.samples.replicates[index])):
                    answers.append(self._answer(index, inputs))
                if validating and len(X) > 1 and self._was_fitted(index):
                    sklearn = sys.modules["sklearn"]
                    stack.enter_context(sklearn.config_context(skip_parameter_validation=True))
                    validating = False
        self._progress.calls += 1
        announce(self.samples, 0, timed=False)
        return np.stack(answers)

    @contextmanager
    def reproducibly(self) -> Iterator[None]:
        """Meanwhile, all the randomness of the user's code follows from `reseed`."""
        with ExitStack() as stack:
            if self.takes_seed:
                stack.enter_context(self._progress.entropy.installed())
            if self.has_jobs and "joblib" in sys.modules:
                # Other processes would not draw from the generator that is seeded here.
                stack.enter_context(sys.modules["joblib"].parallel_config(backend="sequential"))
            yield

    def reseed(self, seed: int) -> None:
        seed_everything(seed)
        self._progress.entropy.restart(seed)

    def _was_fitted(self, index: int) -> bool:
        """A sample of one class gets the constant rule without a fit."""
        return not self.samples.classes or bool(np.ptp(self.samples.y[index]))

    def _answer(self, index: int, inputs: Array) -> Array:
        samples = self.samples
        y = samples.y[index]
        if not samples.classes:
            return self._ask(index, y.copy(), inputs, classes=0).astype(float)
        present = np.flatnonzero(np.bincount(y))
        if len(present) == 1:
            given = np.ones((len(inputs), 1))
        else:
            given = self._ask(index, present.searchsorted(y), inputs, len(present))
        if not samples.probabilities:
            return np.asarray(present[as_labels(given, len(present))])
        return over_all_classes(given, present, samples.classes)

    def _ask(self, index: int, y: Array, inputs: Array, classes: int) -> Array:
        """Fit one rule, and return its answers as it gives them."""
        samples = self.samples
        predict = self._fitted(index, y)
        self._progress.asked = None  # Free the last batch first.
        own_inputs = samples.handed_over(inputs)
        with usage.timing("predict", samples.replicates[index : index + 1]):
            given = predict(own_inputs)
        answers = as_numbers(given, len(inputs), classes)
        probabilities = predict.last_probabilities if isinstance(predict, Predictor) else None
        self._progress.asked = LastCall(inputs, answers, probabilities)
        is_tested = not self._progress.calls and samples.replicates[index] in TESTED_REPLICATES
        if self.built_in or not is_tested:
            return answers

        def ask_again(batch: Array) -> Array:
            announce(samples, index, timed=True)  # Our questions do not use up the fit's time.
            return as_numbers(predict(samples.handed_over(batch)), len(batch), classes)

        scale = 1.0 if classes else float(max(samples.y[index].std(), answers.std()))
        require_rows_alone(Asked(ask_again, inputs, answers, scale), discrete=samples.cells > 0)
        return answers

    def _fitted(self, index: int, y: Array) -> Callable[[Array], Any]:
        samples = self.samples
        progress = self._progress
        seed = int(samples.seeds[index])
        if progress.predict is None or progress.index != index:
            progress.predict = None  # Free the last rule first.
            X = samples.handed_over(samples.X[index])
            with usage.timing("fit", samples.replicates[index : index + 1]):
                progress.predict = self.fit(X, y, seed)
            progress.index = index
        if progress.calls:  # A later call draws the same numbers with or without a new fit.
            self.reseed(int(np.random.SeedSequence([seed, progress.calls]).generate_state(1)[0]))
        return progress.predict
