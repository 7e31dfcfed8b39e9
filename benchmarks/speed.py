"""Time to the same interval, against scikit-learn under joblib."""

import sys
from math import ceil
from pathlib import Path
from statistics import NormalDist, geometric_mean

import numpy as np

from polygon.registry import UNITS
from polygon.tasks.losses import LOSSES
from polygon.tasks.risk import bayes_risk

from . import baseline
from .harness import HERE, fresh, show, timed

SCALED = True
PILOT = 100
Z = NormalDist().inv_cdf(1 - 0.025 / 21)
OWN = [
    (unit, name) for name in ("tree", "k-NN", "SVM", "linear", "forest") for unit in baseline.GRIDS
]
BUILT_IN = [(u, name) for name in ("tree", "fisher", "quadratic") for u in list(baseline.GRIDS)[:3]]
BUILT_IN += [("fried", "ols")]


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
        seconds["all"] = timed(
            sys.executable, HERE / "baseline.py", unit, name, counts["all"]
        ).seconds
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


def main(full=False):
    fresh("run", "--unit", "model-b", "--method", "tree", "--replicates", 2)  # Compiles it, once.
    for pairs, precision, own in ((OWN, 0.002, True), (BUILT_IN, 0.001, False)):
        rows = []
        for unit, name in pairs:
            counts, seconds = joblib_loop(unit, name, precision, full)
            run = polygon_run(unit, name, precision, own)
            rows.append(
                {
                    "method": name,
                    "unit": unit,
                    "loop fits": 21 * counts["all"],
                    "loop s": seconds["all"],
                    "Polygon fits": run.rows[0]["replicates"],
                    "Polygon s": run.seconds,
                    "ratio": seconds["all"] / run.seconds,
                    "ratio, worst point known": seconds["worst"] / run.seconds,
                }
            )
        means = {k: geometric_mean(row[k] for row in rows) for k in rows[0] if "ratio" in k}
        print(f"{'Own estimators' if own else 'Built-in methods'} at precision {precision}:\n")
        show([*rows, {"method": "geometric mean", **means}])
