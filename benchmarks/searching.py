"""Searching a profile without fitting anything.

How far the points share their random numbers goes by the seed: from not at all to wholly.
"""

import zlib
from math import sqrt

import numpy as np

from polygon.search.bounds import Values
from polygon.search.source import Goal, point_of
from polygon.search.supremum import supremum

from .profiles import LINE

SHARING = (0.0, 0.5, 0.8, 0.95, 1.0)  # The correlation between any two points.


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
