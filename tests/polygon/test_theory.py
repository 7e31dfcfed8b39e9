"""The histogram theory against enumeration, plain double sums, known answers and coverage."""

from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize_scalar
from scipy.stats import binom, entropy

from polygon import theory
from polygon.errors import InputError


def enumerated(a, p, n):
    """F and F~ from every possible sample."""
    chance = np.column_stack([a * (1 - p), a * p])
    risk = empirical = 0.0
    for sample in product(range(chance.size), repeat=n):
        zeros, ones = np.bincount(sample, minlength=chance.size).reshape(-1, 2).T
        says_one = (np.sign(ones - zeros) + 1) / 2
        weight = chance.ravel()[list(sample)].prod()
        risk += weight * (says_one @ chance[:, 0] + (1 - says_one) @ chance[:, 1])
        empirical += weight * np.minimum(zeros, ones).sum() / n
    return risk, empirical


def double_sum(a, p, n):
    """One cell's share of F and F~, over every count and every split of it."""
    count, ones = np.tril_indices(n + 1)
    weight = binom.pmf(count, n, a) * binom.pmf(ones, count, p)
    says_one = (np.sign(2 * ones - count) + 1) / 2
    risk = a * (says_one * (1 - p) + (1 - says_one) * p)
    return np.array([weight @ risk, weight @ np.minimum(ones, count - ones) / n])


def equal_cells(k, p, n):
    return theory.histogram(np.full(k, 1 / k), p, n=n)


def risks(histogram):
    return histogram.risk, histogram.empirical_risk


@pytest.mark.parametrize(("k", "n"), [(1, 1), (1, 6), (2, 5), (3, 4), (5, 3)])
def test_matches_enumeration(k, n):
    rng = np.random.default_rng([k, n])
    a, p = rng.dirichlet(np.ones(k)), rng.random(k)
    assert risks(theory.histogram(a, p, n=n)) == approx(enumerated(a, p, n), abs=1e-13)


def test_empty_and_noiseless_cells_match_enumeration():
    a, p = np.array([0, 0.2, 0.3, 0.5]), np.array([0.3, 0, 1, 0.5])
    assert risks(theory.histogram(a, p, n=3)) == approx(enumerated(a, p, 3), abs=1e-13)


def test_truncated_sums_match_full_sums():
    a, p = [0.001, 0.049, 0.35, 0.6], [0.1, 0.7, 0.48, 0.5]
    full = sum(double_sum(*cell, 500) for cell in zip(a, p, strict=True))
    assert risks(theory.histogram(a, p, n=500)) == approx(full, abs=1e-12)


def test_thousands_of_distinct_cells_match_simulation():
    rng = np.random.default_rng(0)
    n, a, p = 10_000, rng.dirichlet(np.ones(3000)), rng.random(3000)
    count = rng.multinomial(n, a, size=300)
    ones = rng.binomial(count, p)
    says_one = (np.sign(2 * ones - count) + 1) / 2
    risk = (says_one * (1 - p) + (1 - says_one) * p) @ a
    empirical = np.minimum(ones, count - ones).sum(axis=1) / n
    for exact, draws in zip(risks(theory.histogram(a, p, n=n)), (risk, empirical), strict=True):
        assert exact == approx(draws.mean(), abs=4 * draws.std() / np.sqrt(draws.size))


def test_known_answers():
    assert risks(equal_cells(10, 0.2, 20)) == approx((0.322045, 0.146221), abs=5e-7)
    assert risks(equal_cells(10, 0.2, 40)) == approx((0.266035, 0.180067), abs=5e-7)
    assert equal_cells(10, 0.2, 19).risk == approx(0.326351, abs=5e-7)
    assert equal_cells(10_000, 0.5, 10_000).empirical_risk == approx(0.163165, abs=2e-5)


@pytest.mark.parametrize(("n", "excess", "at"), [(40, 0.085968, 0.3147), (20, 0.124106, 0.2377)])
def test_known_largest_excess_risk(n, excess, at):
    peak = minimize_scalar(lambda p: p - equal_cells(10, p, n).risk, bounds=(0, 0.5))
    assert -peak.fun == approx(excess, abs=5e-7)
    assert peak.x == approx(at, abs=1e-4)


