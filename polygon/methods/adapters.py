"""The door for code that fits one sample at a time: estimators and plain functions."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..tasks.arrays import Array
from ..tasks.rules import Rule
from ..tasks.samples import Samples
from .copying import (
    comes_from,
    constructor_parameters,
    copier,
    copy_with_parts,
    duplicate,
    forget_fit,
)
from .entropy import SEED_NAMES, is_seed_name
from .learner import Keywords, Learner
from .one_by_one import OneByOne
from .predictor import Predictor
from .wants import Wants, wants_of


@dataclass(frozen=True)
class FunctionLearner(Keywords, Learner):
    """`function(X, y, rng)` returns a function of X, or an object that predicts."""

    def fit(self, samples: Samples) -> Rule:
        parameters = inspect.signature(self.function).parameters
        third = _required_third(parameters)

        def fit(X: Array, y: Array, seed: int) -> Any:
            arguments: list[Any] = [X, y]
            named = dict(self.changes)
            if "rng" in parameters:
                named["rng"] = np.random.default_rng(seed)
            if third is not None:
                given = seed if third.name in SEED_NAMES else np.random.default_rng(seed)
                if third.kind is third.KEYWORD_ONLY:
                    named[third.name] = given
                else:
                    arguments.append(given)
            classes = int(y.max()) + 1 if samples.classes else 0
            fitted = self.function(*arguments, **named)
            return Predictor(fitted, classes, samples.probabilities)

        takes_seed = any(map(is_seed_name, self.settings()))
        return OneByOne(samples, fit, takes_seed=takes_seed)


def _required_third(parameters: Mapping[str, inspect.Parameter]) -> inspect.Parameter | None:
    """The parameter that takes the randomness under another name than `rng`, if there is one."""
    if len(parameters) < 3:
        return None
    third = list(parameters.values())[2]
    if third.default is not third.empty or third.kind is third.VAR_KEYWORD:
        return None
    if "rng" in parameters and third.name not in SEED_NAMES:
        return None
    return third


@dataclass(frozen=True)
class EstimatorLearner(Learner):
    """An unfitted object with `fit` and `predict`, copied for every fit.

    `of` builds one, and works out the fields that `OneByOne` explains.
    """

    prototype: Any
    takes_seed: bool
    has_jobs: bool
    validates_once: bool
    takes: Wants

    @classmethod
    def of(cls, estimator: Any) -> "EstimatorLearner":
        """Take a copy, so that what the user does with the original later has no effect."""
        unfitted = duplicate(estimator)
        forget_fit(unfitted)
        prototype, parts = copy_with_parts(unfitted)
        members = [part for part in parts if hasattr(type(part), "fit")]
        for member in members:
            _keep_catboost_from_writing(member)
        return cls(
            prototype,
            takes_seed=any(map(_takes_seed, parts)),
            has_jobs=any(getattr(member, "n_jobs", None) not in (None, 1) for member in members),
            validates_once=bool(members) and all(map(_has_fixed_settings, members)),
            takes=wants_of(parts),
        )

    @property
    def wants(self) -> Wants:
        return self.takes

    def settings(self) -> dict[str, Any]:
        if not hasattr(self.prototype, "get_params"):
            return {}
        settings = dict(self.prototype.get_params())
        # CatBoost reports only the settings that were given.
        owners = {"": self.prototype} | {f"{key}__": value for key, value in settings.items()}
        for prefix, owner in owners.items():
            if comes_from("catboost", owner):
                for name in constructor_parameters(owner):
                    settings.setdefault(prefix + name, None)
        return settings

    def configure(self, changes: Mapping[str, Any]) -> "EstimatorLearner":
        changed = duplicate(self.prototype)
        if not hasattr(changed, "set_params"):
            raise TypeError("its settings cannot be changed, as it has no set_params")
        # A value from a grid is shared with other variants, and `step__C=1` would alter it.
        changed.set_params(**duplicate(dict(changes)))
        if comes_from("sklearn", changed) and hasattr(changed, "_parameter_constraints"):
            changed._validate_params()
        return EstimatorLearner.of(changed)

    @property
    def given(self) -> Any:
        return self.prototype

    @property
    def is_estimator(self) -> bool:
        return True

    @property
    def gives_probabilities(self) -> bool:
        return hasattr(self.prototype, "predict_proba")

    @property
    def binary(self) -> bool:
        if comes_from("catboost", self.prototype):
            weights = self.prototype.get_params().get("class_weights")
            if weights is not None and len(weights) == 2:
                return True
        of_classifier = getattr(tags(self.prototype), "classifier_tags", None)
        return of_classifier is not None and not of_classifier.multi_class

    def fit(self, samples: Samples) -> Rule:
        return OneByOne(
            samples,
            _fitting_copies(self.prototype, samples),
            takes_seed=self.takes_seed,
            has_jobs=self.has_jobs,
            validates_once=self.validates_once,
        )


@dataclass(frozen=True)
class LibraryLearner(Keywords, Learner):
    """`function(n)` builds a built-in estimator for n rows, so its library loads late."""

    @property
    def wants_standardised_inputs(self) -> bool:
        return True

    def fit(self, samples: Samples) -> Rule:
        prototype = self.function(samples.y.shape[1], **self.changes)
        fit = _fitting_copies(prototype, samples)
        return OneByOne(samples, fit, validates_once=True, built_in=True)


def tags(estimator: Any) -> Any:
    """scikit-learn's tags, or None for an estimator that has none or only a mixin's half."""
    try:
        return estimator.__sklearn_tags__()
    except AttributeError:
        return None


def _takes_seed(part: Any) -> bool:
    """Attributes are among the parts as a dictionary, and so are keyword arguments and grids."""
    if isinstance(part, dict):
        return any(map(is_seed_name, part))
    return hasattr(part, "__dict__") and any(map(is_seed_name, constructor_parameters(part)))


def _has_fixed_settings(member: Any) -> bool:
    """Whether scikit-learn's check of settings has the same outcome in every fit.

    A user's code may work out a setting from the sample. A search passes over a candidate that
    fails the check, and without the check it would fit that candidate and might choose it.
    """
    if not comes_from("sklearn", member) or hasattr(member, "error_score"):
        return False
    return not any(map(callable, vars(member).values()))


def _keep_catboost_from_writing(member: Any) -> None:
    """By default every fit, in every process, writes its log to the folder `catboost_info`."""
    if comes_from("catboost", member) and not member.is_fitted():
        chosen = {"allow_writing_files", "train_dir", "save_snapshot"} & member.get_params().keys()
        if not chosen:
            member.set_params(allow_writing_files=False)


def _fitting_copies(prototype: Any, samples: Samples) -> Callable[[Array, Array, int], Any]:
    new_copy = copier(prototype)

    def fit(X: Array, y: Array, seed: int) -> Any:
        classes = int(y.max()) + 1 if samples.classes else 0
        estimator = new_copy()
        estimator.fit(X, y)
        return Predictor(estimator, classes, samples.probabilities)

    return fit
