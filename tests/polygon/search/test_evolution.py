"""The search of wide spaces and the interval of a margin, on contrasts that are known exactly."""

from math import inf

import numpy as np
import pytest

from polygon.search.bounds import Values
from polygon.search.evolution import evolve, random_point
from polygon.search.margins import Risks, lead
from polygon.search.rounds import Peak, Rounds
from polygon.search.simplify import distinct, simplify
from polygon.search.source import point_of
from polygon.tasks import Choice, Integer, Real
from polygon.tasks.space import plain_point

SPACE = {f"w{index}": Real(-1, 1) for index in range(20)}


def source_of(height, sd=0.05):
    """Noisy values of a function of the point. It has none where the function gives None."""
    rng = np.random.default_rng(0)

    def source(wanted):
        yield
        levels = {point: height(point_of(point)) for point in wanted}
        return {
            point: Values(level + sd * rng.normal(size=len(wanted[point])), -inf, inf, 1.0)
            for point, level in levels.items()
            if level is not None
        }

    return source


def finish(steps):
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def bowl(point):
    return 1 - np.mean([(point[f"w{index}"] - 0.6) ** 2 for index in range(20)])


@pytest.mark.parametrize("seed", [0, 1, -2])
def test_it_climbs_far_above_random_search_within_its_replicates(seed):
    rounds = Rounds()
    peak, *_ = finish(evolve(source_of(bowl), [SPACE], 3000, seed, rounds))
    rng = np.random.default_rng(0)
    at_random = max(bowl(random_point(SPACE, rng)) for _ in range(1500))
    assert 1 - bowl(peak.point) < (1 - at_random) / 2
    assert 2700 < rounds.spent <= 3000


def test_whole_numbers_choices_pins_and_points_that_cannot_be_measured():
    space = {"k": Integer(1, 9), "c": Choice(("a", "b", "c")), "pin": Choice((5,))}

    def height(point):
        return None if point["k"] > 7 else point["k"] + (point["c"] == "b")

    peak, *_ = finish(evolve(source_of(height), [space], 1000, 0, Rounds()))
    assert peak.point == {"k": 7, "c": "b", "pin": 5}
    assert finish(evolve(source_of(lambda point: None), [space], 1000, 0, Rounds())) == []


def peak_at(height, **values):
    point = plain_point(SPACE) | values
    return Peak(SPACE, point, Values(np.full(2, height(point)), -inf, inf, 1.0))


def test_simplifying_keeps_just_the_parameters_that_matter():
    def height(point):
        return point["w3"] * point["w11"] + 0.002 * point["w5"]

    peak = peak_at(height, **dict.fromkeys(SPACE, 0.8))
    simple = finish(simplify(source_of(height, sd=0.02), peak, 1000, Rounds()))
    assert {name for name, value in simple.point.items() if value} == {"w3", "w11"}


def test_peaks_are_distinct_only_across_a_valley():
    def height(point):
        return point["w0"] ** 2

    peaks = [peak_at(height, w0=1), peak_at(height, w0=0.9, w1=1), peak_at(height, w0=-1)]
    kept = finish(distinct(source_of(height), peaks, 300, Rounds()))
    assert [peak.point["w0"] for peak in kept] == [1, -1]


@pytest.mark.parametrize("gaps", [[0.0], [0.0] * 8, [0.05, 0.05, 0.3], [-0.02, 0.1]])
def test_the_interval_of_a_lead_covers_it_whichever_rival_seems_best(gaps):
    rng = np.random.default_rng(0)
    misses = np.zeros(2)
    for _ in range(200):
        own, *others = (
            Risks(0.3 + gap + rng.uniform(-0.3, 0.3, 400), 0, 1, 1) for gap in [0, *gaps]
        )
        _, lower, upper = lead(own, dict(enumerate(others)), 0.025)
        misses += lower > min(gaps), upper < min(gaps)
        assert upper - lower < 0.09
    assert misses.max() <= 10


def test_a_mean_that_may_not_exist_leaves_its_end_open():
    rng = np.random.default_rng(0)
    steady = Risks(0.1 + 0.01 * rng.exponential(size=1000), 0, inf, 1)
    wild = Risks(1 + rng.pareto(0.5, 1000), 0, inf, 1)
    _, lower, upper = lead(steady, {"wild": wild}, 0.025)
    assert 1 < lower < upper == inf
    _, lower, upper = lead(wild, {"steady": steady}, 0.025)
    assert -inf == lower < upper < -1
