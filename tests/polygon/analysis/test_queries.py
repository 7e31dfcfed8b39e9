"""The leaderboard's filters, `status` and SQL, on a store that several runs wrote."""

import shutil
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from command_line import polygon_cli, refusal, rows_of, write

import polygon
from polygon import InputError
from polygon.results_store.errors import StoreError

MINE = """
    import polygon
    polygon.register("mine", lambda X, y: lambda Z: Z[:, 0] > {}, kind="classification")
"""
B, B50, FRIED = "model-b:g=0.1", "model-b:g=0.1,n=50", "fried:noise=1"


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """An old version of `mine`; the new one among others; and some of that again elsewhere."""
    folder = tmp_path_factory.mktemp("queries")

    def run(cut, units, methods, *words):
        write(folder / "mine.py", MINE.format(cut))
        names = [*(f"--unit={u}" for u in units), *(f"--method={m}" for m in methods)]
        rows_of("run", "--load", "mine.py", *names, "--replicates", 200, *words, cwd=folder)

    run(0.3, [B], ["mine"])
    run(0.6, [B, B50, FRIED], ["mine", "fisher", "majority", "mean"])
    run(0.6, [B], ["fisher"], "--store", "other")
    shutil.copytree(folder / "other", folder / "polygon-results", dirs_exist_ok=True)
    return folder / "polygon-results"


@pytest.fixture(autouse=True)
def store(written, fresh_start):
    shutil.copytree(written, "polygon-results")


def pairs(**filters):
    return sorted((row["unit"], row["method"]) for row in polygon.leaderboard(**filters))


def test_filters():
    assert len(pairs()) == 7
    assert pairs(kind="regression") == pairs(units="fried") == [(FRIED, "mean")]
    assert pairs(units="model-b", methods="mine") == [(B, "mine"), (B50, "mine")]
    assert pairs(units="model-b:n=100", methods=["fisher", "mine"]) == [(B, "fisher"), (B, "mine")]
    (old,) = polygon.leaderboard(run=polygon.status()[0]["run"])
    assert pairs(version=old["method_version"][:6]) == [(B, "mine")]
    assert len(pairs(version="all")) == 8 and old not in polygon.leaderboard().rows


def test_a_filter_on_methods_leaves_ranks_as_they_are():
    (row,) = rows_of("leaderboard", "--unit", B50, "--method", "majority")
    assert row["rank"] > 1 and row in polygon.leaderboard().rows


@pytest.mark.parametrize(
    ("filters", "words"),
    [
        ({"methods": "fischer"}, "did you mean 'fisher'"),
        ({"units": "model-b:n=7"}, "unknown stored unit"),
        ({"kind": "ranking"}, "unknown kind"),
        ({"run": "yesterday"}, "polygon status"),
        ({"version": "xyz"}, "--version all"),
    ],
)
def test_a_filter_that_matches_nothing_is_bad_input(filters, words):
    with pytest.raises(InputError, match=words):
        polygon.leaderboard(**filters)


def test_status_counts_each_runs_own_work():
    counts = [(r["state"], r["finished"], r["total"], r["replicates"]) for r in rows_of("status")]
    assert counts == [("finished", 1, 1, 200), ("finished", 7, 7, 1400), ("finished", 1, 1, 200)]


def test_the_view_of_replicates_has_no_duplicate_and_nothing_outdated():
    assert len(pq.read_table("polygon-results/replicates")) == 1800
    query = """
        select count(*) as count, avg(risk - bayes_risk) as mean, any_value(score) as score
        from Replicates join leaderboard using (unit, method) group by unit, method
    """
    rows = polygon.sql(query).rows
    assert [row["count"] for row in rows] == [200] * 7
    assert [row["mean"] for row in rows] == pytest.approx([row["score"] for row in rows])


def test_the_view_of_replicates_joins_with_itself():
    query = """
        select count(*) as pairs from replicates a join replicates b using (unit, replicate)
        where a.method = 'fisher' and b.method = 'mine'
    """
    assert polygon.sql(query)[0]["pairs"] == 400


def test_a_profile_holds_the_means_of_the_files():
    stored = pq.read_table("polygon-results/replicates", filters=[("method", "=", "mean")])
    (point,) = polygon.profile(unit="fried")
    assert point["risk"] == pytest.approx(pc.mean(stored["risk"]).as_py())
    assert (
        polygon.sql("select risk from profiles where method = 'mean'")[0]["risk"] == point["risk"]
    )


def test_the_other_views():
    views = {"leaderboard": 7, "profiles": 7, "studies": 0, "scores": 8, "runs": 3}
    assert {view: len(polygon.sql(f"from {view}")) for view in views} == views
    (row,) = rows_of("sql", "select time, sources from runs order by time limit 1")
    assert "Z[:, 0] > 0.3" in row["sources"]


def test_a_query_reads_only_the_views_that_it_names():
    path = max(Path("polygon-results/replicates").iterdir())
    path.write_bytes(b"X" + path.read_bytes()[1:])
    assert polygon.sql("select sum(replicates) as total from leaderboard")[0]["total"] == 1400
    assert f"{path.name} is damaged" in refusal("sql", "from replicates")


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("delete from leaderboard", "read-only"),
        ("copy leaderboard to 'copy.csv'", "read-only"),
        ("select 1; select 2", "one SELECT"),
        ("", "one SELECT"),
        ("from read_csv('mine.csv')", "disabled"),
        ("from leaderbored", "the views are leaderboard"),
        ("selec 1", "syntax error"),
        ("select unit::int from leaderboard", "Conversion Error"),
    ],
)
def test_sql_only_selects_and_only_from_the_views(query, words):
    write("mine.csv", "a\n1\n")
    with pytest.raises(StoreError, match=words):
        polygon.sql(query)
    assert not Path("copy.csv").exists()


def test_an_empty_result_has_its_header():
    done = polygon_cli("sql", "select unit, score from leaderboard where false", "--format", "csv")
    assert done.stdout == "unit,score\n"


def test_a_replicate_is_found_under_every_spec_that_uses_it():
    polygon.run("model-b", "tree", replicates=4, store="shared")
    polygon.run("model-b:g=0.2", "tree:leaves=8", replicates=6, store="shared")
    polygon.run("model-b:g=0.3", "fisher", replicates=3, base="tree", store="shared")
    query = """
        select unit, method, count(*) as rows, count(distinct (params, replicate)) as samples
        from replicates group by all
    """
    rows = polygon.sql(query, "shared").rows
    assert {(row["unit"], row["method"]): row["rows"] for row in rows} == {
        ("model-b", "tree"): 84,
        ("model-b", "tree:leaves=8"): 84,  # As the leaderboard now spells it.
        ("model-b:g=0.2", "tree:leaves=8"): 6,
        ("model-b:g=0.3", "fisher"): 3,
        ("model-b:g=0.3", "tree"): 3,
    }
    assert all(row["rows"] == row["samples"] for row in rows)
