"""The contract that every registered unit keeps, and the published values of some."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from drawing import agree, draw, measure, method
from scipy import integrate, stats
from sklearn import datasets

from polygon.registry import METHODS, UNITS
from polygon.tasks.arrays import decide
from polygon.tasks.losses import LOSSES_OF
from polygon.tasks.risk import bayes_risk, evaluate_rule, worst_risk
from polygon.tasks.space import grid

SPECS = [*UNITS.all(), "random-tree:classes=4", "gaussians-equal:classes=3", "spheres:classes=3"]
every_unit = pytest.mark.parametrize("spec", SPECS)


def some_points(spec):
    points = grid(UNITS.pick(spec).value.space)
    return [points[0], points[len(points) // 2], points[-1]]


def rows(block, n=40_000):
    X, y = block.distribution.draw(block.stream, n)
    return X, y, block.distribution.truth(X)


@every_unit
def test_labels_agree_with_the_stated_law_of_y(spec):
    for point in some_points(spec):
        block = draw(spec, point=point)
        _, y, truth = rows(block)
        if not block.distribution.classes:
            assert agree((y - truth.mean)[0], 0)
            assert agree(((y - truth.mean) ** 2 - truth.spread**2)[0], 0)
        for k in range(block.distribution.classes):
            for part in np.array_split(truth[0, :, k].argsort(), 4):
                p = truth[0, part, k]
                assert abs((y[0, part] == k).sum() - p.sum()) <= 4.5 * (p @ (1 - p)) ** 0.5 + 2


@every_unit
def test_the_bayes_rule_attains_the_bayes_risk(spec):
    for loss in LOSSES_OF[UNITS.pick(spec).value.kind]:
        for point in some_points(spec):
            block = draw(f"{spec}{',' if ':' in spec else ':'}loss={loss}", point=point)
            _, y, truth = rows(block)
            best = {"0-1": decide, "brier": np.array, "log": np.array}.get(loss, lambda t: t.mean)
            observed = block.loss.observed(best(truth), y)[0]
            assert agree(observed, bayes_risk(block.distribution, block.loss), 1e-4), (loss, point)


@every_unit
def test_no_method_goes_below_the_bayes_risk(spec):
    """An integrated risk is the Bayes risk plus an excess that cannot be negative.

    So each rule is also scored on fresh labelled rows, which owe nothing to that integral.
    """
    kind = UNITS.pick(spec).value.kind
    block = draw(spec, 2)
    bayes = bayes_risk(block.distribution, block.loss)
    X, y = block.distribution.draw(replace(block.stream, key="fresh"), 10_000)
    inputs = block.symmetry.show_inputs(X)
    labels = block.symmetry.show_labels(y, X)
    names = [name for name, built_in in METHODS.all().items() if built_in.kind == kind]
    for name in names:
        rule = method(name).fit(block.samples)
        risks = evaluate_rule(block, rule).risks[0]
        assert (risks >= bayes - 1e-12).all(), name
        assert (risks <= worst_risk(block.distribution, block.loss) + 0.05).all(), name
        losses = block.loss.observed(rule.predict(inputs), labels)
        assert (losses.mean(1) >= bayes - 4.5 * stats.sem(losses, axis=1) - 1e-12).all(), name


@every_unit
def test_no_rule_that_ignores_its_sample_scores_near_zero(spec):
    """The best chance of such a rule is to be the Bayes rule of the literal form."""
    unit, excesses = UNITS.pick(spec).value, []
    for point in some_points(spec):
        block = draw(spec, 200, point=point)

        def predict(X, truth=block.distribution.truth, classes=block.distribution.classes):
            return decide(truth(X)) if classes else truth(X).mean

        literal = evaluate_rule(
            replace(block, literal=True), SimpleNamespace(predict=predict)
        ).risks[0]
        assert literal == pytest.approx(bayes_risk(block.distribution, block.loss))
        excesses.append(
            (evaluate_rule(block, SimpleNamespace(predict=predict)).risks[0] - literal).mean()
        )
    assert max(excesses) > 0.1 * unit.loss_scale


@pytest.mark.parametrize(("spec", "name"), [("model-a", "quadratic"), ("fried", "pca")])
def test_symmetry_leaves_the_risk_of_an_even_handed_method_as_it_is(spec, name):
    shown, literal = (measure(f"{spec}:literal={flag}", name, 2000) for flag in (False, True))
    assert agree(shown["risk"] - literal["risk"], 0, 1e-9)


@pytest.mark.parametrize(
    ("spec", "published", "tolerance"),
    [
        ("twonorm:signal=1", 0.022750, 1e-6),
        ("ringnorm:sd=2,shift=2", 0.012397, 1e-6),
        ("ringnorm:sd=2", 0.014965, 1e-6),
        ("threenorm:signal=1", 0.104633, 1e-4),  # These two are integrated.
        ("waveform:noise=1", 0.132, 2e-3),
        ("model-b:g=0.2,dim=3", 0.2, 1e-12),
        ("model-a:leg=1,t=0.5", 0.83 * 0.25, 1e-12),
        ("model-a:leg=2,t=0.3", 0.15, 1e-12),
        ("hyperplane:spread=0.1,dim=5", 0.01 / 3 * (5 / 12 + 25 / 4), 1e-12),
    ],
)
def test_published_bayes_risks(spec, published, tolerance):
    block = draw(spec)
    assert bayes_risk(block.distribution, block.loss) == pytest.approx(published, abs=tolerance)


@pytest.mark.parametrize(
    ("name", "point"),
    [
        ("fried", {"noise": 1}),
        ("friedman-2", {"noise": 125}),
        ("friedman-3", {"noise": 0.1}),
        ("twonorm", {"signal": 1}),
        ("threenorm", {"signal": 1}),
        ("ringnorm", {"sd": 2}),
        ("waveform", {"noise": 1}),
        ("spheres", {"noise": 0}),
        ("hyperplane", {"spread": 0.01}),
    ],
)
def test_the_published_form_is_a_point_of_the_grid(name, point):
    assert point in grid(UNITS.pick(name).value.space)


@pytest.mark.parametrize("name", ["fried", "friedman-2", "friedman-3"])
def test_friedman_against_scikit_learn(name):
    X, y = getattr(datasets, f"make_friedman{name[9:] or 1}")(4000, random_state=0)
    block = draw(name)
    assert block.distribution.mean(X) == pytest.approx(y)
    ours = rows(block, 4000)[0][0]
    assert stats.ks_2samp(ours, X).pvalue.min() > 1e-4


def test_the_waveform_posterior_against_quadrature():
    block = draw("waveform:noise=1")
    law, (X, _, truth) = block.distribution, rows(block, 5)
    for x, posterior in zip(X[0], truth[0], strict=True):
        densities = [
            integrate.quad(
                lambda u, a=x - a, d=d: np.exp(-((a - u * d) ** 2).sum() / 2), 0, 1, epsabs=0
            )[0]
            for a, d in zip(law.start, law.step, strict=True)
        ]
        assert posterior == pytest.approx(np.divide(densities, sum(densities)), abs=1e-7)


def test_gaussian_inputs_have_the_density_that_the_posterior_assumes():
    """Labels are drawn from the posterior, so each class must come out as its own Gaussian."""
    X, y, _ = rows(draw("gaussians-unequal:separation=2,ratio=3,dim=4"), 100_000)
    for k, variance in enumerate([1, 3]):
        own = X[0, y[0] == k]
        assert own.mean(0) == pytest.approx(k - 0.5, abs=0.04)
        assert np.cov(own.T) == pytest.approx(variance * np.eye(4), abs=0.08)


def test_every_unit_says_what_it_exposes_and_every_home_is_a_unit():
    assert all(unit.exposes.endswith(".") for unit in UNITS.all().values())
    assert {home for method in METHODS.all().values() for home in method.home} <= set(UNITS.all())
