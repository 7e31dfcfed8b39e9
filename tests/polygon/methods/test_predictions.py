"""The forms in which a rule may answer, and those that are refused."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from drawing import draw, measure, method
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import polygon
from polygon.methods.predictions import BadPrediction


def chance(X):
    return 1 / (1 + np.exp(3 - 6 * X[:, 0]))


def both(X):
    return np.column_stack([1 - chance(X), chance(X)])


def tensor(values, dtype="float32"):
    torch = pytest.importorskip("torch")
    return torch.tensor(values, dtype=getattr(torch, dtype), requires_grad=True) * 1


def answers(unit, predict, kind="classification"):
    polygon.register("mine", lambda X, y: predict, kind=kind)
    samples = draw(unit, 1).samples
    return samples.X[0], method("mine").fit(samples).predict(samples.X)[0]


ONE_NUMBER = {
    "column": lambda X: chance(X)[:, None],
    "list": lambda X: chance(X).tolist(),
    "list of lists": lambda X: chance(X)[:, None].tolist(),
    "float32": lambda X: chance(X).astype(np.float32),
    "objects": lambda X: chance(X).astype(object),
    "series": lambda X: pd.Series(chance(X), index=np.arange(len(X)) + 7),
    "frame": lambda X: pd.DataFrame({"p": chance(X)}, dtype="Float64"),
    "polars": lambda X: pl.Series(chance(X)),
    "tensor": lambda X: tensor(chance(X)[:, None]),
    "list of tensors": lambda X: list(tensor(chance(X))),
}
PROBABILITIES = ONE_NUMBER | {
    "two columns": both,
    "two of float32": lambda X: both(X).astype(np.float32),
    "two in a tensor": lambda X: tensor(both(X)),
    "two in polars": lambda X: pl.DataFrame(both(X)),
    "named in reverse": lambda X: pd.DataFrame({1: chance(X), 0: 1 - chance(X)}),
}
LABELS = PROBABILITIES | {
    "booleans": lambda X: X[:, 0] > 0.5,
    "column of booleans": lambda X: X[:, :1] > 0.5,
    "nullable booleans": lambda X: pd.Series(X[:, 0] > 0.5, dtype="boolean"),
    "floats": lambda X: (X[:, 0] > 0.5) * 1.0,
    "one-hot": lambda X: both(X) > 0.5,
}


@pytest.mark.parametrize("form", ONE_NUMBER)
def test_forms_of_a_number(form):
    X, predicted = answers("fried", ONE_NUMBER[form], "regression")
    assert predicted == pytest.approx(chance(X), abs=1e-6)


@pytest.mark.parametrize("form", PROBABILITIES)
def test_forms_of_probabilities(form):
    X, predicted = answers("model-b:g=0.2,loss=brier", PROBABILITIES[form])
    assert predicted == pytest.approx(both(X), abs=1e-6)


@pytest.mark.parametrize("form", LABELS)
def test_forms_of_a_label(form):
    X, predicted = answers("model-b:g=0.2", LABELS[form])
    assert np.array_equal(predicted, X[:, 0] > 0.5)


def test_a_single_row_may_be_squeezed():
    polygon.register("mine", lambda X, y: lambda Z: both(Z).squeeze(), kind="classification")
    samples = draw("model-b:g=0.2,loss=brier", 1).samples
    row = samples.X[:, :1]
    assert method("mine").fit(samples).predict(row)[0] == pytest.approx(both(row[0]))


def test_columns_follow_the_estimators_own_order_of_classes():
    class Reversed:
        classes_ = (1, 0)

        def predict_proba(self, X):
            return both(X)[:, ::-1]

    X, predicted = answers("model-b:g=0.2,loss=brier", Reversed())
    assert predicted == pytest.approx(both(X))


def test_predict_may_give_probabilities():
    class Booster:
        predict = staticmethod(chance)

    X, predicted = answers("model-b:g=0.2,loss=log", Booster())
    assert predicted == pytest.approx(both(X))


@pytest.mark.parametrize(
    ("unit", "predict", "message"),
    [
        ("model-b", lambda X: np.zeros(3), "wrong shape"),
        ("model-b", lambda X: 0, "wrong shape"),
        ("model-b", lambda X: both(X).T, "wrong shape"),
        ("model-b", lambda X: [[0], [0, 1]], "do not form an array"),
        ("model-b", lambda X: np.full(len(X), np.nan), "NaN"),
        ("model-b", lambda X: np.ma.masked_less(chance(X), 0.5), "masked"),
        ("model-b", lambda X: np.full(len(X), -1), "unknown label -1"),
        ("model-b", lambda X: X[:, 0] - 0.5, "unknown label"),
        ("model-b", lambda X: ["1"] * len(X), "must be numbers"),
        ("model-b", lambda X: [None] * len(X), "must be numbers"),
        ("model-b", None, "must return a function"),
        ("waveform", chance, "cannot describe 3 classes"),
        ("waveform:loss=brier", chance, "cannot describe 3 classes"),
        ("waveform:loss=brier", lambda X: np.ones(len(X)), "not labels"),
        ("model-b:loss=brier", lambda X: X[:, 0] > 0.5, "not labels"),
        ("model-b:loss=brier", lambda X: 2 * chance(X), r"lie in \[0, 1\]"),
        ("model-b:loss=brier", lambda X: np.ones((len(X), 2)), "sum to 1"),
    ],
)
def test_what_is_no_prediction_is_a_failure(unit, predict, message):
    polygon.register("bad", lambda X, y, rng: predict, kind="classification")
    with pytest.raises(BadPrediction, match=message):
        measure(unit, "bad", 1)


def test_a_returned_object_with_labels_alone_is_told_what_it_lacks():
    polygon.register("svc", lambda X, y: SVC().fit(X, y), kind="classification")
    with pytest.raises(BadPrediction, match="the SVC that the method returned has no predict_pro"):
        measure("model-b:loss=brier", "svc", 1)


def test_a_run_scores_the_chance_of_one_as_it_scores_both_columns():
    def one_column(X, y):
        fitted = LogisticRegression().fit(X, y)
        return lambda new: fitted.predict_proba(new)[:, 1:]

    polygon.register("one", one_column, kind="classification")
    units = ["model-b:g=0.2", "model-b:g=0.2,loss=brier"]
    rows = polygon.run(units, ["one", "logistic"], replicates=4, progress=False).rows
    scores = {(row["unit"], row["method"]): row["score"] for row in rows}
    for unit in units:
        assert scores[unit, "one"] == pytest.approx(scores[unit, "logistic"], abs=1e-12)
