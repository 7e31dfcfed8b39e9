"""Scores and runs come back from a store as they went in."""

from dataclasses import replace
from math import inf

from made_up import a_failure, a_score

from polygon.results_store.history import History
from polygon.results_store.records import ProfilePoint, RunRecord
from polygon.results_store.scores import (
    read_runs,
    read_scores,
    spelt_alike,
    write_run,
    write_scores,
)
from polygon.results_store.store import Store


def test_scores_of_every_shape_come_back_equal():
    means = {"risk": 0.3, "base": 0.1, "empirical_risk": 0.0, "excess": 0.2, "se": 0.01}
    point = ProfilePoint(params={"g": 0.1}, replicates=9, **means)
    scores = [
        a_score(score=0.2, lower=0.1, upper=inf, worst={}, profile=[point]),
        a_score(study="loses", subject="rival", profile=[point]),
        a_score(study="estimator", details={"interval": False}, study_profile=[{"bias": -0.1}]),
        a_score(status="failed", failure=a_failure(planned=20, load=["mine.py"])),
        a_score(status="incomplete"),
    ]
    store = Store("store", create=True)
    write_scores(store, scores)
    assert read_scores(store) == scores
    without_profiles = [replace(score, profile=[], study_profile=[]) for score in scores]
    assert read_scores(store, profiles=False) == without_profiles
    unfinished = store.rows("scores")[-1]
    assert unfinished["details"] is None and unfinished["profile"] is None


def test_a_scripts_arguments_and_a_rank_are_not_stored():
    failure = a_failure(origin="script", script="study.py", arguments=["--token", "secret"])
    store = Store("store", create=True)
    write_scores(store, [a_score(failure=failure, rank=1)])
    assert "secret" not in str(store.rows("scores"))
    assert read_scores(store) == [a_score(failure=replace(failure, arguments=[]))]


def test_no_scores_make_no_file():
    store = Store("store", create=True)
    write_scores(store, [])
    assert store.files("scores") == []


def test_runs_come_back_in_the_order_in_which_they_follow_one_another():
    store = Store("store", create=True)
    written = []
    for name, year in (("c", 2030), ("b", 2020), ("a", 2010)):  # The clock runs backwards.
        stamp = History(written).next_stamp(name, a_score().time.replace(year=year))
        written.append(RunRecord(**vars(stamp), request={"command": "run"}))
        write_run(store, written[-1])
    assert read_runs(store) == written
    assert [run.follows for run in written] == [[], ["c"], ["b"]]


def test_equal_specs_are_spelt_as_in_the_latest_run():
    scores = [
        a_score(method="tree", method_settings={"leaves": 8}, sequence=1),
        a_score(method="tree:leaves=8", method_settings={"leaves": 8}, sequence=2),
        a_score(method="tree:leaves=4", method_settings={"leaves": 4}, sequence=0),
    ]
    methods = [score.method for score in spelt_alike(scores)]
    assert methods == ["tree:leaves=8", "tree:leaves=8", "tree:leaves=4"]
