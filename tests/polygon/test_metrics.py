"""The values of metrics, against closed forms and scikit-learn on a large labelled sample."""

from dataclasses import replace

import numpy as np
import pytest
from drawing import agree, draw, method
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import norm
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import LinearSVC

import polygon
from polygon.measures.metrics.definition import pick_metrics
from polygon.measures.metrics.evaluation import Evaluation
from polygon.measures.metrics.measuring import RiskAndMetrics
from polygon.measures.pairs import of_pairs
from polygon.measures.risk import true_risk

CALIBRATION = ["calibration-slope", "calibration-intercept", "calibration-error"]


def measure(unit, learner, names, count=1, first=0):
    block = draw(unit, count, first)
    return RiskAndMetrics(tuple(pick_metrics(names)))(block, method(learner))


def chance(X):
    return expit(-3.5 + 3 * X[:, 0] + 2 * X[:, 1])


def three(X):
    odds = np.exp(np.column_stack([3 * X[:, 0], 4 * X[:, 1] - 1, 1 + 0 * X[:, 0]]))
    return odds / odds.sum(1, keepdims=True)


def line(X):
    return 1 + 2 * X[:, 0] - X[:, 1]


@pytest.fixture(autouse=True)
def units(fresh_start):
    polygon.unit("two", kind="classification", dim=2, n=80, literal=False)(chance)
    polygon.unit("three", kind="classification", dim=2, n=80, classes=3, literal=False)(three)
    polygon.unit("line", kind="regression", dim=2, n=12, noise=0.5, literal=False)(line)


def large_sample(posterior, rows=400_000):
    rng = np.random.default_rng(1)
    X = rng.random((rows, 2))
    p = posterior(X)
    p = np.column_stack([1 - p, p]) if p.ndim == 1 else p
    return X, (rng.random(rows)[:, None] > p.cumsum(1)[:, :-1]).sum(1)


def fitted(estimator, unit):
    samples = draw(unit).samples
    return estimator.fit(samples.X[0], samples.y[0])


def test_two_classes_agree_with_scikit_learn_on_a_large_sample():
    polygon.register("mine", LogisticRegression(C=3))
    model = fitted(LogisticRegression(C=3), "two:literal=true")
    X, y = large_sample(chance)
    p = model.predict_proba(X)[:, 1]
    observed, predicted = calibration_curve(y, p, n_bins=10)
    shares = np.histogram(p, np.linspace(0, 1, 11))[0] / len(p)
    expected = {
        "0-1": sk.zero_one_loss(y, model.predict(X)),
        "brier": sk.brier_score_loss(y, p),
        "log": sk.log_loss(y, p),
        "auc": sk.roc_auc_score(y, p),
        "calibration-error": shares[shares > 0] @ np.abs(observed - predicted),
    }
    for name in ("f1", "recall", "average_precision", "roc_auc", "neg_log_loss", "rand_score"):
        expected[name] = sk.get_scorer(name)(model, X, y)
    found = measure("two:literal=true", "mine", [*expected, *CALIBRATION])
    for name, value in expected.items():
        tolerance = 0.04 if name == "rand_score" else 0.005  # It takes no weights.
        assert found[name][0] == pytest.approx(value, abs=tolerance), name
    slope = LogisticRegression(C=1e9, tol=1e-8).fit(logit(p)[:, None], y).coef_[0, 0]
    assert found["calibration-slope"][0] == pytest.approx(slope, rel=0.02)
    shift = brentq(lambda a: expit(logit(p) + a).mean() - y.mean(), -5, 5)
    assert found["calibration-intercept"][0] == pytest.approx(shift, abs=0.015)


@pytest.mark.parametrize("estimator", [LogisticRegression(), LinearSVC()])
def test_three_classes_agree_with_scikit_learn(estimator):
    polygon.register("mine", estimator)
    model = fitted(estimator, "three:literal=true")
    X, y = large_sample(three)
    scores = getattr(model, "predict_proba", model.decision_function)(X)
    auc = np.mean([sk.roc_auc_score(y == k, scores[:, k]) for k in range(3)])
    found = measure("three:literal=true", "mine", ["auc", "f1_macro", "calibration-intercept"])
    assert found["auc"][0] == pytest.approx(auc, abs=0.003)
    f1 = sk.f1_score(y, model.predict(X), average="macro")
    assert found["f1_macro"][0] == pytest.approx(f1, abs=0.005)
    assert found["note:calibration-intercept"][0] == "it is for two classes"


