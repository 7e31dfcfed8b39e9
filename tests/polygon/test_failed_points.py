"""Under `--replicates`, a failure costs its own distribution's mean and no other."""

import os
from pathlib import Path

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.svm import LinearSVC

import polygon

LEVELS = [0, 1, 2, 3, 4]


@pytest.fixture(autouse=True)
def steps(fresh_start):
    """y is the level plus noise, so a method that predicts 0 has the excess risk level^2."""

    @polygon.unit("steps", kind="regression", dim=1, noise=0.01, space={"level": LEVELS})
    def steps(X, level):
        return 0 * X[:, 0] + level


def register(fail):
    def mine(X, y):
        with open("fits", "a") as fits:
            fits.write(".")
        fail(round(y.mean()), X[0, 0])
        return lambda new: np.zeros(len(new))

    polygon.register("mine", mine, kind="regression")


def fits():
    return len(Path("fits").read_text())


def first_inputs(level, count):
    samples = (polygon.sample(f"steps:level={level}", replicate=r) for r in range(count))
    return np.array([sample.X[0, 0] for sample in samples])


def profile(**where):
    return {row["params"]["level"]: row for row in polygon.profile(unit="steps", **where)}


def test_each_point_has_its_mean_or_its_rate_of_failure():
    def fail(level, x):
        assert level not in (1, 3) or x > level / 5

    register(fail)
    (row,) = polygon.run("steps", "mine", replicates=30, workers=2)
    assert (row["status"], row["score"], row["replicates"]) == ("failed", None, 150)
    assert row["failure"]["params"] == {"level": 1}
    assert row["failure"]["replicate"] == np.argmax(first_inputs(1, 30) <= 0.2)
    points = profile()
    for level in (0, 2, 4):
        assert points[level]["excess"] == pytest.approx(level**2) and not points[level]["failed"]
    for level in (1, 3):
        assert points[level]["excess"] is None and points[level]["replicates"] == 30
        assert points[level]["failed"] == (first_inputs(level, 30) <= level / 5).sum()
    assert "failed" in repr(polygon.profile(unit="steps"))
    polygon.profile(unit="steps").plot("profile.png")

    before = fits()
    polygon.run("steps", "mine", replicates=30, workers=1)
    assert fits() - before <= 5 and profile() == points
    polygon.run("steps", "mine", replicates=30, workers=1, store="other")
    assert profile(store="other") == points


def test_a_crash_ends_its_own_point_alone():
    def fail(level, x):
        if level == 2 and x < 0.3:
            os._exit(1)

    register(fail)
    assert polygon.run("steps", "mine", replicates=30).failed
    points = profile()
    assert [points[level]["failed"] for level in LEVELS] == [0, 0, 1, 0, 0]
    assert points[2]["replicates"] == 1 + np.argmax(first_inputs(2, 30) < 0.3)
    assert points[4]["excess"] == pytest.approx(16)


@pytest.mark.parametrize(
    ("fail", "most"), [(lambda *_: 1 / 0, 4 * len(LEVELS) + 3), (lambda *_: os._exit(1), 3)]
)
def test_a_method_that_is_plainly_broken_is_given_up(fail, most):
    register(fail)
    assert polygon.run("steps", "mine", replicates=1000).failed
    assert fits() <= most


def test_a_base_level_that_fails_costs_the_same_points():
    (row,) = polygon.run("steps", "mean", replicates=6, base=lambda level: 1 / (level - 2))
    assert row["status"] == "failed"
    assert [point["failed"] for point in profile().values()] == [0, 0, 6, 0, 0]


def test_calibration_fails_where_a_class_has_fewer_rows_than_folds():
    polygon.register("platt", CalibratedClassifierCV(LinearSVC(), cv=3))
    assert polygon.run("imbalance", "platt", replicates=8).failed
    points = polygon.profile(unit="imbalance").rows
    assert len(points) == 21 and points[0]["failed"] and points[-1]["risk"] > points[-1]["base"]
    for point in points[:3]:
        unit = f"imbalance:minority={point['params']['minority']}"
        labels = [polygon.sample(unit, replicate=replicate).y for replicate in range(8)]
        assert point["failed"] == sum(0 < min(y.sum(), len(y) - y.sum()) < 3 for y in labels)