def test_random_distributions_obey_the_known_inequalities():
    rng = np.random.default_rng(1)
    for _ in range(100):
        k, n = rng.integers(1, 30), rng.integers(1, 300)
        a, p = rng.dirichlet(np.ones(k)), rng.random(k)
        exact = theory.histogram(a, p, n=n)
        assert exact.empirical_risk - 1e-12 <= a @ np.minimum(p, 1 - p) <= exact.risk + 1e-12
        assert exact.bias <= theory.vc_bias(exact.empirical_risk, n / k)
        assert risks(theory.histogram(a[::-1], 1 - p[::-1], n=n)) == approx(risks(exact))


@pytest.mark.parametrize(
    ("position", "a", "p", "last"),
    [(0, 1 / 8, 0, 0), (0.5, 1 / 8, 0.25, 0), (1.5, 3 / 16, 0.5, 0), (3, 1 / 4, 0.5, 0.5)],
)
def test_extremal_family_has_the_stated_cells(position, a, p, last):
    member = theory.extremal(position, n=8, k=4)
    assert member.a == approx((a, a, a, 1 - 3 * a))
    assert member.p == approx((p, p, p, last))
    assert risks(member) == approx(3 * double_sum(a, p, 8) + double_sum(1 - 3 * a, last, 8))


@pytest.mark.parametrize(("n", "k"), [(2, 2), (50, 50), (200, 50), (10_000, 7)])
def test_extremal_at_inverts_the_family(n, k):
    for position in np.linspace(0, 3, 13):
        member = theory.extremal(position, n=n, k=k)
        assert theory.largest_bias(member.empirical_risk, n=n, k=k) == approx(member.bias, abs=1e-8)


@pytest.mark.parametrize(("n", "k"), [(20, 10), (50, 50), (200, 50)])
@pytest.mark.parametrize("share", [0, 0.1, 0.6, 1])
def test_search_puts_the_family_within_one_over_k(n, k, share):
    target = share * equal_cells(k, 0.5, n).empirical_risk
    found, family = theory.search_bias(target, n=n, k=k), theory.largest_bias(target, n=n, k=k)
    assert family - 1e-7 <= found.upper <= family + 1 / k
    assert found.upper - 0.25 / k <= found.best.bias <= found.upper + 1e-7
    assert len(found.best.a) == k
    recomputed = theory.histogram(found.best.a, found.best.p, n=n)
    assert risks(recomputed) == approx((found.best.risk, target), abs=1e-8)


def test_no_random_distribution_exceeds_the_search():
    rng, noise = np.random.default_rng(2), equal_cells(3, 0.5, 9).empirical_risk
    for _ in range(8):
        exact = theory.histogram(rng.dirichlet([1, 1, 1]), rng.permutation([0, 0.5, 0.4]), n=9)
        # Past the F~ of pure noise the largest bias, 1/2 - F~, only falls.
        assert exact.bias <= theory.search_bias(min(exact.empirical_risk, noise), n=9, k=3).upper


def test_family_falls_short_by_more_than_one_over_k_with_many_cells():
    n = k = 1000
    risk, empirical = 600 * double_sum(1 / k, 0.5, n) + 400 * double_sum(1 / k, 0, n)
    assert risk - empirical > theory.largest_bias(empirical, n=n, k=k) + 2 / k
    assert theory.search_bias(empirical, n=n, k=k).best.bias >= risk - empirical


@pytest.mark.parametrize(("n", "k"), [(200, 50), (100, 50), (200, 20)])
def test_closed_form_follows_the_exact_family(n, k):
    risk, empirical = np.array([risks(theory.extremal(s, n=n, k=k)) for s in np.linspace(0, 2)]).T
    assert theory.closed_form(risk, n / k) == approx(empirical, abs=0.01)


