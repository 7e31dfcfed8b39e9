"""Which of an entry's stored scores is shown, and how the scores on a board rank."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ..records import Score
from ..results_store.grouping import group_by
from ..results_store.scores import board_key, entry_of, unmended


def one_per_entry(scores: Iterable[Score]) -> list[Score]:
    """The score to show for each version of each method on each board."""
    return [score_to_show(entry) for entry in group_by(scores, entry_of).values()]


def score_to_show(entry: Sequence[Score]) -> Score:
    """The best-founded of one entry's scores, marked as irreproducible if any of them is."""
    shown = _best_founded(_still_valid(entry))
    mark = next((score.irreproducible for score in entry if score.irreproducible), None)
    return shown if shown.irreproducible == mark else replace(shown, irreproducible=mark)


def of_shown_build(entry: Sequence[Score]) -> list[Score]:
    """An entry's scores that were computed with the same code and libraries as the one shown."""
    build = score_to_show(entry).build
    return [score for score in entry if score.build == build]


def _still_valid(entry: Sequence[Score]) -> list[Score]:
    """One entry's scores, the latest first, without those that a later run has replaced.

    A score from before an upgrade stays while it rests on more replicates than the latest score,
    and agrees with it.
    """
    scores = unmended(entry)
    latest = next((score for score in scores if score.score is not None), None)
    if latest is None:
        return scores

    def stays(score: Score) -> bool:
        if score.build == latest.build or score.score is None:
            return True
        # Format 1 gave a fixed number of replicates a bound without clearing their tail.
        if score.sequence < 0 and not score.precision and not latest.is_rankable:
            return False
        old = score.estimate
        new = latest.estimate
        overlap = old.lower <= new.upper and new.lower <= old.upper
        return overlap and score.replicates > latest.replicates

    return [score for score in scores if stays(score)]


def _best_founded(scores: list[Score]) -> Score:
    """Choose among one entry's scores, which come latest first.

    A failure of the code itself comes first. Next is a timeout or an unbounded tail, if its run
    went further than every run that has a bounded score. Otherwise it is the most precise score.
    """
    for score in scores:
        if score.failure and score.failure.is_final:
            return score
    bounded = [score for score in scores if score.is_rankable]
    for score in scores:
        if _casts_doubt(score, bounded):
            return score
    return _most_precise(bounded) or scores[0]


def _casts_doubt(score: Score, bounded: list[Score]) -> bool:
    """Whether a run ended without a bound, at more replicates than any of the `bounded` had."""
    if score.status == "incomplete" or score.is_rankable:
        return False
    # A tail that only lacks replicates is no evidence against a score that has cleared it.
    tail = score.details.get("tail")
    if tail and not tail["heavy"] and bounded:
        return False
    replicates = score.failure.planned if score.failure else score.replicates
    return all(replicates > other.replicates for other in bounded)


def _most_precise(bounded: list[Score]) -> Score | None:
    """The score with the narrowest interval, of those that did not miss a worse distribution."""
    sound = [s for s in bounded if not any(_missed_worse_case(s, other) for other in bounded)]
    # A few replicates may give a narrow interval by luck, so a fixed number must also be the most.
    most = max((score.replicates for score in sound), default=0)
    candidates = [score for score in sound if score.precision or score.replicates == most]
    return min(candidates, key=lambda s: s.estimate.upper - s.estimate.lower, default=None)


def _missed_worse_case(score: Score, other: Score) -> bool:
    """Whether the other run found a worse case, as a search does between the grid's points."""
    only_other_searched = other.precision and not score.precision
    searched_finer = only_other_searched and (other.resolution or 0) < (score.resolution or 0)
    found = other.estimate.value if searched_finer else other.estimate.lower
    return score.estimate.upper < found


def ranked(scores: Iterable[Score]) -> list[Score]:
    """The scores in the leaderboard's order, with their ranks.

    A rank is 1 plus the number of methods on the board whose interval lies wholly below.
    """
    with_ranks = []
    for board in group_by(scores, board_key).values():
        uppers = [score.estimate.upper for score in board if score.is_rankable]
        for score in board:
            rank = None
            if score.is_rankable:
                lower = score.estimate.lower
                rank = 1 + sum(upper < lower for upper in uppers)
            with_ranks.append(replace(score, rank=rank))
    return sorted(with_ranks, key=_leaderboard_order)


def _leaderboard_order(score: Score) -> tuple[Any, ...]:
    unranked = score.rank is None
    standing = () if unranked else (score.rank, score.score)
    return score.unit_name, score.n, board_key(score), unranked, standing, score.method
