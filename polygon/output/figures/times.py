"""Each method's worst gap against the time that it takes."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from ...analysis.verdicts import shared_scores, verdicts, without_stand_ins
from ...analysis.version_labels import label_all_versions
from ...records import Score, Verdict
from ...results_store.grouping import group_by
from ..numbers import duration
from .canvas import Canvas, Drawing, Panel
from .looks import GREY, Look, styles

_OTHERS: Look = {"color": GREY, "marker": "."}
_FRONT: Look = {"color": GREY, "zorder": 1}


@dataclass(frozen=True)
class _Cost:
    verdict: Verdict
    gap: float
    seconds: float


@Drawing
def costs(canvas: Canvas, scores: Sequence[Score], shown: Container[str] | None = None) -> None:
    """Each method's worst gap against its mean time, on the boards that all of them share.

    If `shown` names some methods, the others count only as rivals.
    """
    counted = without_stand_ins(label_all_versions(scores))
    for kind, of_kind in group_by(counted, lambda score: score.kind).items():
        shared = shared_scores(of_kind)
        points = [cost for cost in _costs(shared) if shown is None or cost.verdict.method in shown]
        if len(points) < 2:
            continue
        title = kind
        if len(shared) < len(of_kind):
            title += ", where all of these have been run"
        x = "time to fit and test once (geometric mean)"
        _draw_costs(canvas.panel(title, x, "worst gap to the best method", "both"), points)


def _costs(scores: list[Score]) -> list[_Cost]:
    timed = group_by((score for score in scores if score.seconds_per_fit), lambda s: s.method)
    return [
        _Cost(verdict, verdict.worst_gap, _mean_time(timed[verdict.method]))
        for verdict in verdicts(scores)
        if verdict.worst_gap is not None and verdict.method in timed
    ]


def _mean_time(scores: Sequence[Score]) -> float:
    """The geometric mean, in which a unit counts once however many boards it has."""
    units = group_by(scores, lambda score: score.unit_name).values()
    times = [[score.seconds_per_fit for score in own if score.seconds_per_fit] for own in units]
    return geometric_mean(map(geometric_mean, times))


def _pareto_front(points: list[_Cost]) -> list[_Cost]:
    """The methods with a smaller gap than every faster one, the fastest first."""
    front: list[_Cost] = []
    for point in sorted(points, key=lambda point: point.seconds):
        if not point.verdict.missing and (not front or point.gap < front[-1].gap):
            front.append(point)
    return front


def _draw_costs(panel: Panel, points: list[_Cost]) -> None:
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
