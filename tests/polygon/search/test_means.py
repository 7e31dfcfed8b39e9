import numpy as np
import pytest
from scipy import stats

from polygon.search.means import (
    Sampled,
    has_higher_peak,
    has_positive_mean,
    is_mostly_positive,
    mean_of,
    sum_of,
    sum_of_means,
)


def test_bounds_are_students_and_welchs():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=7), rng.normal(size=30, scale=3)
    low, high = stats.ttest_1samp(x, 0).confidence_interval()
    assert (mean_of(x).lower(0.025), mean_of(x).upper(0.025)) == pytest.approx((low, high))
    welch = stats.ttest_ind(x, y, equal_var=False)
    difference = sum_of([mean_of(x), mean_of(y).negated()])
    assert difference.value / difference.se == pytest.approx(welch.statistic)
    assert difference.freedom == pytest.approx(welch.df)
    assert mean_of(x[:1]).lower(0.025) == -np.inf


def test_a_few_equal_differences_prove_nothing():
    assert not has_positive_mean(np.ones(5), 0.025) and has_positive_mean(np.ones(6), 0.025)
    assert not has_positive_mean(np.zeros(100), 0.025)


@pytest.mark.parametrize("losses", range(8))
def test_the_sign_test_is_scipys(losses):
    differences = np.array([-1] * losses + [0] * 5 + [1] * (20 - losses))
    expected = stats.binomtest(losses, 20, alternative="less").pvalue < 0.025
    assert is_mostly_positive(differences, 0.025) == expected


@pytest.mark.parametrize(
    ("own", "other", "least", "most"),
    [
        (np.zeros(9), np.zeros(9), 0, 0.025),
        (np.zeros(9), np.r_[0, -np.ones(8)], 0, 0.025),  # The largest of nine means is biased.
        (np.r_[0, -np.ones(8)], np.r_[-np.ones(8), 0], 0, 0.025),
        (np.linspace(-1, 0, 9) + 0.15, np.linspace(-1, 0, 9), 0.95, 1),  # Only pairing shows it.
    ],
)
def test_how_often_a_peak_is_found_higher(own, other, least, most):
    rng = np.random.default_rng(0)
    found = []
    for _ in range(400):
        shared = rng.normal(size=(9, 30))
        a, b = (means[:, None] + shared + 0.1 * rng.normal(size=(9, 30)) for means in (own, other))
        means = [dict(enumerate(map(mean_of, values))) for values in (a, b)]
        found.append(has_higher_peak(*means, (a - b).__getitem__, 0.025))
    assert least <= np.mean(found) <= most


def test_the_error_of_an_average_over_shared_samples_is_that_of_each_samples_average():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=40) + 0.3 * rng.normal(size=(5, 40))
    average = sum_of_means([Sampled(np.arange(40), row) for row in rows], 1 / 5)
    assert average.value == pytest.approx(rows.mean())
    assert average.se == pytest.approx(stats.sem(rows.mean(0)))
    assert average.freedom == 39


def test_an_average_over_unequal_counts_of_shared_samples_has_the_error_that_it_shows():
    rng = np.random.default_rng(0)
    found = []
    for _ in range(1000):
        rows = rng.normal(size=200) + 0.3 * rng.normal(size=(3, 200))
        parts = [Sampled(np.arange(m), row[:m]) for row, m in zip(rows, (20, 50, 200), strict=True)]
        found.append(sum_of_means(parts, 1 / 3)[:2])
    values, errors = np.array(found).T
    assert np.sqrt((errors**2).mean()) == pytest.approx(values.std(), rel=0.07)
