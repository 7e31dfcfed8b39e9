"""Asking the object that a fit returned for labels, numbers or probabilities."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..tasks.arrays import Array
from .predictions import BadPrediction, GivesLabels, as_numbers, in_class_order

# The `predict` of these classes takes the most probable class of their `predict_proba`.
_DECIDE_BY_PROBABILITY = (
    "lightgbm.sklearn.LGBMClassifier",
    "sklearn.ensemble._forest.ExtraTreesClassifier",
    "sklearn.ensemble._forest.RandomForestClassifier",
)


class Predictor:
    """The function of X that a loss needs, with the `fitted` object behind it.

    If labels come by way of probabilities, it keeps the last of those, to spare metrics a call.
    """

    def __init__(self, fitted: Any, classes: int, probabilities: bool) -> None:
        self.fitted = fitted
        self.last_probabilities: Array | None = None
        self._decides = not probabilities and _decides_by_probability(fitted, classes)
        self._predict = predicting(fitted, classes, probabilities)

    def __call__(self, X: Array) -> Any:
        if not self._decides:
            return self._predict(X)
        self.last_probabilities = self.fitted.predict_proba(X)
        return self.last_probabilities.argmax(1)


def _decides_by_probability(fitted: Any, classes: int) -> bool:
    """A subclass, a patched instance or an objective of the user's may decide otherwise."""
    kind = type(fitted)
    if f"{kind.__module__}.{kind.__name__}" not in _DECIDE_BY_PROBABILITY:
        return False
    if "predict" in vars(fitted) or callable(getattr(fitted, "objective", None)):
        return False
    return np.array_equal(getattr(fitted, "classes_", ()), np.arange(classes))


def predicting(fitted: Any, classes: int, probabilities: bool) -> Any:
    """The function of X with which a fitted rule answers."""
    predicts = hasattr(fitted, "predict")
    if classes and (probabilities or not predicts) and hasattr(fitted, "predict_proba"):
        names = getattr(fitted, "classes_", None)
        return lambda X: in_class_order(fitted.predict_proba(X), names, classes)
    if predicts and probabilities:
        return _probabilities_from_predict(fitted, classes)
    if predicts:
        return fitted.predict
    if not callable(fitted):
        raise BadPrediction(f"a method must return a function of X, not {type(fitted).__name__}")
    return fitted


def _probabilities_from_predict(fitted: Any, classes: int) -> Callable[[Array], Array]:
    """Some libraries give probabilities from `predict`, but most give labels."""
    confirmed = False

    def predict(X: Array) -> Array:
        nonlocal confirmed
        given = as_numbers(fitted.predict(X), len(X), classes)
        confirmed = confirmed or given.ndim == 2 or bool((given % 1).any())
        if not confirmed:
            raise GivesLabels(
                f"this loss needs probabilities, but the {type(fitted).__name__} that the method "
                "returned has no predict_proba, and its predict gives labels"
            )
        return given

    return predict
