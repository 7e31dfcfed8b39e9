"""Profiles with a known supremum, and a way to search them without fitting anything."""

import zlib
from dataclasses import dataclass

import numpy as np

from polygon.search.bounds import Values
from polygon.search.source import point_of
from polygon.search.supremum import Goal, supremum
from polygon.tasks import Real

LINE = {"t": Real(0, 1)}


def skewed(mean, sd=0.03):
    """Replicates of a given mean with a gamma's skew, as excess risks have."""

    def draw(point, rng, count):
        level = mean(**point) + 1e-9
        shape = max((level / sd) ** 2, 1)
        return rng.gamma(shape, level / shape, count)

    return draw


def peaked(seed):
    return skewed(lambda t: 0.4 * t * (1 - t)), 0.1


def flat(seed):
    return skewed(lambda t: 0.1), 0.1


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

    return skewed(mean), mean(np.linspace(0, 1, 20001)).max()


def spike(seed, rise=0.008):
    """One grid point a little above a plateau: the easiest worst case to drop too early."""
    return skewed(lambda t: 0.1 + rise if t == 0.5 else 0.1), 0.1 + rise


def collapsing(seed):
    """Perfect, except that one sample in fifty inverts the answers of model B."""

    def draw(point, rng, count):
        return np.where(rng.random(count) < 0.02, 1 - point["t"], 0.0)

    return draw, 0.02


@dataclass
class Simulated:
    """A search's source whose replicates come from `draw(point, rng, count)`."""

    draw: object
    seed: int
    ceiling: float = 1.0

    def __post_init__(self):
        self.drawn = {}

    def __call__(self, counts):
        yield
        return {key: self.values(key, span.stop).since(span.start) for key, span in counts.items()}

    def values(self, key, count):
        if key not in self.drawn:
            rng = np.random.default_rng([self.seed, zlib.crc32(key.encode())])
            self.drawn[key] = rng, np.empty(0)
        rng, x = self.drawn[key]
        x = np.concatenate([x, self.draw(point_of(key), rng, max(count - len(x), 0))])
        self.drawn[key] = rng, x
        return Values(x[:count], 0.0, self.ceiling, 1.0)


def finish(steps):
    """Run a generator to its end, and return what it returns."""
    try:
        while True:
            next(steps)
    except StopIteration as stop:
        return stop.value


def search(draw, seed, space=LINE, precision=0.005, replicates=None, budget=10**6, ceiling=1.0):
    goal = Goal(precision, replicates, budget, lambda level: 1.0)
    return finish(supremum(Simulated(draw, seed, ceiling), space, goal))


def trials(profile, seeds, **goal):
    """Coverage, bias, the widest half-width and the mean count of replicates."""
    rows = []
    for seed in range(seeds):
        draw, truth = profile(seed)
        found = search(draw, seed, **goal)
        covered = found.lower <= truth <= found.upper
        spent = found.replicates
        rows.append((covered, found.score - truth, (found.upper - found.lower) / 2, spent))
    covered, error, width, spent = np.array(rows).T
    return covered.mean(), error.mean(), width.max(), spent.mean()
