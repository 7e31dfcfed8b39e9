"""Which stored score stands for a method, and its rank."""

from itertools import permutations
from math import inf

import pytest
from polygon.results_store.queries import ENTRY, ranked, resolve


def scored(width, replicates, precision=None, **columns):
    row = {
        "status": "ok",
        "score": 0,
        "lower": 0,
        "upper": width,
        "failure": None,
        "resolution": 0.05,
    }
    row |= dict.fromkeys((*ENTRY, "unit_name", "n", "run", "build", "irreproducible", "mended"), "")
    return row | {"replicates": replicates, "precision": precision, **columns}


def failed(cause, planned):
    return scored(None, 0, status="failed", failure={"cause": cause, "planned": planned})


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
def test_the_most_telling_score_is_shown_whichever_came_first(shown, hidden):
    for first, second in permutations(range(2)):
        assert resolve([shown | {"sequence": first}, hidden | {"sequence": second}]) == [
            shown | {"sequence": first, "irreproducible": None}
        ]


def test_a_rank_counts_the_intervals_wholly_below_on_the_same_board():
    bounds = {"a": (0, 2), "b": (1, 4), "c": (3, 5), "d": (6, 7), "unbounded": (0, inf)}
    rows = [scored(high, 9, lower=low, score=low, method=m) for m, (low, high) in bounds.items()]
    rows += [failed("crash", 9) | {"method": "failed"}, rows[3] | {"unit_version": "other"}]
    assert [(row["method"], row["rank"]) for row in ranked(rows[::-1])] == [
        *[("a", 1), ("b", 1), ("c", 2), ("d", 4), ("failed", None), ("unbounded", None)],
        ("d", 1),
    ]
