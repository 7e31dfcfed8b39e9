import numpy as np
import pyarrow.parquet as pq
import pytest
from drawing import agree, draw, method
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_score

import polygon
from polygon.measures.risk_estimators.trial import truth
from polygon.registry import RISK_ESTIMATORS


def estimates(name, unit, learner, count):
    block, estimator = draw(unit, count), RISK_ESTIMATORS.pick(name).value
    known = estimator.measure(block, method(learner)) | truth(block, method(learner))
    return estimator.read(known), known, block.samples


def by_name(results):
    return {row["estimator"]: row for row in results}


@pytest.mark.parametrize(("name", "cv"), [("k-fold", KFold(10)), ("leave-one-out", LeaveOneOut())])
@pytest.mark.parametrize("learner", ["ols", "ridge:alpha=1e-10"])
def test_cross_validation_against_scikit_learn(name, cv, learner):
    ours, _, samples = estimates(name, "fried:n=40", learner, 3)
    theirs = [
        -cross_val_score(LinearRegression(), X, y, cv=cv, scoring="neg_mean_squared_error").mean()
        for X, y in zip(samples.X, samples.y, strict=True)
    ]
    assert ours == pytest.approx(theirs)


def test_leave_one_out_is_unbiased_for_one_row_fewer():
    assert agree(estimates("leave-one-out", "cells:p=0.2", "histogram", 20_000)[0], 0.326351)


@pytest.mark.parametrize(("name", "rows"), [("holdout", 14), ("repeated-k-fold:folds=4", 15)])
def test_a_split_is_unbiased_for_the_rows_that_it_fits_on(name, rows):
    expected = polygon.theory.histogram([0.1] * 10, 0.2, n=rows).risk
    assert agree(estimates(name, "cells:p=0.2", "histogram", 5000)[0], expected)


def test_the_binomial_interval_against_scipy():
    (lower, upper), known, _ = estimates("binomial", "model-b:g=0.05", "tree", 30)
    exact = [stats.binomtest(round(30 * share), 30).proportion_ci() for share in known["holdout"]]
    assert np.column_stack([lower, upper]) == pytest.approx(np.array(exact))


def test_the_nearest_neighbour_on_noise():
    names = ["training", "bootstrap:resamples=20", ".632:resamples=20", ".632+:resamples=20"]
    rows = polygon.estimators("model-b:g=0.5,n=1000", "knn:n_neighbors=1", names, replicates=30)
    means = [0.5 + row["bias"] for row in rows]
    assert means == pytest.approx([0, 0.5, 0.316, 0.5], abs=0.01)
    assert [row["fits"] for row in rows] == [1, 20, 21, 21]
    # The truth and one set of resamples serve all four.
    assert pq.read_table("polygon-results/replicates").num_rows == 2 * 30


def test_the_worst_bias_of_the_training_error_against_exact_sums():
    exact = [polygon.theory.histogram([0.1] * 10, p, n=20) for p in np.linspace(0, 0.5, 21)]
    (row,) = polygon.estimators("cells", "histogram", "training")
    assert row["worst_bias"] == pytest.approx(-max(h.bias for h in exact), abs=0.01)
    assert row["rmse"] ** 2 == pytest.approx(row["bias"] ** 2 + row["spread"] ** 2)
    assert row["lower"] < row["rmse"] < row["upper"] <= row["lower"] + 0.01


def test_the_worst_bias_is_never_smaller_than_the_bias_beside_it():
    names = ["bootstrap:resamples=10", ".632:resamples=10", "holdout", "training"]
    for row in polygon.estimators("model-b", ["fisher", "histogram"], names, precision=0.03):
        assert abs(row["worst_bias"]) >= abs(row["bias"])


def test_the_error_of_integration_does_not_inflate_the_deviation():
    """This rule's risk is 1/2 whatever it answers, but it is integrated with noise."""

    @polygon.register("coin", kind="classification")
    def coin(X, y, rng):
        return lambda X: rng.integers(0, 2, len(X))

    @polygon.estimator("oracle")
    def oracle(trial):
        return 0.5

    (row,) = polygon.estimators("model-b:g=0", "coin", "oracle", replicates=3000)
    assert row["rmse"] < 0.5 / 2048**0.5 / 2.5


def test_a_users_estimator_and_interval():
    @polygon.estimator("first-rows")
    def first_rows(trial, tested=30):
        return trial.losses(range(tested, len(trial.y)), range(tested)).mean()

    @polygon.estimator("too-low", interval=True)
    def too_low(trial):
        return 0, 0.1

    names = ["first-rows", "holdout", "too-low", "first-rows:tested=100"]
    results = polygon.estimators("model-b:g=0.2", "tree", names, replicates=50)
    rows = by_name(results)
    assert rows["first-rows"]["rmse"] == pytest.approx(rows["holdout"]["rmse"])
    assert (rows["too-low"]["coverage"], rows["too-low"]["width"]) == pytest.approx((0, 0.1))
    assert rows["first-rows:tested=100"]["status"] == "failed"


def test_intervals_and_the_correction_on_the_histogram():
    names = ["vapnik-chervonenkis", "empirical", "cv-interval", "nedelko", "training"]
    rows = by_name(polygon.estimators("histogram-worst", "histogram", names, replicates=400))
    assert rows["vapnik-chervonenkis"]["coverage"] == 1
    assert rows["empirical"]["coverage"] > 0.92 > rows["cv-interval"]["coverage"]
    assert abs(rows["nedelko"]["worst_bias"]) < 0.03 < 0.15 < abs(rows["training"]["worst_bias"])


def test_what_cannot_be_known_is_not_informative():
    names = ["nedelko", "vapnik-chervonenkis"]
    results = polygon.estimators("model-b:g=0.2,n=20", "knn:n_neighbors=1", names, replicates=10)
    assert [(r["informative"], r["rmse"], r["coverage"]) for r in results] == [(0, None, None)] * 2
    assert str(results).count("not informative") == 2
