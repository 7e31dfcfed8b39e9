"""Far more inputs than rows, and the applied units, against closed forms and plain algebra."""

from types import SimpleNamespace

import numpy as np
import pytest
from drawing import agree, draw, measure, method
from scipy import special, stats
from sklearn.linear_model import LinearRegression, LogisticRegression

import polygon
from polygon.methods import _algebra
from polygon.tasks import Classification
from polygon.tasks.errors import UnitError
from polygon.tasks.risk import evaluate_rule

pytestmark = pytest.mark.slow


class Genes(Classification):
    def __init__(self, inputs=20_000):
        self.dim = inputs

    def inputs(self, u):
        return special.ndtri(u)

    def posterior(self, X):
        return special.expit(2 * X[:, -5:].sum(1) / np.sqrt(5))


def expression(n, rng, p=20_000):
    X = rng.standard_normal((n, p))
    return X, X[:, 0] + rng.normal(size=n) > 0


def test_a_hundred_rows_by_twenty_thousand_inputs_fit_in_a_gigabyte():
    polygon.unit("genes", kind="classification")(Genes)
    polygon.simulator("expression", kind="classification")(expression)
    rows = polygon.run(
        ["genes", "expression"], ["naive-bayes", "fisher", "tree"], replicates=2, memory="1GB"
    )
    assert [row["status"] for row in rows] == ["ok"] * 6


def test_memory_that_the_unit_takes_is_not_blamed_on_a_method():
    polygon.unit("genes", kind="classification", n=1000)(Genes)
    with pytest.raises(polygon.InputError, match="before any method was fitted"):
        polygon.run("genes", "majority", replicates=2, memory="400MB")


def test_what_is_past_the_limits_is_refused():
    polygon.unit("genes", kind="classification")(Genes)
    polygon.simulator("expression", kind="classification", n=2)(expression)
    with pytest.raises(UnitError, match="limit is 100,000"):
        draw("genes:inputs=1000000")
    with pytest.raises(UnitError, match=r"n \* dim may be at most"):
        draw("genes:n=5000")
    with pytest.raises(UnitError, match=r"points \* dim may be at most"):
        draw("expression:points=5000")


def test_risks_in_batches_against_quadrature():
    polygon.unit("genes", kind="classification", n=2, points=4096)(Genes)
    first_half = SimpleNamespace(predict=lambda X: (X[..., -1] > 0).astype(int))
    assert len(list(draw("genes:inputs=600").test_batches("any"))) == 2
    found = evaluate_rule(draw("genes:inputs=600", 8), first_half)
    bayes = stats.norm.expect(lambda z: special.expit(-2 * abs(z)))
    # Given the log odds 2z, the last input has their sign with probability Phi(|z| / 2).
    wrong = stats.norm.expect(lambda z: np.tanh(abs(z)) * stats.norm.cdf(-abs(z) / 2))
    assert agree(found.bayes, bayes) and agree(found.risks[0] - found.bayes, wrong)


def test_wide_least_squares_is_the_solution_of_least_norm():
    samples = draw("linear-sparse:dim=3000,n=30").samples
    expected = LinearRegression().fit(samples.X[0], samples.y[0]).coef_
    assert method("ols").fit(samples).weights[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("unit", "name"),
    [
        ("sparse-signal:loss=brier,", "fisher"),
        ("sparse-signal:loss=brier,", "quadratic"),
        ("linear-dense:", "ols"),
        ("linear-dense:", "pca:components=3"),
        ("linear-dense:", "pca"),
    ],
)
def test_wide_fits_agree_with_those_from_the_scatter_matrix(unit, name, monkeypatch):
    block = draw(f"{unit}dim=220,n=20", 2)
    X = next(block.test_batches("any")).X
    wide = method(name).fit(block.samples).predict(X)
    monkeypatch.setattr(_algebra, "NARROW", 1000)
    assert wide == pytest.approx(method(name).fit(block.samples).predict(X), abs=1e-5)


def test_the_logistic_model_has_its_event_rate_correlations_and_coefficients():
    block = draw("logistic-model", point={"rate": 0.1, "ratio": 0.08})
    X, y = (values[0] for values in block.distribution.draw(block.stream, 100_000))
    lags = np.abs(np.subtract.outer(range(8), range(8)))
    assert agree(y, 0.1) and np.cov(X.T) == pytest.approx(0.5**lags, abs=0.02)
    each = 2 / np.sqrt((0.5 ** lags[:5, :5]).sum())
    fitted = LogisticRegression(C=1e6).fit(X, y).coef_[0]
    assert fitted == pytest.approx([each] * 5 + [0] * 3, abs=0.07)


def test_the_risk_under_shift_against_rows_drawn_by_hand():
    spec = "covariate-shift:literal=true"
    block = draw(spec, 20, point={"shift": 2.0})
    assert agree(block.samples.X[..., 0].ravel(), 0)
    rng = np.random.default_rng(0)
    first = rng.normal(2, 1, (20, 5000))
    gap = rng.normal(size=first.shape)
    y = rng.random(first.shape) < special.expit(4 * gap)
    predicted = (
        method("fisher").fit(block.samples).predict(np.stack([first, np.sin(first) + gap], 2))
    )
    risks = measure(spec, "fisher", 20, point={"shift": 2.0})["risk"]
    assert agree(risks - (predicted != y).mean(1), 0)
