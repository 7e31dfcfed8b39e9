"""One replicate's fitted rule, as metrics question it once its risk is known."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..tasks.arrays import Array, one_hot
from ..tasks.rules import Rule
from ..tasks.samples import Samples
from ..workers.randomness import seed_everything
from .encoding import Encoded
from .fallback import WithFallback
from .method import Method
from .one_by_one import LastCall, OneByOne
from .predictions import BadPrediction, GivesLabels, as_labels, as_numbers, over_all_classes
from .predictor import Predictor, predicting

_NO_PROBABILITIES = "the method gives no probabilities"
_NO_SCORES = "the method gives labels only, with no probabilities or decision_function"
_RANK_OF_ABSENT = -1e300  # Below any decision value, yet finite, as scikit-learn requires.


class Undefined(Exception):
    """A metric has no value here. The message says why."""


class Answers(ABC):
    """A rule's answers at some rows. Each kind is worked out when it is first asked for."""

    @property
    @abstractmethod
    def predicted(self) -> Array:
        """Labels, or in regression numbers."""

    @property
    @abstractmethod
    def probabilities(self) -> Array:
        """A column for each class."""

    @property
    def scores(self) -> Array:
        """A column for each class, which is higher where that class is more likely."""
        return self.probabilities


class Fitted(ABC):
    """The rule of one replicate."""

    @abstractmethod
    def answers(self, X: Array) -> Answers:
        """Its answers at the rows of X, which has no axis for the replicate."""

    @property
    @abstractmethod
    def rule(self) -> Any:
        """The fitted estimator, or whatever the method's function returned."""

    def inputs(self, X: Array) -> Any:
        """A copy of X in the form that `rule` takes."""
        return X.copy()

    def class_order(self, classes: int) -> Array:
        """The classes in the order of the numbers that `rule` gives them."""
        return np.arange(classes)

    @contextmanager
    def seeded(self, seed: int) -> Iterator[None]:
        """Meanwhile, the rule's randomness follows from the seed."""
        seed_everything(seed)
        yield


def fitted_of(rule: Rule, method: Method, samples: Samples) -> Fitted:
    """The rule of a block of one replicate, which has already predicted."""
    if isinstance(rule, WithFallback):
        assert rule.latest and method.fallback
        return fitted_of(rule.latest, method.fallback if rule.replaced else method, samples)
    if isinstance(rule, OneByOne):
        return _OfOneByOne(rule, method.gives_probabilities)
    if isinstance(rule, Encoded) and isinstance(rule.rule, OneByOne):
        return _OfOneByOne(rule.rule, method.gives_probabilities, rule.encode)
    return _OfBlock(rule, method, samples)


@dataclass(frozen=True)
class _OfBlock(Fitted):
    """A built-in rule gives one kind of answer. The same sample gives its twin for the other."""

    block_rule: Rule
    method: Method
    samples: Samples

    @property
    def rule(self) -> Rule:
        return self.block_rule

    def answers(self, X: Array) -> Answers:
        return _BlockAnswers(self, X[None])

    def giving(self, probabilities: bool) -> Rule:
        return self.block_rule if probabilities == self.samples.probabilities else self._twin

    @cached_property
    def _twin(self) -> Rule:
        return self.method.fit(replace(self.samples, probabilities=not self.samples.probabilities))


@dataclass(frozen=True)
class _BlockAnswers(Answers):
    fitted: _OfBlock
    X: Array

    @cached_property
    def predicted(self) -> Array:
        return np.asarray(self.fitted.giving(probabilities=False).predict(self.X)[0])

    @cached_property
    def probabilities(self) -> Array:
        return np.asarray(self.fitted.giving(probabilities=True).predict(self.X)[0])