def test_closed_form_known_values():
    assert theory.closed_form(0.5, 1) == approx(0.163165, abs=5e-7)
    assert theory.closed_form([0, 0.09, 0.3], [np.inf, 1, np.inf]).tolist() == [0, 0, 0.3]
    assert theory.effective_m(equal_cells(50, 0.5, 200).empirical_risk) == approx(4.07, abs=0.005)
    assert theory.effective_m([0, 0.5, 0.51]) == approx([0.18075, np.inf, np.inf], abs=1e-5)


def test_worst_case_risk_inverts_the_closed_form():
    risk, m = np.linspace(0.1, 0.5, 9)[:, None], np.array([1, 4, 1000, np.inf])
    assert theory.worst_case_risk(theory.closed_form(risk, m), m) == approx(np.tile(risk, 4))
    noise = np.linspace(0.001, 0.5)
    assert theory.worst_case_risk(noise, theory.effective_m(noise)) == approx(0.5)


def test_worst_case_risk_is_nan_without_a_unique_inverse():
    assert np.isnan(theory.worst_case_risk([0, 0.31, 0.9], theory.effective_m(0.3))).all()
    assert np.isnan(theory.worst_case_risk([0, 0.01], theory.effective_m(0))).all()
    assert theory.worst_case_risk(0, np.inf) == approx(0)


def test_vc_bounds_solve_their_equations():
    risk = 0.2 + theory.vc_bias(0.2, 4)
    assert risk > 0.2
    assert entropy([0.2, 0.8], [risk, 1 - risk]) == approx(np.log(2) / 4)
    assert theory.vc_bias([0, 1], 4) == approx([1 - 2**-0.25, 0])
    assert theory.vc_upper(0, n=50, log_rules=np.log(8)) == approx(1 - (0.05 / 8) ** (1 / 50))
    risk = theory.vc_upper_growth(0.1, n=1000, log_growth=20, level=0.9)
    assert risk > 0.1
    assert 4 * np.exp(20 - 1000 * (risk - 0.1) ** 2 / risk / 4) == approx(0.1)
    assert theory.vc_upper_growth([0, 1], n=10, log_growth=20).tolist() == [1, 1]


@pytest.mark.parametrize("rules", [1, 1000])
def test_vc_upper_covers_the_best_of_independent_rules(rules):
    n, risk = 60, np.linspace(0.01, 0.99, 99)[:, None]
    upper = theory.vc_upper(np.arange(n + 1) / n, n=n, log_rules=np.log(rules), level=0.9)
    covered = (binom.pmf(np.arange(n + 1), n, risk) * (risk <= upper)).sum(axis=1)
    assert 0.9 <= (covered**rules).min() < 0.99


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.histogram([0.5, 0.4], 0.1, n=5), "sum to 0.9"),
        (lambda: theory.histogram([0.5, 0.5], [0.1] * 3, n=5), "each cell"),
        (lambda: theory.histogram([1], np.nan, n=5), "p holds nan"),
        (lambda: theory.histogram("many", 0.1, n=5), "a is not numeric"),
        (lambda: theory.histogram([1], 0.1, n=2.5), "whole number"),
        (lambda: theory.extremal(1, n=5, k=10), "at least 10"),
        (lambda: theory.extremal(4, n=20, k=10), "from 0 to 3"),
        (lambda: theory.largest_bias(0.4, n=20, k=10), "from 0 to 0.23"),
        (lambda: theory.search_bias(-0.1, n=20, k=10), "holds -0.1"),
        (lambda: theory.closed_form(0.2, -1), "m holds -1"),
        (lambda: theory.vc_upper(0.1, n=10, log_rules=1, level=95), "such as 0.95"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("position", [1, 2])
def test_extremal_at_converges_where_the_family_is_flat(position):
    for k in range(10, 100, 5):
        for n in (k, 4 * k):
            member = theory.extremal(position, n=n, k=k)
            found = theory.extremal_at(member.empirical_risk, n=n, k=k)
            assert found.empirical_risk == approx(member.empirical_risk, abs=1e-10)
