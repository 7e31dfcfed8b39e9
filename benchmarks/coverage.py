"""Coverage and bias of the score, over 1,000 seeds each."""

import json

import numpy as np
from joblib import Parallel, delayed

from polygon import theory
from polygon.measures.risk import true_risk
from polygon.registry import METHODS, UNITS

from . import profiles
from .harness import show

SEEDS = 1000


def histogram(seed):
    """Real fits of the histogram on `cells`, whose supremum is an exact sum."""
    unit = UNITS.pick("cells").value
    method = METHODS.pick("histogram").value
    drawn = {}

    def draw(point, rng, count):
        key = json.dumps(point)
        first = drawn.get(key, 0)
        drawn[key] = first + count
        point = {"p": point["t"] / 2}
        block = unit.draw(unit.distribution(point), point, seed, range(first, first + count))
        return true_risk(block, method)["risk"] - point["p"] if count else np.empty(0)

    return draw, theory.histogram([0.1] * 10, 0.2377, n=20).risk - 0.2377


def measure(name, profile, goal):
    coverage, bias, widest, spent = profiles.trials(profile, SEEDS, **goal)
    ((option, value),) = goal.items()
    found = {"coverage": coverage, "bias": round(bias, 5), "widest half-width": widest}
    return {"profile": name, "request": f"{option} {value}", **found, "mean fits": round(spent)}


def main():
    cases = {
        "peaked": profiles.peaked,
        "flat": profiles.flat,
        "narrow peak between grid points": profiles.hidden,
        "one point above a plateau": profiles.spike,
        "inverted on 1 sample in 50": profiles.collapsing,
        "histogram on cells (real fits)": histogram,
    }
    goals = [{"precision": 0.005}, {"precision": 0.002}, {"replicates": 100}]
    jobs = [(name, case, goal) for goal in goals for name, case in cases.items()]
    show(Parallel(n_jobs=-1)(delayed(measure)(*job) for job in jobs))
