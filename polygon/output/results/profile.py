"""Profiles, as they are shown."""

from typing import TYPE_CHECKING

from ...analysis.profiles import profile_rows
from ...records import Json, ProfileRow
from ..labels import board_title, labelled_profiles, provenance
from ..numbers import cell, column_formatter, format_estimates
from ..text_table import TextTable
from .base import ScoreResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Profile(ScoreResults):
    """F, b and F - b at each distribution. Each score gives a row for each point of its profile."""

    COLUMNS = (
        "unit", "method", "params", "risk", "base", "excess", "lower", "upper",
        "empirical_risk", "se", "replicates", "base_level",
    )  # fmt: skip

    def full_rows(self) -> list[Json]:
        return [row.to_dict() for row in profile_rows(self.records)]

    def __len__(self) -> int:
        return sum(len(score.profile) for score in self.records)

    def text_tables(self) -> list[TextTable]:
        return [_profile_table(rows) for rows in labelled_profiles(self.records)]

    def figure(self) -> "Figure":
        from ..figures import profiles

        return profiles(self.records)


def _profile_table(rows: list[ProfileRow]) -> TextTable:
    show = column_formatter(row.point.risk for row in rows)
    excesses = format_estimates((r.point.excess, r.point.lower, r.point.upper) for r in rows)
    header = ["params", "method", "F", "b", "F - b", "95% interval", "training", "replicates"]
    cells = [
        [
            cell(row.point.params),
            row.score.method,
            show(row.point.risk),
            show(row.point.base),
            *excess,
            show(row.point.empirical_risk),
            cell(row.point.replicates),
        ]
        for row, excess in zip(rows, excesses, strict=True)
    ]
    caption = (
        "The mean risk F and the base level b at each distribution; each interval holds for "
        f"its own row. {provenance([row.score for row in rows])}"
    )
    return TextTable(board_title(rows[0].score), header, cells, caption, keys=2)
