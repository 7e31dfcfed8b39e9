"""Simulators as researchers write them, against closed forms and hand-written loops."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from drawing import agree, draw, measure
from scipy import stats
from scipy.signal import lfilter
from scipy.special import expit
from sklearn.datasets import make_blobs, make_classification, make_regression
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

import polygon
from polygon.tasks.errors import UnitError
from polygon.tasks.simulators.design import Design


def add(function, kind="classification", **options):
    polygon.simulator("sim", kind=kind, replace=True, **options)(function)


def linear(n, rng, p=3):
    X = rng.normal(size=(n, p))
    mean = X.sum(1)
    return X, mean + rng.normal(size=n), mean


def logistic(n, rng):
    X = rng.normal(size=(n, 2))
    chance = expit(2 * X[:, 0])
    return X, rng.random(n) < chance, chance


def without_truth(n, rng):
    X, y, _ = linear(n, rng)
    return X, y


def excess_of_least_squares(n, p):
    """The mean excess risk with an intercept, normal inputs and noise of variance 1."""
    return (1 + 1 / n) * (n - 2) / (n - p - 2) - 1


def random_coefficients(n, rng):
    beta = rng.normal(size=3)
    X = rng.normal(size=(n, 3))
    return X, X @ beta + rng.normal(size=n)


def global_generator(n):
    beta = np.random.randn(3)
    X = np.random.randn(n, 3)
    return X, X @ beta + np.random.randn(n)


def global_coefficients(n, rng):
    X = rng.normal(size=(n, 3))
    return X, X @ np.random.randn(3) + rng.normal(size=n)


def through_scipy(n, rng):
    X = stats.multivariate_normal(np.zeros(3)).rvs(n, random_state=rng)
    return pd.DataFrame(X), pd.Series(X[:, 0] + stats.norm.rvs(size=n, random_state=rng))


def through_scikit_learn(n, rng):
    X, y = make_regression(n, 3, noise=1, random_state=rng)
    return X, y[:, None]


def from_a_seed(n_samples, seed):
    return make_regression(n_samples, 3, noise=1, random_state=seed)


def coefficients_grow_with_n(n, rng):
    X = rng.normal(size=(n, 3))
    return X, X.sum(1) * np.sqrt(n) + rng.normal(size=n)


def global_and_grows_with_n(n):
    X = np.random.randn(n, 3)
    return X, X.sum(1) / np.sqrt(n) * 10 + np.random.randn(n)


def random_and_grows_with_n(n, rng, law_rng):
    X = rng.normal(size=(n, 3))
    return X, X @ law_rng.normal(size=3) * n + rng.normal(size=n)


def random_with_test(n, rng, test=False):
    return random_coefficients(n, rng)


def global_with_test(n, test=False):
    return global_generator(n)


def sorted_by_y(n, rng):
    X, y = random_coefficients(n, rng)
    return X[y.argsort()], np.sort(y)


@pytest.mark.parametrize(
    "function",
    [
        linear,
        without_truth,
        random_coefficients,
        global_generator,
        global_coefficients,
        through_scipy,
        through_scikit_learn,
        from_a_seed,
        coefficients_grow_with_n,
        global_and_grows_with_n,
        random_and_grows_with_n,
        random_with_test,
        global_with_test,
        sorted_by_y,
    ],
)
def test_least_squares_has_its_textbook_risk(function):
    add(function, "regression", n=20, points=60)
    assert agree(measure("sim", "ols", 400)["risk"], 1 + excess_of_least_squares(20, 3))


def test_the_truth_takes_label_noise_out_of_the_excess():
    add(linear, "regression", n=20)
    found = measure("sim", "ols", 300)
    excess = found["risk"] - found["bayes_risk"]
    assert (excess > 0).all() and agree(excess, excess_of_least_squares(20, 3))
    assert agree(found["bayes_risk"], 1)


def test_the_absolute_loss_is_right_under_skewed_noise():
    def skewed(n, rng):
        return rng.normal(size=n), rng.exponential(size=n), 1.0

    add(skewed, "regression", n=50, loss="absolute")
    block = draw("sim", 200)
    (batch,) = block.test_batches("any")
    losses = block.loss.expected(np.full(batch.X.shape[:2], 2.0), batch.truth)
    assert agree(losses.mean(1), 1 + 2 * np.exp(-2))


def test_inputs_that_grow_with_n():
    def proportional(n, rng, ratio):
        X = rng.normal(size=(n, int(ratio * n)))
        return X, X[:, 0] + rng.normal(size=n)

    add(proportional, "regression", n=40, space={"ratio": [0.25]}, points=80)
    assert agree(measure("sim", "ols", 300)["risk"], 1 + excess_of_least_squares(40, 10))


def test_make_classification_against_a_loop_that_splits_one_call():
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    options = {"n_features": 5, "weights": [0.75], "flip_y": 0}
    add(lambda n, rng: make_classification(n, random_state=rng, **options), n=40, points=200)
    assert (draw("sim", 20).samples.y.sum(1) == 10).all()
    errors = []
    for seed in range(200):
        X, y = make_classification(240, random_state=seed, **options)
        train = np.r_[np.flatnonzero(y == 0)[:30], np.flatnonzero(y == 1)[:10]]
        rule = LinearDiscriminantAnalysis().fit(X[train], y[train])
        errors.append(np.delete(rule.predict(X) != y, train).mean())
    assert agree(measure("sim", "fisher", 200)["risk"] - errors, 0)


@pytest.mark.parametrize("n", [20, 50, 110])
def test_rounded_counts_of_a_rare_class_are_no_dependence_on_n(n):
    options = {"n_features": 50, "n_informative": 10, "weights": [0.95]}
    add(lambda n, seed: make_classification(n, random_state=seed, **options), n=n)
    assert draw("sim").distribution.design is Design.SPLIT_BY_CLASS


def test_groups_whose_inputs_grow_with_n_get_calls_of_their_own():
    def halves(n, rng):
        groups = [rng.normal(mean, size=(n // 2, n // 4)) for mean in (0, n**-0.5)]
        return np.vstack(groups), np.repeat([0, 1], n // 2)

    add(halves)
    assert draw("sim").distribution.design is Design.SEPARATE


def test_blobs_keep_their_centres_and_their_counts():
    add(lambda n, rng: make_blobs(n, 10, centers=3, shuffle=False, random_state=rng), n=30)
    assert (draw("sim", 5).samples.y == np.repeat([0, 1, 2], 10)).all()
    assert measure("sim", "fisher", 20)["risk"].mean() < 0.01


def test_a_fixed_number_of_cases_in_sorted_rows():
    def case_control(n, rng):
        X = np.vstack([rng.normal(1, 1, (10, 2)), rng.normal(0, 1, (n - 10, 2))])
        return X, np.arange(n) < 10

    add(case_control, n=50, points=70)
    assert (draw("sim", 5).samples.y.sum(1) == 10).all()
    assert agree(measure("sim", "majority", 200)["risk"], 0.2)


def test_a_test_draw_expresses_shift_and_noisy_training_labels():
    def shifted(n, rng, test=False):
        X = rng.normal(3 * test, size=(n, 1))
        return X, X[:, 0] + (0 if test else rng.normal(size=n))

    add(shifted, "regression", n=20)
    assert agree(measure("sim", "ols", 500)["risk"], 1 / 20 + (10 + 1 / 20) / 17)


def random_and_depends_on_n(n, rng):
    X = rng.normal(size=(n, 5))
    return X, X @ rng.normal(size=5) * 10 / np.sqrt(n) + rng.normal(size=n)


def global_random_and_wider_with_n(n):
    X = np.random.randn(n, n // 10)
    return X, X @ np.random.randn(n // 10)


def out_of_step(n, rng, test=False):
    X = rng.normal(size=(n, 3)) if test else rng.standard_t(5, size=(n, 3))
    return X, X @ rng.normal(size=3)


def global_out_of_step(n, test=False):
    X = np.random.randn(n, 3) if test else np.random.standard_t(5, size=(n, 3))
    return X, X @ np.random.randn(3)


@pytest.mark.parametrize(
    "function",
    [random_and_depends_on_n, global_random_and_wider_with_n, out_of_step, global_out_of_step],
)
def test_a_law_that_no_further_call_repeats_is_refused(function):
    add(function, "regression")
    with pytest.raises(UnitError, match=r"test_rows.*law_rng"):
        draw("sim")


def twins(n, rng, beta=(1, 0, 0, 0, 0)):
    """Two visits of each patient."""
    X = np.repeat(rng.normal(size=(n // 2, 5)), 2, 0) + 0.1 * rng.normal(size=(n, 5))
    return X, X @ beta + 2 * np.repeat(rng.normal(size=n // 2), 2)


def ar(n, rng):
    X = lfilter([1], [1, -0.5], rng.normal(size=(n, 5)), axis=0)
    return X, X[:, 0] + lfilter([1], [1, -0.5], rng.normal(size=n))


def gp(n, rng, on_grid=False):
    X = np.linspace(0, 1, n)[:, None] if on_grid else rng.uniform(size=(n, 1))
    covariance = np.exp(-((X - X.T) ** 2) / 0.02) + 1e-6 * np.eye(n)
    return X, np.linalg.cholesky(covariance) @ rng.normal(size=n) + 0.3 * rng.normal(size=n)


def gp_on_a_grid(n, rng):
    return gp(n, rng, on_grid=True)


def eyes(n, rng):
    return twins(n, rng, beta=rng.normal(size=5))


def shuffled_eyes(n, rng):
    X, y = eyes(n, rng)
    order = rng.permutation(n)
    return X[order], y[order]


def two_fixed_groups(n, rng):
    y = np.repeat([0, 1], n // 2)
    return rng.normal(size=(n, 2)) + 8 * y[:, None], y


def add_on(generator, function, **options):
    if generator == "rng":
        add(lambda n, rng: function(n, rng), "regression", n=60, points=60, **options)
    else:
        add(lambda n: function(n, np.random), "regression", n=60, points=60, **options)


@pytest.mark.parametrize("generator", ["rng", "global"])
@pytest.mark.parametrize("function", [twins, ar, gp])
def test_alike_rows_have_the_risk_of_a_plain_loop(function, generator):
    add_on(generator, function)
    assert draw("sim").distribution.design is (Design.SPLIT if function is gp else Design.SEPARATE)
    rng = np.random.default_rng(0)
    risks = []
    for _ in range(60):
        if function is gp:
            X, y = gp(120, rng)
        else:
            X, y = map(np.concatenate, zip(function(60, rng), function(60, rng), strict=True))
        rule = KNeighborsRegressor(1).fit(X[:60], y[:60])
        risks.append(np.mean((rule.predict(X[60:]) - y[60:]) ** 2))
    polygon.register("nearest", KNeighborsRegressor(1))
    assert agree(measure("sim", "nearest", 60)["risk"] - risks, 0)


@pytest.mark.parametrize("generator", ["rng", "global"])
@pytest.mark.parametrize("function", [eyes, shuffled_eyes, gp_on_a_grid])
def test_a_drawn_law_with_dependent_rows_is_refused(function, generator):
    add_on(generator, function)
    with pytest.raises(UnitError, match=r"test_rows.*law_rng"):
        draw("sim")


def test_small_coefficients_from_the_global_generator_are_split():
    def small(n):
        X = np.random.randn(n, 5)
        return X, X @ np.random.normal(0, 0.07, 5) + np.random.randn(n)

    add(small, "regression")
    assert draw("sim").distribution.design is Design.SPLIT


def test_a_faint_law_that_is_seen_to_be_drawn_is_split():
    def faint(n, rng):
        X, y = without_truth(n, rng)
        return X, y + 0.001 * rng.normal()

    add_on("rng", faint)
    assert draw("sim").distribution.design is Design.SPLIT


@pytest.mark.parametrize(
    ("function", "test_rows", "has_one_law"),
    [
        (lambda n: linear(n, np.random), None, True),
        (lambda n, seed: linear(n, np.random.default_rng(seed)), None, True),
        (lambda n, rng, law_rng: linear(n, rng), None, True),
        (two_fixed_groups, None, True),
        (eyes, "separate", True),
        (linear, "split", False),
        (random_and_grows_with_n, None, False),
        (random_and_grows_with_n, "separate", False),
    ],
)
def test_which_simulators_have_one_law(function, test_rows, has_one_law):
    add(function, "regression", n=20, points=20, test_rows=test_rows)
    assert draw("sim").distribution.has_one_law == has_one_law


def test_test_rows_is_checked_and_versioned():
    with pytest.raises(polygon.InputError, match="'separate' or 'split'"):
        add(linear, "regression", test_rows="fresh")
    versions = set()
    for test_rows in ("separate", "split"):
        add(linear, "regression", n=10, points=10, test_rows=test_rows)
        versions.add(polygon.run("sim", "ols", replicates=2)[0]["unit_version"])
    assert len(versions) == 2


@pytest.mark.parametrize(
    "labels", [("no", "yes"), (False, True), (-1, 1), (0.0, 1.0), (1, 2)], ids=str
)
def test_labels_of_any_type_are_classes_in_sorted_order(labels):
    add(logistic)
    plain = measure("sim", "fisher", 3)

    def relabelled(n, rng):
        X, y, chance = logistic(n, rng)
        return X, pd.Series(np.array(labels)[y.astype(int)]), chance

    add(relabelled)
    assert np.array_equal(measure("sim", "fisher", 3)["risk"], plain["risk"])


def test_a_truth_for_the_other_class_is_refused_until_the_order_is_given():
    def cases(n, rng):
        X, y, chance = logistic(n, rng)
        return X, np.where(y, "case", "control"), chance

    add(cases)
    with pytest.raises(UnitError, match="probability of 'control'"):
        draw("sim")
    add(cases, classes=["control", "case"])
    assert measure("sim", "fisher", 5)["risk"].mean() < 0.3


def test_a_rare_class_keeps_its_number_when_a_sample_lacks_it():
    add(lambda n, rng: (rng.normal(size=n), rng.choice(list("abc"), n, p=[0.01, 0.09, 0.9])), n=30)
    y = draw("sim", 50).samples.y
    assert not (y == 0).any(1).all() and agree((y == 2).mean(1), 0.9)
    assert agree(measure("sim", "majority", 50)["risk"], 0.1)


@pytest.mark.parametrize("function", [linear, global_generator, global_with_test])
def test_a_replicate_does_not_depend_on_its_block(function):
    add(function, "regression", n=20)
    whole = measure("sim", "ridge", 4)["risk"]
    assert [measure("sim", "ridge", 1, first=first)["risk"][0] for first in range(4)] == list(whole)


def test_the_test_rows_are_drawn_once_for_all_purposes():
    calls = []

    def counted(n, rng):
        calls.append(n)
        return linear(n, rng)

    add(counted, "regression", points=200)
    block = draw("sim")
    assert block.distribution.design is Design.SEPARATE
    calls.clear()
    (one,) = block.test_batches("one")
    (other,) = replace(block, points=64).test_batches("other")
    assert calls == [100] * 3 and one.X.shape == (1, 200, 3) and np.array_equal(one.X, other.X)


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (lambda X, y: X, "must return X, y or X, y, truth"),
        (lambda X, y: (X[1:], y[1:]), r"asked for 100 rows, but its X has shape \(99, 2\)"),
        (lambda X, y: (X.T, y), r"X has shape \(2, 100\)"),
        (lambda X, y: (X, X), r"y has shape \(100, 2\)"),
        (lambda X, y: (X, np.where(y > 1, np.nan, y)), "y holds NaN"),
        (lambda X, y: (X, pd.Series(y).astype("Float64").mask(y > 1)), "y holds NaN"),
        (lambda X, y: (X, np.where(y > 0, "a", "b")), "y holds labels"),
        (lambda X, y: (np.where(X > 2, np.inf, X), y), "infinity"),
        (lambda X, y: (np.where(X > 0, "a", "b"), y), "return a data frame"),
        (lambda X, y: (X, y, np.ones(2)), r"truth has shape \(2,\)"),
        (lambda X, y: (X, y, X[:, 0]), "does not follow its truth"),
        (lambda X, y: (pd.get_dummies(y.round(1)), y), "columns differ"),
        (lambda X, y: make_regression(len(y), 2, random_state=0), "same rows in every call"),
    ],
)
def test_bad_output_is_one_clear_message(output, message):
    add(lambda n, rng: output(rng.normal(size=(n, 2)), rng.normal(size=n)), "regression")
    with pytest.raises(UnitError, match=message):
        draw("sim").samples  # noqa: B018


def test_base_levels_are_chosen_from_the_code_and_labelled():
    def passed_on(n, rng):
        return linear(n, rng)

    def broken(n, rng):
        return rng.normal(size=(n, 2)), np.zeros(3)

    def hidden(n, rng):
        return without_truth(n, rng)

    for function in (linear, without_truth, passed_on, broken, hidden):
        polygon.simulator(function.__name__, kind="regression", n=20, points=40)(function)
    units = ["linear", "linear:loss=absolute", "without_truth", "passed_on", "broken"]
    asked = ["passed_on:base=bayes", "hidden:base=bayes", "without_truth:base=mean"]
    rows = polygon.run(units + asked, "ols", replicates=200).rows
    found = {(row["unit"], row["base_level"]): row for row in rows}
    assert set(found) == {
        ("linear", "bayes"),
        ("linear:loss=absolute", "zero"),
        ("without_truth", "zero"),
        ("without_truth", "mean"),
        ("passed_on", "zero"),
        ("passed_on", "bayes"),
        ("broken", "zero"),
        ("hidden", "bayes"),
    }
    excess = excess_of_least_squares(20, 3)
    assert found["passed_on", "bayes"]["score"] == pytest.approx(excess, abs=0.08)
    assert found["without_truth", "zero"]["score"] == pytest.approx(1 + excess, abs=0.12)
    assert "needs the truth" in found["hidden", "bayes"]["failure"]["message"]
    assert [row["unit"] for row in rows if row["status"] == "failed"] in (
        ["broken", "hidden"],
        ["hidden", "broken"],
    )


@pytest.mark.parametrize(
    ("unit", "base", "message"),
    [
        ("without_truth", "bayes", "needs the truth"),
        ("linear:loss=absolute", "bayes", "squared loss only"),
        ("linear", "linear", "best linear rule is not known"),
        ("linear", lambda bayes: 2 * bayes, "only estimated"),
    ],
)
def test_a_base_level_that_cannot_be_had_is_refused_at_once(unit, base, message):
    for function in (linear, without_truth):
        polygon.simulator(function.__name__, kind="regression")(function)
    with pytest.raises(polygon.InputError, match=message):
        polygon.run(unit, "ols", base=base)


@pytest.mark.parametrize("base", ["bayes", "zero", "majority", lambda: 0.2])
def test_the_range_of_the_excess_holds_for_every_replicate(base):
    """The law is drawn anew each time, so one replicate's Bayes risk bounds no other."""
    from polygon.studies.base_levels import Base
    from polygon.studies.excess import Excess

    def varying(n, rng, law_rng):
        chance = np.full(n, law_rng.random())
        return rng.normal(size=n), rng.random(n) < chance, chance

    add(varying, n=4, points=8)
    found = {name: np.full(300, value) for name, value in measure("sim", "fisher", 300).items()}
    levels = {"bayes": found["bayes_risk"], "zero": np.zeros(1)}
    levels["majority"] = measure("sim", "majority", 300)["risk"]
    is_series = base not in ("bayes", "zero")
    level = Base(str(base), series=is_series or None, constant=callable(base))
    values = Excess(None, level, 1.0)._values(found | {"base": levels.get(base, np.full(1, 0.2))})
    assert values.floor <= values.x.min() and values.x.max() <= values.ceiling


