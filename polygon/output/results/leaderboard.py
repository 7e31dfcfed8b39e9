"""The leaderboard, as it is shown."""

from typing import TYPE_CHECKING

from ...records import Json, Score
from ..labels import labelled_boards, provenance, rank_texts, scores_title, worst_text
from ..numbers import cell, format_scores
from ..text_table import TextTable
from .base import ScoreResults, Target

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Leaderboard(ScoreResults):
    """Each method's score on each unit, ranked within the unit."""

    COLUMNS = (
        "unit", "method", "rank", "score", "lower", "upper", "worst", "replicates", "status",
        "loss", "n", "base_level", "kind", "scale", "home", "resolution", "one_class", "seed",
        "precision", "unit_version", "method_version", "irreproducible", "failure",
    )  # fmt: skip

    def full_rows(self) -> list[Json]:
        return [score.to_dict() for score in self.records]

    def text_tables(self) -> list[TextTable]:
        return [_board_table(board) for board in labelled_boards(self.records)]

    def plot_time(self, path: Target = None) -> "Figure":
        """Draw each method's worst gap to the best of these, against the time of a replicate."""
        from ..figures import costs, save

        return save(costs(self.records), path)

    def plot_settings(self, path: Target = None) -> "Figure":
        """Draw the scores against each numeric setting of a method with three or more values."""
        from ..figures import save, scores_by_setting

        return save(scores_by_setting(self.records), path)

    def plot_worst(self, path: Target = None) -> "Figure":
        """Draw each method's worst distribution, on the units that are registered."""
        from ..figures import save, worst_distributions

        return save(worst_distributions(self.records), path)

    def figure(self) -> "Figure":
        from ..figures import rankings

        return rankings(self.records)


def _status(score: Score) -> str:
    return "lower bound" if score.details.get("lower_bound") else score.status


def _board_table(board: list[Score]) -> TextTable:
    header = ["rank", "method", "score", "95% interval", "worst at", "replicates", "status"]
    cells = [
        [rank, score.method, *estimate, worst_text(score), cell(score.replicates), _status(score)]
        for score, rank, estimate in zip(
            board, rank_texts(board), format_scores(board), strict=True
        )
    ]
    caption = (
        "Worst excess of the mean risk over the base level, with 95% intervals; lower is "
        f"better, and = marks a shared rank. {provenance(board)}"
    )
    return TextTable(scores_title(board), header, cells, caption, keys=2)
