from dataclasses import replace

import numpy as np
import pytest
from drawing import agree, draw, measure, method
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

import polygon
from polygon.measures.risk_estimators.trial import Trials
from polygon.registry import UNITS

CLASSIFIERS = ["tree", "histogram", "fisher", "quadratic", "majority"]
REGRESSORS = ["ols", "pca", "mean"]


def twin_predictions(spec, name, twin):
    block = draw(spec, 25)
    samples, fresh = block.samples, draw(spec, 25, first=25).samples.X
    ours = method(name).fit(samples).predict(fresh)
    ask = "predict_proba" if samples.probabilities else "predict"
    fits = zip(samples.X, samples.y, fresh, strict=True)
    return ours, np.array([getattr(twin.fit(X, y), ask)(new) for X, y, new in fits])


@pytest.mark.parametrize(
    ("spec", "name", "twin"),
    [
        (
            "gaussians-equal:classes=3,loss=brier",
            "fisher",
            LinearDiscriminantAnalysis(solver="lsqr"),
        ),
        ("imbalance", "fisher", LinearDiscriminantAnalysis(solver="lsqr")),
        ("model-a:loss=brier", "quadratic", QuadraticDiscriminantAnalysis()),
        ("waveform", "quadratic", QuadraticDiscriminantAnalysis()),
        ("waveform:loss=log", "majority", DummyClassifier()),
        ("fried", "mean", DummyRegressor()),
        ("friedman-2", "ols", LinearRegression()),
        ("linear-dense:n=6", "ols", LinearRegression()),
    ],
)
def test_the_same_rule_as_scikit_learn(spec, name, twin):
    ours, theirs = twin_predictions(spec, name, twin)
    assert ours == pytest.approx(theirs, rel=1e-6, abs=1e-7)


@pytest.mark.parametrize("spec", ["model-b:n=300", "random-tree:classes=3,n=300", "cells:n=300"])
def test_the_tree_is_scikit_learns_wherever_no_two_splits_tie(spec):
    """scikit-learn breaks ties at random, so a tie shows as a change with its seed."""
    theirs = [
        twin_predictions(
            spec, "tree:leaves=5", DecisionTreeClassifier(max_leaf_nodes=5, random_state=seed)
        )
        for seed in range(6)
    ]
    ours, first = theirs[0]
    untied = np.all([(other == first).all(1) for _, other in theirs], 0)
    assert untied.sum() >= 20
    assert np.array_equal(ours[untied], first[untied])


def test_pca_against_the_procedure_as_the_paper_words_it():
    samples = draw("low-rank:dim=5", 1).samples
    table = np.column_stack([samples.X[0], samples.y[0]])
    components = np.linalg.svd(table - table.mean(0))[2][:5]
    expected = []
    for row in samples.X[0] - table.mean(0)[:5]:
        y = table.mean(0)[5]
        for component in components:
            amount = row @ component[:5] / (component[:5] @ component[:5])
            row, y = row - amount * component[:5], y + amount * component[5]
        expected.append(y)
    assert method("pca").fit(samples).predict(samples.X)[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("n", "risk", "training"), [(20, 0.322045, 0.146221), (40, 0.266035, 0.180067)]
)
def test_the_histogram_against_exact_sums(n, risk, training):
    known = measure(f"cells:p=0.2,n={n}", "histogram", 40_000)
    assert agree(known["risk"], risk) and agree(known["empirical_risk"], training)


@pytest.mark.parametrize("t", [0.1, 0.5, 0.8])
def test_the_histogram_on_its_worst_family_against_theory(t):
    exact = polygon.theory.extremal(2 * t, n=200, k=50)
    known = measure(f"histogram-worst:t={t}", "histogram", 5000)
    assert agree(known["risk"], exact.risk) and agree(known["empirical_risk"], exact.empirical_risk)


def test_least_squares_against_its_closed_form():
    n, m, variance = 30, 5, 0.25
    known = measure(f"linear-dense:n={n},dim={m},noise=0.5", "ols", 20_000)
    assert agree(known["risk"], variance * (1 + 1 / n + (n + 1) / n * m / (n - m - 2)))