def test_regression_agrees_with_scikit_learn():
    polygon.register("mine", LinearRegression())
    model = fitted(LinearRegression(), "line:literal=true")
    rng = np.random.default_rng(2)
    X = rng.random((400_000, 2))
    y = line(X) + 0.5 * rng.normal(size=len(X))
    names = ["r2", "neg_median_absolute_error"]
    expected = {name: sk.get_scorer(name)(model, X, y) for name in names}
    expected["squared"] = sk.mean_squared_error(y, model.predict(X))
    expected["absolute"] = sk.mean_absolute_error(y, model.predict(X))
    found = measure("line:literal=true", "mine", expected)
    for name, value in expected.items():
        assert found[name][0] == pytest.approx(value, abs=0.01), name


def test_the_auc_of_two_normal_classes_is_the_closed_form():
    @polygon.simulator("normal", kind="classification", n=500)
    def normal(n, rng):
        y = rng.integers(2, size=n)
        return rng.normal(size=(n, 1)) + y[:, None], y

    assert agree(measure("normal", "fisher", ["auc"], 60)["auc"], norm.cdf(1 / np.sqrt(2)))


@pytest.mark.parametrize(("factor", "shift"), [(0.05, 0), (0.5, 0), (1, -0.7), (6, 0), (-1, 0)])
def test_a_known_distortion_gives_its_slope_and_intercept(factor, shift):
    @polygon.register("distorted", kind="classification")
    def distorted(X, y):
        return lambda new: expit(factor * logit(chance(new)) + shift)

    found = measure("two:literal=true", "distorted", CALIBRATION)
    assert found["calibration-slope"][0] == pytest.approx(1 / factor, rel=1e-6)
    if factor == 1:
        assert found["calibration-intercept"][0] == pytest.approx(-shift, abs=1e-6)


def test_the_calibration_error_of_a_calibrated_rule_is_nearly_free_of_bias():
    @polygon.simulator("labels", kind="classification", n=256)
    def labels(n, rng):
        X = rng.random((n, 1))
        return X, rng.binomial(1, X[:, 0])

    polygon.register("ideal", lambda X, y: lambda new: new[:, 0], kind="classification")
    errors = measure("labels", "ideal", ["calibration-error"], 300)["calibration-error"]
    rows = draw("labels").distribution.test_rows
    centres = np.arange(0.05, 1, 0.1)
    noise = np.sqrt(centres * (1 - centres) / 10 / rows).sum()
    assert agree(errors, 0.25 * noise, slack=0.02 * noise)  # The plain estimate has 0.8 times it.


def test_the_log_metric_clips_as_scikit_learn_does():
    def always_zero(X, y):
        return lambda new: np.zeros(len(new))

    polygon.register("sure", always_zero, kind="classification")
    _, y = large_sample(chance)
    found = measure("two:literal=true,loss=log", "sure", ["log"])
    assert found["log"][0] == pytest.approx(sk.log_loss(y, np.zeros(len(y))), rel=0.01)
    assert found["risk"][0] < found["log"][0] / 4


@pytest.mark.parametrize("unit", ["two", "three"])
@pytest.mark.parametrize("learner", ["fisher", "naive-bayes"])
def test_the_symmetry_changes_no_metric_of_a_method_that_it_does_not_affect(unit, learner):
    @polygon.metric("left")
    def left(X, y, probabilities, weights):
        return weights @ ((X[:, 0] < 0.3) * (y == 1) * probabilities[:, 0])

    names = ["auc", "log", "recall_macro", "variance", "left", *CALIBRATION]
    if unit == "two":
        names.append("precision")
    block = draw(unit, 8)
    measuring = RiskAndMetrics(tuple(pick_metrics(names)))
    shown = measuring(block, method(learner))
    literal = measuring(replace(block, literal=True), method(learner))
    assert block.symmetry.label_shifts.any()
    for name in shown:
        if not name.startswith("note:") and not name.endswith("seconds"):
            np.testing.assert_allclose(shown[name], literal[name], atol=1e-6, err_msg=name)


@pytest.mark.parametrize("unit", ["three", "cells", "line"])
def test_a_metric_with_the_rule_sees_the_rows_as_the_rule_does(unit):
    @polygon.metric("asked")
    def asked(rule, X, y, weights, predicted):
        assert np.allclose(rule.predict(X), predicted)
        return np.average(
            np.abs(predicted - y) if unit == "line" else predicted != y, None, weights
        )

    name, learner = ("absolute", "ridge") if unit == "line" else ("0-1", "knn")
    found = measure(unit, learner, ["asked", name], 6)
    np.testing.assert_allclose(found["asked@"], found[name], atol=0.01 if unit == "line" else 1e-12)


