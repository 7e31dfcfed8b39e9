from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from drawing import agree, draw, method
from scipy import stats

from polygon.registry import UNITS
from polygon.tasks.best_linear import best_linear_rule
from polygon.tasks.risk import evaluate_rule, exact_risk

BLOCKWISE = {
    "classification": ["tree", "histogram", "majority", "fisher", "quadratic"],
    "regression": ["ols", "pca", "mean"],
}
OTHER_LOSSES = ["model-a:loss=brier", "random-tree:classes=3,loss=log", "twonorm:dim=3,loss=brier"]


def test_exact_and_quasi_random_risk_agree_on_every_pair_that_has_both():
    compared = set()
    for spec in [*UNITS.all(), *OTHER_LOSSES]:
        for name in BLOCKWISE[UNITS.pick(spec).value.kind]:
            block = draw(spec, 40)
            rule = method(name).fit(block.samples)
            if (exact := exact_risk(block, rule)) is not None:
                shapeless = SimpleNamespace(predict=rule.predict)
                integrated = evaluate_rule(replace(block, points=1024), shapeless).risks[0]
                assert agree(integrated - exact, 0, 1e-9), (spec, name)
                assert np.abs(integrated - exact).max() < 0.15 * exact.max(), (spec, name)
                compared.add((spec, name))
    expected = {("model-b", "tree"), ("gaussians", "fisher"), ("gaussians", "tree")}
    expected |= {("gaussians", "quadratic"), ("gaussians-equal", "quadratic")}
    assert compared >= expected | {("fried", "ols"), ("hyperplane", "pca"), ("piecewise", "ols")}


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("model-b", "quadratic"),
        ("cells", "tree"),
        ("waveform:n=60", "fisher"),
        ("gaussians-equal:classes=4,loss=log", "fisher"),
        ("hyperplane:loss=absolute", "ols"),
        ("heavy-tails:loss=absolute", "pca"),
        ("friedman-3", "ols"),
    ],
)
def test_the_risk_is_the_mean_loss_on_fresh_labelled_rows(spec, name):
    block = draw(spec, 60)
    rule = method(name).fit(block.samples)
    X, y = block.distribution.draw(replace(block.stream, key="fresh"), 4000)
    shown = block.symmetry.show_inputs(X), block.symmetry.show_labels(y, X)
    tested = block.loss.observed(rule.predict(shown[0]), shown[1]).mean(1)
    assert agree(tested - evaluate_rule(block, rule).risks[0], 0)


def best_linear_risk(spec):
    block = draw(spec, 200)
    return evaluate_rule(block, best_linear_rule(block)).risks[0]


def test_the_best_linear_rule_is_the_bayes_rule_on_equal_covariances():
    risk = best_linear_risk("gaussians-equal:separation=2")
    assert risk == pytest.approx(stats.norm.cdf(-1), abs=1e-4)


def test_the_best_linear_rule_on_unequal_covariances_against_a_search_along_the_means():
    cuts = np.linspace(-10, 10, 200_001)
    errors = stats.norm.sf(cuts, -0.25, 1) + stats.norm.cdf(cuts, 0.25, 2)
    risk = best_linear_risk("gaussians-unequal:separation=0.5,ratio=4,dim=3")
    assert risk == pytest.approx(errors.min() / 2, abs=3e-4)


def test_the_best_line_on_model_b_against_a_search_over_lines():
    x = (np.indices((300, 300)).reshape(2, -1).T + 0.5) / 300
    sign, least = np.where((x < 0.5**0.5).all(1), -1, 1), 1.0
    for angle in np.linspace(0, np.pi / 2, 91):
        running = sign[np.argsort(x @ [np.cos(angle), np.sin(angle)])].cumsum()
        least = min(least, 0.5 + running.min() / len(x))
    assert agree(best_linear_risk("model-b:g=0"), least, 2e-3)


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_the_best_linear_rule_is_the_regression_function_where_that_is_linear(loss):
    bayes = {"squared": 0.25, "absolute": 0.5 * (2 / np.pi) ** 0.5}[loss]
    assert best_linear_risk(f"linear-dense:noise=0.5,loss={loss}") == pytest.approx(bayes)
