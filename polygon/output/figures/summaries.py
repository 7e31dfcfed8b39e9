"""A summary's means over the scenarios, and over a method's setting."""

from collections.abc import Sequence

import numpy as np

from ...records import Estimate, MeanCell, SummaryTable
from ..labels import repetitions
from ..summary_table import (
    coordinates,
    marked_counts,
    missing_text,
    quantity,
    total_counts,
    unit_title,
)
from .canvas import Canvas, Drawing
from .chart import Chart, Mark
from .scenarios import BAND, draw_chart
from .settings import draw_against_settings, variant_of


@Drawing
def summaries(canvas: Canvas, tables: Sequence[SummaryTable]) -> None:
    for table in tables:
        chart = _chart(table)
        draw_chart(canvas, chart, lines_up_to=1)
        _draw_settings(canvas, table, chart)


def _chart(table: SummaryTable) -> Chart:
    rows = [row for row in table.rows if row.params is not None]
    marks = [
        Mark(
            method=method,
            params=coordinates(row),
            mean=cell.mean,
            se=cell.se,
            missing=missing_text(cell) if cell.mean is None else "",
            counts="" if cell.mean is None else marked_counts(cell),
            doubtful=cell.open_tail and cell.mean is not None,
            best=cell.best,
        )
        for row in rows
        for method, cell in row.cells.items()
    ]
    return Chart(
        title=unit_title(table),
        quantity=quantity(table),
        repetitions=repetitions([cell for row in rows for cell in row.cells.values()]),
        labels={method: method for method in table.methods},
        marks=marks,
        from_zero=bool(table.against) or table.metric == "excess",
        against=table.against,
        better=table.better,
        counted=total_counts(table),
    )


def _draw_settings(canvas: Canvas, table: SummaryTable, chart: Chart) -> None:
    """The average over each unit's grid, or the mean in a table's only scenario."""
    averages = [row for row in table.rows if row.params is None]
    for row in table.rows if len(table.rows) == 1 else averages:
        variants = [
            variant_of(score, _estimate(row.cells[score.method]))
            for score in table.shown
            if score.unit == row.unit and score.method in row.cells
        ]
        title = chart.title if len(averages) <= 1 else row.unit
        what = "Average over the scenarios ± 1.96 Monte Carlo SE" if averages else BAND
        draw_against_settings(canvas, variants, title, chart.quantity, f"{what}.")


def _estimate(cell: MeanCell) -> Estimate | None:
    if cell.mean is None:
        return None
    unbounded = cell.se is None or cell.open_tail
    return Estimate.of_mean(cell.mean, np.inf if unbounded else cell.se or 0)
