import numpy as np
import pytest
from drawing import draw, measure, method
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import polygon


def test_an_estimator_predicts_as_it_does_on_its_own():
    estimator = make_pipeline(StandardScaler(), SVC(C=10))
    polygon.register("mine", estimator)
    samples = draw("waveform:n=50", 4).samples
    expected = [estimator.fit(X, y).predict(X) for X, y in zip(samples.X, samples.y, strict=True)]
    assert np.array_equal(method("mine").fit(samples).predict(samples.X), expected)


def test_an_unset_random_state_is_the_replicates_seed_and_a_set_one_is_kept():
    polygon.register("unset", RandomForestClassifier(3))
    polygon.register("set", RandomForestClassifier(3, random_state=7))
    samples = draw("model-b", 3).samples
    for name, seeds in [("unset", samples.seeds), ("set", [7] * 3)]:
        fits = zip(samples.X, samples.y, seeds, strict=True)
        expected = [
            RandomForestClassifier(3, random_state=s).fit(X, y).predict(1 - X) for X, y, s in fits
        ]
        assert np.array_equal(method(name).fit(samples).predict(1 - samples.X), expected)


class Coin(ClassifierMixin, BaseEstimator):
    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.random.default_rng(self.random_state).integers(0, 2, len(X))


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(StandardScaler(), Coin()),
        BaggingClassifier(DecisionTreeClassifier(splitter="random"), 3),
        GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 9]}, cv=KFold(2, shuffle=True)),
    ],
)
def test_nested_randomness_is_fixed_by_the_replicate(estimator):
    polygon.register("mine", estimator)
    whole, last = measure("model-b", "mine", 4)["risk"], measure("model-b", "mine", 1, first=3)
    assert last["risk"][0] == whole[3] and len(set(whole)) > 1


def test_one_class_gets_the_constant_rule_and_absent_classes_are_renumbered():
    seen = []

    @polygon.register("last", kind="classification")
    def last(X, y, rng):
        seen.append(sorted(set(y)))
        return lambda X: np.full(len(X), y.max())

    samples = draw("random-tree:classes=5,n=2", 60).samples
    predicted = method("last").fit(samples).predict(samples.X)
    assert np.array_equal(predicted[:, 0], samples.y.max(1))
    counted = measure("random-tree:classes=5,n=2", "majority", 60)["one_class"].sum()
    assert counted > 0 and seen == [[0, 1]] * (60 - counted)


def test_a_method_cannot_alter_the_sample():
    @polygon.register("vandal", kind="regression")
    def vandal(X, y):
        level, X[:], y[:] = y.mean(), 0, 0
        return lambda X: X.fill(0) or np.full(len(X), level)

    ours, theirs = (measure("friedman-3", name, 3) for name in ("mean", "vandal"))
    assert theirs["risk"] == pytest.approx(ours["risk"])
    assert theirs["empirical_risk"] == pytest.approx(ours["empirical_risk"])
