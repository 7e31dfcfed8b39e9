"""Inputs with names, categories and gaps, against scikit-learn on the same data frames."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from drawing import agree, draw, measure, method
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import polygon

EFFECTS = {"north": 0.0, "south": 2.0, "west": -1.0}


def columns(n, rng):
    town = rng.choice(list(EFFECTS), n)
    dose = rng.normal(size=n)
    y = 3 * dose + np.array([EFFECTS[name] for name in town]) + rng.normal(0, 0.1, n)
    inputs = {
        "town": town,
        "dose": dose,
        "grade": rng.choice(["low", "high"], n),
        "smokes": rng.random(n) < 0.3,
        "visits": rng.integers(5, size=n),
        "weight": np.where(rng.random(n) < 0.2, np.nan, rng.normal(70, 5, n)),
    }
    return inputs, y


def patients(n, rng):
    inputs, y = columns(n, rng)
    inputs["grade"] = pd.Categorical(inputs["grade"], ["low", "high"], ordered=True)
    return pd.DataFrame(inputs), y


def add(function, **options):
    polygon.simulator("sim", kind="regression", points=100, replace=True, **options)(function)


def regression_after(*steps):
    return make_pipeline(make_column_transformer(*steps), LinearRegression())


def predictions(name):
    block = draw("sim")
    (batch,) = block.test_batches("any")
    found = method(name).fit(block.samples).predict(batch.X)[0]
    frame = block.samples.layout.frame
    return found, frame(block.samples.X[0]), block.samples.y[0], frame(batch.X[0])


def test_a_method_that_asks_gets_the_frame_that_the_simulator_made():
    made = []
    seen = []

    def recorded(n, rng):
        made.append(patients(n, rng))
        return made[-1]

    @polygon.register("asks", kind="regression", frame=True)
    def asks(X, y):
        seen.append(X)
        return lambda Z: Z["dose"]

    add(recorded)
    measure("sim", "asks", 1)
    pd.testing.assert_frame_equal(seen[0], made[-2][0])


def test_other_methods_get_dummies_and_the_training_mean():
    add(patients)
    found, X, y, new = predictions("ols")
    twin = regression_after(
        (OneHotEncoder(drop="first"), ["town", "grade"]),
        (SimpleImputer(), ["dose", "smokes", "visits", "weight"]),
    )
    assert found == pytest.approx(twin.fit(X, y).predict(new))


PICKERS = {
    "name": regression_after((OneHotEncoder(), ["town"]), ("passthrough", ["dose"])),
    "position": regression_after((OneHotEncoder(), [0]), ("passthrough", slice(1, 2))),
    "dtype": regression_after(
        (OneHotEncoder(), make_column_selector(dtype_exclude=["number", "bool"])),
        (SimpleImputer(), make_column_selector(dtype_include="number")),
    ),
    "search": GridSearchCV(
        regression_after((OneHotEncoder(), ["town"]), ("passthrough", ["dose"])),
        {"linearregression": [Ridge(0.01), Ridge(100)]},
        cv=2,
    ),
}


@pytest.mark.parametrize("picks", PICKERS)
def test_a_pipeline_that_picks_columns_gets_them(picks):
    add(patients)
    polygon.register("picker", PICKERS[picks])
    assert measure("sim", "picker", 2)["risk"] == pytest.approx(0.011, abs=0.006)


def test_real_tables_reach_such_pipelines_too():
    X, y = patients(120, np.random.default_rng(0))
    X.assign(y=y).to_csv("patients.csv", index=False)
    for name, picker in PICKERS.items():
        polygon.register(name, picker)
    for source in ("patients.csv", X.assign(y=y)):
        errors = [row["cv_error"] for row in polygon.assess(source, "y", list(PICKERS))]
        assert errors == pytest.approx([0.011] * 4, abs=0.005)


def test_check_tries_such_a_pipeline_on_the_users_own_unit():
    add(patients)
    polygon.register("picker", PICKERS["name"])
    polygon.register("plain", Ridge())
    assert [row["status"] for row in polygon.check()] == ["ok"] * 3


@pytest.mark.parametrize("table", [pl.DataFrame, pa.table, dict])
def test_other_kinds_of_table_give_the_same_risks(table):
    def as_table(kind):
        def simulate(n, rng):
            inputs, y = columns(n, rng)
            return kind(inputs), y

        add(simulate)
        return measure("sim", "ols", 2)["risk"]

    assert np.array_equal(as_table(table), as_table(pd.DataFrame))


def test_gaps_in_an_array_are_filled_unless_the_pipeline_imputes():
    def with_gaps(n, rng):
        X = rng.exponential(size=(n, 2))
        return np.where(rng.random((n, 2)) < 0.3, np.nan, X), X.sum(1)

    add(with_gaps)
    own = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), LinearRegression())
    polygon.register("own", own)
    for name, twin in {
        "own": own,
        "ols": make_pipeline(SimpleImputer(), LinearRegression()),
    }.items():
        found, X, y, new = predictions(name)
        assert found == pytest.approx(twin.fit(X, y).predict(new))


def rare_levels(n, rng):
    """Most samples lack some levels, and new ones keep turning up."""
    level = np.where(rng.random(n) < 0.01, rng.integers(3, 10**6, n), rng.geometric(0.7, n))
    kind = pd.Categorical([f"k{value}" for value in level])
    return pd.DataFrame({"kind": kind, "x": rng.normal(size=n)}), rng.normal(level == 1)


def test_no_result_depends_on_the_block_or_on_the_levels_in_it():
    add(rare_levels, n=30)
    encoder = OneHotEncoder(handle_unknown="ignore")
    polygon.register("picker", regression_after((encoder, ["kind"])))
    for name in ("ols", "ridge", "picker"):
        singly = [measure("sim", name, 1, first=first)["risk"][0] for first in range(5)]
        assert singly == list(measure("sim", name, 5)["risk"])


def test_a_sample_is_saved_with_its_names_and_labels():
    add(patients)
    X, y = polygon.sample("sim", output="sample.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("sample.parquet"), X.assign(y=y))


def test_leaving_a_row_out_refits_the_imputation():
    from sklearn.model_selection import LeaveOneOut, cross_val_predict

    from polygon.measures.risk_estimators.trial import Trials

    add(lambda n, rng: (patients(n, rng)[0][["dose", "weight"]], rng.normal(size=n)), n=20)
    block = draw("sim")
    found = Trials(block.samples, method("ols"), block.loss, block.stream).left_out()[0]
    twin = make_pipeline(SimpleImputer(), LinearRegression())
    X, y = block.samples.X[0], block.samples.y[0]
    assert found == pytest.approx(cross_val_predict(twin, X, y, cv=LeaveOneOut()))


def test_the_posterior_of_mixed_inputs_against_the_complete_probit_model():
    """Labels come from whole rows here, and the gaps are made afterwards."""
    law = draw("mixed-inputs:missing=0.4", point={"missing": 0.4}).distribution
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(100_000, 4))
    levels = rng.integers(3, size=(100_000, 2))
    effects = law.effects[0, levels[:, 0]] + law.effects[1, levels[:, 1]]
    y = numbers @ law.slopes + effects + rng.normal(size=100_000) > 0
    X = np.where(rng.random((100_000, 6)) < 0.4, np.nan, np.hstack([numbers, levels]))
    chance = law.posterior(X)
    for part in np.array_split(chance.argsort(), 5):
        assert agree(y[part] - chance[part], 0)


def test_a_symmetry_keeps_each_column_of_its_type():
    X = draw("mixed-inputs", 50).samples.X
    assert set(X[..., 4:][~np.isnan(X[..., 4:])]) == {0, 1, 2}
    assert not (X[..., :4] % 1 == 0).any()


def test_metrics_question_a_rule_in_the_form_that_it_takes():
    add(patients)
    polygon.register("picker", PICKERS["name"])
    polygon.register("plain", LinearRegression())

    @polygon.metric("widest-error")
    def widest_error(rule, X, y):
        return np.abs(rule.predict(X) - y).max()

    metrics = ["widest-error", "squared"]
    polygon.run("sim", ["picker", "plain"], metrics=metrics, replicates=4)
    for metric, low, high in (("widest-error", 0.15, 0.5), ("squared", 0.007, 0.016)):
        assert [low < row["mean"] < high for row in polygon.summary(metric=metric)] == [True] * 2
