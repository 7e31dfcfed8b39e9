"""The number of points on which a risk is integrated."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from drawing import draw, method

import polygon
from polygon.engine.packing import Packer
from polygon.engine.versions import unit_digest
from polygon.registry import UNITS
from polygon.tasks.risk import evaluate_rule, exact_risk


@pytest.mark.parametrize(
    ("spec", "points"),
    [
        ("model-b", 512),
        ("model-b:n=10", 256),
        ("model-b:dim=4", 1024),
        ("model-b:n=100000", 8192),
        ("model-b:points=64", 64),
        ("twonorm", 2048),
        ("twonorm:n=100,dim=1000", 256),
        ("fried", 512),
    ],
)
def test_points_follow_n_the_inputs_and_the_kind(spec, points):
    assert draw(spec, 1).points == points


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("model-b:g=0.3", "tree"),
        ("gaussians:separation=2,difference=0.5", "tree"),
        ("gaussians:separation=2,difference=0.5", "fisher"),
        ("fried:noise=2", "ols"),
    ],
)
def test_integration_is_a_small_part_of_the_variance_of_an_exact_risk(spec, name):
    block = draw(spec, 400)
    rule = method(name).fit(block.samples)
    exact = exact_risk(block, rule)
    integrated = evaluate_rule(block, SimpleNamespace(predict=rule.predict)).risks[0]
    assert 0 < (integrated - exact).var() < 0.2 * integrated.var()


def test_other_points_keep_the_version_and_the_samples_but_not_the_stored_replicates():
    polygon.unit("slope", kind="regression", dim=1)(lambda X: X[:, 0])
    usual = UNITS.pick("slope").value
    finer = replace(usual, points=2048)
    assert unit_digest(finer) == unit_digest(usual)
    assert Packer().law(finer).fingerprint != Packer().law(usual).fingerprint
    assert (draw("slope:points=2048", 2).samples.y == draw("slope", 2).samples.y).all()
