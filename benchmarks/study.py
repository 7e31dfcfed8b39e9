"""The study of examples/study.py, against the same study as a joblib loop."""

import sys

import numpy as np

import polygon

from . import study_loop
from .harness import HERE, show, timed

METRICS = ("auc", "calibration-slope")
REPLICATES = 100  # As in the example.
LOOPS = [(1000, "labels"), (2000, "labels"), (1000, "truth")]


def polygons_figures(name):
    """Its means or standard errors, by scenario, method and metric."""
    rows = polygon.summary(metric=METRICS).rows
    cells = {
        (*row["params"].values(), row["method"], row["metric"]): row[name]
        for row in rows
        if row["params"]
    }
    return np.array(
        [
            [
                [cells[*scenario, method, metric] for metric in METRICS]
                for method in study_loop.METHODS
            ]
            for scenario in study_loop.SCENARIOS
        ]
    )


def run_loop(replicates, test_rows, labels):
    return timed(sys.executable, HERE / "study_loop.py", replicates, test_rows, labels)


def main():
    ours = timed(sys.executable, HERE.parent / "examples" / "study.py")
    means = polygons_figures("mean")
    errors = polygons_figures("se")
    rows = []
    for test_rows, labels in LOOPS:
        # A first run shows how many replicates match Polygon's errors, as a geometric mean.
        trial = np.array(run_loop(REPLICATES, test_rows, labels).rows["se"])
        needed = round(REPLICATES * np.exp(2 * np.log(trial / errors).mean()))
        loop = run_loop(needed, test_rows, labels)
        distances = (loop.rows["mean"] - means) / np.hypot(loop.rows["se"], errors)
        rows.append(
            {
                "loop's test rows": test_rows,
                "judged by": labels,
                "replicates": needed,
                "loop s": loop.seconds,
                "Polygon s": ours.seconds,
                "ratio": loop.seconds / ours.seconds,
                "largest difference of means, in SE": float(np.abs(distances).max()),
            }
        )
    show(rows)
