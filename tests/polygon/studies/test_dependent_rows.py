"""What `assess` reports of tables whose rows belong together."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import refusal, rows_of
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneGroupOut, TimeSeriesSplit, cross_val_predict
from sklearn.model_selection import cross_val_score as scores_of
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import polygon
from polygon.errors import InputError
from polygon.studies.table_intervals import estimate
from polygon.tables.design import Design
from polygon.tasks.unit import Unit

FILES = Path(__file__).parents[1] / "tables" / "files"


@pytest.mark.slow
def test_patients_whose_labels_are_coin_tosses_cannot_be_predicted():
    words = "assess", FILES / "repeated_patients.csv", "--target", "ill", "--method", "knn"
    (row,) = rows_of(*words)
    assert row["validation"] == "grouped 10-fold"
    assert 0.2 < row["cv_error"] < 0.8 and row["upper"] - row["lower"] > 0.3
    assert rows_of(*words, "--group", "patient_id")[0]["cv_error"] == row["cv_error"]
    assert rows_of(*words, "--independent")[0]["cv_error"] < 0.05
    assert "only one of" in refusal(*words, "--time", "a", "--independent")


def test_copies_with_random_labels_cannot_be_predicted():
    results = polygon.assess(FILES / "duplicate_rows.csv", "y", "forest")
    assert 0.25 < results[0]["cv_error"] < 0.75
    assert results.table["design"]["copies"] == 60 and "60 rows repeat" in str(results)


def test_forward_errors_against_scikit_learn():
    table = pd.read_csv(FILES / "random_walks.csv")
    twin = make_pipeline(StandardScaler(), KNeighborsRegressor())
    scoring = "neg_mean_squared_error"
    folds = -scores_of(twin, table[["a", "b"]], table["y"], cv=TimeSeriesSplit(), scoring=scoring)
    results = polygon.assess(FILES / "random_walks.csv", "y", "knn-regressor", stand_in=True)
    (row,) = results
    assert row["cv_error"] == pytest.approx(folds.mean()) and row["upper"] > folds.max()
    assert row["validation"] == "forward 5-fold" and results.table["design"]["time"] == "day"
    assert not results.stand_ins and "no stand-in scores" in str(results)
    (of_arrays,) = polygon.assess(table[["a", "b"]].to_numpy(), table["y"], "knn-regressor")
    assert of_arrays["cv_error"] == pytest.approx(folds.mean())


def test_the_interval_is_that_of_the_groups_means():
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(8), 15)
    X = rng.normal(size=(120, 2))
    y = X[:, 0] + rng.normal(size=8)[who] + rng.normal(0, 0.3, 120)
    predicted = cross_val_predict(LinearRegression(), X, y, groups=who, cv=LeaveOneGroupOut())
    means = ((predicted - y) ** 2).reshape(8, 15).mean(1)
    se = np.sqrt(2) * stats.sem(means)
    (row,) = polygon.assess(X, y, "ols", group=who)
    assert (row["cv_error"], row["cv_se"]) == pytest.approx((means.mean(), se))
    factor = np.exp(stats.t.ppf(0.975, 7) * se / means.mean())
    assert row["upper"] == pytest.approx(means.mean() * factor)
    assert row["validation"] == "grouped 8-fold" and "does not apply" in row["taskin"]


def test_with_no_mistakes_each_group_counts_once():
    unit = Unit(name="u", kind="classification", family=print, space={}, n=1000)
    zeros = ("loss_sum", "loss_squares", "group_loss_squares", "group_products")
    tested = dict.fromkeys(zeros, np.zeros(10))
    tested |= {"rows": np.full(10, 100), "group_row_squares": np.full(10, 100**2)}
    found = estimate(tested, unit, Design(groups=np.arange(1000) // 100))
    assert found.upper > stats.binomtest(0, 10).proportion_ci().high


def test_a_copy_of_the_target_is_named_and_left_out():
    results = polygon.assess(FILES / "target_copy.csv", "left", "tree")
    assert "'left_flag' is a copy of the target" in str(results) and results.table["inputs"] == 1
    assert results[0]["cv_error"] > 0.1
    kept = polygon.assess(FILES / "target_copy.csv", "left", "tree", keep="left_flag")
    assert kept[0]["cv_error"] == 0


def test_pipelines_that_pick_columns_get_the_users_own():
    methods = "--method", "by-position", "--method", "by-name"
    load = "--load", FILES / "columns.py"
    rows = rows_of("assess", FILES / "columns.csv", "--target", "y", *load, *methods)
    assert [row["cv_error"] for row in rows] == pytest.approx([0.01, 0.01], abs=0.004)


def test_a_column_that_is_left_out_does_not_move_positions_unasked():
    table = pd.read_csv(FILES / "columns.csv")
    table.insert(0, "batch", 1)
    picker = make_column_transformer(("passthrough", [2]))
    polygon.register("third", make_pipeline(picker, LinearRegression()))
    with pytest.raises(InputError, match="leaving out 'batch' would move them"):
        polygon.assess(table, "y", "third")
    assert polygon.assess(table, "y", "third", keep="batch")[0]["cv_error"] < 0.02


def test_the_q_study_and_a_tables_unit_refuse_repeated_subjects():
    path = FILES / "repeated_patients.csv"
    words = "reproduce", "taskin", "--table", path, "--target", "ill", "--method", "fisher"
    assert "'patient_id'" in refusal(*words)
    assert rows_of(*words, "--replicates", 4, "--independent")
    with pytest.raises(InputError, match="'patient_id'"):
        polygon.table_unit("patients", path, "ill")
    polygon.table_unit("patients", path, "ill", independent=True)
