"""F - b against a unit's parameters, with the methods overlaid."""

from collections.abc import Sequence
from math import ceil, inf
from typing import Any

from ...records import ProfileRow, Score
from ...results_store.grouping import group_by
from ..labels import board_title, labelled_profiles, status_text
from ..numbers import cell
from .canvas import Canvas, Drawing, Panel, shorten
from .intervals import Bar, draw_bars, values_to_show
from .lines import UNJOINED, draw_method, draw_rings, name_methods

_MOST_SLICES = 4


@Drawing
def profiles(canvas: Canvas, scores: Sequence[Score]) -> None:
    """A line along the parameter with most values, for each setting of the others.

    Where those are too many, every point is shown against each parameter in turn.
    """
    for board in labelled_profiles(scores):
        if with_means := [row for row in board if row.point.excess is not None]:
            _draw_board(canvas, with_means)


def _draw_board(canvas: Canvas, board: list[ProfileRow]) -> None:
    title = board_title(board[0].score)
    values = {name: {row.point.params[name] for row in board} for name in board[0].point.params}
    varied = [name for name in values if len(values[name]) > 1]
    if not varied:
        _draw_single_point(canvas.panel(title, "F - b and 95% interval", grid="x"), board)
        return
    along = max(varied, key=lambda name: (_are_numbers(values[name]), len(values[name])))
    others = [name for name in varied if name != along]
    slices = group_by(board, lambda row: cell({name: row.point.params[name] for name in others}))
    if len(slices) <= _MOST_SLICES:
        for setting, rows in slices.items():
            panel = canvas.panel(f"{title}, {setting}" if setting else title, along, "F - b")
            _draw_profile(panel, board, rows, along, joined=_are_numbers(values[along]))
    else:
        for name in varied:
            panel = canvas.panel(title, f"{name}, at all values of the others", "F - b")
            _draw_profile(panel, board, board, name, joined=False)


def _are_numbers(values: set[Any]) -> bool:
    return not any(isinstance(value, str | bool) for value in values)


def _draw_single_point(panel: Panel, board: list[ProfileRow]) -> None:
    bars = [
        Bar(row.score.method, row.point.estimate, status_text(row.score.status, row.point.upper))
        for row in sorted(board, key=lambda row: row.point.estimate.value)
    ]
    draw_bars(panel, bars)


def _draw_profile(
    panel: Panel, board: list[ProfileRow], rows: list[ProfileRow], along: str, *, joined: bool
) -> None:
    """Draw some of a board's rows. The y axis and the looks are those of the whole board."""
    scores = {row.score.method: row.score for row in board}
    best_first = sorted(scores, key=lambda name: _sortable(scores[name]))
    looks = name_methods(panel, best_first)
    _fit_y_axis(panel, board)
    values = {row.point.params[along] for row in rows}
    positions = {} if _are_numbers(values) else _name_x_axis(panel, values)

    rings = []
    for index, method in enumerate(best_first):
        points = [row.point for row in rows if row.score.method == method]
        if positions:
            # Each method is shifted a little, so that the intervals stand side by side.
            shift = 0.6 * ((index + 0.5) / len(best_first) - 0.5)
            points.sort(key=lambda point: positions[point.params[along]])
            xs = [positions[point.params[along]] + shift for point in points]
        else:
            points.sort(key=lambda point: point.params[along])
            xs = [point.params[along] for point in points]
        estimates = [point.estimate for point in points]
        draw_method(panel, looks.get(method), xs, estimates, joined=joined)
        for x, point in zip(xs, points, strict=True):
            if method in looks and point.params == scores[method].worst:
                rings.append((x, point.estimate.value))

    _complete_legend(panel, scores, joined=joined)
    draw_rings(panel, rings, "worst point")


def _sortable(score: Score) -> float:
    return score.estimate.value if score.is_rankable else inf


def _fit_y_axis(panel: Panel, board: list[ProfileRow]) -> None:
    """A method whose mean may not exist may run off the axis, so as not to crush the rest."""
    precise = [abs(row.point.estimate.value) for row in board if row.score.status == "ok"]
    limit = 5 * max(precise, default=0) or inf
    off_axis = {
        r.score.method for r in board if r.score.status != "ok" and r.point.estimate.value > limit
    }
    estimates = [row.point.estimate for row in board if row.score.method not in off_axis]
    panel.fit_y_axis([0, *values_to_show(estimates)])


def _name_x_axis(panel: Panel, values: set[Any]) -> dict[Any, int]:
    """Spread values that are not numbers along the x axis, and return the position of each."""
    positions = {value: index for index, value in enumerate(sorted(values, key=str))}
    ticks = list(positions)[:: ceil(len(positions) / 8)]
    names = [shorten(cell(value), 48 // len(ticks)) for value in ticks]
    panel.axes.set_xticks([positions[value] for value in ticks], names)
    panel.axes.set_xlim(-0.5, len(positions) - 0.5)
    return positions


def _complete_legend(panel: Panel, scores: dict[str, Score], *, joined: bool) -> None:
    """Add any status but "ok" to a method's name, and show no line where none is drawn."""
    legend = {}
    for name, look in panel.legend.items():
        status = scores[name].status if name in scores else "ok"
        label = name if status == "ok" else f"{name} ({status})"
        legend[label] = look if joined else look | UNJOINED
    panel.legend = legend
