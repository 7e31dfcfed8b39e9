"""`summary` against NumPy and SciPy on the raw Parquet files, and against closed forms."""

import json
import shutil
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from command_line import polygon_cli, refusal, rows_of
from scipy import stats

import polygon
from polygon import InputError
from polygon.analysis.pooling import Pooled
from polygon.analysis.replicates import PointValues
from polygon.analysis.summary_cells import best_and_ties, difference_cell, mean_cell
from polygon.theory import histogram

METHODS = ["tree:leaves=3", "tree:leaves=4", "fisher"]


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    store = tmp_path_factory.mktemp("summary") / "store"
    polygon.run("model-b", METHODS, replicates=30, store=store, workers=1, progress=False)
    return store


def raw(store="polygon-results", column="risk"):
    """For each method and value of g, the values by seed and replicate."""
    values = defaultdict(dict)
    for row in pq.read_table(Path(store) / "replicates").to_pylist():
        place = row["method"], json.loads(row["params"])["g"]
        values[place][row["seed"], row["replicate"]] = row[column]
    return values


def array(values):
    return np.array([values[key] for key in sorted(values)])


def by_place(summary):
    return {(row["method"], *row["params"].values()): row for row in summary}


def test_means_errors_and_averages_are_numpys(grid):
    values = raw(grid)
    rows = rows_of("summary", "--metric", "risk", "--store", grid)
    assert len(rows) == len(values) == 63
    for row in rows:
        own = array(values[row["method"], row["params"]["g"]])
        assert (row["mean"], row["se"]) == pytest.approx((own.mean(), stats.sem(own)))
        assert (row["replicates"], row["failed"], row["on_grid"]) == (30, 0, True)
        every = np.array([array(v) for place, v in values.items() if place[0] == row["method"]])
        assert row["average"] == pytest.approx(every.mean())
        assert row["average_se"] == pytest.approx(stats.sem(every.mean(0)))


def test_ties_are_those_of_scipys_paired_test(grid):
    values = raw(grid)
    rows = by_place(polygon.summary(grid))
    counts = set()
    for g in {g for _, g in values if g < 0.5}:
        risks = {method: array(values[method, g]) for method in METHODS}
        best = min(risks, key=lambda method: risks[method].mean())
        tied = {best} | {
            method
            for method in METHODS
            if method != best and not stats.ttest_rel(risks[method], risks[best]).pvalue < 0.05 / 2
        }
        assert {method for method in METHODS if rows[method, g]["best"]} == tied
        counts.add(len(tied))
    assert len(counts) > 1
    assert all(rows[method, 0.5]["best"] for method in METHODS)  # On pure noise all are equal.


def test_paired_differences_and_the_shares_won_and_tied(grid):
    values = raw(grid)
    summary = polygon.summary(grid, against=METHODS[1])
    assert {row["method"] for row in summary} == {METHODS[0], METHODS[2]}
    for (method, g), row in by_place(summary).items():
        gaps = (array(values[method, g]) - array(values[METHODS[1], g])).round(13)
        assert (row["mean"], row["se"]) == pytest.approx((gaps.mean(), stats.sem(gaps)), abs=1e-12)
        assert (row["won"], row["tied"]) == pytest.approx(((gaps < 0).mean(), (gaps == 0).mean()))
    assert any(0 < row["tied"] < 1 for row in summary)


def test_several_metrics_and_a_slice_of_the_grid(grid):
    names = ["0-1", "excess", "training-error"]
    rows = polygon.summary(grid, metric=names, units="model-b:g=0.2", methods="fisher").rows
    assert [row["metric"] for row in rows] == names
    assert rows[1]["mean"] == pytest.approx(rows[0]["mean"] - 0.2)
    training = array(raw(grid, "empirical_risk")["fisher", 0.2])
    assert rows[2]["mean"] == pytest.approx(training.mean())


