from math import inf

import numpy as np
import pytest
from scipy import stats

from benchmarks import profiles
from benchmarks.profiles import skewed
from benchmarks.searching import search, trials
from polygon.search.source import point_of
from polygon.tasks import Choice, Integer, Real

SEEDS = 200
FEWEST = stats.binom.ppf(0.01, SEEDS, 0.95) / SEEDS  # What a true 95% shows 99 times in 100.
several_seeds = pytest.mark.parametrize("seed", range(5))


@pytest.mark.parametrize("name", ["peaked", "flat", "hidden", "spike", "collapsing", "ridge"])
def test_coverage_bias_and_width_at_a_precision(name):
    coverage, bias, widest, _ = trials(getattr(profiles, name), SEEDS, precision=0.005)
    assert coverage >= FEWEST and abs(bias) < 0.0025 and widest <= 0.005


@pytest.mark.parametrize("name", ["peaked", "flat", "collapsing"])
@pytest.mark.parametrize("goal", [{"replicates": 10}, {"replicates": 300}, {"budget": 1500}])
def test_coverage_at_a_fixed_count_and_on_a_spent_budget(name, goal):
    assert trials(getattr(profiles, name), SEEDS, **goal)[0] >= FEWEST


def test_a_spent_budget_is_kept_to_and_reported():
    for budget in (42, 500, 3000):
        found = search(profiles.flat(0).draw, 0, precision=0.001, budget=budget)
        assert not found.precise and 0.9 * budget <= found.replicates <= budget


def test_replicates_go_where_the_worst_case_can_be():
    counts = {point_of(k)["t"]: len(v) for k, v in search(profiles.peaked(0).draw, 0).seen.items()}
    assert counts[0.5] > 5 * max(counts[0], counts[1])


def test_identical_results_are_no_proof_of_zero_variance():
    found = search(lambda point, z: np.zeros(len(z)), 0)
    assert found.upper > 0.005 and min(map(len, found.seen.values())) >= 208


@several_seeds
def test_a_narrow_peak_is_located_and_the_resolution_reported(seed):
    found = search(skewed(lambda t: 0.2 / (1 + (80 * (t - 0.3137)) ** 2)), seed, precision=0.002)
    assert abs(point_of(found.worst)["t"] - 0.3137) <= found.resolution < 1 / 160


@pytest.mark.parametrize("axes", [2, 3, 6])
def test_a_hill_in_several_parameters(axes):
    space = {f"x{i}": Real(0, 1) for i in range(axes)}
    for seed in range(5):
        top = np.random.default_rng(seed).uniform(0.1, 0.9, axes)

        def mean(top=top, **point):
            return 0.2 * np.exp(-2 * ((np.array([*point.values()]) - top) ** 2).sum())

        assert search(skewed(mean), seed, space).score == pytest.approx(0.2, abs=0.01)


@several_seeds
def test_the_lower_of_two_hills_on_the_grid_is_refined_too(seed):
    def mean(x, y):
        narrow = 0.3 / (1 + ((x - 0.83) ** 2 + (y - 0.66) ** 2) / 0.08**2)
        return max(narrow, 0.2 * np.exp(-10 * ((x - 0.2) ** 2 + (y - 0.3) ** 2)))

    found = search(skewed(mean), seed, {"x": Real(0, 1), "y": Real(0, 1)})
    assert found.score == pytest.approx(0.3, abs=0.01)


@several_seeds
def test_whole_numbers_and_choices(seed):
    def mean(k, shape):
        return 0.3 / (1 + ((k - 37) / 2) ** 2) if shape == "sharp" else 0.1

    found = search(skewed(mean), seed, {"k": Integer(0, 100), "shape": Choice(("flat", "sharp"))})
    assert point_of(found.worst) == {"k": 37, "shape": "sharp"} and found.resolution == 0


@several_seeds
def test_a_mean_that_does_not_exist_has_no_upper_bound(seed):
    found = search(lambda point, z: (stats.norm.cdf(z) ** (-1 / 0.9) - 1) / 100, seed, ceiling=inf)
    assert found.upper == inf and not found.precise


@pytest.mark.parametrize("at", np.arange(0.025, 1, 0.05))
def test_a_narrow_peak_in_any_gap_of_a_hill_that_hides_its_skirts(at):
    def draw(point, z):
        t = point["t"]
        return np.full(len(z), max(0.2 / (1 + (80 * (t - at)) ** 2), 0.4 * t * (1 - t)))

    assert search(draw, 0).score == pytest.approx(0.2, abs=0.005)


def test_rounding_does_not_unseat_the_witness():
    assert search(lambda point, z: np.full(len(z), -0.1), 0, ceiling=-0.1).precise
