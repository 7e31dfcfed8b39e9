"""Replicates a second, the share of CPU time that does useful work, and a second worker."""

import resource
import time

from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_score
from threadpoolctl import threadpool_limits

import polygon
from polygon.measures.risk_estimators.trial import Trials
from polygon.registry import METHODS, UNITS

from . import baseline
from .harness import fresh, show
from .harness import polygon as command


def against_a_plain_loop():
    for unit, name in [
        ("model-b", "tree"),
        ("gaussians", "tree"),
        ("model-b", "fisher"),
        ("gaussians", "fisher"),
    ]:
        points = baseline.GRIDS[unit]
        loop = sum(baseline.errors(unit, name, point, 100, 0)[1] for point in points)
        run = fresh("run", "--unit", unit, "--method", name, "--replicates", 30_000, "--workers", 1)
        theirs = 100 * len(points) / loop
        ours = run.rows[0]["replicates"] / run.seconds
        yield {
            "method": name,
            "unit": unit,
            "loop /s": theirs,
            "Polygon /s": ours,
            "ratio": ours / theirs,
        }


def useful_share():
    for name, replicates in [("tree", 150_000), ("knn", 3000), ("forest", 250)]:
        words = ["run", "--unit", "model-b", "--method", name, "--replicates", replicates]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        one = command(*words, "--workers", 1, "--store", name)
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        (row,) = polygon.sql("select sum(seconds) as s from replicates", name)
        two = fresh(*words, "--workers", 2)
        seconds = {"one worker s": one.seconds, "two s": two.seconds}
        yield {
            "method": name,
            "useful CPU": row["s"] / cpu,
            **seconds,
            "ratio": one.seconds / two.seconds,
        }


def leave_one_out():
    for n in (100, 1000):
        unit = UNITS.pick(f"fried:n={n}").value
        point = {"noise": 1.0}
        draw = unit.draw(unit.distribution(point), point, 0, range(1))
        X = draw.samples.X[0]
        y = draw.samples.y[0]
        started = time.perf_counter()
        cross_val_score(
            LinearRegression(), X, y, cv=LeaveOneOut(), scoring="neg_mean_squared_error"
        )
        theirs = time.perf_counter() - started
        started = time.perf_counter()
        for _ in range(100):
            Trials(draw.samples, METHODS.pick("ols").value, draw.loss, draw.stream).left_out()
        ours = (time.perf_counter() - started) / 100
        yield {
            "rows": n,
            "cross_val_score ms": 1000 * theirs,
            "ols ms": 1000 * ours,
            "ratio": theirs / ours,
        }


def main():
    with threadpool_limits(1):
        for table in (against_a_plain_loop, useful_share, leave_one_out):
            show(list(table()))
