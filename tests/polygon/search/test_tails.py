"""A mean that does not exist is not scored, and an ordinary one is."""

from math import inf

import numpy as np
import pytest
from scipy import stats

import polygon
from benchmarks.searching import search
from benchmarks.tails import LAWS, share_cleared
from polygon.search.tails import Tail


@pytest.mark.parametrize("count", [2, 4, 10, 20, 50, 200, 1000])
@pytest.mark.parametrize("law", ["ols, n = 11", "ols, n = 12", "Pareto, index 1"])
def test_a_law_with_no_mean_is_seldom_cleared(law, count):
    assert share_cleared(LAWS[law], count, 400) <= 0.05


@pytest.mark.parametrize("count", [10, 20, 50, 200, 1000])
@pytest.mark.parametrize("law", ["ols, n = 100", "mean, n = 100"])
def test_an_ordinary_law_is_cleared(law, count):
    assert share_cleared(LAWS[law], count, 400) >= 0.97


@pytest.mark.parametrize("count", [2, 4, 50, 3000])
@pytest.mark.parametrize("level", [0, 1e6])
def test_values_that_differ_by_rounding_are_cleared(count, level):
    rounding = 1e-16 * np.random.default_rng(0).pareto(1, count)
    assert Tail(level + rounding, 1).cleared


def test_a_rare_collapse_of_one_size_is_no_heavy_tail():
    rng = np.random.default_rng(0)
    assert Tail((rng.uniform(size=1000) < 0.05) * rng.normal(10, 0.1, 1000), 1).cleared


@pytest.mark.parametrize("goal", [{"replicates": 20}, {"budget": 500}, {"precision": 0.05}])
def test_a_tail_away_from_the_worst_point_is_not_overlooked(goal):
    def draw(point, z):
        if point["t"] == 0:
            return 0.1 * (1 / stats.norm.cdf(z) - 1)
        return 3 * point["t"] + 0.01 * z

    found = [search(draw, seed, ceiling=inf, **goal) for seed in range(40)]
    assert np.mean([one.upper == inf and not one.precise for one in found]) >= 0.85


def test_a_budget_is_not_spent_on_the_worst_point_while_a_tail_is_open():
    def draw(point, z):
        return np.exp(0.6 * z) if point["t"] < 1 else 100 + 10 * z

    found = [search(draw, seed, ceiling=inf, precision=0.05, budget=20_000) for seed in range(20)]
    assert not any(one.precise for one in found)
    # The last round can reopen a tail by chance, with no budget left to clear it again.
    assert np.mean([one.upper < inf for one in found]) >= 0.85


WILD, TAME = "linear-dense:n=12,noise=1", "linear-dense:noise=1"


@pytest.mark.parametrize("goal", [{"replicates": 20}, {"budget": 60}])
def test_least_squares_with_no_mean_has_no_rank_and_the_user_is_told_why(goal):
    board = polygon.run("linear-dense:n=11,noise=1", ["ols", "mean"], **goal)
    rows = {row["method"]: row for row in board}
    assert [rows["ols"][k] for k in ("status", "upper", "rank")] == ["imprecise", inf, None]
    assert rows["mean"]["rank"] == 1
    for shown in (board, polygon.leaderboard()):
        assert "raise --replicates" in str(shown) and "ols on linear-dense" in str(shown)


def test_every_study_keeps_to_the_rule():
    for unit, status in ((WILD, "imprecise"), (TAME, "ok")):
        rows = [
            *polygon.run(unit, "ols", replicates=20),
            *polygon.run(unit, "mean", base="ols", replicates=20),
            *polygon.compare("ols", "mean", unit, replicates=20),
            *polygon.estimators(unit, "ols", "leave-one-out", replicates=20),
        ]
        assert [row["status"] for row in rows] == [status] * 6
