"""The estimate of a run's time, against the time that it then took.

A figure is the estimated time left over the true one: when every method has first been timed, and
then a quarter, a half and three quarters of the way through.
"""

import tempfile
import time
from unittest.mock import patch

import polygon
from polygon.engine.progress import Progress

from .harness import show
from .loopback import dask_cluster, sleeper_words


def ratios(name, units, methods, **options):
    told = []

    def note(progress, estimate):
        if estimate.work and not estimate.untimed:
            told.append((time.monotonic(), estimate.seconds))

    with patch.object(Progress, "foresee", note), tempfile.TemporaryDirectory() as store:
        polygon.run(units, methods, store=store, progress=False, **options)
    started = told[0][0]
    ended = told[-1][0]
    row = {"run": name, "took, s": ended - started}
    for label, share in {"first": 0, "1/4": 0.25, "1/2": 0.5, "3/4": 0.75}.items():
        moment, seconds = next(one for one in told if one[0] >= started + share * row["took, s"])
        row[label] = seconds / (ended - moment)
    return row


def main():
    sleeper_words(1.0)
    polygon.load("sleeper.py")
    units = ["model-a", "model-b", "gaussians", "twonorm", "checkerboard"]
    rows = [
        ratios("quick", "quick", "quick"),
        ratios("knn and svm", units, ["knn", "svm"]),
        ratios("forest, 10 replicates", units, "forest", replicates=10),
    ]
    with dask_cluster([32] * 2) as cluster:
        rows.append(ratios("64 threads", units, "sleeper:seconds=0.3", scheduler=cluster.address))
    show(rows)
