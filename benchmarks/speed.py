"""Time to the same interval, against scikit-learn under joblib."""

import sys
from math import ceil
from pathlib import Path
from statistics import NormalDist, geometric_mean, median

import numpy as np

from polygon.registry import UNITS
from polygon.tasks.losses import LOSSES
from polygon.tasks.risk import bayes_risk

from . import baseline
from .harness import HERE, fresh, show, timed

SCALED = True
PILOT = 100
RUNS = 3
WHOLE = [("model-b", "tree", 0.002), ("gaussians", "k-NN", 0.002), ("model-a", "fisher", 0.001)]
Z = NormalDist().inv_cdf(1 - 0.025 / 21)
OWN = [
    (unit, name) for name in ("tree", "k-NN", "SVM", "linear", "forest") for unit in baseline.GRIDS
]
BUILT_IN = [(u, name) for name in ("tree", "fisher", "quadratic") for u in list(baseline.GRIDS)[:3]]
BUILT_IN += [("fried", "ols")]


def loop_seconds(unit, name, replicates):
    return timed(sys.executable, HERE / "baseline.py", unit, name, replicates).seconds


def joblib_loop(unit, name, precision, full=False):
    """The counts that a loop needs, and its seconds: a pilot's, with the loop in it scaled up.

    `all` gives each of the 21 simultaneous intervals the half-width. `worst` gives it to the
    worst point alone, as if the user knew beforehand which that is.
    """
    pilot = timed(sys.executable, HERE / "baseline.py", unit, name, PILOT)
    made = UNITS.pick(unit).value
    found = pilot.rows
    bayes = [bayes_risk(made.distribution(p), LOSSES[made.loss]) for p in baseline.GRIDS[unit]]
    sds = {
        "all": max(found["sd"]),
        "worst": found["sd"][np.argmax(np.subtract(found["mean"], bayes))],
    }
    counts = {k: ceil((Z * sd / (precision * made.loss_scale)) ** 2) for k, sd in sds.items()}
    seconds = {
        k: pilot.seconds + found["loop"] * (count / PILOT - 1) for k, count in counts.items()
    }
    if full:
        seconds = {k: loop_seconds(unit, name, count) for k, count in counts.items()}
    return counts, seconds


def polygon_run(unit, name, precision, own):
    words = ["--method", name]
    if own:
        module = baseline.ESTIMATORS[name][0]
        model = baseline.estimator(unit, name)
        code = f"from sklearn.{module} import {type(model).__name__}\nimport polygon\n"
        Path("mine.py").write_text(f"{code}polygon.register('mine', {model!r})\n")
        words = ["--load", "mine.py", "--method", "mine"]
    run = fresh("run", "--unit", unit, *words, "--precision", precision)
    assert run.rows[0]["status"] == "ok"
    return run


def side_by_side(unit, name, precision, own, full):
    counts, seconds = joblib_loop(unit, name, precision, full)
    run = polygon_run(unit, name, precision, own)
    return {
        "loop fits": 21 * counts["worst"],
        "loop s": seconds["worst"],
        "Polygon fits": run.rows[0]["replicates"],
        "Polygon s": run.seconds,
        "ratio": seconds["worst"] / run.seconds,
        "ratio, all points precise": seconds["all"] / run.seconds,
    }


def ratios(pairs, precision, own, full):
    """The median of several runs for each pair, and of their geometric means over the pairs."""
    runs = [[side_by_side(*pair, precision, own, full) for pair in pairs] for _ in range(RUNS)]
    rows = [
        {"method": name, "unit": unit} | {key: median(one[key] for one in same) for key in same[0]}
        for (unit, name), same in zip(pairs, zip(*runs, strict=True), strict=True)
    ]
    overall = {
        key: median(geometric_mean(row[key] for row in run) for run in runs)
        for key in ("ratio", "ratio, all points precise")
    }
    return [*rows, {"method": "geometric mean", **overall}]


def scaling_of_loop(unit, name, precision):
    counts, seconds = joblib_loop(unit, name, precision)
    whole = loop_seconds(unit, name, counts["worst"])
    return {"method": name, "unit": unit, "scaled s": seconds["worst"], "whole s": whole}


def main(full=False):
    fresh("run", "--unit", "model-b", "--method", "tree", "--replicates", 2)  # Compiles it, once.
    for pairs, precision, own in ((BUILT_IN, 0.001, False), (OWN, 0.002, True)):
        print(f"{'Own estimators' if own else 'Built-in methods'} at precision {precision}:\n")
        show(ratios(pairs, precision, own, full))
    print("The loop's time as scaled from its pilot, and when it is run whole:\n")
    show([scaling_of_loop(*row) for row in WHOLE])
