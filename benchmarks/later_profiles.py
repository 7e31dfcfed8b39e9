"""Profiles that were written after the search's rules and constants were fixed, to test them."""

import numpy as np

from polygon.tasks import Choice, Integer, Real

from .profiles import PLANE, Case, happens, skewed

_FINE = np.linspace(0, 1, 20001)


def ripples(seed):
    """Five or six waves on a slope, so that several peaks are nearly the highest."""
    phase = np.random.default_rng(seed).uniform(0, 2 * np.pi)

    def mean(t):
        return 0.08 + 0.015 * t + 0.02 * np.sin(35 * t + phase)

    return Case(skewed(mean, sd=0.025), mean(_FINE).max())


def lopsided_kink(seed):
    """As where a Bayes rule switches: a slow rise, and then a steep fall."""
    at = np.random.default_rng(seed).uniform(0.2, 0.9)
    return Case(skewed(lambda t: max(min(0.2 * t / at, 0.2 - 1.5 * (t - at)), 0.01)), 0.2)


def resonance(seed):
    """As in double descent: a whole number of inputs, with the peak near the sample size."""
    at = np.random.default_rng(seed).integers(40, 160)
    draw = skewed(lambda inputs: 0.05 + 0.15 / (1 + abs(inputs - at) / 12), sd=0.04)
    return Case(draw, 0.2, {"inputs": Integer(2, 200)})


def noisy_choice(seed):
    """Three hills of nearly one height. The highest is the noisiest."""
    heights = {"a": 0.1, "b": 0.103, "c": 0.106}
    noise = {"a": 0.01, "b": 0.02, "c": 0.05}

    def draw(point, z):
        hill = skewed(lambda t, kind: heights[kind] * np.sin(np.pi * t), noise[point["kind"]])
        return hill(point, z)

    return Case(draw, 0.106, {"t": Real(0, 1), "kind": Choice(tuple(heights))})


def collapse_at_an_end(seed):
    """Collapses that die out within a tenth of the range, beside a hill that is a little lower."""
    hill = skewed(lambda t: 0.01 + 0.04 * np.sin(np.pi * t), sd=0.015)

    def draw(point, z):
        return hill(point, z) + 0.8 * happens(z, 0.06 * np.exp(-20 * point["t"]))

    return Case(draw, 0.01 + 0.8 * 0.06)


def saddle_and_edge(seed):
    """A saddle whose highest point lies on an edge of the square."""
    at = np.random.default_rng(seed).uniform(0.1, 0.9)

    def mean(x, y):
        return 0.1 * np.exp(-6 * (y - at * x) ** 2) * (1 + (x - 0.4) ** 2)

    return Case(skewed(mean, sd=0.025), 0.136, PLANE)


def cone(seed):
    """A pointed top, twice as steep one way as the other, and turned by 30 degrees."""
    top = np.random.default_rng(seed).uniform(0.1, 0.9, 2)
    shape = np.array([[0.87, 0.5], [-1, 1.73]])

    def mean(x, y):
        return 0.12 * np.exp(-1.5 * np.linalg.norm(shape @ ([x, y] - top)))

    return Case(skewed(mean, sd=0.025), 0.12, PLANE)
