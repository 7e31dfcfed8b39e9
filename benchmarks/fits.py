"""Fits that a score takes, against those that Polygon 0.1.0 took."""

import csv
import tempfile
from math import log, sqrt
from statistics import geometric_mean

import polygon
from polygon.results_store.grouping import group_by

from . import baseline
from .harness import HERE, show

PRECISIONS = ("0.002", "0.005", "0.01")


def method_of(pair):
    """A built-in method's name, or that of one of the speed table's estimators, now registered."""
    if not pair["method"].startswith("own "):
        return pair["method"]
    estimator = pair["method"].removeprefix("own ")
    name = f"{estimator}-on-{pair['unit']}".lower()
    polygon.register(name, baseline.estimator(pair["unit"], estimator))
    return name


def fewest_fits(score, precision):
    """About the fewest fits that could give an honest interval, were the profile known beforehand.

    A grid point must show that it has no collapse of its own that would lift it above the interval,
    of those that strike one sample in fifty or more. The worst point must also reach the precision.
    """
    width = 2 * precision * score.scale
    on_grid = score.profile[: score.details["grid"]]
    worst = max(score.profile, key=lambda point: point.excess)
    counts = []
    for point in on_grid:
        room = 1 - point.risk if score.kind == "classification" else score.scale
        rate = min(max((worst.excess + width - point.excess) / room, 1 / 50), 0.95)
        counts.append(log(0.05) / log(1 - rate))
    spread = worst.se * sqrt(worst.replicates)
    return sum(counts) - max(counts) + max(*counts, (2 * 1.96 * spread / width) ** 2)


def measure(pair):
    method = method_of(pair)
    row = {"set": pair["set"], "unit": pair["unit"], "method": pair["method"]}
    with tempfile.TemporaryDirectory() as store:
        for precision in PRECISIONS:
            (score,) = polygon.run(
                pair["unit"], method, precision=float(precision), store=store, progress=False
            ).records
            assert score.status == "ok"
            row[f"fits at {precision}"] = score.replicates
            row[precision] = score.replicates / int(pair[precision])
            if precision == PRECISIONS[0]:
                row["fewest"] = fewest_fits(score, float(precision)) / int(pair[precision])
    return row


def overview(name, rows):
    found = {"set": name, "pairs": len(rows)}
    for precision in PRECISIONS:
        ratios = [row[precision] for row in rows]
        found[f"ratio at {precision}"] = geometric_mean(ratios)
        found[f"over 1 at {precision}"] = sum(ratio > 1 for ratio in ratios)
    found[f"fewest at {PRECISIONS[0]}"] = geometric_mean(row["fewest"] for row in rows)
    return found


def main():
    # The counts are those of `polygon run` at commit 85bbb8c, with seed 0.
    with open(HERE / "released_fits.csv") as file:
        rows = [measure(pair) for pair in csv.DictReader(file)]
    show(rows)
    sets = group_by(rows, lambda row: row["set"]) | {"all": rows}
    show([overview(name, own) for name, own in sets.items()])
