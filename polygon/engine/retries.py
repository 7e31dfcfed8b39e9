"""Trying stored failures again, since what a method met may have been mended since."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..records import Failure, Score
from ..results_store.replicates import Block
from ..results_store.scores import entry_of, spelt_alike, unmended
from ..search.source import point_key
from ..specs import parse
from .plan import Plan
from .question import unit_label
from .repeats import Address, Repeats
from .series import Series


class Retried(NamedTuple):
    scores: list[Score]  # The run's, marked as `mended` where all earlier failures now pass.
    failures: dict[Series, list[Block]]  # Those that stand.


def retry_failures(scores: Sequence[Score], plan: Plan, repeats: Repeats) -> Retried:
    """Repeat each failure that the leaderboard shows for the questions of a run."""
    earlier = _earlier_failures(scores, plan.scores)
    to_repeat: dict[Address, list[int]] = defaultdict(list)  # With the scores that they failed.
    standing: dict[Series, list[Block]] = defaultdict(list)
    still_failed = set()
    for index, failed_scores in earlier.items():
        for failed in failed_scores:
            failure = failed.failure
            assert failure
            address = _address(failure, scores[index], plan.series)
            if address is None:
                continue  # If it still fails, the job itself will meet it.
            had_worked = failure.replicate > 0 or failed.replicates > 0
            if scores[index].irreproducible and had_worked:
                # Such code may pass by luck, and a failure is never redrawn.
                block = Block(address.point, address.replicate, failure=failure)
                standing[address.series].append(block)
                still_failed.add(index)
            else:
                to_repeat[address].append(index)

    for address, block in zip(to_repeat, repeats.once(list(to_repeat)), strict=True):
        if block.failure:
            standing[address.series].append(block)
            still_failed.update(to_repeat[address])
    mended = earlier.keys() - still_failed
    marked = [replace(score, mended=index in mended) for index, score in enumerate(scores)]
    return Retried(marked, standing)


def _earlier_failures(scores: Sequence[Score], stored: Sequence[Score]) -> dict[int, list[Score]]:
    """By the position of each score that has any, the stored scores in which its code failed."""
    if not any(score.failure for score in stored):
        return {}
    together = spelt_alike([*scores, *stored])
    by_entry = defaultdict(list)
    for score in together[len(scores) :]:
        by_entry[entry_of(score)].append(score)

    earlier = {}
    for index, score in enumerate(together[: len(scores)]):
        olds = unmended(by_entry[entry_of(score)])
        if failures := [old for old in olds if old.failure and old.failure.is_final]:
            earlier[index] = failures
    return earlier


def _address(failure: Failure, score: Score, planned: Sequence[Series]) -> Address | None:
    """The failed replicate, in whichever of the score's series it belongs to."""
    labels = [label for label in (score.method, score.base_level, score.subject) if label]
    method = failure.method
    if method is not None and method not in labels:  # It was spelt otherwise then.
        name = parse(method)[0]
        method = next((label for label in labels if parse(label)[0] == name), "")
    for series in planned:
        is_same = (
            series.measure == failure.measure
            and series.method_label == method
            and unit_label(series.unit) == score.unit
            and series.unit.value.name == parse(failure.unit)[0]
        )
        if is_same:
            failed = replace(series, seed=failure.seed)
            return Address(failed, point_key(failure.params), failure.replicate)
    return None