def test_everything_that_takes_a_unit_takes_a_simulator():
    add(logistic, n=40, points=80)
    X, y = polygon.sample("sim", replicate=1)
    assert X.shape == (40, 2) and set(y) == {0, 1}
    assert {row["status"] for row in polygon.check()} == {"ok"}
    assert {row["n"] for row in polygon.run("sim", "fisher", sizes=[40, 60], replicates=4)} == {
        40,
        60,
    }
    stored = polygon.sql("select risk from replicates where unit like '%40' and replicate = 1")
    assert polygon.replay("sim", "fisher", replicate=1)[0]["risk"] == stored[0]["risk"]
    assert len(polygon.compare("fisher", "majority", "sim", replicates=20)) == 3
    assert polygon.estimators("sim", "fisher", ["k-fold", "leave-one-out"], replicates=20)
    polygon.report(output="page.html")


def test_an_edit_of_the_test_law_alone_makes_a_new_version(tmp_path):
    path = tmp_path / "shift.txt"

    def shifted(n, rng, test=False):
        return rng.normal(float(path.read_text()) * test, size=n), rng.normal(size=n)

    add(shifted, "regression", n=10, points=10)
    versions = []
    for shift in ("1", "1", "2"):
        path.write_text(shift)
        versions.append(polygon.run("sim", "ols", replicates=2)[0]["unit_version"])
    assert versions[0] == versions[1] != versions[2]


def test_one_child_chooses_the_design_for_all_methods_and_the_next_run_chooses_anew(tmp_path):
    log = tmp_path / "calls.txt"

    def logged(n, rng, drawn):
        if n == 2 * 30:  # Only the choice of a design asks for so many rows.
            with open(log, "a") as file:
                file.write(f"{drawn}\n")
        beta = 3 * rng.normal(size=2) if drawn else np.ones(2)
        X = rng.normal(size=(n, 2))
        return X, X @ beta

    add(logged, "regression", n=30, points=60, space={"drawn": [0, 1]})
    for name in ("one", "other"):
        polygon.register(name, LinearRegression(fit_intercept=name == "one"))
    for runs in (1, 2):
        scores = polygon.run("sim", ["one", "other"], replicates=4, workers=1, seed=runs)
        assert [row["score"] for row in scores] == pytest.approx([0, 0], abs=1e-12)
        assert sorted(log.read_text().split()) == ["0"] * runs + ["1"] * runs
