"""Users' losses and the log loss's clip, through workers, the store and the commands."""

from pathlib import Path

import numpy as np
import pytest
from command_line import polygon_cli, write
from sklearn.linear_model import LogisticRegression

import polygon
from polygon.registry import OWN_LOSSES

CODE = """
    from pathlib import Path
    import polygon

    FILE = Path("miss").resolve()

    @polygon.loss("costly", kind="classification")
    def costly(y, predicted):
        "A miss is dear."
        if y == predicted:
            return 0
        return float(FILE.read_text()) if y == 1 else ALARM
"""
FLAT = "flat:loss=costly"


def shown():
    return {score.unit: score.score for score in polygon.leaderboard().records}


def test_an_edit_of_a_loss_or_its_data_sets_aside_only_its_own_scores():
    def run(alarm, miss, *units):
        write("mine.py", CODE.replace("ALARM", alarm))
        write("miss", miss)
        OWN_LOSSES.users.clear()
        exec(compile(Path("mine.py").read_text(), "<cell>", "exec"), {"__name__": "cell"})
        polygon.run(units, "majority", replicates=4)

    one, other, plain = "model-b:g=0.2,loss=costly", "model-a:loss=costly", "model-b:g=0.2"
    run("1", "5", one, other, plain)
    first = shown()
    run("2", "10", one)
    assert shown() == {one: pytest.approx(2 * first[one]), plain: first[plain]}
    run("1", "7", one)
    assert shown().keys() == {one, plain} and shown()[one] != first[one]
    run("1", "5", one)
    assert shown() == first


def test_a_method_is_scored_by_its_own_predict():
    polygon.loss("costly", [[0, 1], [5, 0]])
    polygon.unit("flat", kind="classification", dim=1, n=400)(lambda X: 0 * X[:, 0] + 0.35)
    polygon.register("plain", LogisticRegression(C=1e-3))
    polygon.register("weighted", LogisticRegression(C=1e-3, class_weight={0: 1, 1: 5}))
    scores = polygon.run(FLAT, ["plain", "weighted"], replicates=4).records
    # Class 0 costs 5 * 0.35 and class 1 costs 0.65.
    expected = {"plain": 1.1, "weighted": 0}
    assert {score.method: score.score for score in scores} == pytest.approx(expected)


def test_the_commands_know_a_loaded_loss():
    write("mine.py", CODE.replace("ALARM", "1"))
    write("miss", "5")
    assert "A miss is dear." in polygon_cli("list", "losses", "--load", "mine.py").stdout
    assert "ok" in polygon_cli("check", "mine.py").stdout
    polygon.load("mine.py")
    unit = "model-b:g=0.2,loss=costly"
    polygon.run(unit, "fisher", replicates=2)
    (row,) = polygon.sql("select risk from replicates where replicate = 1").rows
    assert polygon.replay(unit, "fisher", replicate=1)[0]["risk"] == row["risk"]


def test_check_reports_a_bad_loss_beside_a_good_one():
    polygon.loss("three", np.ones((3, 3)) - np.eye(3))
    polygon.loss("size", lambda y, predicted: abs(y - predicted), kind="regression")
    polygon.loss("signed", lambda y, predicted: y - predicted, kind="regression")
    found = {check.name: check.status for check in polygon.check().records}
    assert found == {"three": "ok", "size": "ok", "signed": "failed"}


def test_a_loss_with_no_bayes_risk_needs_another_base_level():
    polygon.loss("relative", lambda y, p: np.abs(y - p) / (1 + np.abs(y)), kind="regression")
    polygon.loss("size", lambda y, p: np.abs(y - p), kind="regression")
    unit = "fried:noise=1,loss=relative"
    for base in ("bayes", "linear"):
        with pytest.raises(polygon.InputError, match="a method or a function as the base level"):
            polygon.run(unit, "ols", base=base)
    assert polygon.run(unit, "ols", base="mean", replicates=8).records[0].score < 0
    (failed,) = polygon.run(unit, "ols", base=lambda bayes: bayes, replicates=2).records
    assert "the Bayes risk is worked out only" in failed.failure.message

    units = [f"fried:noise=1,literal=true,loss={loss}" for loss in ("size", "absolute")]
    own, built_in = polygon.run(units, "ols", replicates=50).records
    assert own.score == pytest.approx(built_in.score, rel=0.01) and own.scale == built_in.scale


def test_assess_under_costs_is_the_sum_over_the_table():
    polygon.loss("costly", [[0, 1], [5, 0]])
    rows = [f"{row % 7},{'yes' if row % 4 == 0 else 'no'}" for row in range(40)]
    write("table.csv", "\n".join(["x,ill", *rows]))
    (row,) = polygon.assess("table.csv", "ill", methods="majority", loss="costly").rows
    assert row["training_error"] == 5 / 4
    clipped = polygon.assess("table.csv", "ill", methods="majority", loss="log:clip=1e-15")
    assert "log loss clipped at 1e-15" in str(clipped)


def test_each_clip_has_its_own_board_and_heading():
    polygon.unit("flat", kind="classification", dim=1)(lambda X: 0 * X[:, 0] + 0.1)
    polygon.register("sure", lambda X, y: lambda Z: np.zeros(len(Z)), kind="classification")
    polygon.run("flat:loss=log", "majority", replicates=2)
    polygon.run(["flat:loss=log,clip=0.001", "flat:loss=log,clip=1e-15"], "sure", replicates=2)
    board = polygon.leaderboard()
    assert str(board).count("log loss clipped at 0.001") == 1
    assert str(board).count("log loss clipped at 1e-15") == 1
    entropy = -0.1 * np.log(0.1) - 0.9 * np.log(0.9)
    (score,) = polygon.leaderboard(units="flat:clip=1e-15").records
    assert score.score == pytest.approx(-0.1 * np.log(1e-15) - entropy)
