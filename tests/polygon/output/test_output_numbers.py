import json
from math import inf

import numpy as np
import pytest

from polygon.output.numbers import cell, column_formatter, duration, format_estimates


def rounded(*triples):
    return format_estimates(triples)


def test_a_rounded_interval_holds_the_exact_one_and_is_barely_wider():
    rng = np.random.default_rng(0)
    for _ in range(300):
        size = 10 ** rng.uniform(-14, 14)
        values, halves = size * rng.normal(size=5), size * 10 ** rng.uniform(-4, 1, size=5)
        triples = [(v, v - h, v + h) for v, h in zip(values.tolist(), halves.tolist(), strict=True)]
        for (value, lower, upper), (text, interval) in zip(triples, rounded(*triples), strict=True):
            low, high = json.loads(interval)
            width = upper - lower
            assert low <= lower + 1e-8 * width and high >= upper - 1e-8 * width
            assert high - low <= 1.6 * width and abs(float(text) - value) <= 0.15 * width


def test_rows_of_like_precision_line_up_and_others_keep_their_own_digits():
    assert rounded((0.1221, 0.1192, 0.1278), (0.12371, 0.11984, 0.12633), (33.21, 20.4, 51.2)) == [
        ("0.1221", "[0.1192, 0.1278]"),
        ("0.1237", "[0.1198, 0.1264]"),
        ("33", "[20, 52]"),
    ]


def test_unbounded_exact_and_missing_estimates():
    assert rounded((61.47, 44.68, inf)) == [("61", "[44, inf]")]
    assert rounded((0.0, 0.0, 0.0), (None, None, None)) == [("0.000", "[0.000, 0.000]"), ("", "")]


@pytest.mark.parametrize(
    ("value", "text"),
    [(6.4e-5, "0.000064"), (-0.0, "0"), (123456.7, "123,457"), (3e20, "3e+20"), (inf, "inf")],
)
def test_cells(value, text):
    assert cell(value) == text


def test_a_column_shares_its_decimals():
    column = [0.25, 0.1234567, -1e-9, None, 0.5]
    assert [*map(column_formatter(column), column)] == ["0.250", "0.123", "0.000", "", "0.500"]


def test_durations():
    assert [*map(duration, (3.14e-5, 0.0021, 120.0))] == ["31 µs", "2.1 ms", "120 s"]