@dataclass(frozen=True)
class _OfOneByOne(Fitted):
    block: OneByOne
    gives_probabilities: bool
    encode: Callable[[Array], Array] | None = None

    def inputs(self, X: Array) -> Any:
        return self.block.samples.handed_over(self.encoded(X))

    def class_order(self, classes: int) -> Array:
        present = np.unique(self.block.samples.y[0])
        return np.concatenate([present, np.setdiff1d(np.arange(classes), present)])

    def encoded(self, X: Array) -> Array:
        return np.asarray(self.encode(X[None])[0]) if self.encode else X

    @property
    def rule(self) -> Any:
        latest = self.block.latest
        if latest is None:
            raise Undefined("the sample has one class, so nothing was fitted")
        return latest.fitted if isinstance(latest, Predictor) else latest

    def answers(self, X: Array) -> Answers:
        samples = self.block.samples
        present = np.unique(samples.y[0]) if samples.classes else np.zeros(0, np.intp)
        if len(present) == 1:
            labels = np.full(len(X), present[0])
            return _ConstantAnswers(labels, samples.classes, self.gives_probabilities)
        return _UsersAnswers(self, X, present, samples.classes)

    @contextmanager
    def seeded(self, seed: int) -> Iterator[None]:
        with self.block.reproducibly():
            self.block.reseed(seed)
            yield


@dataclass(frozen=True)
class _ConstantAnswers(Answers):
    """Those of a sample with one class."""

    labels: Array
    classes: int
    gives_probabilities: bool

    @property
    def predicted(self) -> Array:
        return self.labels

    @property
    def probabilities(self) -> Array:
        if not self.gives_probabilities:
            raise Undefined(_NO_PROBABILITIES)
        return self.scores

    @property
    def scores(self) -> Array:
        return one_hot(self.labels, self.classes).astype(float)


@dataclass(frozen=True)
class _UsersAnswers(Answers):
    """The rule numbers the classes that are `present` in its sample from 0."""

    fitted: _OfOneByOne
    X: Array
    present: Array
    classes: int
    _given: dict[int, tuple[Any, Array]] = field(default_factory=dict)

    @cached_property
    def predicted(self) -> Array:
        given = self._answers(probabilities=False)
        if not self.classes:
            return given.astype(float)
        return np.asarray(self.present[as_labels(given, len(self.present))])

    @cached_property
    def probabilities(self) -> Array:
        if not self.fitted.gives_probabilities:
            raise Undefined(_NO_PROBABILITIES)
        try:
            given = self._answers(probabilities=True)
            return over_all_classes(given, self.present, self.classes)
        except GivesLabels:
            raise Undefined(_NO_PROBABILITIES) from None

    @cached_property
    def scores(self) -> Array:
        rule = self.fitted.rule
        if hasattr(rule, "decision_function") and not hasattr(rule, "predict_proba"):
            return self._decisions(rule)
        try:
            return self.probabilities
        except Undefined:
            raise Undefined(_NO_SCORES) from None

    def _decisions(self, rule: Any) -> Array:
        count = len(self.present)
        if count > 2 and getattr(rule, "decision_function_shape", "") == "ovo":
            raise Undefined("its decision_function is for pairs of classes, not for each class")
        given = self._ask(rule.decision_function).astype(float)
        if given.ndim == 1:
            if count > 2:
                raise BadPrediction(f"decision_function gives one column for {count} classes")
            given = np.column_stack([-given, given])
        full = np.full((len(given), self.classes), _RANK_OF_ABSENT)
        full[:, self.present] = given
        return full

    def _answers(self, probabilities: bool) -> Array:
        rule = self.fitted.rule
        predict = predicting(rule, len(self.present), probabilities)
        if known := self._known:
            is_plain_function = predict is rule
            if is_plain_function or probabilities == self.fitted.block.samples.probabilities:
                return known.answers[-len(self.X) :]
            if known.probabilities is not None:
                return known.probabilities[-len(self.X) :]
        return self._ask(predict)

    @cached_property
    def _known(self) -> LastCall | None:
        """The call made for the risk, if it ended with these rows, as on a simulator it does."""
        last = self.fitted.block.last_call
        if last is None or len(last.inputs) < len(self.X):
            return None
        tail = last.inputs[-len(self.X) :]
        asked = self.fitted.encoded(self.X)
        if np.array_equal(tail, asked):  # Far quicker than the comparison that allows for gaps.
            return last
        return last if np.array_equal(tail, asked, equal_nan=True) else None

    def _ask(self, predict: Callable[[Array], Any]) -> Array:
        """A plain function serves for labels and probabilities alike, and is called once."""
        if id(predict) not in self._given:
            given = as_numbers(predict(self.fitted.inputs(self.X)), len(self.X), len(self.present))
            self._given[id(predict)] = predict, given  # So that no other takes its id.
        return self._given[id(predict)][1]
