"""The comparison of two methods, as it is shown."""

from typing import TYPE_CHECKING

from ...records import Json, PairedDifference, Score
from ...results_store.grouping import group_by
from ..labels import OPEN_TAIL, provenance
from ..numbers import cell, format_means, format_scores
from ..remarks import BY_STANDARD_ERROR
from ..text_table import TextTable
from .base import ScoreResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CONTRASTS = {"loses": "sup(F_a - F_b)", "difference": "score_a - score_b"}
_BY_SE = ", by Monte Carlo SE"


class Comparison(ScoreResults):
    """Where each of two methods loses most to the other, and the difference of their scores."""

    COLUMNS = (
        "unit", "contrast", "a", "b", "estimate", "lower", "upper", "worst", "finding",
        "replicates", "status", "failure", "paired",
    )  # fmt: skip

    def full_rows(self) -> list[Json]:
        return [
            {
                **score.to_dict(),
                "contrast": _CONTRASTS[score.study],
                "a": score.method,
                "b": score.subject,
                "estimate": score.score,
                "finding": finding(score),
                "paired": score.details.get("paired"),
            }
            for score in self.records
        ]

    def text_tables(self) -> list[TextTable]:
        units = group_by(self.records, lambda score: score.unit)
        tables = []
        for scores in units.values():
            tables += [_unit_table(scores), *_paired_tables(scores)]
        return tables

    def caveats(self) -> list[str]:
        unguarded = any(finding(score).endswith(_BY_SE) for score in self.records)
        return [*super().caveats(), BY_STANDARD_ERROR] if unguarded else super().caveats()

    def figure(self) -> "Figure":
        from ..figures import differences

        return differences(self.records)


def finding(score: Score) -> str:
    if score.score is None:
        return ""
    return _where_it_loses(score) if score.study == "loses" else _better_score(score)


def _where_it_loses(score: Score) -> str:
    loses = f"{score.method} loses to {score.subject}"
    if score.estimate.lower > 0:
        return loses
    paired = _paired_difference(score)
    if paired is None or not paired.significant:
        return f"none found on which {loses}"
    if paired.open_tail:
        return f"{loses} in most samples, but a mean may not exist"
    return f"{loses}{_BY_SE}"


def _better_score(score: Score) -> str:
    _, lower, upper = score.estimate
    if lower > 0:
        return f"{score.subject} has the better score"
    if upper < 0:
        return f"{score.method} has the better score"
    sign = score.details.get("sign")
    if not sign:
        return "the scores cannot be told apart"
    better = score.subject if sign > 0 else score.method
    return f"{better} has the better score{_BY_SE}"


def _paired_difference(score: Score) -> PairedDifference | None:
    stored = score.details.get("paired")
    return PairedDifference.from_dict(stored) if stored else None


def _paired_tables(scores: list[Score]) -> list[TextTable]:
    """A table of the distributions at which a method is shown to lose, or none."""
    cells = []
    for score in scores:
        paired = _paired_difference(score)
        if paired and paired.significant:
            (difference,) = format_means([(paired.mean, paired.se)])
            mark = OPEN_TAIL if paired.open_tail else ""
            names = [score.method, score.subject, cell(paired.params)]
            counts = [cell(paired.lost), cell(paired.tied), cell(paired.replicates)]
            cells.append([*names, mark + difference, *counts])
    if not cells:
        return []
    title = f"{scores[0].unit}: paired difference at one distribution (Monte Carlo SE)"
    header = ["a", "b", "at", "F_a - F_b", "a worse in", "tied in", "of samples"]
    caption = (
        "Of the scenarios in which a is significantly worse than b, allowing for their number, "
        "the one with the largest mean difference."
    )
    return [TextTable(title, header, cells, caption, keys=2)]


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
            finding(score),
        ]
        for score, estimate in zip(scores, format_scores(scores), strict=True)
    ]
    caption = f"Both methods see the same samples. {provenance(scores)}"
    return TextTable(scores[0].unit, header, cells, caption, keys=3)
