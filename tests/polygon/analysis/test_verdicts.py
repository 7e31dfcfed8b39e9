from dataclasses import replace
from math import inf

import numpy as np
import pytest
from made_up import a_score

import polygon
from polygon.analysis.curves import learning_curves
from polygon.analysis.verdicts import shared_scores, verdicts
from polygon.records import Crossing


def score(unit, method, value, half=0.005, n=100, **fields):
    if value is not None:
        fields |= {"score": value, "lower": value - half, "upper": value + half}
    return a_score(
        unit=unit,
        unit_name=unit.partition(":")[0],
        unit_settings={"n": n},
        n=n,
        method=method,
        method_name=method.partition(":")[0],
        **fields,
    )


def judged(table, **options):
    rows = [
        score(u, m, v) for m, values in table.items() for u, v in zip("ab", values, strict=False)
    ]
    return {row.method: row for row in verdicts(rows, **options)}


def test_each_verdict():
    table = {
        "x": [0.1, 0.4],
        "y": [0.4, 0.1],
        "all": [0.13, 0.13],
        "bad": [0.2, 0.2],
        "so": [0.135, 0.3],
    }
    assert {name: row.verdict for name, row in judged(table).items()} == {
        "x": "best on a",
        "y": "best on b",
        "all": "universal",
        "bad": "dominated by all",
        "so": "undecided",
    }


def test_a_verdict_respects_the_intervals():
    rows = judged({"x": [0.1, 0.1], "y": [0.108, 0.145]})
    assert rows["x"].verdict == "best on b; universal" and rows["y"].verdict == "undecided"
    assert [
        getattr(rows["y"], name) for name in ("gap_lower", "worst_gap", "gap_upper")
    ] == pytest.approx([0.035, 0.045, 0.055])
    assert (
        judged({"x": [0.1, 0.1], "y": [0.108, 0.145]}, tolerance=0.06)["y"].verdict == "universal"
    )


def test_a_method_gains_nothing_by_missing_or_failing_a_unit():
    rows = judged({"x": [0.1, 0.5], "shy": [0.1]})
    assert rows["shy"].verdict == "undecided" and rows["shy"].gap_upper == inf
    assert list(rows) == ["x", "shy"] and "best" not in rows["x"].verdict
    failing = [score("a", "x", 0.1), score("b", "x", None, status="failed")]
    assert verdicts(failing)[0].missing == ["b"]


def test_no_method_is_best_while_a_rival_is_unfinished():
    rows = [score("a", "x", 0.1), score("a", "y", 0.3), score("a", "z", None, status="incomplete")]
    assert "best" not in verdicts(rows)[0].verdict


def test_a_method_with_no_rival_earns_nothing():
    assert judged({"x": [0.1, 0.1]})["x"].verdict == "undecided"


def test_a_gap_is_in_the_units_scale():
    rows = [score("a", "x", 10, scale=50), score("a", "y", 20, scale=50)]
    assert verdicts(rows)[1].worst_gap == pytest.approx(0.2)


def board(unit, **values):
    return [score(unit, method, value) for method, value in values.items()]


SHARED = board("a", tree=0.1, fisher=0.3, quadratic=0.25) + board(
    "b", tree=0.2, fisher=0.1, quadratic=0.15
)


@pytest.mark.parametrize("unit", ["a", "c"])
@pytest.mark.parametrize(
    "variants", [["n=40", "n=80", "n=160", "n=320"], ["loss=log", "loss=brier"], ["g=0.5"]]
)
def test_variants_of_a_unit_count_once_and_the_order_is_that_on_what_is_shared(unit, variants):
    extra = [row for v in variants for row in board(f"{unit}:{v}", fisher=0.1, quadratic=0.11)]
    rows = verdicts(SHARED + extra)
    assert [row.method for row in rows] == ["tree", "quadratic", "fisher"]
    assert rows[0].missing == ([] if unit == "a" else ["c"])
    assert shared_scores(SHARED + extra) == SHARED


def test_a_further_base_level_is_no_further_unit():
    extra = [replace(row, base_level="linear") for row in board("a", fisher=0.1, quadratic=0.05)]
    assert [row.missing for row in verdicts(SHARED + extra)] == [[], [], []]


def test_an_easy_pin_does_not_stand_for_its_unit():
    rows = SHARED + board("a:g=0.5", new=0, tree=0) + board("b", new=0.1)
    (new,) = [row for row in verdicts(rows) if row.method == "new"]
    assert new.missing == ["a"] and "universal" not in new.verdict


def test_with_every_score_in_hand_the_order_is_that_of_the_worst_gaps():
    for seed in range(20):
        table = np.random.default_rng(seed).uniform(size=(6, 2))
        rows = judged({str(m): values for m, values in enumerate(table)})
        assert [*map(int, rows)] == [*(table - table.min(0)).max(1).argsort()]


def test_a_failure_is_the_worst_of_gaps():
    rows = [*SHARED, score("a", "frail", 0.05), score("b", "frail", None, status="failed")]
    assert verdicts(rows)[-1].method == "frail"


@pytest.mark.parametrize(
    "rivals",
    [
        {"x:depth=3": [0.1, 0.1]},
        {"majority": [0.5, 0.5]},
        {"majority": [0.1, 0.1]},
        {"dummy": [0.5, 0.5]},
        {"y": [0.1, 0.1], "majority": [0.1, 0.1]},  # Nothing is learnt on these units.
        {"y": [0.1]},
    ],
)
def test_no_method_is_universal_for_want_of_rivals(rivals):
    assert "universal" not in judged({"x": [0.1, 0.1], **rivals})["x"].verdict


def test_a_stand_in_changes_no_verdict():
    polygon.run(["model-b:g=0.1", "twonorm:signal=1"], ["tree", "fisher"], replicates=100)
    before = polygon.overall().rows
    X = np.random.default_rng(0).normal(size=(80, 2))
    polygon.assess(X, X[:, 0] > 0, ["fisher", "majority"], keep=1, stand_in=True, replicates=4)
    after = polygon.overall()
    assert after.rows == before and "Stand-ins" in str(after)
    (name,) = {row["unit"] for row in polygon.leaderboard(methods="majority")}
    assert {row["method"] for row in polygon.overall(units=name)} == {"fisher", "majority"}


@pytest.mark.parametrize("version", ["method_version", "unit_version", "base_version"])
def test_a_curve_never_joins_versions(version):
    rows = [
        score(f"u:n={n}", "x", 0.1, n=n, **{version: name})
        for name, sizes in (("old", (10, 20)), ("new", (20, 40)))
        for n in sizes
    ]
    curves = learning_curves(None, rows)
    assert sorted(curve.n for curve in curves) == [[10, 20], [20, 40]]
    assert len({(curve.unit, curve.method, curve.base_level) for curve in curves}) == 2


def crossings(x, y):
    rows = [
        score(f"u:n={n}", method, value, n=n)
        for method, values in (("x", x), ("y", y))
        for n, value in zip((10, 100, 1000), values, strict=True)
    ]
    return learning_curves(None, rows)[0].crossings


def test_a_crossing_needs_a_clear_order_on_both_sides():
    found = crossings([0.4, 0.2, 0.1], [0.3, 0.3, 0.3])
    assert found == [Crossing(overtakes="y", n=round(10**1.5), after=10, before=100, guarded=True)]
    assert crossings([0.4, 0.301, 0.2], [0.3, 0.3, 0.3])[0].before == 1000
    assert crossings([0.4, 0.302, 0.298], [0.3, 0.3, 0.3]) == []
