"""A store written in format 1 must always open. Never rewrite these two.

The unit of `format-1/` has y = noise - shift, for a shift of 0 or 1, and `constant` predicts its
`level`, so the excess risk is (level + shift)^2. Three runs wrote it: all methods, `--force`, and
an estimator.
`format-1-built-in/` holds built-in units, under three base levels.
"""

import re
import shutil
from pathlib import Path

import pytest

import polygon
from polygon.results_store.replicates import ReplicateLog
from polygon.results_store.schema import SCHEMAS
from polygon.results_store.store import Store

STORE = Path(__file__).with_name("format-1")


def test_its_leaderboard_profiles_and_runs():
    board = polygon.leaderboard(STORE)
    found = [(row["method"], row["rank"], row["score"], row["worst"]) for row in board]
    assert found == [
        ("constant", 1, pytest.approx(9), {"shift": 1}),
        ("constant:level=3", 2, pytest.approx(16), {"shift": 1}),
        ("broken", None, None, None),
    ]
    assert "+" in board[0]["method_version"] and "ValueError: on purpose" in repr(board)
    assert len(polygon.leaderboard(STORE, version="all")) == 5
    excess = [row["excess"] for row in polygon.profile(STORE, unit="zero")]
    assert excess == pytest.approx([4, 9, 9, 16])
    runs = [(run["state"], run["failed"], run["replicates"]) for run in polygon.status(STORE)]
    assert runs == [("finished", 1, 17), ("finished", 0, 16), ("finished", 0, 16)]


def test_every_view_and_every_block():
    views = {"leaderboard": 3, "profiles": 4, "studies": 1, "scores": 6, "runs": 3}
    assert {view: len(polygon.sql(f"from {view}", STORE)) for view in views} == views
    query = "select count(*) as rows, max(measurements['fits']) as fits from replicates"
    assert polygon.sql(query, STORE).rows == [{"rows": 33, "fits": 10}]
    store = Store(STORE)
    log, series = ReplicateLog(store, ""), {s for r in store.rows("scores") for s in r["series"]}
    assert sum(len(block) for key in series for block in log.blocks(key)) == 49


def test_it_holds_no_absolute_path():
    for table in SCHEMAS:
        assert not re.search(r"/\w+/", str(Store(STORE).read(table).to_pylist()))


@pytest.mark.parametrize("table", SCHEMAS)
def test_the_manual_describes_every_column(table):
    manual = Path(__file__).parents[2].joinpath("docs/store.md").read_text()
    section = manual.partition(f"## `{table}/`")[2].partition("\n## ")[0]
    assert [name for name in SCHEMAS[table].names if f"`{name}`" not in section] == []


BUILT_IN = Path(__file__).with_name("format-1-built-in")
MODEL_B = "model-b:g=0.1"


def places(**filters):
    return {row["method"]: row["rank"] for row in polygon.leaderboard("copy", **filters)}


def test_its_scores_on_built_in_units_are_ranked_beside_new_ones():
    shutil.copytree(BUILT_IN, "copy")
    old = polygon.leaderboard("copy").rows
    for base in ("bayes", "majority", "linear"):
        polygon.run(MODEL_B, "tree", replicates=1000, base=base, store="copy")
    board = polygon.leaderboard("copy")
    assert len(board) == len(old) + 3 and len(board.text_tables()) == 4 and not board.notes
    ranks = places(units=f"{MODEL_B},base=bayes")
    assert ranks == {"tree": 1, "fisher": 2, "first-input": 3, "majority": 3}
    assert [run["total"] for run in polygon.status("copy")] == [6, 1, 1, 1, 1, 1]


def test_a_users_method_stays_on_each_unit_until_it_is_run_there():
    shutil.copytree(BUILT_IN, "copy")
    polygon.register("first-input", lambda X, y: lambda new: new[:, 0] > 2, kind="classification")
    (new,) = polygon.run(MODEL_B, "first-input", replicates=10, store="copy")
    cells, model_b = polygon.leaderboard("copy", methods="first-input")
    assert model_b["method_version"] == new["method_version"] != cells["method_version"]
    assert (cells["replicates"], model_b["replicates"]) == (50, 10)


def test_scores_on_a_users_unit_stay_until_that_unit_is_run_again():
    shutil.copytree(STORE, "copy")
    polygon.run(MODEL_B, "majority", replicates=4, store="copy")
    assert len(places(units="zero")) == 3
    polygon.unit("zero", kind="regression", dim=1)(lambda X: X[:, 0])
    polygon.run("zero", "mean", replicates=4, store="copy")
    assert list(places(units="zero")) == ["mean"]
    assert len(polygon.leaderboard("copy", version="all")) == 7
