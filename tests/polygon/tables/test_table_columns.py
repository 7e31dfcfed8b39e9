"""In-memory tables, the kind of task, and the columns that are reported or left out."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from polygon.errors import InputError
from polygon.tables import read_table

N = 24
x = np.random.default_rng(0).normal(size=N)


def read(y=x**2, target="y", columns=None, **options):
    return read_table(pd.DataFrame({"x": x, **(columns or {}), "y": y}), target, **options)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames(make):
    data = {"a": [1.5, None, 3.0], "b": ["z", "k ", None], "c": [True, False, True]}
    labels = ["no", "yes", "no"]
    for table in read_table(make(data | {"y": labels}), "y"), read_table(make(data), labels):
        assert_array_equal(table.X, [[1.5, 1, 1], [np.nan, 0, 0], [3, np.nan, 1]])
        assert (table.y.tolist(), table.y.dtype) == ([0, 1, 0], np.int64)
        assert table.classes == ("no", "yes")
        assert [column.missing for column in table.columns] == [1, 1, 0]


@pytest.mark.parametrize("wrap", [np.array, list, pd.Series, pl.Series, pa.array])
def test_array_with_target_values(wrap):
    X = np.column_stack([x, -x]).astype(np.float32)
    table = read_table(X, wrap(x**2))
    assert_array_equal(table.X, X)
    assert_array_equal(table.y, x**2)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table])
def test_arrow_text_and_categories_without_the_rows_that_lack_a_target(convert):
    text = ["b", "null", "a", "b"]
    data = pd.DataFrame({"t": text, "c": pd.Categorical(text), "y": [None, 0.5, 1.5, 2.5]})
    table = read_table(convert(data), "y", drop_missing_target=True)
    assert_array_equal(table.X, [[np.nan, 2], [0, 0], [1, 1]])
    assert [column.dtype for column in table.columns] == ["str", "category"]


def test_declared_categories_are_sorted_by_label():
    grade = pd.Categorical([10, 9, 2] * 8, categories=[10, 2, 9, 77])
    for table in read(columns={"g": grade}), read(columns={"g": list(grade)}, categorical="g"):
        assert table.columns[1].levels == ("2", "9", "10")
        assert table.X[:3, 1].tolist() == [2, 1, 0]


@pytest.mark.parametrize(
    ("y", "kind", "note"),
    [
        (["a", "b"] * 12, "classification", ""),
        ([0.5, 1.5] * 12, "classification", ""),
        ([3, 5, 8] * 8, "classification", "--kind regression"),
        (list(range(12)) * 2, "regression", "--kind classification"),
        ([0.5, 1, 2] * 8, "regression", ""),
        (["a", "b"] * 11 + ["a", "c"], "classification", "class 'c' has one row"),
    ],
)
def test_kind(y, kind, note):
    table = read(y)
    assert table.kind == kind
    assert [note in each for each in table.notes] == [True] * bool(note)


def test_kind_can_be_set():
    assert read([3, 5, 8] * 8, kind="regression").y[:3].tolist() == [3, 5, 8]
    assert read([0.5, 1, 2] * 8, kind="classification").classes == ("0.5", "1", "2")
    assert read([3, 5, 10] * 8).target_column.mean == 6


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", np.random.default_rng(1).permutation(N), "identifier"),
        ("patient_id", np.arange(N) ** 2, "identifier"),
        ("name", [f"car {chr(97 + i % 20)}" for i in range(N)], "identifier"),
        ("sale_date", 45_000 + np.arange(N) * 3, "dates"),
        ("year", [2012] * N, "constant"),
        ("blank", [None] * N, "empty"),
        ("day", pd.date_range("2024-01-01", periods=N), "dates"),
        ("day", ["31/01/2024", "01/02/2024"] * 12, "dates"),
    ],
)
def test_left_out_openly_and_kept_on_request(name, values, reason):
    table = read(columns={name: values})
    assert_array_equal(table.X, x[:, None])
    assert [column.name for column in table.left_out] == [name]
    assert reason in table.notes[0]
    assert read(columns={name: values}, keep=[name]).X.shape == (N, 2)
    assert read(columns={name: values}, drop=[2]).notes == ()


def test_distinct_whole_numbers_are_no_identifier():
    assert read(columns={"paid": np.arange(N) ** 2}).left_out == ()


def test_numbers_among_labels_are_reported():
    assert "its numbers were read as labels" in read(columns={"c": ["a", "b", 1] * 8}).notes[0]


@pytest.mark.parametrize("twin", ["OSLO", "Oslo.", "\uff2f\uff53\uff4c\uff4f"])
def test_labels_that_are_almost_the_same_are_reported(twin):
    assert "differ only" in read(columns={"c": ["Oslo", "Rome", twin] * 8}).notes[0]


def test_dropped_rows_are_reported():
    table = read([None, *x[1:]], drop_missing_target=True)
    assert_array_equal(table.X[:, 0], table.y)
    assert "dropped 1 row(s)" in table.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": [1] * N}, "constant"),
        ({"y": ["a", "b"] * 12, "kind": "regression"}, "holds labels"),
        ({"y": pd.date_range("2024-01-01", periods=N)}, "holds dates"),
        ({"kind": "regresion"}, "did you mean 'regression'"),
        ({"target": "yy"}, "did you mean 'y'"),
        ({"target": 0}, "choose 1 to 2"),
        ({"target": [1, 2]}, "each of the 24 rows"),
        ({"target": pd.Series(x, name="y")}, "also among the inputs"),
        ({"target": 1, "columns": {1: -x}}, "name or its number"),
        ({"drop": "y"}, "is the target"),
        ({"drop": "x"}, "no input column"),
        ({"columns": {"c": [1, 2, "oops"] * 8}}, "row 3: column 'c' has 'oops'"),
        ({"columns": {"c": [[1, 2]] * N}}, "--drop 'c'"),
        ({"decimal": ";"}, "--decimal"),
        ({"delimiter": "::"}, "--delimiter"),
    ],
)
def test_bad_request(options, message):
    with pytest.raises(InputError, match=message):
        read(**options)


@pytest.mark.parametrize("source", [x, {"x": x}, None, [[1, 2], [3]], pd.Series(x)])
def test_not_a_table(source):
    with pytest.raises(InputError, match="not a table"):
        read_table(source, 1)


def test_limits_on_levels_and_classes():
    data = pa.table({"c": np.arange(3003) // 3, "y": np.arange(3003) % 101})
    with pytest.raises(InputError, match="1,001 levels"):
        read_table(data, "y", categorical="c")
    with pytest.raises(InputError, match="101 classes"):
        read_table(data, "y", kind="classification")
