"""Real fits on units whose supremum is known exactly, searched in one process."""

from dataclasses import dataclass, replace

import numpy as np

from polygon import theory
from polygon.measures.risk import true_risk
from polygon.registry import METHODS, UNITS
from polygon.search.source import point_of
from polygon.studies.base_levels import Base
from polygon.studies.excess import Excess
from polygon.tasks.samples import Samples

from .searching import search_source

_CELLS = [0.1] * 10
_NOISE = np.linspace(0, 0.5, 501)


@dataclass
class Fits:
    """A method on a unit. `truth` is its exact score."""

    unit: str
    method: str
    truth: float
    measure: object = true_risk

    @property
    def scale(self):
        return UNITS.pick(self.unit).value.loss_scale

    def search(self, seed, **goal):
        unit = UNITS.pick(self.unit).value
        excess = Excess(None, Base("bayes"), unit.loss_scale)
        measured = {}

        def source(wanted):
            steps = excess(wanted)
            needs = next(steps)
            try:
                steps.send([self._columns(unit, seed, need, measured) for need in needs])
            except StopIteration as stop:
                return stop.value
            yield

        return search_source(source, unit.space, scale=unit.loss_scale, **goal)

    def _columns(self, unit, seed, need, measured):
        have = measured.get(need.point, {"risk": []})
        block = range(len(have["risk"]), need.replicates)
        point = point_of(need.point)
        draw = unit.draw(unit.distribution(point), point, seed, block)
        new = self.measure(draw, METHODS.pick(self.method).value)
        measured[need.point] = {
            name: np.append(have.get(name, []), np.broadcast_to(new[name], len(block)))
            for name in ("risk", "bayes_risk", "worst_risk")
        }
        return measured[need.point]


def histogram():
    """The histogram on ten cells, whose risk is an exact sum."""
    excess = [theory.histogram(_CELLS, p, n=20).risk - p for p in _NOISE]
    return Fits("cells", "histogram", max(excess))


def least_squares(n=40, dim=3):
    """Least squares with an intercept on Gaussian inputs, at its largest noise, of variance 1."""
    excess = (1 + 1 / n) * (n - 2) / (n - dim - 2) - 1
    return Fits(f"linear-dense:n={n},dim={dim}", "ols", excess)


@dataclass(frozen=True)
class _Fragile:
    """The histogram on all rows but two. If those two share one of two cells, it swaps labels."""

    method: object

    def __getattr__(self, name):
        return getattr(self.method, name)

    def fit(self, samples: Samples):
        cells = samples.X[:, :2, 0]
        collapses = (cells[:, 0] == cells[:, 1]) & (cells[:, 0] < 2)
        y = np.where(collapses[:, None], 1 - samples.y, samples.y)
        return self.method.fit(replace(samples, X=samples.X[:, 2:], y=y[:, 2:]))


def fragile_histogram(n=100):
    """A good rule that is inverted on one sample in fifty."""
    risks = np.array([theory.histogram(_CELLS, p, n=n - 2).risk for p in _NOISE])
    excess = 0.98 * risks + 0.02 * (1 - risks) - _NOISE

    def measure(draw, method):
        return true_risk(draw, _Fragile(method))

    return Fits(f"cells:n={n}", "histogram", excess.max(), measure)
