"""Summaries, as they are shown."""

from typing import TYPE_CHECKING

from ...records import Failure, Json, MeanCell, SummaryTable
from ..remarks import describe_incidents, describe_irreproducible
from ..summary_table import explain_marks, summary_text_table
from ..text_table import TextTable
from .base import BaseResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Summary(BaseResults[SummaryTable]):
    """A metric's mean and Monte Carlo standard error, for each method at each distribution.

    There is a row for each cell of a table. Each holds its method's average over the grid too.
    """

    COLUMNS = (
        "unit", "params", "method", "metric", "mean", "se", "replicates", "failed", "undefined",
        "best", "against", "won", "tied", "unpaired", "average", "average_se", "on_grid",
        "open_tail", "fallbacks", "warnings", "n", "loss", "base_level",
    )  # fmt: skip

    def full_rows(self) -> list[Json]:
        return [row for table in self.records for row in _rows(table)]

    def __len__(self) -> int:
        rows = (row for table in self.records for row in table.rows)
        return sum(len(row.cells) for row in rows if row.params is not None)

    def text_tables(self) -> list[TextTable]:
        return [summary_text_table(table) for table in self.records]

    def failure_records(self) -> list[Failure]:
        scores = (score for table in self.records for score in table.shown)
        return list({id(s.failure): s.failure for s in scores if s.failure}.values())

    def caveats(self) -> list[str]:
        marks = [score.irreproducible for table in self.records for score in table.shown]
        latest = {id(score): score for table in self.records for score in table.latest}
        incidents = describe_incidents(list(latest.values()))
        return [*explain_marks(self.records), *incidents, *describe_irreproducible(marks)]

    def figure(self) -> "Figure":
        from ..figures import summaries

        return summaries(self.records)


def _rows(table: SummaryTable) -> list[Json]:
    averages = {row.unit: row.cells for row in table.rows if row.params is None}
    scores = {score.unit: score for score in table.shown}
    rows = []
    for row in table.rows:
        score = scores[row.unit]
        shared = {
            "unit": row.unit,
            "params": row.params,
            "on_grid": row.on_grid,
            "metric": table.metric,
            "against": table.against,
            "n": score.n,
            "loss": score.loss,
            "base_level": score.base_level if table.metric == "excess" else None,
        }
        for method in table.methods:
            if row.params is not None and method in row.cells:
                cell = row.cells[method]
                average: MeanCell = averages.get(row.unit, row.cells)[method]
                if row.unit not in averages and not row.on_grid:
                    average = MeanCell(replicates=0)
                own = {"method": method, "average": average.mean, "average_se": average.se}
                rows.append(shared | cell.to_dict() | own)
    return rows
