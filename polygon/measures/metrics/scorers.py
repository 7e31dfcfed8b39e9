"""scikit-learn's scorers as metrics. They are handed the answers that the rule has given."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...methods.fitted import Undefined
from ...tasks.arrays import Array
from .evaluation import Evaluation
from .labelled import drawn_labels, weighted_labels


def scorer_names() -> list[str]:
    from sklearn.metrics import get_scorer_names

    return list(get_scorer_names())


@dataclass(frozen=True)
class Scorer:
    name: str

    def __call__(self, evaluation: Evaluation) -> float:
        from sklearn.metrics import get_scorer

        scorer = get_scorer(self.name)
        estimator = _Answered(evaluation)
        index, y, weights = weighted_labels(evaluation)
        try:
            return float(scorer(estimator, index, y, sample_weight=weights))
        except TypeError as error:
            if "sample_weight" not in str(error):
                raise
        index, y, _ = drawn_labels(evaluation)
        return float(scorer(estimator, index, y))


class _Answered:
    """An estimator whose inputs are the numbers of test rows."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._rows = evaluation.rows
        self.classes_ = np.arange(evaluation.classes)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        kind = "classifier" if len(self.classes_) else "regressor"
        return Tags(estimator_type=kind, target_tags=TargetTags(required=True))

    def predict(self, index: Array) -> Array:
        return np.asarray(self._rows.predicted[index])

    def predict_proba(self, index: Array) -> Array:
        self._require_classes()
        return np.asarray(self._rows.probabilities[index])

    def decision_function(self, index: Array) -> Array:
        self._require_classes()
        scores = self._rows.scores[index]
        return np.asarray(scores[:, 1] if len(self.classes_) == 2 else scores)

    def _require_classes(self) -> None:
        if not len(self.classes_):
            raise Undefined("it is for classification")
