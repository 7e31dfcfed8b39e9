"""Replicates of registered units, in this process."""

from polygon.measures.risk import true_risk
from polygon.registry import METHODS, UNITS
from polygon.tasks.space import grid


def draw(spec, count=1, first=0, point=None, seed=0):
    """A block on the given point, by default one from the middle of the grid."""
    unit = UNITS.pick(spec).value
    points = grid(unit.space)
    point = point or points[len(points) * 2 // 5]
    return unit.draw(unit.distribution(point), point, seed, range(first, first + count))


def method(spec):
    return METHODS.pick(spec).value


def measure(unit, learner, count, **where):
    return true_risk(draw(unit, count, **where), method(learner))


def agree(values, expected, slack=1e-12):
    """Whether a mean is within four standard errors of what is expected."""
    return abs(values.mean() - expected) <= 4 * values.std(ddof=1) / len(values) ** 0.5 + slack
