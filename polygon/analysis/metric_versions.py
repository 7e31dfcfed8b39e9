"""Which version of a user's metric is shown: the one that was run last, as with methods."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..records import Score
from ..results_store.history import recency
from ..results_store.schema import VERSION_MARK


def latest_columns(scores: Iterable[Score]) -> dict[str, str]:
    """The stored columns of the latest version of each user's metric, with that metric's name.

    One version has several columns if it was measured with different libraries.
    """
    used = [
        (name, column)
        for score in sorted(scores, key=recency)
        for name, column in score.details.get("metrics", {}).items()
        if VERSION_MARK in column
    ]
    latest = {name: _version(column) for name, column in used}
    return {column: name for name, column in used if _version(column) == latest[name]}


def without_outdated_metrics(scores: Sequence[Score]) -> list[Score]:
    """The scores, as if they had never measured a metric that has been edited since."""
    latest = latest_columns(scores)

    def cleaned(score: Score) -> Score:
        columns = score.details.get("metrics", {})
        kept = {k: c for k, c in columns.items() if VERSION_MARK not in c or c in latest}
        if len(kept) == len(columns):
            return score
        return replace(score, details=score.details | {"metrics": kept})

    return [cleaned(score) for score in scores]


def _version(column: str) -> str:
    return column.rpartition("/")[0]
