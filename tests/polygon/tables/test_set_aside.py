"""The columns that are not inputs keep their values, for splitting the rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from polygon.tables import read_table

N = 24
x = np.random.default_rng(0).normal(size=N)


def read(column, **options):
    return read_table(pd.DataFrame({"c": column, "x": x, "y": x**2}), "y", **options)


def test_an_identifier_keeps_its_values_in_file_order():
    [column] = read(np.arange(N)[::-1]).left_out
    assert column.reason == "identifier"
    assert_array_equal(column.values, np.arange(N)[::-1])
    assert_array_equal(read(np.arange(N), drop="c").dropped[0].values, np.arange(N))


@pytest.mark.parametrize("option", ["group", "time"])
@pytest.mark.parametrize(
    "cells", [[1, 2, "x"], [1.0, 2.0, np.inf], [[1], [2], [3]], ["1 kg", "2 kg", "3 kg"]]
)
def test_a_named_column_may_hold_anything(option, cells):
    table = read(cells * 8, **{option: "C"})
    assert_array_equal(table.X, x[:, None])
    column = getattr(table, option)
    assert column.name == "c"
    assert_array_equal(np.unique(column.values, return_inverse=True)[1], [0, 1, 2] * 8)


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y %H:%M",
        "%d-%b-%y",
        "%B %d, %Y",
        "%m/%d/%Y %I:%M:%S %p",
        "%Y-%m-%dT%H:%M:%S.%fZ",
    ],
)
def test_times_agree_with_pandas(form):
    moments = pd.date_range("1999-12-20", periods=N, freq="1531min")[np.argsort(x)]
    text = [None, *moments.strftime(form)[1:]]
    expected = (pd.to_datetime(text, format=form) - pd.Timestamp(0)).total_seconds()
    [column] = read(text).left_out
    assert column.reason == "time"
    assert_array_equal(column.times, expected)


def test_times_allow_for_their_zones():
    text = ["1970-01-01 02:00+02:00", "1970-01-01T00:00:00-0130", "1970-01-02"]
    assert read(text * 8).left_out[0].times[:3].tolist() == [0, 5400, 86400]


def test_day_and_month_are_told_apart_only_by_a_sorted_file():
    days = ["02/01/1970", "03/01/1970", "01/02/1970"]
    assert read(np.repeat(days, 8)).left_out[0].times[-1] == 31 * 86400
    assert read([days[0], days[2], days[1]] * 8, time="c").time.times is None
