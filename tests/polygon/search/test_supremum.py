from math import inf

import numpy as np
import pytest
from scipy import optimize, stats

from benchmarks import profiles, real_profiles
from benchmarks.profiles import skewed
from benchmarks.searching import SHARING, Simulated, account, search, search_source, trials
from polygon.search.bounds import Values
from polygon.search.quadratic import Quadratic
from polygon.search.rivals import UPPER_LOOK, Rival
from polygon.search.source import point_of
from polygon.tasks import Choice, Integer, Real

SEEDS = 200
FEWEST = stats.binom.ppf(0.01, SEEDS, 0.95) / SEEDS  # What a true 95% shows 99 times in 100.
several_seeds = pytest.mark.parametrize("seed", range(5))
QUICK = ["peaked", "hidden", "ridge"]
SLOW = ["flat", "spike", "cusp", "cliff", "collapsing", "confined", "rising_diagonal", "roof"]


@pytest.mark.parametrize("name", QUICK + [pytest.param(n, marks=pytest.mark.slow) for n in SLOW])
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


@pytest.mark.parametrize("name", ["hidden", "cusp"])
def test_a_budget_spent_between_the_grid_points_does_not_lose_the_peak_found(name):
    seeds = 30
    coverage, *_ = trials(getattr(profiles, name), seeds, precision=1e-4, budget=30_000)
    assert coverage >= stats.binom.ppf(0.01, seeds, 0.95) / seeds


def test_on_a_spent_budget_the_lower_bound_pays_for_the_probes_too():
    source = Recorded(profiles.flat(0).draw, 0)
    found = search_source(source, profiles.LINE, budget=1000)
    tried = {point for request in source.requests for point in request}
    assert len(tried) > len(found.seen)
    assert found.lower == max(one.lower(UPPER_LOOK / len(tried)) for one in found.seen.values())


def test_replicates_go_where_the_worst_case_can_be():
    counts = {point_of(k)["t"]: len(v) for k, v in search(profiles.peaked(0).draw, 0).seen.items()}
    assert counts[0.5] > 5 * max(counts[0], counts[1])


def test_a_collapse_of_many_scales_is_seen_at_a_loose_precision():
    def draw(point, z):
        return 0.1 + 0.01 * np.abs(z) + 5 * profiles.happens(z, 1 / 50)

    truth = 0.1 + 0.01 * (2 / np.pi) ** 0.5 + 5 / 50
    one_point = {"t": Choice((0,))}
    found = [search(draw, seed, one_point, inf, precision=0.05) for seed in range(300)]
    assert np.mean([one.lower <= truth <= one.upper for one in found]) >= 0.95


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


class Recorded(Simulated):
    """A source that notes each request."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.requests = []

    def __call__(self, wanted):
        self.requests.append({point: span.stop for point, span in wanted.items()})
        return super().__call__(wanted)


@several_seeds
@pytest.mark.parametrize("name", ["peaked", "ridge"])
def test_the_score_is_made_of_samples_that_no_point_had_seen_before(name, seed):
    case = getattr(profiles, name)(seed)
    source = Recorded(case.draw, seed)
    found = search_source(source, case.space)
    first_fresh = next(one for one in source.requests if max(one.values()) > found.fresh)
    assert list(first_fresh) == [found.worst]
    assert found.score == found.seen[found.worst].x[found.fresh :].mean()


def test_a_sample_that_all_points_share_is_evidence_against_a_collapse_only_once():
    # A collapse at the rate of the upper bound must be unlikely to stay unseen in these samples.
    found = search(lambda point, z: np.zeros(len(z)), 0, precision=0.001)
    samples = max(map(len, found.seen.values()))
    assert (1 - found.upper) ** samples < 0.025


def test_shared_samples_make_ties_cheap():
    draw = profiles.flat(0).draw
    apart, shared = (search(draw, SHARING.index(share), precision=0.001) for share in (0.0, 0.95))
    assert shared.replicates < apart.replicates / 2


def test_a_rivals_bound_holds_as_often_as_it_should_and_gains_from_the_anchor():
    rng = np.random.default_rng(0)
    margins = []
    for _ in range(2000):
        luck = rng.normal(0, 0.03, 2500)
        anchor = Values(0.5 + luck, 0.0, 0.6)
        values = Values(0.49 + 0.9 * luck[:250] + rng.normal(0, 0.01, 250), 0.0, 0.6)
        margins.append(Rival(values, anchor, 0.0).upper(2500, 250) - 0.49)
    assert np.mean(np.less(margins, 0)) < 0.025
    assert np.mean(margins) < 0.7 * 1.96 * 0.03 / 250**0.5


def test_the_quadratics_top_is_that_of_a_constrained_optimiser():
    rng = np.random.default_rng(0)
    for _ in range(50):
        root = rng.normal(size=(2, 2)) + 2 * np.eye(2)
        top = rng.uniform(0.6, 1.2, 2) * [1, 0.7]
        centre = np.clip(top + rng.normal(0, 0.03, 2), 0, 1)

        def depth(position, root=root, top=top):
            return ((root @ (position - top)) ** 2).sum()

        offsets = rng.normal(0, 0.2, (9, 2))
        heights = np.array([-depth(centre + offset) for offset in offsets])
        found, gain = Quadratic.fit(0.2 * np.eye(2), offsets, heights).top(centre)
        best = optimize.minimize(depth, centre, bounds=[(0, 1)] * 2, tol=1e-12)
        assert gain == pytest.approx(depth(centre) - depth(found))
        assert depth(found) == pytest.approx(best.fun, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["least_squares", "fragile_histogram"])
def test_coverage_and_bias_on_real_fits_with_exact_answers(name):
    case = getattr(real_profiles, name)()
    found = [case.search(seed, precision=0.01) for seed in range(100)]
    coverage, bias, _, _ = account(found, [case.truth] * 100)
    assert coverage >= stats.binom.ppf(0.01, 100, 0.95) / 100
    assert abs(bias) < 0.005 * case.scale
