"""F - b over a unit's parameters, for each method."""

from collections.abc import Sequence
from math import inf

from ...records import ProfileRow, Score
from ..labels import board_title, failure_rate, labelled_profiles, repetitions
from .canvas import Canvas, Drawing
from .chart import Chart, Mark
from .scenarios import draw_chart

_MOST_SLICES = 4  # Lines set the methods side by side, so a few panels of them beat heat maps.


@Drawing
def profiles(canvas: Canvas, scores: Sequence[Score]) -> None:
    for board in labelled_profiles(scores):
        draw_chart(canvas, _chart(board), lines_up_to=_MOST_SLICES)


def _chart(board: list[ProfileRow]) -> Chart:
    scores = {row.score.method: row.score for row in board}
    best_first = sorted(scores.values(), key=lambda s: s.estimate.value if s.is_rankable else inf)
    return Chart(
        title=board_title(board[0].score),
        quantity="F - b",
        repetitions=repetitions([row.point for row in board]),
        labels={score.method: _label(score) for score in best_first},
        marks=[_mark(row) for row in board],
        from_zero=True,
    )


def _label(score: Score) -> str:
    return score.method if score.status == "ok" else f"{score.method} ({score.status})"


def _mark(row: ProfileRow) -> Mark:
    point = row.point
    # Store format 1 tells only of the whole score that a mean may not exist.
    unbounded = row.score.sequence < 0 and row.score.upper == inf
    return Mark(
        method=row.score.method,
        params=point.params,
        mean=point.excess,
        se=point.se,
        missing=failure_rate(point.failed, point.replicates) if point.failed else "",
        doubtful=point.open_tail or unbounded,
        worst=point.params == row.score.worst and not point.failed,
    )