@pytest.mark.parametrize("unit", ["two", "cells"])
def test_a_metric_without_weights_gets_an_ordinary_labelled_sample(unit):
    polygon.metric("wrong")(lambda y, predicted: np.mean(y != predicted))
    found = measure(unit, "histogram", ["wrong"], 100)
    assert agree(found["wrong@"] - found["risk"], 0)


def in_pairs(found, name):
    return of_pairs(name, lambda column: found[column].reshape(-1, 2))


def test_bias_and_variance_of_the_mean_are_the_closed_forms():
    found = measure("line", "mean", ["squared-bias", "variance"], 2000)
    signal = (4 + 1) / 12
    assert agree(in_pairs(found, "squared-bias"), signal)
    assert agree(in_pairs(found, "variance"), (signal + 0.25) / 12)


def test_different_pairs_share_no_numbers_where_points_differ_in_width():
    narrow = Evaluation(draw("line", first=2), None).stream_of_pair.uniforms("pair", 2)
    wide = Evaluation(draw("line", first=0), None).stream_of_pair.uniforms("pair", 5)
    assert not np.intersect1d(narrow, wide).size


def test_bias_and_variance_of_the_class_shares_are_the_closed_forms():
    found = measure("three:loss=brier", "majority", ["squared-bias", "variance"], 2000)
    posterior = three(large_sample(three)[0])
    shares = posterior.mean(0)
    assert agree(in_pairs(found, "squared-bias"), posterior.var(0).sum() / 2, slack=2e-4)
    assert agree(in_pairs(found, "variance"), (shares * (1 - shares)).sum() / 2 / 80)


@pytest.mark.parametrize("learner", ["forest", "tree", "fisher", "histogram", "mlp"])
@pytest.mark.parametrize("unit", ["three", "three:loss=brier"])
def test_metrics_change_no_bit_of_the_risk_nor_of_one_another(unit, learner):
    plain = true_risk(draw(unit, 4), method(learner))
    many = measure(unit, learner, ["variance", "0-1", "log", "auc"], 4)
    alone = measure(unit, learner, ["auc"], 2, first=2)
    assert np.array_equal(plain["risk"], many["risk"])
    assert np.array_equal(many["auc"][2:], alone["auc"])


def test_all_metrics_of_probabilities_take_one_fit_and_one_more_call():
    calls = []

    @polygon.register("counted", kind="classification")
    def counted(X, y):
        calls.append("fit")
        return lambda new: calls.append("predict") or chance(new)

    measure("two", "counted", ["auc", "0-1", "brier", "log", "f1", *CALIBRATION], first=1)
    assert calls == ["fit", "predict", "predict"]


def test_a_class_that_the_sample_lacks_is_never_ranked_and_one_class_gives_a_constant():
    polygon.register("svc", LinearSVC())
    block = draw("three:n=3", 40)
    present = np.array([len(set(y)) for y in block.samples.y])
    for learner in ("svc", "logistic"):
        found = measure("three:n=3", learner, ["auc", "calibration-slope"], 40)
        assert np.isfinite(found["auc"]).all()
        assert found["auc"][present == 1] == pytest.approx(0.5)
        assert (found["auc"][present == 2] <= (1 + 1 + 0.5) / 3).all()
        assert np.isnan(found["calibration-slope"][present == 1]).all()
    assert {1, 2} <= set(present)


def test_labels_alone_have_no_auc_or_probabilities():
    polygon.register("hard", lambda X, y: lambda new: new[:, 0] > 0.5, kind="classification")
    found = measure("two", "hard", ["auc", "brier", "accuracy"])
    assert "labels only" in found["note:auc"][0]
    assert "no probabilities" in found["note:brier"][0]
    assert found["accuracy"][0] == pytest.approx(1 - found["risk"][0], abs=0.02)


def test_separated_classes_have_no_slope():
    polygon.unit("sharp", kind="classification", dim=1)(lambda X: 1.0 * (X[:, 0] > 0.5))
    assert "infinite" in measure("sharp", "logistic", CALIBRATION)["note:calibration-slope"][0]


