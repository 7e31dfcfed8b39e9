"""The comparison of two methods, as it is shown."""

from typing import TYPE_CHECKING

from ...records import Json, Score
from ...results_store.grouping import group_by
from ..labels import provenance
from ..numbers import cell, format_scores
from ..text_table import TextTable
from .base import ScoreResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CONTRASTS = {"loses": "sup(F_a - F_b)", "difference": "score_a - score_b"}


class Comparison(ScoreResults):
    """Where each of two methods loses most to the other, and the difference of their scores."""

    COLUMNS = (
        "unit", "contrast", "a", "b", "estimate", "lower", "upper", "worst", "finding",
        "replicates", "status", "failure",
    )  # fmt: skip

    def full_rows(self) -> list[Json]:
        return [
            {
                **score.to_dict(),
                "contrast": _CONTRASTS[score.study],
                "a": score.method,
                "b": score.subject,
                "estimate": score.score,
                "finding": _finding(score),
            }
            for score in self.records
        ]

    def text_tables(self) -> list[TextTable]:
        units = group_by(self.records, lambda score: score.unit)
        return [_unit_table(scores) for scores in units.values()]

    def figure(self) -> "Figure":
        from ..figures import differences

        return differences(self.records)


def _finding(score: Score) -> str:
    if score.score is None:
        return ""
    a, b = score.method, score.subject
    _, lower, upper = score.estimate
    if score.study == "loses":
        return f"{a} loses to {b}" if lower > 0 else f"none found on which {a} loses to {b}"
    if lower > 0:
        return f"{b} has the better score"
    if upper < 0:
        return f"{a} has the better score"
    return "the scores cannot be told apart"


def _unit_table(scores: list[Score]) -> TextTable:
    header = ["contrast", "a", "b", "estimate", "95% interval", "at", "status", "finding"]
    cells = [
        [
            _CONTRASTS[score.study],
            score.method,
            score.subject,
            *estimate,
            cell(score.worst),
            score.status,
            _finding(score),
        ]
        for score, estimate in zip(scores, format_scores(scores), strict=True)
    ]
    caption = f"Both methods see the same samples. {provenance(scores)}"
    return TextTable(scores[0].unit, header, cells, caption, keys=3)
