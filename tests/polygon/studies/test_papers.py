import numpy as np
import pytest
from command_line import write
from sklearn.linear_model import LinearRegression

import polygon

pytestmark = pytest.mark.slow


def test_taskins_least_squares_cells_reproduce():
    rows = polygon.reproduce("taskin", "ols").rows
    cells = [r for r in rows if r["loss"] == "squared" and r["data"] in ("hyperplane", "fried")]
    checked = [row for row in cells if row["q"] >= 5]
    assert len(checked) == 65
    assert all(row["ratio"] == pytest.approx(row["published"], rel=0.04) for row in checked)
    assert {row["smallest_q"] for row in cells} == {25, 50}
    assert all(row["agrees"] or row["reason"] not in (None, "unexplained") for row in rows)
    assert {r["reason"] for r in rows if "coal" in r["data"]} == {
        "the paper's coal table is proprietary"
    }
    shuttle = [
        r for r in rows if (r["data"], r["loss"]) == ("shuttle", "absolute") and r["q"] >= 50
    ]
    assert [row["ratio"] for row in shuttle] == pytest.approx([1.08, 1.04], abs=0.03)


def test_the_q_study_runs_for_any_method():
    polygon.register("twin", LinearRegression())
    rows = polygon.reproduce(
        "taskin", ["ols", "twin", "knn-regressor"], data="fried", replicates=12
    )
    ratios = {(r["method"], r["q"]): r for r in rows if r["loss"] == "squared"}
    assert ratios["twin", 2]["ratio"] == pytest.approx(ratios["ols", 2]["ratio"])  # All 20 rows.
    for q in (10, 100):
        twin = ratios["twin", q]
        assert twin["ratio"] == pytest.approx(ratios["ols", q]["ratio"], abs=4 * twin["se"])
    assert ratios["knn-regressor", 100]["smallest_q"] is None


def test_the_q_study_on_a_table_stops_at_its_size():
    table = np.random.default_rng(0).normal(size=(100, 4))
    write("t.csv", "a,b,c,y\n" + "\n".join(",".join(map(str, row)) for row in table))
    rows = polygon.reproduce("taskin", "ols", table="t.csv", target="y").rows
    squared = {row["q"]: row["ratio"] for row in rows if row["loss"] == "squared"}
    assert list(squared) == [2, 5, 10, 25] and squared[25] == pytest.approx(
        (1 - 4 / 75) ** -2, rel=0.02
    )


def test_nedelkos_figure_and_claims():
    rows = polygon.reproduce("nedelko").rows
    claims = [row for row in rows if row["part"] == "claims"]
    assert all(0 <= row["search_bias"] - row["bias"] + 1e-6 <= 1 / 50 for row in claims)
    assert np.median([row["vc_factor"] for row in claims]) == pytest.approx(2, abs=0.5)
    for curve, risk, bias in [("model-a:leg=2", 0.20, 0.135), ("model-b", 0.28, 0.137)]:
        own = [(row["risk"], row["bias"]) for row in rows if row["curve"] == f"tree on {curve}"]
        assert np.interp(risk, *zip(*own, strict=True)) == pytest.approx(bias, abs=0.005)
