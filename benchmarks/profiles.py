"""Profiles with a known supremum, on which the search was tuned.

A profile takes a seed, and returns a `Case`. Its `draw(point, z)` turns standard normal numbers
into replicates.
"""

from dataclasses import dataclass, field
from math import log1p, sqrt
from statistics import NormalDist

import numpy as np

from polygon.tasks import Real

LINE = {"t": Real(0, 1)}
PLANE = {"x": Real(0, 1), "y": Real(0, 1)}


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


def cliff(seed):
    """A slope that ends in a sheer drop, at a random place."""
    edge = np.random.default_rng(seed).uniform(0.3, 0.95)
    return Case(skewed(lambda t: 0.15 * t / edge if t <= edge else 0.03), 0.15)


def cusp(seed):
    at = np.random.default_rng(seed).uniform()
    return Case(skewed(lambda t: 0.12 * np.exp(-6 * abs(t - at))), 0.12)


def twins(seed):
    """A broad hill, and a narrower one that is a little higher."""
    broad, narrow = np.random.default_rng(seed).uniform(size=2)

    def mean(t):
        hills = np.exp(-(((t - broad) / 0.2) ** 2)), 1.1 * np.exp(-(((t - narrow) / 0.05) ** 2))
        return 0.1 * max(hills)

    return Case(skewed(mean), 0.11)


def shifting_collapse(seed):
    """A collapse whose rate rises to one in twenty-five, at a random place."""
    at = np.random.default_rng(seed).uniform()

    def draw(point, z):
        return 0.5 * happens(z, 0.04 * np.exp(-(((point["t"] - at) / 0.3) ** 2)))

    return Case(draw, 0.02)


def frequent_collapse(seed):
    """The profile looks low at one end, unless a collapse on one sample in ten shows there."""
    slope = skewed(lambda t: 0.01 + 0.06 * t, sd=0.01)

    def draw(point, z):
        return slope(point, z) + 0.7 * happens(z, 0.1) * (point["t"] == 0)

    return Case(draw, 0.08)


def plateau(seed):
    return Case(skewed(lambda x, y: 0.1), 0.1, PLANE)


def crescent(seed):
    """A ridge that bends round a corner of the square, with its top at a random angle."""
    top = np.random.default_rng(seed).uniform(0, np.pi / 2)

    def mean(x, y):
        across = (np.hypot(x, y) - 0.75) / 0.12
        return 0.15 * np.exp(-(across**2) - (np.arctan2(y, x) - top) ** 2)

    return Case(skewed(mean), 0.15, PLANE)


def rising_diagonal(seed):
    """A diagonal ridge that is highest where it leaves the square."""
    shift = np.random.default_rng(seed).uniform(0, 0.4)

    def mean(x, y):
        return (0.1 + 0.05 * x) * np.exp(-(((x - y - shift) / 0.12) ** 2))

    return Case(skewed(mean), 0.15, PLANE)


def tilted_hill(seed):
    """A long hill in four parameters, turned at random."""
    rng = np.random.default_rng(seed)
    top = rng.uniform(0.1, 0.9, 4)
    shape = np.linalg.qr(rng.standard_normal((4, 4)))[0] / [[0.3], [0.5], [0.8], [1.5]]

    def mean(a, b, c, d):
        return 0.15 * np.exp(-((shape @ ([a, b, c, d] - top)) ** 2).sum())

    return Case(skewed(mean), 0.15, dict.fromkeys("abcd", Real(0, 1)))


def roof(seed):
    """A sharp diagonal crest, where two smooth slopes meet."""
    top = np.random.default_rng(seed).uniform(0.3, 0.7, 2)

    def mean(x, y):
        across = abs(x - top[0] + y - top[1])
        along = x - top[0] - (y - top[1])
        return 0.15 * np.exp(-2 * across - along**2)

    return Case(skewed(mean), 0.15, PLANE)
