"""Profiles with a known supremum, and a way to search them without fitting anything.

A profile takes a seed, and returns a `Case`. Its `draw(point, z)` turns standard normal numbers
into replicates. How far the points share those numbers goes by the seed: from not at all to wholly.
"""

import zlib
from dataclasses import dataclass, field
from math import log1p, sqrt
from statistics import NormalDist

import numpy as np

from polygon.search.bounds import Values
from polygon.search.source import Goal, point_of
from polygon.search.supremum import supremum
from polygon.tasks import Real

LINE = {"t": Real(0, 1)}
PLANE = {"x": Real(0, 1), "y": Real(0, 1)}
SHARING = (0.0, 0.5, 0.8, 0.95, 1.0)  # The correlation between any two points.


@dataclass
class Case:
    draw: object
    truth: float
    space: dict = field(default_factory=LINE.copy)


def skewed(mean, sd=0.03):
    """Lognormal replicates of a given mean, which are skewed as excess risks are."""

    def draw(point, z):
        level = mean(**point) + 1e-9
        spread = sqrt(log1p(min(sd / level, 0.7) ** 2))
        return level * np.exp(spread * z - spread**2 / 2)

    return draw


def happens(z, rate):
    return z < NormalDist().inv_cdf(rate)


def peaked(seed):
    return Case(skewed(lambda t: 0.4 * t * (1 - t)), 0.1)


def flat(seed):
    return Case(skewed(lambda t: 0.1), 0.1)


def hidden(seed, height=0.1):
    """A peak of half-width 1/80 and a broad hill of half its height, each at a random place.

    They add up for even seeds. For odd ones the higher counts, so the hill hides the peak's skirts.
    """
    at, hill = np.random.default_rng(seed).uniform(size=2)

    def mean(t):
        parts = (
            height / (1 + (80 * (t - at)) ** 2),
            height / 2 * np.exp(-(((t - hill) / 0.15) ** 2)),
        )
        return np.maximum(*parts) if seed % 2 else sum(parts)

    return Case(skewed(mean), mean(np.linspace(0, 1, 20001)).max())


def spike(seed, rise=0.008):
    """One grid point a little above a plateau: the easiest worst case to drop too early."""
    return Case(skewed(lambda t: 0.1 + rise if t == 0.5 else 0.1), 0.1 + rise)


def collapsing(seed, rate=0.02):
    """Perfect, except that one sample in fifty inverts the answers of model B."""
    return Case(lambda point, z: happens(z, rate) * (1 - point["t"]), rate)


def rarely_collapsing(seed, rate=1 / 300):
    """A quiet hill, and at every point a collapse that a few hundred samples often miss."""
    hill = skewed(lambda t: 0.2 * t * (1 - t), sd=0.01)
    return Case(lambda point, z: hill(point, z) + 0.9 * happens(z, rate), 0.05 + 0.9 * rate)


def confined(seed):
    """One grid point, a little below the top of a hill, collapses on one sample in fifty."""
    hill = skewed(lambda t: 0.2 * t * (1 - t), sd=0.01)

    def draw(point, z):
        return hill(point, z) + 0.9 * happens(z, 0.02) * (point["t"] == 0.3)

    return Case(draw, 0.042 + 0.018)


def ridge(seed):
    """A ridge 0.1 wide and 0.5 long, at a random place and angle."""
    rng = np.random.default_rng(seed)
    top = rng.uniform(0.1, 0.9, 2)
    angle = rng.uniform(0, np.pi)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])

    def mean(x, y):
        along, across = turn @ ([x, y] - top)
        return 0.15 * np.exp(-((along / 0.5) ** 2) - (across / 0.1) ** 2)

    return Case(skewed(mean), 0.15, PLANE)


class Simulated:
    """A search's source whose replicates come from `draw(point, z)`."""

    def __init__(self, draw, seed, ceiling=1.0):
        self.draw = draw
        self.seed = seed
        self.ceiling = ceiling
        self.sharing = SHARING[seed % len(SHARING)]

    def __call__(self, wanted):
        yield
        return {key: self.values(key, span) for key, span in wanted.items()}

    def values(self, key, span):
        z = sqrt(self.sharing) * self.normals("all", span)
        z += sqrt(1 - self.sharing) * self.normals(key, span)
        return Values(self.draw(point_of(key), z), 0.0, self.ceiling, 1.0)

    def normals(self, name, span):
        rng = np.random.default_rng([self.seed, zlib.crc32(name.encode())])
        return rng.standard_normal(span.stop)[span.start :]


def finish(steps):
    """Run a generator to its end, and return what it returns."""
    try:
        while True:
            next(steps)
    except StopIteration as stop:
        return stop.value


def search_source(source, space, precision=0.005, replicates=None, budget=10**6, scale=1.0):
    return finish(supremum(source, space, Goal(precision, replicates, budget, lambda level: scale)))


def search(draw, seed, space=LINE, ceiling=1.0, **goal):
    return search_source(Simulated(draw, seed, ceiling), space, **goal)


def trials(profile, seeds, **goal):
    """Coverage, bias, the widest half-width and the mean count of replicates."""
    cases = [profile(seed) for seed in range(seeds)]
    found = [search(case.draw, seed, case.space, **goal) for seed, case in enumerate(cases)]
    return account(found, [case.truth for case in cases])


def account(searches, truths):
    rows = [
        (one.lower <= truth <= one.upper, one.score - truth, one.upper - one.lower, one.replicates)
        for one, truth in zip(searches, truths, strict=True)
    ]
    covered, error, width, spent = np.array(rows).T
    return covered.mean(), error.mean(), width.max() / 2, spent.mean()
