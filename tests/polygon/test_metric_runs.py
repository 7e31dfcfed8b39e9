"""Metrics, fallbacks, warnings and times in whole runs: what is stored, reused and told."""

import os
import time
import warnings
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

import polygon

pytestmark = pytest.mark.slow

UNIT = "model-b:g=0.2"


def run(methods, metrics=(), replicates=6, unit=UNIT, **options):
    options |= {"workers": 1, "progress": False}
    return polygon.run(unit, methods, metrics=metrics, replicates=replicates, **options)


def stored_rows():
    import pyarrow.dataset as ds

    return ds.dataset(list(map(str, Path().glob("*/replicates/*.parquet")))).count_rows()


def mean(metric, **filters):
    (row,) = polygon.summary(metric=metric, **filters)
    return row["mean"]


def told(results):
    return "\n".join(results.remarks())


def first_inputs(count, unit=UNIT):
    return np.array([polygon.sample(unit, replicate=r).X[0, 0] for r in range(count)])


def test_only_replicates_that_lack_a_metric_are_fitted_again():
    (plain,) = run("logistic", replicates=4)
    (same,) = run("logistic", ["auc"], replicates=4)
    assert (same["score"], stored_rows()) == (plain["score"], 8)
    run("logistic", ["f1"], replicates=6)
    assert stored_rows() == 14
    run("logistic", ["auc", "f1", "0-1", "fit-seconds", "squared"], replicates=4)
    run("logistic", replicates=6)
    assert stored_rows() == 14
    run("logistic", ["auc", "f1"], replicates=6)
    assert stored_rows() == 16
    query = "select count(*) n, count(measurements['auc']) a, count(measurements['f1']) f"
    assert polygon.sql(f"{query} from replicates").rows == [{"n": 6, "a": 6, "f": 6}]


def test_a_mistyped_name_is_refused_before_any_work():
    with pytest.raises(polygon.InputError, match="did you mean 'balanced_accuracy'"):
        run("logistic", ["balanced_acuracy"])
    assert not os.listdir()


def test_summaries_know_directions_and_pairs():
    names = ["auc", "calibration-slope", "squared-bias", "variance", "brier"]
    run(["fisher", "majority"], names, replicates=41, unit="twonorm:loss=brier")
    tables = polygon.summary(metric=names).records
    assert [table.better for table in tables] == ["higher", 1, "lower", "lower", "lower"]
    bias, variance = (polygon.summary(metric=name, methods="fisher")[0] for name in names[2:4])
    assert bias["replicates"] == 40
    excess = polygon.summary(metric="excess", methods="fisher")[0]
    assert abs(bias["mean"] + variance["mean"] - excess["mean"]) < 4 * (bias["se"] + variance["se"])


def test_a_metric_sees_the_fitted_object():
    polygon.register("tuned", GridSearchCV(LogisticRegression(), {"C": [7]}, cv=2))
    polygon.metric("chosen-c")(lambda rule: rule.best_params_["C"])
    assert "literal=true" in told(run("tuned", ["chosen-c"], replicates=2))
    assert mean("chosen-c") == 7


def test_an_edited_metric_is_never_stale_and_leaves_scores_alone():
    def measured():
        return polygon.sql("select unit, avg(measurements['m']) m from replicates group by 1")

    polygon.register("mine", LogisticRegression())
    polygon.metric("m")(lambda y: float(Path("value").read_text()))
    Path("value").write_text("1")
    (first,) = run("mine", ["m"])
    rows = stored_rows()
    run("mine", ["m"])
    assert (mean("m"), stored_rows()) == (1, rows)

    Path("value").write_text("2")
    other = "model-b:g=0.3"
    assert "metric m has the same code" in told(run("mine", ["m"], unit=other))
    assert {row["unit"]: row["m"] for row in measured()} == {UNIT: None, other: 2}
    with pytest.raises(polygon.InputError, match="m was not measured"):
        mean("m", units=UNIT)

    polygon.metric("m", replace=True)(lambda y: 3)
    (last,) = run("mine", ["m"])
    assert mean("m") == 3
    assert last == first
    assert len(polygon.leaderboard()) == 2


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda y: {}["key"], "it raised KeyError: 'key'"),
        (lambda y: y, "must return one number, not ndarray"),
        (lambda y: time.sleep(60), "given up"),
        (lambda y: os._exit(3), "given up"),
        (lambda y: os.stat("absent"), "given up (FileNotFoundError"),
    ],
)
def test_a_broken_metric_costs_nothing_else(function, message):
    polygon.metric("broken")(function)
    results = run("fisher", ["broken", "auc"], timeout=2)
    assert told(results).count(message) == 1
    assert not results.failed
    assert mean("broken") is None
    assert mean("auc") > 0.6
    assert results.rows == run("fisher", store="other").rows