def test_means_and_errors_fit_the_histograms_exact_risk():
    polygon.run("cells", "histogram", replicates=400)
    rows = [row for row in polygon.summary() if row["se"] > 1e-9]
    exact = [histogram([0.1] * 10, row["params"]["p"], n=20).risk for row in rows]
    z = np.array([(row["mean"] - risk) / row["se"] for row, risk in zip(rows, exact, strict=True)])
    assert 1e-4 < stats.chi2.cdf(z @ z, len(z)) < 1 - 1e-4
    assert abs(rows[0]["average"] - (sum(exact) + 0.5) / 21) < 4 * rows[0]["average_se"]


def test_a_search_gives_uneven_counts_and_an_average_over_the_grid_alone():
    polygon.run("model-b", ["tree", "fisher"], precision=0.01)
    values = raw()
    rows = by_place(polygon.summary())
    grid = np.linspace(0, 0.5, 21).round(3)
    assert len({row["replicates"] for row in rows.values()}) > 2
    assert any(not row["on_grid"] for row in rows.values())
    for (method, g), row in rows.items():
        assert row["on_grid"] == (g in grid)
        assert row["mean"] == pytest.approx(array(values[method, g]).mean())
        means = [array(values[method, at]).mean() for at in grid]
        assert row["average"] == pytest.approx(np.mean(means))
    for (_, g), row in by_place(polygon.summary(against="fisher")).items():
        shared = values["tree", g].keys() & values["fisher", g].keys()
        gaps = [values["tree", g][key] - values["fisher", g][key] for key in shared]
        assert (row["replicates"], row["mean"]) == (len(gaps), pytest.approx(np.mean(gaps)))


def test_seeds_are_pooled_and_paired_only_with_themselves():
    unit = "model-b:g=0.1"
    polygon.run(unit, "tree", replicates=10)
    polygon.run(unit, "tree", replicates=6, base="linear")
    polygon.run(unit, ["tree", "fisher"], replicates=7, seed=1)
    polygon.run(unit, "majority", replicates=5, seed=2)
    values = {method: own for (method, _), own in raw().items()}
    (tree,) = polygon.summary(methods="tree")
    assert (tree["replicates"], tree["se"]) == (17, pytest.approx(stats.sem(array(values["tree"]))))

    majority, tree = polygon.summary(against="fisher")
    gaps = [values["tree"][key] - risk for key, risk in values["fisher"].items()]
    assert (tree["replicates"], tree["mean"]) == (7, pytest.approx(np.mean(gaps)))
    own, theirs = array(values["majority"]), array(values["fisher"])
    assert majority["unpaired"] and majority["won"] is None
    assert majority["mean"] == pytest.approx(own.mean() - theirs.mean())
    assert majority["se"] == pytest.approx(np.hypot(stats.sem(own), stats.sem(theirs)))


def register_levels():
    @polygon.unit("levels", kind="regression", dim=1, noise=0.01, space={"level": [0, 1, 2]})
    def levels(X, level):
        return 0 * X[:, 0] + level


def register_constant(name, value, fails=lambda level, x: False):
    def constant(X, y):
        assert not fails(round(y.mean()), X[0, 0])
        return lambda new: np.full(len(new), float(value))

    polygon.register(name, constant, kind="regression", replace=True)


def test_versions_are_never_mixed():
    register_levels()
    for value in (5, 3):
        register_constant("mine", value)
        polygon.run("levels", "mine", replicates=4 + value)
    summary = polygon.summary(metric="excess")
    assert [row["mean"] for row in summary] == pytest.approx([9, 4, 1])
    assert "another version" in repr(summary)
    both = polygon.summary(metric="excess", version="all")
    assert sorted(row["mean"] for row in both) == pytest.approx([1, 4, 9, 9, 16, 25])
    assert len({row["method"] for row in both}) == 2


