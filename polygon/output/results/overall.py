"""Gaps and verdicts, as they are shown."""

from typing import TYPE_CHECKING

from ...records import Gap, Json, Verdict
from ...results_store.grouping import group_by
from ..labels import gap_text
from ..numbers import cell, format_estimates
from ..text_table import TextTable
from .base import BaseResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_UNEVEN = (
    "Not every method has been run everywhere. Each two are ordered by their worst gaps where both "
    "have, and a unit counts through those of its rows that have the most methods."
)


class Overall(BaseResults[Verdict]):
    """Each method's gap to the best on every unit, and its verdict."""

    def full_rows(self) -> list[Json]:
        return [verdict.to_dict() for verdict in self.records]

    def text_tables(self) -> list[TextTable]:
        tables = []
        for verdicts in group_by(self.records, lambda verdict: verdict.kind).values():
            if verdicts[0].units:
                tables.append(_gap_table(verdicts))
            tables.append(_verdict_table(verdicts))
        return tables

    def caveats(self) -> list[str]:
        uneven = any(None in verdict.units.values() for verdict in self.records)
        return [_UNEVEN] if uneven else []

    def figure(self) -> "Figure":
        from ..figures import heat_maps

        return heat_maps([verdict for verdict in self.records if verdict.units])


def format_worst_gaps(verdicts: list[Verdict]) -> list[tuple[str, str]]:
    return format_estimates((v.worst_gap, v.gap_lower, v.gap_upper) for v in verdicts)


def _gap_table(verdicts: list[Verdict]) -> TextTable:
    title = (
        f"{verdicts[0].kind}: gap to the unit's best method, in the unit's scale (* its own unit)"
    )
    header = ["unit", *(verdict.method for verdict in verdicts)]
    cells = [
        [unit, *(_marked_gap(verdict.units[unit]) for verdict in verdicts)]
        for unit in verdicts[0].units
    ]
    return TextTable(title, header, cells)


def _marked_gap(gap: Gap | None) -> str:
    mark = "*" if gap and gap.home else " "  # The space keeps the digits in line.
    return gap_text(gap) + mark


def _verdict_table(verdicts: list[Verdict]) -> TextTable:
    first = verdicts[0]
    title = (
        f"{first.kind}: verdicts (universal is within {first.tolerance:g} of the best everywhere)"
    )
    cells = []
    for verdict, worst_gap in zip(verdicts, format_worst_gaps(verdicts), strict=True):
        text = verdict.verdict
        if verdict.missing:
            text += f" (no score on {len(verdict.missing)})"
        cells.append([verdict.method, *worst_gap, cell(verdict.worst_unit), text])
    return TextTable(title, ["method", "worst gap", "interval", "on", "verdict"], cells)
