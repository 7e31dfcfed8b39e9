"""Which stored score stands for a method, and its rank."""

from dataclasses import replace
from itertools import permutations
from math import inf

import pytest
from made_up import a_failure, a_score

from polygon.analysis.ranking import one_per_entry, ranked


def scored(width, replicates, precision=None, **fields):
    usual = {"score": 0, "lower": 0, "upper": width, "resolution": 0.05}
    return a_score(replicates=replicates, precision=precision, **usual | fields)


def failed(cause, planned, **fields):
    return a_score(status="failed", failure=a_failure(cause=cause, planned=planned), **fields)


PRECISE = scored(0.01, 5000, 0.005)


@pytest.mark.parametrize(
    ("shown", "hidden"),
    [
        (PRECISE, scored(0.3, 210)),
        (PRECISE, scored(0.001, 210)),  # Narrow by luck.
        (PRECISE, scored(0.02, 21_000)),
        (PRECISE, scored(0.04, 900, 0.02)),
        (PRECISE, scored(inf, 210, status="imprecise")),
        (PRECISE, scored(None, 0, status="incomplete")),
        (PRECISE, failed("timeout", 420)),
        (PRECISE, failed("load", 420)),
        (scored(0.005, 210_000), PRECISE),
        (scored(inf, 9000, status="imprecise"), PRECISE),
        (failed("exception", 2), PRECISE),
        (failed("memory", 420), scored(0.3, 210)),
    ],
)
def test_the_best_founded_score_is_shown_whichever_came_first(shown, hidden):
    for first, second in permutations(range(2)):
        stored = [replace(shown, sequence=first), replace(hidden, sequence=second)]
        assert one_per_entry(stored) == stored[:1]


def test_a_rank_counts_the_intervals_wholly_below_on_the_same_board():
    bounds = {"a": (0, 2), "b": (1, 4), "c": (3, 5), "d": (6, 7), "unbounded": (0, inf)}
    scores = [scored(high, 9, lower=low, score=low, method=m) for m, (low, high) in bounds.items()]
    scores += [failed("crash", 9, method="failed"), replace(scores[3], unit_version="r2")]
    *first_board, second_board = [(score.method, score.rank) for score in ranked(scores[::-1])]
    assert first_board[:4] == [("a", 1), ("b", 1), ("c", 2), ("d", 4)]
    assert first_board[4:] == [("failed", None), ("unbounded", None)]
    assert second_board == ("d", 1)


@pytest.mark.parametrize(("sequence", "shown"), [(-1, "latest"), (1, "earlier")])
def test_a_bound_from_format_1_gives_way_to_a_run_that_finds_none(sequence, shown):
    earlier = scored(70, 20, run="earlier", sequence=sequence, build="old")
    open_tail = {"status": "imprecise", "details": {"tail": {"heavy": False}}}
    latest = scored(inf, 10, run="latest", sequence=2, **open_tail)
    assert [score.run for score in one_per_entry([earlier, latest])] == [shown]
