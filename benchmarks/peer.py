"""Time to the same interval on model B, against benchopt."""

import os
import shutil

from .harness import HERE, POLYGON, show, timed
from .speed import joblib_loop, polygon_run

SCALED = True
PRECISION = 0.002


def benchopt(name, repetitions):
    shutil.copytree(HERE / "with_benchopt", "benchmark", dirs_exist_ok=True)
    words = ["-s", f"estimator[which='{name}']", "-r", repetitions, "-j", os.cpu_count()]
    program = ["env", f"PYTHONPATH={HERE}", POLYGON.with_name("benchopt")]
    return timed(*program, "run", "benchmark", *words, "--no-plot", "--no-cache").seconds


def main(full=False):
    rows = []
    for name in ("tree", "k-NN", "SVM"):
        counts, loop = joblib_loop("model-b", name, PRECISION, full)
        if full:
            seconds = benchopt(name, counts["all"])
        else:  # A straight line through two short runs.
            short = benchopt(name, 10)
            longer = benchopt(name, 60)
            seconds = short + (longer - short) * (counts["all"] - 10) / 50
        ours = polygon_run("model-b", name, PRECISION, own=True).seconds
        times = {"benchopt s": seconds, "loop s": loop["all"], "Polygon s": ours}
        rows.append({"estimator": name, **times, "benchopt / Polygon": seconds / ours})
    show(rows)