def test_a_fallback_stands_in_and_is_counted():
    def fragile(X, y):
        if X[0, 0] < 0.3:
            raise ValueError("no fit")

        def predict(new):
            return np.full(len(new), np.nan if X[0, 0] < 0.6 else 0.5)

        return predict

    polygon.register("mine", fragile, kind="classification", fallback="logistic")
    results = run(["mine", "logistic"], ["auc"], replicates=20)
    replaced = first_inputs(20) < 0.6
    assert f"mine on {UNIT}, in {replaced.sum()} of 20" in told(results)
    assert mean("fallbacks", methods="mine") == replaced.mean()
    rows = polygon.sql(
        "select *, measurements['auc'] auc from replicates order by method, replicate"
    )
    for logistic, mine, is_replaced in zip(rows.rows[:20], rows.rows[20:], replaced, strict=True):
        assert mine["fallbacks"] == is_replaced
        assert mine["auc"] == (logistic["auc"] if is_replaced else pytest.approx(0.5))
        assert (mine["risk"] == logistic["risk"]) == is_replaced

    versions = {row["method_version"] for row in results if row["method"] == "mine"}
    for spec in ("logistic:C=2", "majority"):
        polygon.register("mine", fragile, kind="classification", fallback=spec, replace=True)
        versions.add(run("mine", replicates=2)[0]["method_version"])
    assert len(versions) == 3


@pytest.mark.parametrize(
    ("spec", "message"), [("logistc", "did you mean"), ("ridge", "regression")]
)
def test_an_unfit_fallback_is_refused(spec, message):
    with pytest.raises(polygon.InputError, match=message):
        polygon.register("mine", LogisticRegression(), fallback=spec)


def test_a_rule_that_fails_in_a_later_batch_is_replaced_throughout():
    from drawing import measure

    def tiring(X, y):
        answers = iter([0])
        return lambda new: np.full(len(new), next(answers))

    polygon.unit("wide", kind="regression", dim=20_000, n=10, noise=0.1)(lambda X: 5 + X[:, 0])
    polygon.register("mine", tiring, kind="regression", fallback="mean")
    found = measure("wide", "mine", 1, first=1)
    assert found["fallbacks"] == 1
    assert found["risk"] == measure("wide", "mean", 1, first=1)["risk"]


def test_warnings_are_counted_in_every_replicate_that_gives_one():
    @polygon.register("mine", kind="classification")
    def mine(X, y):
        warnings.warn("old interface", DeprecationWarning, stacklevel=1)
        if X[0, 0] < 0.5:
            warnings.warn("did not converge", stacklevel=1)
        return lambda new: new[:, 0] > 0.5

    count = (first_inputs(20) < 0.5).sum()
    for _ in ("computed", "from the store"):
        results = run("mine", replicates=20)
        assert f"UserWarning: did not converge\n  mine on {UNIT}, in {count} of 20" in told(results)
        assert results.records[0].profile[0].warnings == count
    assert mean("warnings") == count / 20


def test_times_leave_out_the_set_up_of_the_unit_and_of_the_method(monkeypatch):
    """The clock is one that only the unit and the method move."""
    from drawing import method

    from polygon.measures.blocks import Span, run_blocks
    from polygon.measures.risk import true_risk
    from polygon.methods import usage
    from polygon.registry import UNITS

    clock = [0.0]
    monkeypatch.setattr(usage, "perf_counter", lambda: clock[0])
    compiled = []

    def spend(seconds, result):
        clock[0] += seconds
        return result

    @polygon.register("mine", kind="classification")
    def mine(X, y):
        compiled.append(True)
        cost = 0.5 if len(compiled) == 1 else 0.25
        return spend(cost, lambda new: spend(0.125, new[:, 0] > 0.5))

    polygon.unit("slow", kind="classification", dim=1)(lambda X: spend(100, X[:, 0]))
    unit = UNITS.pick("slow").value
    blocks = run_blocks(unit, method("mine"), true_risk, 0, [Span("{}", 0, 5)], 1.0, False, {})
    assert {time for block in blocks for time in block.columns["fit_seconds"]} == {0.25}
    assert {time for block in blocks for time in block.columns["predict_seconds"]} == {0.125}


def test_a_metric_that_asks_the_rule_gets_labels_in_the_rules_own_numbers():
    @polygon.metric("own-accuracy")
    def own_accuracy(rule, X, y, weights):
        return weights @ (rule.predict(X) == y)

    unit = "random-tree:classes=5,noise=0.3,n=6"
    assert any(len(set(polygon.sample(unit, replicate=r).y)) < 5 for r in range(6))
    run("logistic", ["own-accuracy", "accuracy"], unit=unit)
    assert mean("own-accuracy") == pytest.approx(mean("accuracy"))


def test_a_users_loss_is_stored_and_versioned_as_a_metric():
    for cost in (1, 3):
        polygon.loss("costly", [[0, cost], [cost, 0]], replace=True)
        run("fisher", ["costly"])
        assert mean("costly") == pytest.approx(cost * mean("risk"), abs=0.01)
