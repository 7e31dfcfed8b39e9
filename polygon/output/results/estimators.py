"""The accuracy of risk estimators, as it is shown."""

from typing import TYPE_CHECKING

from ...records import Json, Score
from ..estimator_accuracy import EstimatorAccuracy, comparable_estimators
from ..labels import board_title, provenance
from ..numbers import cell, column_formatter, format_estimates
from ..text_table import TextTable
from .base import ScoreResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Estimators(ScoreResults):
    """`lower` and `upper` bound the worst rmse of an estimate, or coverage of an interval."""

    COLUMNS = (
        "unit", "method", "estimator", "interval", "bias", "bias_se", "spread", "rmse",
        "coverage", "width", "lower", "upper", "worst", "worst_bias", "worst_bias_at", "fits",
        "informative", "replicates", "status", "failure", "profile",
    )  # fmt: skip

    def full_rows(self) -> list[Json]:
        return [_row(score) for score in self.records]

    def text_tables(self) -> list[TextTable]:
        return [_group_table(group) for group in comparable_estimators(self.records)]

    def figure(self) -> "Figure":
        from ..figures import estimator_errors

        return estimator_errors(self.records)


def _row(score: Score) -> Json:
    _, lower, upper = EstimatorAccuracy(score).estimate
    return {
        **score.details,
        **score.to_dict(),
        "estimator": score.subject,
        "lower": lower,
        "upper": upper,
        "profile": score.study_profile or None,
    }


def _group_table(group: list[EstimatorAccuracy]) -> TextTable:
    first = group[0]
    scores = [accuracy.score for accuracy in group]
    details = ["width"] if first.is_interval else ["bias", "spread", "worst_bias"]
    values = [score.details.get(name) for score in scores for name in details]
    show = column_formatter(values, significant=2)
    estimates = format_estimates(accuracy.estimate for accuracy in group)
    cells = []
    for accuracy, estimate in zip(group, estimates, strict=True):
        score = accuracy.score
        line = [score.subject, *estimate, cell(score.worst)]
        line += [show(score.details.get(name)) for name in details]
        line += [cell(score.details.get("fits")), accuracy.status]
        cells.append(line)
    names = [name.replace("_", " ") for name in details]
    header = ["estimator", f"worst {first.measure}", "95% interval", "at", *names, "fits", "status"]
    what = "Intervals for" if first.is_interval else "Estimates of"
    title = f"{what} the risk of {first.score.method} on {board_title(first.score)}"
    return TextTable(title, header, cells, provenance(scores))
