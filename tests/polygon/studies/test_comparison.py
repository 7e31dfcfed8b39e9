import numpy as np
import pytest

import polygon
from polygon.theory import histogram

pytestmark = pytest.mark.slow

P = np.linspace(0, 0.5, 501)


def test_the_histogram_against_a_coin_by_exact_sums():
    @polygon.register("coin", kind="classification")
    def coin(X, y, rng):
        return lambda X: rng.integers(0, 2, len(X))

    risks = np.array([histogram([0.1] * 10, p, n=20).risk for p in P])
    expected = [(0.5 - risks).max(), 0, 0.5 - (risks - P).max()]
    covered = []
    for seed in range(5):
        rows = polygon.compare("coin", "histogram", "cells", precision=0.01, seed=seed).rows
        covered.append([r["lower"] <= v <= r["upper"] for r, v in zip(rows, expected, strict=True)])
        assert all(row["upper"] - row["lower"] <= 0.02 for row in rows)
        assert [row["finding"] for row in rows] == [
            "coin loses to histogram",
            "none found on which histogram loses to coin",
            "histogram has the better score",
        ]
    assert np.sum(covered, 0).min() >= 4  # A 95% interval misses now and then.


def test_pairing_tells_a_variant_from_its_baseline_where_the_leaderboard_cannot():
    board = polygon.run("model-b", ["tree:leaves=8", "tree:leaves=7"])
    assert [row["rank"] for row in board] == [1, 1]
    difference = polygon.compare("tree:leaves=8", "tree:leaves=7", "model-b", precision=0.002)[2]
    assert difference["lower"] > 0 and difference["status"] == "ok"


def test_a_method_is_not_told_from_itself():
    rows = polygon.compare("tree", "tree:leaves=8", "model-b", precision=0.02).rows
    assert all(row["lower"] < 0 < row["upper"] for row in rows)
    assert rows[0]["estimate"] == pytest.approx(0)


def test_the_difference_keeps_to_the_budget_where_the_worst_cases_differ():
    unit = "gaussians:separation=1"
    rows = polygon.compare("fisher", "quadratic", unit, precision=0.001, budget=5000).rows
    assert all(row["replicates"] <= 5000 for row in rows)


def register_flipping(name, share):
    """On `flat`, predicting class 1 on a share of x adds 0.6 of that share to the risk."""

    @polygon.register(name, kind="classification")
    def flipping(X, y, rng):
        edge = share(rng)
        usual = np.bincount(y).argmax()
        return lambda new: np.where(new[:, 0] < edge, 1 - usual, usual)


def register_flat(points):
    @polygon.unit("flat", kind="classification", dim=1, space={"copy": list(range(points))})
    def flat(X, copy):
        return np.full(len(X), 0.2)


def test_a_method_that_is_slightly_worse_in_every_sample_is_found_to_lose():
    register_flat(3)
    register_flipping("worse", lambda rng: rng.uniform(0.008, 0.016))
    register_flipping("better", lambda rng: 0)
    comparison = polygon.compare("worse", "better", "flat:points=1024", replicates=100)
    assert [row["finding"] for row in comparison] == [
        "worse loses to better, by Monte Carlo SE",
        "none found on which better loses to worse",
        "better has the better score, by Monte Carlo SE",
    ]
    assert comparison[0]["lower"] < 0  # The supremum's own bound is still the guarded one.
    paired = comparison[0]["paired"]
    assert (paired["lost"], paired["replicates"]) == (100, 100)
    assert paired["mean"] == pytest.approx(0.012 * 0.6, abs=5 * paired["se"])
    assert "too rare to have been seen" in repr(comparison)


def test_the_number_of_distributions_looked_at_is_allowed_for():
    register_flat(100)
    register_flipping("one", lambda rng: rng.uniform(0, 0.1))
    register_flipping("other", lambda rng: 0.1 - rng.uniform(0, 0.1))
    findings = [
        row["finding"]
        for seed in range(3)
        for row in polygon.compare("one", "other", "flat", replicates=12, seed=seed).rows[:2]
    ]
    # With no allowance, each of the six would be a false finding 92% of the time.
    assert sum("none found" not in finding for finding in findings) <= 1


def test_curves_find_a_crossing_that_the_scores_intervals_hide():
    unit = "gaussians-unequal:separation=2"
    polygon.run(unit, ["fisher", "quadratic"], sizes=[100, 900], replicates=40)
    fisher, quadratic = polygon.curves()
    assert fisher["lower"][1] < quadratic["upper"][1] and not fisher["crossings"]
    (crossing,) = quadratic["crossings"]
    assert (crossing["after"], crossing["before"], crossing["guarded"]) == (100, 900, False)
    assert "Monte Carlo SE" in polygon.curves().format()
