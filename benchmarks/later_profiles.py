"""Profiles that were written after the search's constants were fixed, so as to test them."""

import numpy as np

from polygon.tasks import Real

from .profiles import PLANE, Case, happens, skewed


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
