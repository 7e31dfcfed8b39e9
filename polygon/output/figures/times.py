"""Each method's worst gap against the time that it takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from ...analysis.verdicts import shared_scores, verdicts, without_stand_ins
from ...analysis.version_labels import label_all_versions
from ...records import Score, Verdict
from ...results_store.grouping import group_by
from ..numbers import duration
from .canvas import Canvas, Drawing, Panel
from .looks import GREY, Look, styles

TIME_AXIS = "time to fit and test once (geometric mean)"
GAP_AXIS = "worst gap to the best method"
_OTHERS: Look = {"color": GREY, "marker": "."}
_FRONT: Look = {"color": GREY, "zorder": 1}


@dataclass(frozen=True)
class Cost:
    verdict: Verdict
    gap: float
    seconds: float


@Drawing
def costs(canvas: Canvas, scores: Sequence[Score]) -> None:
    for title, points in costs_by_kind(label_all_versions(scores)).items():
        if len(points) > 1:
            _draw_costs(canvas.panel(title, TIME_AXIS, GAP_AXIS, "both"), points)


def costs_by_kind(scores: Sequence[Score]) -> dict[str, list[Cost]]:
    """Under a title, each method's worst gap and mean time on the boards that all of them share."""
    found = {}
    for kind, of_kind in group_by(without_stand_ins(scores), lambda score: score.kind).items():
        shared = shared_scores(of_kind)
        title = kind
        if len(shared) < len(of_kind):
            title += ", where all of these have been run"
        found[title] = _costs(shared)
    return found


def _costs(scores: list[Score]) -> list[Cost]:
    timed = group_by((score for score in scores if score.seconds_per_fit), lambda s: s.method)
    return [
        Cost(verdict, verdict.worst_gap, mean_time(timed[verdict.method]))
        for verdict in verdicts(scores)
        if verdict.worst_gap is not None and verdict.method in timed
    ]


def mean_time(scores: Sequence[Score]) -> float:
    """The geometric mean, in which a unit counts once however many boards it has."""
    units = group_by(scores, lambda score: score.unit_name).values()
    times = [[score.seconds_per_fit for score in own if score.seconds_per_fit] for own in units]
    return geometric_mean(map(geometric_mean, times))


def _pareto_front(points: list[Cost]) -> list[Cost]:
    """The methods with a smaller gap than every faster one, the fastest first."""
    front: list[Cost] = []
    for point in sorted(points, key=lambda point: point.seconds):
        if not point.verdict.missing and (not front or point.gap < front[-1].gap):
            front.append(point)
    return front


def _draw_costs(panel: Panel, points: list[Cost]) -> None:
    axes = panel.axes
    front = _pareto_front(points)
    _, top = panel.fit_y_axis([0, *(y for p in points for y in (p.gap, p.verdict.gap_upper))])
    best_first = [point.verdict.method for point in (*reversed(front), *points)]
    looks = styles(list(dict.fromkeys(best_first)))
    for point in points:
        verdict = point.verdict
        name = verdict.method
        look: Look = looks.get(name, _OTHERS) | {"linestyle": "none"}
        if verdict.missing:
            name += " (units missing)"
            look["markerfacecolor"] = "white"
        lower = verdict.gap_lower or 0
        upper = min(verdict.gap_upper, top)
        axes.vlines(point.seconds, lower, upper, look["color"], linewidth=0.8, alpha=0.5)
        axes.plot(point.seconds, point.gap, **look, markersize=7)
        panel.legend[name if verdict.method in looks else "others"] = look
    if len(front) > 1:
        axes.step([p.seconds for p in front], [p.gap for p in front], where="post", **_FRONT)
        panel.legend["best for the time"] = _FRONT
    _set_time_axis(panel, [point.seconds for point in points])


def _set_time_axis(panel: Panel, seconds: list[float]) -> None:
    low = min(seconds) / 2
    high = max(seconds) * 2
    steps = (1, 3) if high < 300 * low else (1,)
    ticks = [step * 10.0**power for power in range(-9, 9) for step in steps]
    panel.log_scale("x", (tick for tick in ticks if low <= tick <= high), duration)
    panel.axes.set_xlim(low, high)
