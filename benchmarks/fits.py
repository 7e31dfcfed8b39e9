"""Fits that a score takes, against those that Polygon 0.1.0 took."""

import csv
import tempfile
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


def measure(pair):
    method = method_of(pair)
    row = {"set": pair["set"], "unit": pair["unit"], "method": pair["method"]}
    with tempfile.TemporaryDirectory() as store:
        for precision in PRECISIONS:
            (score,) = polygon.run(
                pair["unit"], method, precision=float(precision), store=store, progress=False
            )
            assert score["status"] == "ok"
            row[f"fits at {precision}"] = score["replicates"]
            row[precision] = score["replicates"] / int(pair[precision])
    return row


def overview(name, rows):
    found = {"set": name, "pairs": len(rows)}
    for precision in PRECISIONS:
        ratios = [row[precision] for row in rows]
        found[f"ratio at {precision}"] = geometric_mean(ratios)
        found[f"over 1 at {precision}"] = sum(ratio > 1 for ratio in ratios)
    return found


def main():
    # The counts are those of `polygon run` at commit 85bbb8c, with seed 0.
    with open(HERE / "released_fits.csv") as file:
        rows = [measure(pair) for pair in csv.DictReader(file)]
    show(rows)
    sets = group_by(rows, lambda row: row["set"]) | {"all": rows}
    show([overview(name, own) for name, own in sets.items()])
