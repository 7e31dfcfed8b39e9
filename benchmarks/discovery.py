"""How often `discover` finds what is not there and what is, and its margins beside random search.

The real job is run on real fits, but in this process, since a cluster for each seed would take
longer to start than the search takes.
"""

from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

import polygon
from polygon.engine.options import Options
from polygon.engine.run import Run
from polygon.measures.blocks import Experiment
from polygon.measures.excess import excess_risk
from polygon.measures.risk import true_risk
from polygon.registry import UNITS
from polygon.search.evolution import random_point
from polygon.search.source import point_key
from polygon.studies.discovery import Search
from polygon.studies.families import pick_families
from polygon.studies.selection import one_method
from polygon.tasks.space import grid

from .harness import show

SCALED = 10  # With --full, everything has so many times the seeds.
# Margins that a plain CMA-ES found among mixtures of six round Gaussians, in 3,120 samples.
SKETCH = {"tree": 0.205, "quadratic": 0.091, "histogram": 0.029, "fisher": 0.016}
SEARCHED = 3120
FRESH = 400


class Case(NamedTuple):
    name: str
    method: str
    rival: str
    loses: bool = False
    budget: int = 1000
    seeds: int = 20


def columns_of(experiment, point, replicates):
    chunks = []
    first = replicates.start
    while first < replicates.stop:
        chunks.append(experiment.measure_chunk(point, first, replicates.stop - first))
        first += len(chunks[-1]["seconds"])
    shared = set.intersection(*map(set, chunks))
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in shared}


def answer(need):
    series = need.series
    measure = true_risk if series.measure == "risk" else excess_risk
    experiment = Experiment(series.unit.value, series.method.value, measure, series.seed)
    return columns_of(experiment, need.point, range(need.first, need.replicates))


def finalists(method, rivals, seed, budget, family=None, loses=False, answer=answer):
    """Each finalist's unit and outcome, the best first."""
    methods = [one_method(spec) for spec in (method, *rivals)]
    run = Run("discover", Options(seed=seed, budget=budget))
    search = Search(run, pick_families(methods, family, None, None), methods, loses)
    steps = search.steps()
    received = None
    with threadpool_limits(1):
        try:
            while True:
                received = [answer(need) for need in steps.send(received)]
        except StopIteration:
            return search.finalists


def nearest_centroid(X, y, weights=None):
    """The class whose weighted mean is nearest."""
    weights = np.ones(len(y)) if weights is None else weights
    labels = np.unique(y)
    centres = np.array([np.average(X[y == k], 0, weights[y == k]) for k in labels])
    return lambda new: labels[((new[:, None] - centres) ** 2).sum(2).argmin(1)]


def is_trap(X, y):
    """Whether one class is a thin slanted streak on the first two inputs, and the other is not."""
    if X.shape[1] < 2 or min(np.bincount(y, minlength=2)) < 10:
        return False
    with np.errstate(invalid="ignore"):
        slants = [abs(np.corrcoef(X[y == k, :2].T)[0, 1]) for k in np.unique(y)]
    return max(slants) > 0.95 and min(slants) < 0.5


def register_methods():
    def plain(X, y):
        return nearest_centroid(X, y)

    def jittered(X, y, rng):
        return nearest_centroid(X, y, rng.exponential(size=len(y)) ** 3)

    def jittered_copy(X, y, rng):
        rng.random(1000)  # The same method, on other random numbers.
        return jittered(X, y, rng)

    def planted(X, y):
        rule = plain(X, y)
        return (lambda new: 1 - rule(new)) if is_trap(X, y) else rule

    for function in (plain, jittered, jittered_copy, planted):
        name = function.__name__.replace("_", "-")
        polygon.register(name, function, kind="classification", replace=True)

    def shifted(X, y, rng):
        """The mean plus independent noise, so its risk is 0.01 higher at every distribution."""
        level = y.mean() + 0.1 * rng.normal()
        return lambda new: np.full(len(new), level)

    polygon.register("shifted", shifted, kind="regression", replace=True)


def trapped_in_catalogue(samples=10):
    """The share of samples, at the catalogue's worst point for it, that spring the trap."""
    UNITS.all()  # Loads the catalogue.
    shares = []
    for unit in UNITS.built_in.values():
        for point in grid(unit.space) if unit.kind == "classification" else ():
            drawn = unit.draw(unit.distribution(point), point, 0, range(samples)).samples
            shares.append(np.mean([is_trap(X, y) for X, y in zip(drawn.X, drawn.y, strict=True)]))
    return max(shares)


def rates(times):
    register_methods()
    cases = [
        Case("a copy of itself", "plain", "plain"),
        Case("a random method's copy, on other random numbers", "jittered", "jittered-copy"),
        Case("a rule that is better everywhere, by 0.01", "shifted", "mean"),
        Case("a planted weakness", "planted", "plain", loses=True, budget=6000, seeds=10),
    ]
    rows = []
    for case in cases:
        seeds = case.seeds * times
        found = 0
        for seed in range(seeds):
            own = finalists(case.method, [case.rival], seed, case.budget, loses=case.loses)
            found += any(outcome.is_above_zero for _, outcome in own)
        rows.append({"case": case.name, "fits": case.budget, "seeds": seeds, "found": found})
    return rows


def random_search(seed):
    """Each method's margin at the best of some random mixtures, drawn as `discover` draws them.

    Four fifths of the samples screen the points, and the rest look again at the best twelve.
    """
    unit = UNITS.pick("wide-mixture").value
    experiments = [Experiment(unit, one_method(name).value, excess_risk, seed) for name in SKETCH]

    def margins(point, first, count):
        replicates = range(first, first + count)
        risks = np.array(
            [columns_of(one, point, replicates)["excess"].mean() for one in experiments]
        )
        return [np.delete(risks, index).min() - risk for index, risk in enumerate(risks)]

    rng = np.random.default_rng(seed)
    points = [point_key(random_point(unit.space, rng)) for _ in range(SEARCHED // 5)]
    screened = np.array([margins(point, 0, 4) for point in points])
    found = {}
    for index, name in enumerate(SKETCH):
        shortlist = [points[place] for place in np.argsort(-screened[:, index])[:12]]
        best = max(shortlist, key=lambda point: margins(point, 4, SEARCHED // 60)[index])
        found[name] = margins(best, 1000, FRESH)[index]
    return found


def contest(seeds):
    at_random = [random_search(seed) for seed in range(seeds)]
    budget = (SEARCHED + FRESH) * len(SKETCH)
    rows = []
    for name, sketch in SKETCH.items():
        rivals = [other for other in SKETCH if other != name]
        searches = [finalists(name, rivals, seed, budget, "wide-mixture") for seed in range(seeds)]
        margins = [own[0][1].score for own in searches]
        rows.append(
            {
                "method": name,
                "discover": float(np.mean(margins)),
                "its range": f"{min(margins):.3f} to {max(margins):.3f}",
                "random search": float(np.mean([found[name] for found in at_random])),
                "round Gaussians": sketch,
            }
        )
    return rows


def main(full=False):
    times = SCALED if full else 1
    show(rates(times))
    trapped = trapped_in_catalogue()
    print(f"No point of the catalogue springs the trap in over {trapped:.0%} of samples.\n")
    show(contest(2 * times))