def test_a_failure_takes_its_mean_and_the_average_and_shows_its_rate():
    register_levels()
    register_constant("zero", 0)
    register_constant("frail", 1, lambda level, x: level == 1 and x < 0.4)
    register_constant("broken", 1, lambda level, x: True)
    polygon.run("levels", ["zero", "frail", "broken"], replicates=20)
    failed = sum(polygon.sample("levels:level=1", replicate=r).X[0, 0] < 0.4 for r in range(20))
    for against in (None, "zero"):
        summary = polygon.summary(metric="excess", against=against)
        rows = by_place(summary)
        frail = rows["frail", 1]
        assert (frail["mean"], frail["failed"], frail["replicates"]) == (None, failed, 20)
        assert rows["frail", 2]["mean"] == pytest.approx(-3 if against else 1)
        assert rows["frail", 2]["average"] is None and rows["broken", 0]["failed"]
        assert f"failed {failed}/20" in summary.format() and "withheld" in summary.format("latex")
        summary.plot("figure.png")
    assert by_place(polygon.summary(metric="excess"))["zero", 1]["average"] == pytest.approx(5 / 3)
    assert polygon.sql("select sum(failed) as n from profiles")[0]["n"] == int(failed)
    assert "no mean: failed" in str(
        polygon.profile(unit="levels").plot().axes[0].get_legend().texts
    )
    assert "frail" in polygon.report().read_text()


def test_a_later_failure_takes_away_the_mean_that_a_shorter_run_had():
    register_levels()
    third = polygon.sample("levels:level=2", replicate=3).X[0, 0]
    register_constant("frail", 1, lambda level, x: level == 2 and x == third)
    polygon.run("levels", "frail", replicates=3)
    assert polygon.summary()[2]["mean"]
    assert polygon.run("levels", "frail", precision=0.05).failed
    assert [row["mean"] is None for row in polygon.summary()] == [False, False, True]


def test_a_mean_that_may_not_exist_is_marked_and_does_not_tie_by_its_huge_error():
    polygon.run("linear-dense:n=11,noise=1", ["ols", "mean"], replicates=200)
    summary = polygon.summary()
    mean, ols = summary
    assert (mean["open_tail"], mean["best"], ols["open_tail"], ols["best"]) == (0, 1, 1, 0)
    assert summary.format().count("~") == 1 and "may not exist" in summary.format("latex")


def test_a_simulator_with_each_base_level():
    @polygon.simulator("line", kind="regression", n=30, space={"slope": [1, 2]})
    def line(n, rng, slope):
        X = rng.normal(size=(n, 1))
        return X, slope * X[:, 0] + rng.normal(size=n), slope * X[:, 0]

    for base in ("bayes", "zero", "mean"):
        polygon.run("line", "ols", replicates=6, base=base)
    stored = {
        (row["base_level"], *row["params"].values()): row for row in polygon.profile(unit="line")
    }
    rows = polygon.summary(metric="excess").rows
    assert len(rows) == 6 and len(polygon.summary(metric="risk")) == 2
    for row in rows:
        point = stored[row["base_level"], row["params"]["slope"]]
        assert (row["mean"], row["se"]) == pytest.approx((point["excess"], point["se"]))


def test_sizes_share_a_table_with_an_average_for_each():
    polygon.run("model-b", "fisher", sizes=[200, 30], replicates=3)
    (table,) = polygon.summary().text_tables()
    assert table.header == ["n", "g", "fisher"]
    assert [table.cells[row][:2] for row in sorted(table.totals)] == [
        ["30", "average"],
        ["200", "average"],
    ]


def test_format_1_is_summarised():
    shutil.copytree(Path(__file__).parents[2] / "results_store/format-1-built-in", "old")
    rows = polygon.summary("old", metric="excess").rows
    stored = polygon.sql("select excess from profiles", "old")
    assert sorted(r["mean"] for r in rows) == pytest.approx(sorted(r["excess"] for r in stored))