def test_wide_inputs_are_measured_in_batches_from_one_fit():
    fits = []
    polygon.unit("wide", kind="classification", dim=3000, n=20, literal=True)(chance)

    @polygon.register("ideal", kind="classification")
    def ideal(X, y):
        fits.append(1)
        return chance

    wide = measure("wide", "ideal", ["auc", "calibration-slope"], first=1)
    assert len(fits) == 1
    narrow = measure("two:literal=true", "ideal", ["auc"])
    assert wide["auc"][0] == pytest.approx(narrow["auc"][0], abs=0.01)
    assert wide["calibration-slope"][0] == pytest.approx(1)


@pytest.mark.parametrize(
    ("options", "function", "message"),
    [
        ({"name": "auc"}, lambda y: 0, "built-in"),
        ({"name": "risk"}, lambda y: 0, "cannot be named"),
        ({"name": "m", "better": "bigger"}, lambda y: 0, "better is"),
        ({"name": "m"}, lambda y_true, y_pred: 0, "asks for 'y_true'; choose from: rule, X"),
    ],
)
def test_a_badly_declared_metric_is_refused(options, function, message):
    with pytest.raises(polygon.InputError, match=message):
        polygon.metric(**options)(function)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("library", ["lightgbm", "forest"])
def test_on_a_simulator_the_call_for_the_risk_serves_the_metrics(library, classes, monkeypatch):
    from lightgbm import LGBMClassifier
    from sklearn.ensemble import RandomForestClassifier

    @polygon.simulator("made", kind="classification", n=100)
    def made(n, rng):
        y = rng.integers(classes, size=n)
        return rng.normal(size=(n, 2)) + y[:, None], y

    estimator = LGBMClassifier(n_estimators=5, verbose=-1)
    if library == "forest":
        estimator = RandomForestClassifier(4, random_state=0)  # Its votes often tie.
    polygon.register("mine", estimator)
    block = draw("made", first=1)
    (test,) = block.test_batches("risk")
    y = test.truth[0].argmax(1)
    estimator.fit(block.samples.X[0], block.samples.y[0])
    wrong = np.mean(estimator.predict(test.X[0]) != y)
    log_loss = sk.log_loss(y, estimator.predict_proba(test.X[0]))

    calls = []
    original = type(estimator).predict_proba
    monkeypatch.setattr(
        type(estimator), "predict_proba", lambda *a, **k: calls.append(1) or original(*a, **k)
    )
    found = measure("made", "mine", ["log", "auc", "accuracy"], first=1)
    assert len(calls) == 1
    assert found["risk"][0] == pytest.approx(wrong) == 1 - found["accuracy"][0]
    assert found["log"][0] == pytest.approx(log_loss)


def test_a_simulator_without_truth_has_a_variance_but_no_bias():
    @polygon.simulator("noisy", kind="regression", n=50, points=50)
    def noisy(n, rng):
        return rng.random((n, 1)), rng.normal(size=n)

    found = measure("noisy", "mean", ["squared-bias", "variance", "neg_mean_absolute_error"], 400)
    assert "no truth" in found["note:squared-bias:error"][0]
    assert agree(in_pairs(found, "variance"), 1 / 50)
    assert agree(-found["neg_mean_absolute_error"], np.sqrt(2 / np.pi * (1 + 1 / 50)))


def test_a_users_loss_is_a_metric_with_the_classes_and_signs_of_the_unit():
    polygon.loss("costly", [[0, 1], [5, 0]])
    polygon.loss(
        "square", lambda y, p: (p[:, 1] - y) ** 2, kind="classification", probabilities=True
    )
    polygon.loss("short", lambda y, predicted: np.maximum(y - predicted, 0), kind="regression")
    polygon.register("one", lambda X, y: lambda new: np.full(len(new), y.mean()), kind="regression")

    found = measure("two", "majority", ["costly", "square", "brier"], count=8)
    rate = chance(np.random.default_rng(0).random((400_000, 2))).mean()  # Class 1 is the rarer.
    assert found["costly@"] == pytest.approx(5 * rate, rel=0.01)
    assert found["square@"] == pytest.approx(found["brier"])

    block = draw("line", 8)
    levels = block.samples.y.mean(1) * block.symmetry.label_signs[:, 0]
    rng = np.random.default_rng(0)
    y = line(rng.random((400_000, 2))) + rng.normal(0, 0.5, 400_000)
    expected = [np.maximum(y - level, 0).mean() for level in levels]
    assert measure("line", "one", ["short"], count=8)["short@"] == pytest.approx(expected, abs=0.01)
