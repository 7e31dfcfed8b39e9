"""The assessment of a user's table, as it is shown."""

from dataclasses import replace
from typing import TYPE_CHECKING

from ...analysis.ranking import ranked
from ...defaults import SMALL_RATIO
from ...records import Failure, Json, Score, TableFindings
from ..labels import rank_texts
from ..numbers import cell, column_formatter, format_scores
from ..text_table import TextTable, printable, text_table_of
from .base import ScoreResults
from .leaderboard import Leaderboard

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STAND_IN_COLUMNS = ("n", "rank", "score", "lower", "upper", "worst", "status")


class Assessment(ScoreResults):
    """`table` says what was read, and `stand_ins` holds the scores on the table's unit."""

    COLUMNS = (
        "method", "order", "rank", "training_error", "cv_error", "cv_se", "lower", "upper",
        "ratio", "validation", "taskin", "loss", "status", "failure", "stand_in",
    )  # fmt: skip

    def __init__(self, findings: TableFindings) -> None:
        super().__init__(ranked(findings.errors), findings.notes)
        self.table = findings.table
        self.stand_ins = ranked(findings.stand_ins)

    @property
    def order(self) -> list[str]:
        """The methods in the order in which to try them."""
        scored = [score for score in self.records if score.rank]
        return [score.method for score in sorted(scored, key=lambda score: score.estimate.value)]

    def full_rows(self) -> list[Json]:
        positions = {method: position for position, method in enumerate(self.order, 1)}
        return [
            {
                **score.to_dict(),
                **score.details,
                "cv_error": score.score,
                "order": positions.get(score.method),
                "stand_in": [_stand_in_row(s) for s in self.stand_ins if s.method == score.method],
            }
            for score in self.records
        ]

    def failure_records(self) -> list[Failure]:
        return [score.failure for score in (*self.records, *self.stand_ins) if score.failure]

    def headline(self) -> str:
        table = self.table
        classes = f" of {len(table['classes'])} classes" if table["classes"] else ""
        return (
            f"Read {table['name']}: {table['rows']:,} rows, {table['inputs']} inputs, "
            f"{table['missing']:,} missing cells; {table['kind']}{classes} on {table['target']}; "
            f"Q = {table['Q']:.1f}"
        )

    def caveats(self) -> list[str]:
        advice = [f"Try in this order: {', '.join(self.order)}."] if self.order else []
        return [*advice, *super().caveats()]

    def remarks(self) -> list[str]:
        return [printable(f"{self.headline()}.", keep="\n"), *super().remarks()]

    def text_tables(self) -> list[TextTable]:
        stand_ins = [
            replace(board, title=f"Measured on stand-ins, not on the real data: {board.title}")
            for board in Leaderboard(self.stand_ins).text_tables()
        ]
        return [self._describe_columns(), self._describe_errors(), *stand_ins]

    def _describe_columns(self) -> TextTable:
        rows = [column | {"levels": column["levels"] or None} for column in self.table["columns"]]
        return text_table_of("Columns", rows, list(rows[0]))

    def _describe_errors(self) -> TextTable:
        scores = self.records
        header = ["rank", "method", "training", "cross-validated", "95% interval", "ratio", "by"]
        has_linear_method = any(score.details.get("taskin") for score in scores)
        if has_linear_method:
            header.append(f"Taskin's rule (ratio < {SMALL_RATIO:.2f})")
        show_error = column_formatter(score.details.get("training_error") for score in scores)
        show_ratio = column_formatter(score.details.get("ratio") for score in scores)
        cells = []
        for score, rank, error in zip(
            scores, rank_texts(scores), format_scores(scores), strict=True
        ):
            details = score.details
            line = [rank, score.method, show_error(details.get("training_error")), *error]
            line.append(show_ratio(details.get("ratio")))
            line.append(details["validation"] if score.status == "ok" else score.status)
            if has_linear_method:
                line.append(cell(details.get("taskin")))
            cells.append(line)
        title = f"Measured on the real data ({scores[0].loss_title})"
        caption = (
            "The ratio is the cross-validated error over the training error, and = marks a shared "
            f"rank. {self.headline()}. Seed {scores[0].seed}."
        )
        return TextTable(title, header, cells, caption, keys=2)

    def figure(self) -> "Figure":
        from ..figures import table_errors

        return table_errors(self.records)


def _stand_in_row(score: Score) -> Json:
    return {name: getattr(score, name) for name in _STAND_IN_COLUMNS}
