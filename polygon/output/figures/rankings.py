"""Each unit's ranking, and its scores against the settings of its methods."""

from collections.abc import Sequence

from ...records import Score
from ..labels import labelled_boards, rank_texts, scores_title
from .canvas import Canvas, Drawing
from .intervals import draw_bars, score_bar
from .settings import draw_scores_by_setting


@Drawing
def rankings(canvas: Canvas, scores: Sequence[Score]) -> None:
    for board in labelled_boards(scores):
        panel = canvas.panel(scores_title(board), "score and 95% interval", grid="x")
        bars = [
            score_bar(f"{score.method}  #{rank}" if rank else score.method, score)
            for score, rank in zip(board, rank_texts(board), strict=True)
        ]
        draw_bars(panel, bars)
        draw_scores_by_setting(canvas, board)
