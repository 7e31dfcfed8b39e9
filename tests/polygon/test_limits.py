"""Requests that are far too large are refused before any work, and leave no store."""

import itertools
import os
from pathlib import Path

import pytest

import polygon
from polygon.engine.options import Options
from polygon.studies.selection import pick_methods


def rule(X, y, a=0, b=0, c=0):
    return lambda Z: Z[:, 0] > 0.5


def refused(message, command, *arguments, **options):
    with pytest.raises(polygon.InputError, match=message):
        command(*arguments, **options)
    assert not Path("polygon-results").exists()


def test_a_grid_of_a_million_settings_is_refused_until_it_is_pinned():
    polygon.register("huge", rule, kind="classification", grid=dict.fromkeys("abc", range(100)))
    message = "the grid of method huge has 1,000,000 settings; the limit is 10,000"
    refused(message, polygon.run, "model-b", "huge")
    refused(message, polygon.run)
    refused(message, polygon.compare, "huge", "tree", "model-b")
    assert len(pick_methods("huge:a=1,b=2")) == 100


@pytest.mark.parametrize("values", [range(10**6), range(2, 10**30), itertools.count(2)])
def test_an_endless_list_is_never_built(values):
    message = "has over 10,000 values"
    refused(message, polygon.register, "long", rule, kind="classification", grid={"a": values})
    refused(message, polygon.run, "model-b", "tree", sizes=values)


def test_lists_that_are_too_long_only_together():
    polygon.register("many", rule, kind="classification", grid={"a": range(400)})
    refused("160,000 or more pairs", polygon.run, "model-b", "many", sizes=range(10, 410))
    refused("or more pairs", polygon.run, methods="tree", sizes=range(10, 10_000))


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"a": range(0, 10**30, 2)}, "over 100,000 choices"),
        ({name: list(range(100)) for name in "abc"}, "a grid of 1,000,000 points"),
    ],
)
def test_a_units_grid(space, message):
    def register_and_run():
        @polygon.unit("vast", kind="regression", dim=1, space=space)
        def vast(X, **point):
            return X[:, 0]

        polygon.run("vast", "mean")

    refused(message, register_and_run)


@pytest.mark.parametrize(("cores", "most"), [(2, 32), (64, 256)])
def test_an_embedded_cluster_may_be_only_somewhat_larger_than_the_machine(monkeypatch, cores, most):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(cores), raising=False)
    assert Options(workers=most).threads == most
    refused(f"at most {most} on this machine", polygon.run, "model-b", "tree", workers=most + 1)
