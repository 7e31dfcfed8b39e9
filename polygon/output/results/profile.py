"""Profiles, as they are shown."""

from typing import TYPE_CHECKING

from ...analysis.profiles import profile_rows
from ...records import Json, ProfilePoint, ProfileRow
from ..labels import (
    OPEN_TAIL,
    board_title,
    failure_rate,
    labelled_profiles,
    params_text,
    provenance,
)
from ..numbers import cell, column_formatter, format_estimates
from ..text_table import TextTable
from .base import ScoreResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Profile(ScoreResults):
    """F, b and F - b at each distribution. Each score gives a row for each point of its profile."""

    COLUMNS = (
        "unit", "method", "params", "risk", "base", "excess", "lower", "upper",
        "empirical_risk", "se", "replicates", "base_level", "failed", "open_tail",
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
    header = ["params", "method", "F", "b", "F - b", "mean ± 1.96 SE", "training", "replicates"]
    cells = [
        [
            params_text(row.point.params, row.score.unit_settings),
            row.score.method,
            show(row.point.risk),
            show(row.point.base),
            *excess,
            show(row.point.empirical_risk),
            cell(row.point.replicates),
        ]
        for row, excess in zip(rows, _excess_texts([row.point for row in rows]), strict=True)
    ]
    caption = (
        "The mean risk F and the base level b in each scenario. SE is the Monte Carlo standard "
        f"error of F - b. {provenance([row.score for row in rows])}"
    )
    if any(row.point.open_tail for row in rows):
        caption += f" {OPEN_TAIL} marks a mean that may not exist."
    return TextTable(board_title(rows[0].score), header, cells, caption, keys=2)


def _excess_texts(points: list[ProfilePoint]) -> list[tuple[str, str]]:
    """F - b and its interval at each point, or the rate of failure in their place."""
    estimates = iter(format_estimates(point.estimate for point in points if not point.failed))
    texts = []
    for point in points:
        if point.failed:
            texts.append((failure_rate(point.failed, point.replicates), ""))
        else:
            excess, interval = next(estimates)
            texts.append((OPEN_TAIL + excess if point.open_tail else excess, interval))
    return texts