def test_bad_input_is_one_clear_message(grid):
    words = refusal("summary", "--metric", "auc", "--method", "fisher", "--store", grid)
    assert (
        f"polygon run --unit model-b --method fisher --metric auc --replicates 30 --store {grid}"
        in words
    )
    for options, message in [
        ({"metric": "exces"}, "did you mean 'excess'"),
        ({"metric": []}, "name a metric"),
        ({"against": "tree"}, "name one of them"),
        ({"against": "fischer"}, "did you mean 'fisher'"),
        ({"against": "fisher", "methods": "fisher"}, "no other method"),
        ({"units": "model-b:g=0.123"}, "unknown stored unit"),
    ]:
        with pytest.raises(InputError, match=message):
            polygon.summary(grid, **options)


def test_each_format_marks_the_best(grid):
    summary = polygon.summary(grid, methods=METHODS)
    (table,) = summary.text_tables()
    assert table.header == ["g", *METHODS]
    best = len(table.bold)
    assert best >= sum(row["best"] for row in summary) + 1
    for format, mark in [
        ("table", ") *"),
        ("markdown", ")**"),
        ("html", "<b>"),
        ("latex", "bfseries"),
    ]:
        assert summary.format(format).count(mark) - (format == "markdown") == best
    assert "marks the best" in polygon_cli("summary", "--store", grid).stderr


def test_a_metric_outlasts_a_later_run_and_its_undefined_replicates_are_counted():
    @polygon.metric("first-input")
    def first_input(rule):
        return rule.first if rule.first > 0.3 else np.nan

    class Noting:
        def fit(self, X, y):
            self.first = X[0, 0]
            if self.first > 0.8:
                warnings.warn("a large first input", stacklevel=1)
            return self

        def predict(self, X):
            return np.zeros(len(X))

    register_levels()
    polygon.register("noting", Noting(), kind="regression")
    polygon.run("levels:level=1", "noting", metrics="first-input", replicates=30)
    polygon.run("levels:level=1", ["noting", "mean"], replicates=40)
    inputs = np.array([polygon.sample("levels:level=1", replicate=r).X[0, 0] for r in range(30)])
    summary = polygon.summary(metric="first-input")
    (row,) = summary
    defined = inputs[inputs > 0.3]
    assert (row["mean"], row["se"]) == pytest.approx((defined.mean(), stats.sem(defined)))
    assert (row["replicates"], row["undefined"]) == (30, 30 - len(defined))
    assert f"†{row['undefined']} §{(inputs > 0.8).sum()}" in summary.format()
    assert f"{row['undefined']} undefined" in summary.plot().axes[0].texts[-1].get_text()
    assert "a large first input" in repr(summary) and "--method mean --metric first-input" in repr(
        summary
    )


def test_the_best_follows_the_metrics_direction():
    methods = ["fisher", "majority"]
    polygon.run("twonorm:signal=1", methods, metrics=["auc", "brier"], replicates=8)
    summary = polygon.summary(metric=["auc", "brier"])
    assert [row["best"] for row in summary] == [True, False, True, False]
    rows = polygon.summary(metric=["auc", "brier"], against="majority")
    assert [(row["mean"] > 0, row["won"]) for row in rows] == [(True, 1), (False, 1)]


def test_with_a_target_the_nearest_is_best_from_either_side():
    def measured(mean):
        values = mean + 0.01 * np.random.default_rng(round(100 * mean)).normal(size=50)
        values += mean - values.mean()
        part = PointValues(params={}, numbers=np.arange(50), values=values, failed=np.zeros(0))
        return Pooled(params={}, by_stream={0: part})

    points = {mean: measured(mean) for mean in (0.5, 0.9, 1.101, 1.2)}
    cells = {mean: mean_cell(point) for mean, point in points.items()}
    assert best_and_ties(cells, {k: [point] for k, point in points.items()}, 1.0) == {0.9, 1.101}
    assert difference_cell(points[0.9], points[1.2], 1.0).cell.won == 1