@pytest.mark.parametrize(
    ("spec", "name", "published"),
    [
        ("waveform:noise=1", "tree:leaves=11", 0.28),
        ("waveform:noise=1", "knn:n_neighbors=1", 0.22),
        ("twonorm:signal=1", "tree:leaves=20", 0.221),
    ],
)
def test_published_risks_at_300_rows(spec, name, published):
    """Each published figure is one fit, so it lies within the spread of single fits."""
    risks = measure(f"{spec},points=4096", name, 40)["risk"]
    assert abs(risks.mean() - published) < 3 * risks.std()


@pytest.mark.parametrize("spec", [*UNITS.all(), "waveform:loss=log,n=60", "fried:loss=absolute"])
def test_a_replicate_has_the_same_bits_in_any_block(spec):
    for name in REGRESSORS if UNITS.pick(spec).value.kind == "regression" else CLASSIFIERS:
        whole = measure(spec, name, 7)
        for first, count in [(0, 1), (1, 2), (3, 1), (4, 3)]:
            part = measure(spec, name, count, first=first)
            for column in ("risk", "empirical_risk"):
                assert np.array_equal(part[column], whole[column][first : first + count]), name


@pytest.mark.parametrize("name", CLASSIFIERS + REGRESSORS)
def test_every_degenerate_sample_has_a_rule(name):
    specs = ["fried:n=2", "linear-dense:n=11,noise=0", "hyperplane:dim=1,n=2"]
    if name in CLASSIFIERS:
        specs = ["waveform:n=2,loss=log", "cells:n=3,k=2", "model-a:leg=2,t=0", "twonorm:n=5"]
    for spec in specs:
        with np.errstate(divide="raise", invalid="raise", over="raise"):
            assert np.isfinite(measure(spec, name, 100)["risk"]).all(), spec


def left_out_both_ways(samples, name, block):
    learner = method(name)
    slow = replace(learner, learner=replace(learner.learner, shortcut=None))
    trials = [Trials(samples, chosen, block.loss, block.stream) for chosen in (learner, slow)]
    return *(trial.left_out() for trial in trials), trials[0].fits


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("fried:n=30", "ols"),
        ("fried:n=8", "ols"),
        ("fried:n=30", "pca"),
        ("fried:n=6", "pca"),
        ("cells", "histogram"),
        ("random-tree:classes=3,n=40,loss=brier", "histogram"),
        ("model-b:n=30", "histogram"),
        ("gaussians-equal:classes=3,n=30,loss=brier", "fisher"),
        ("imbalance:minority=0.05,n=20", "fisher"),
        ("gaussians:n=8,loss=brier", "fisher"),
    ],
)
def test_leave_one_out_shortcuts_against_refitting(spec, name):
    block = draw(spec, 30)
    fast, slow, _ = left_out_both_ways(block.samples, name, block)
    assert fast == pytest.approx(slow, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize(
    ("spec", "name"), [("fried", "ols"), ("fried", "pca"), ("twonorm:n=60,loss=brier", "fisher")]
)
def test_a_row_of_leverage_one_is_refitted_and_no_other(spec, name):
    block = draw(spec, 5)
    X = block.samples.X.copy()
    X[:, :, 0] = np.arange(X.shape[1]) == 7
    fast, slow, fits = left_out_both_ways(replace(block.samples, X=X), name, block)
    assert fast == pytest.approx(slow, rel=1e-6, abs=1e-8)
    assert (fits == 2).all()


def awkward_inputs(rng, n=120):
    a, b, c = rng.normal(size=(3, n))
    start, flag = 1.7e9 + 1e7 * a.round(7), 1.0 * (c > 0)
    return {
        "two timestamps": ([start, start + 50 * b], b),
        "copies at far scales": ([1e9 * a, 2e9 * a, 1e-9 * b, 3e-9 * b, c, np.ones(n)], a + b + c),
        "a total and dummies": ([1e12 * a, 1e12 * b, 1e12 * (a + b), flag, 1 - flag], a + flag),
    }


@pytest.mark.parametrize("seed", range(5))
def test_linear_rules_on_redundant_inputs_of_any_size(seed):
    rng = np.random.default_rng(seed)
    for name, (columns, signal) in awkward_inputs(rng).items():
        X, y = np.column_stack(columns)[None], signal + rng.normal(0, 0.1, len(signal))
        samples = replace(draw("fried").samples, X=X, y=y[None])
        assert ((method("ols").fit(samples).predict(X) - y) ** 2).mean() < 0.015, name
        samples = replace(samples, y=(y > 0)[None].astype(int), classes=2)
        assert (method("fisher").fit(samples).predict(X) != samples.y).mean() < 0.15, name
