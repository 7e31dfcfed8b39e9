"""A rule that looks at the other rows fails. One that is random, or rounds, does not."""

import numpy as np
import pytest
from drawing import draw, measure, method
from scipy.stats import rankdata, zscore
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale

import polygon
from polygon.methods import one_by_one
from polygon.methods.other_rows import DependsOnOtherRows

SEEDS = range(10)
UNIT = {"classification": "twonorm:signal=1,n=100", "regression": "fried:noise=1"}


def rescaling(model, scale):
    def fit(X, y):
        fitted = model().fit(scale(X), y)
        return lambda new: fitted.predict(scale(new))

    return fit


def above_quantile(level):
    def fit(X, y):
        score = LogisticRegression().fit(X, y).decision_function
        return lambda new: score(new) > np.quantile(score(new), level)

    return fit


def rule(predict):
    return lambda X, y: predict


GUILTY = {
    "standardises": ("classification", rescaling(LogisticRegression, zscore)),
    "standardises numbers": ("regression", rescaling(LinearRegression, zscore)),
    "scales to a range": ("regression", rescaling(LinearRegression, minmax_scale)),
    "median": ("classification", above_quantile(0.5)),
    "top tenth": ("classification", above_quantile(0.9)),
    "ranks": ("regression", rule(lambda new: rankdata(new[:, 0]) / len(new))),
    "batch mean": ("regression", rule(lambda new: np.full(len(new), 10 * new[:, 0].mean()))),
    "sorts": ("regression", rule(lambda new: np.sort(10 * new[:, 0]))),
    "alternates": ("classification", rule(lambda new: np.arange(len(new)) % 2)),
    "first half": ("classification", rule(lambda new: np.arange(len(new)) < len(new) / 2)),
    "parity": ("classification", rule(lambda new: np.full(len(new), len(new) % 2))),
    "counts": ("regression", rule(lambda new: new[:, 0] + np.log(len(new)))),
    "needs many": ("regression", rule(lambda new: new[:, 0] + 0 * new[200, 0])),
}


def flipping(share, seed):
    def fit(X, y, rng):
        def predict(new):
            source = rng if seed is None else np.random.default_rng(seed)
            return source.random(len(new)) < share

        return predict

    return fit


def one_coin_for_each_call(X, y, rng):
    return lambda new: new[:, rng.integers(2)] > 0


def random_on_ties(X, y):
    def predict(new):
        labels = (new[:, 0] > 0).astype(int)
        tied = np.abs(new[:, 0]) < 0.5
        labels[tied] = np.random.RandomState(1).randint(2, size=tied.sum())
        return labels

    return predict


def rounds_by_batch(X, y):
    return lambda new: (1000 + new[:, 0]) * (1 + 1e-6 * (len(new) % 2))


def ties_by_batch(X, y):
    return lambda new: np.round(4 * new[:, 0]) + 1e-9 * (len(new) % 2) > 0


def single_precision(X, y):
    weights = np.linalg.lstsq(X, y)[0].astype(np.float32)
    return lambda new: new.astype(np.float32) @ weights


INNOCENT = {
    "coin": ("classification", flipping(0.5, None)),
    "rare flips": ("classification", flipping(0.02, None)),
    "coin with a fixed seed": ("classification", flipping(0.5, 3)),
    "rare flips with a fixed seed": ("classification", flipping(0.02, 3)),
    "dummy": ("classification", DummyClassifier(strategy="stratified", random_state=0)),
    "one coin for each call": ("classification", one_coin_for_each_call),
    "random on ties": ("classification", random_on_ties),
    "ties by batch": ("classification", ties_by_batch),
    "noise": ("regression", rule(lambda new: np.random.normal(new[:, 0]))),
    "seeded noise": ("regression", rule(lambda new: np.random.default_rng(0).normal(new[:, 0]))),
    "rounds by batch": ("regression", rounds_by_batch),
    "single precision": ("regression", single_precision),
}


@pytest.mark.parametrize("name", GUILTY)
def test_a_dependence_is_caught_in_the_first_replicate(name):
    kind, fit = GUILTY[name]
    polygon.register("mine", fit, kind=kind)
    for seed in SEEDS:
        with pytest.raises(DependsOnOtherRows):
            measure(UNIT[kind], "mine", 1, seed=seed)


@pytest.mark.parametrize("name", INNOCENT)
def test_an_innocent_rule_passes_with_its_results_unchanged(name, monkeypatch):
    kind, fit = INNOCENT[name]
    polygon.register("mine", fit, kind=kind)
    monkeypatch.setattr(one_by_one, "TESTED_REPLICATES", range(100))
    tested = measure(UNIT[kind], "mine", 100)["risk"]
    monkeypatch.setattr(one_by_one, "TESTED_REPLICATES", ())
    assert np.array_equal(tested, measure(UNIT[kind], "mine", 100)["risk"])


@pytest.mark.parametrize(
    "fit",
    [
        KNeighborsClassifier(4, algorithm="brute"),
        rule(lambda new: new[:, 0] % 2 + 1e-9 * (len(new) % 2) > 0),
    ],
)
def test_ties_in_whole_cells_are_no_dependence(fit):
    polygon.register("mine", fit, kind="classification")
    for seed in SEEDS:
        assert np.isfinite(measure("cells", "mine", 1, seed=seed)["risk"]).all()


def test_the_replicates_number_alone_decides_where_it_is_tested():
    calls = []

    def fit(X, y):
        calls.append(0)

        def predict(new):
            calls[-1] += 1
            return new[:, 0]

        return predict

    polygon.register("mine", fit, kind="regression")
    for first, count in [(0, 3), (3, 5), (8, 1), (9, 61)]:
        samples = draw("fried", count, first).samples
        method("mine").fit(samples).predict(samples.X)
    assert calls == [2 if replicate in (0, 8, 64) else 1 for replicate in range(70)]


def test_a_run_reports_it_as_a_failure():
    polygon.register("median", above_quantile(0.5), kind="classification")
    polygon.register("coin", flipping(0.5, 3), kind="classification")
    result = polygon.run("model-b:g=0.2", ["median", "coin"], replicates=4, progress=False)
    failed = {row["method"]: row["status"] == "failed" for row in result.rows}
    assert failed == {"median": True, "coin": False}
    assert "depends on the other rows" in result.failures[0]["message"]
