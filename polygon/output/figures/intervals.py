"""Figures with one interval to a row."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from ...records import Estimate, Score
from ...results_store.grouping import group_by
from ..estimator_accuracy import EstimatorAccuracy, comparable_estimators
from ..labels import board_title, status_text
from .canvas import Canvas, Drawing, Panel, limits
from .looks import INK, Look, style

_MARK: Look = style(0) | {"linestyle": "-", "markersize": 4}
_TRAINING: Look = style(1) | {"linestyle": "none", "markerfacecolor": "none"}
_NOMINAL: Look = {"color": INK, "linestyle": "--", "linewidth": 0.8}


@dataclass(frozen=True)
class Bar:
    """One row of a figure. Any status but "ok" is written on it."""

    name: str
    estimate: Estimate | None
    status: str


def score_bar(name: str, score: Score) -> Bar:
    estimate = None if score.score is None else score.estimate
    return Bar(name, estimate, status_text(score.status, score.upper))


def values_to_show(estimates: Iterable[Estimate | None]) -> list[float]:
    """What an axis must cover. Unbounded estimates may run off it, so as not to crush the rest."""
    present = [estimate for estimate in estimates if estimate]
    bounded = [estimate for estimate in present if estimate.upper < np.inf]
    return [value for estimate in bounded or present for value in estimate]


def draw_bars(panel: Panel, bars: Sequence[Bar], also: Sequence[float] = (0,)) -> None:
    """Draw each bar's value and interval. `also` are further values for the axis to cover."""
    axes = panel.axes
    panel.name_rows([bar.name for bar in bars])
    panel.width = 3.4
    low, high = axes.set_xlim(limits([*values_to_show(bar.estimate for bar in bars), *also]))
    for y, bar in enumerate(bars):
        if bar.estimate:
            _draw_interval(axes, y, bar.estimate)
        if bar.status != "ok":
            starts_on_left = bar.estimate is not None and bar.estimate.lower < (low + high) / 2
            _write_status(axes, y, bar.status, on_right=starts_on_left)


def _draw_interval(axes: Axes, y: int, estimate: Estimate) -> None:
    """An end that is off the axis is drawn as an arrow."""
    colour = _MARK["color"]
    low, high = axes.get_xlim()
    ends = [estimate.lower, estimate.upper]
    clipped = np.clip(ends, low, high)
    axes.plot(clipped, [y, y], color=colour, solid_capstyle="butt")
    axes.plot(estimate.value, y, **_MARK)
    for end, x in zip(ends, clipped, strict=True):
        marker = "|"
        if end < low:
            marker = "<"
        elif end > high:
            marker = ">"
        axes.plot(x, y, color=colour, marker=marker, markersize=6, clip_on=False, in_layout=False)


def _write_status(axes: Axes, y: int, status: str, *, on_right: bool) -> None:
    axes.text(
        0.96 if on_right else 0.02,
        y,
        status,
        transform=axes.get_yaxis_transform(),
        ha="right" if on_right else "left",
        va="center",
        style="italic",
        bbox={"facecolor": "white", "edgecolor": "none", "pad": 1},
    )


@Drawing
def differences(canvas: Canvas, scores: Sequence[Score]) -> None:
    for (study, a, b), own in group_by(scores, lambda s: (s.study, s.method, s.subject)).items():
        if study == "loses":
            title = f"The most by which {a} loses to {b}"
            x = "largest difference of mean risks"
        else:
            title = f"The score of {a} less that of {b}"
            x = "below 0, the first is better"
        panel = canvas.panel(title, x, grid="x")
        panel.axes.axvline(0, color=INK, linewidth=0.8)
        draw_bars(panel, [score_bar(score.unit, score) for score in own])


@Drawing
def estimator_errors(canvas: Canvas, scores: Sequence[Score]) -> None:
    for group in comparable_estimators(scores):
        first = group[0].score
        title = f"{first.method} on {board_title(first)}"
        bars = [_estimator_bar(accuracy) for accuracy in group]
        if group[0].is_interval:
            panel = canvas.panel(title, "worst coverage of the true risk", grid="x")
            draw_bars(panel, bars, also=(0.95, 1))
            panel.axes.axvline(0.95, **_NOMINAL)
            panel.legend["95%"] = _NOMINAL
        else:
            draw_bars(canvas.panel(title, "worst root mean squared error", grid="x"), bars)


def _estimator_bar(accuracy: EstimatorAccuracy) -> Bar:
    value, lower, upper = accuracy.estimate
    if value is None or lower is None or upper is None:
        return Bar(accuracy.score.subject, None, accuracy.status)
    return Bar(accuracy.score.subject, Estimate(value, lower, upper), accuracy.status)


@Drawing
def table_errors(canvas: Canvas, scores: Sequence[Score]) -> None:
    if not scores:
        return
    panel = canvas.panel("Errors on the real data", scores[0].loss_title, grid="x")
    training = np.array([score.details.get("training_error") for score in scores], dtype=float)
    draw_bars(panel, [score_bar(score.method, score) for score in scores], also=(0, *training))
    panel.axes.plot(training, range(len(scores)), **_TRAINING)
    panel.legend = {"cross-validated, with 95% interval": _MARK, "training": _TRAINING}
