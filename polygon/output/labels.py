"""The words that text tables, figures and the report share."""

from collections import Counter
from collections.abc import Sequence
from math import inf

from ..analysis.profiles import profile_rows
from ..analysis.version_labels import label_versions
from ..records import Curve, Gap, Json, MeanCell, ProfilePoint, ProfileRow, RatioCell, Score
from ..results_store.grouping import group_by
from ..results_store.scores import board_key
from ..specs import parse
from ..tasks.space import MAX_NUMERIC
from .numbers import cell

OPEN_TAIL = "~"  # Before a mean that may not exist.


def labelled_boards(scores: Sequence[Score]) -> list[list[Score]]:
    """The scores of each board, with versions in the names where there are several."""
    return list(group_by(label_versions(scores), board_key).values())


def labelled_profiles(scores: Sequence[Score]) -> list[list[ProfileRow]]:
    """As `labelled_boards`, with a row for each point of the scores' profiles."""
    rows = profile_rows(label_versions([score for score in scores if score.profile]))
    return list(group_by(rows, lambda row: board_key(row.score)).values())


def curves_by_unit(curves: Sequence[Curve]) -> list[list[Curve]]:
    return list(group_by(curves, lambda curve: (curve.unit, curve.base_level)).values())


def data_shape(ratio: RatioCell) -> str:
    """The number of inputs and the spread, in Taskin's notation."""
    spread = f", D = {ratio.spread:.0%}" if ratio.spread else ""
    return f"M = {ratio.inputs}{spread}"


def board_title(score: Score) -> str:
    base = f", base {score.base_level}" if score.base_level else ""
    return f"{score.unit} (n = {score.n:,}, {score.loss_title}{base})"


def scores_title(board: Sequence[Score]) -> str:
    on_grid = over_the_grid(board)
    return f"{board_title(board[0])}: {on_grid}" if on_grid else board_title(board[0])


def over_the_grid(board: Sequence[Score]) -> str:
    """Words for the scores that are the worst on the grid, with no search between its points."""
    scored = [score for score in board if score.score is not None and _has_parameters(score)]
    on_grid = [score.method for score in scored if score.precision is None]
    if not on_grid:
        return ""
    whose = "" if len(on_grid) == len(scored) else f" for {', '.join(on_grid)}"
    return f"score over the grid{whose}"


def _has_parameters(score: Score) -> bool:
    """Whether a score's unit has a parameter that is not pinned to one value."""
    return not (score.worst or {}).keys() <= score.unit_settings.keys()


def worst_text(score: Score) -> str:
    """The worst distribution's parameters; of a wide unit, the short settings that pin them."""
    if "at" in score.details:
        return str(score.details["at"])
    return params_text(score.worst or {}, score.unit_settings)


def params_text(params: Json, settings: Json) -> str:
    """Some parameters. Of many, those that the unit's SPEC pins are left out."""
    if len(params) > MAX_NUMERIC:
        return cell({name: value for name, value in params.items() if name not in settings})
    return cell(params)


def failure_rate(failed: int, replicates: int) -> str:
    return f"failed {failed:,}/{replicates:,}"


def repetitions(points: Sequence[ProfilePoint | MeanCell]) -> str:
    """How many replicates the means rest on, in the word that papers use."""
    sound = [point for point in points if not point.failed]
    counts = [point.replicates for point in sound or points]
    if min(counts) == max(counts):
        return f"{counts[0]:,} repetitions"
    return f"{min(counts):,} to {max(counts):,} repetitions"


def curves_title(curve: Curve) -> str:
    return f"{curve.unit} ({curve.loss_title}, base {curve.base_level})"


def rank_texts(board: Sequence[Score]) -> list[str]:
    """Each score's rank, with = after a shared one."""
    counts: Counter[int | None] = Counter(score.rank for score in board if score.rank)
    return [f"{cell(s.rank)}=" if counts[s.rank] > 1 else cell(s.rank) for s in board]


def status_text(status: str, upper: float | None) -> str:
    """A result's status, or "unbounded" if its interval has no upper end."""
    return "unbounded" if upper == inf else status


def gap_text(entry: Gap | None) -> str:
    """A method's gap on one board, or why it has none."""
    if entry is None:
        return "-"
    if entry.gap is None:
        return status_text(entry.status, entry.upper)
    return f"{entry.gap:.3f}" if entry.gap < 100 else cell(entry.gap)


def provenance(
    scores: Sequence[Score], without: Sequence[str] = (), seeds: Sequence[int] = ()
) -> str:
    """What it takes to repeat the results of one unit. By default, `seeds` are the scores' own."""
    listed = ", ".join(map(str, seeds or sorted({score.seed for score in scores})))
    settings = {key: value for key, value in scores[0].unit_settings.items() if key not in without}
    if "at" in parse(scores[0].unit)[1]:  # The SPEC stands for its dozens of parameters.
        settings = {key: settings[key] for key in settings if key not in (scores[0].worst or {})}
    if settings.get("points") == 0:
        del settings["points"]
    return f"Settings: {cell(settings)}. Seed {listed}."
