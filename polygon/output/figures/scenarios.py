"""A chart as bars, lines or heat maps, by the number of parameters that vary."""

from math import ceil
from typing import Any

from ...analysis.profiles import value_order
from ...results_store.grouping import group_by
from ..labels import OPEN_TAIL
from ..numbers import cell
from .canvas import Canvas, Panel, shorten
from .chart import Chart, Mark, are_geometric, are_numbers
from .intervals import Bar, draw_bars, values_to_show
from .lines import UNJOINED, draw_method, draw_rings, name_methods
from .looks import GREY, INK, MOST_STYLES, Look
from .planes import draw_plane

BAND = "Mean ± 1.96 Monte Carlo SE"
_MOST_PLANES = 24
_MOST_LINE_PANELS = 12
_CROSS: Look = {"marker": "x", "color": INK, "linestyle": "none", "markersize": 5}


def draw_chart(canvas: Canvas, chart: Chart, *, lines_up_to: int) -> None:
    """Lines along one parameter, if the others have at most `lines_up_to` settings.

    Otherwise it is heat maps over two. Where those would be too many, every scenario is shown
    against each parameter in turn.
    """
    varied = chart.varied
    if not varied:
        _draw_single_scenario(canvas, chart)
        return
    names = sorted(varied, key=lambda name: (not are_numbers(varied[name]), -len(varied[name])))
    lines = _slices(chart, names[1:])
    planes = _slices(chart, names[2:])
    methods = list(chart.labels)[:MOST_STYLES]
    few_planes = len(planes) * len(methods) <= _MOST_PLANES and _are_full(planes, 4)
    if len(lines) > lines_up_to and (len(names) == 2 or few_planes):
        for setting, marks in planes.items():
            for method in methods:
                own = [mark for mark in marks if mark.method == method]
                name = f"{method} - {chart.against}" if chart.against else chart.labels[method]
                title = f"{name} on {chart.title}{setting}"
                if own:
                    draw_plane(canvas.panel(title, grid=None), chart, own, names[0], names[1])
    elif len(lines) <= lines_up_to or (len(lines) <= _MOST_LINE_PANELS and _are_full(lines, 2)):
        for setting, marks in lines.items():
            panel = canvas.panel(chart.title + setting, names[0], chart.quantity)
            _draw_lines(panel, chart, marks, names[0], joined=are_numbers(varied[names[0]]))
    else:
        for name in varied:
            panel = canvas.panel(
                chart.title, f"{name}, at all values of the others", chart.quantity
            )
            _draw_lines(panel, chart, chart.marks, name, joined=False)


def _slices(chart: Chart, names: list[str]) -> dict[str, list[Mark]]:
    """The marks for each setting of these parameters, by the words that a title adds for it."""
    return group_by(
        chart.marks,
        lambda mark: "".join(f", {name}={cell(mark.params.get(name))}" for name in names),
    )


def _are_full(slices: dict[str, list[Mark]], fewest: int) -> bool:
    """Whether each slice has so many scenarios, as those of scattered points do not."""
    return all(len({cell(mark.params) for mark in marks}) >= fewest for marks in slices.values())


def _draw_single_scenario(canvas: Canvas, chart: Chart) -> None:
    panel = canvas.panel(chart.title, chart.quantity, grid="x")
    panel.note = f"{BAND}; {chart.repetitions}. {chart.counted}"
    marks = {mark.method: mark for mark in chart.marks}
    reach = {mark.method for mark in chart.within_reach()}
    bars = []
    for method in filter(marks.__contains__, chart.labels):
        mark = marks[method]
        estimate = mark.estimate if method in reach else None
        status = mark.missing or ("the mean may not exist" if mark.doubtful else "ok")
        bars.append(Bar(method, estimate, status))
    draw_bars(panel, bars, also=[0] if chart.from_zero else [])


def _draw_lines(panel: Panel, chart: Chart, marks: list[Mark], along: str, *, joined: bool) -> None:
    """Draw some of a chart's marks. The y axis and the looks are those of the whole chart."""
    panel.note = f"{BAND}; {chart.repetitions}. {chart.counted}"
    looks = name_methods(panel, list(chart.labels))
    shown = values_to_show(mark.estimate for mark in chart.within_reach())
    panel.fit_y_axis([0, *shown] if chart.from_zero else shown)
    if chart.against:
        panel.axes.axhline(0, color=INK, linewidth=0.8)
    positions = _set_x_axis(panel, {mark.params.get(along) for mark in marks})

    rings = []
    crossed = 0
    for index, method in enumerate(chart.labels):
        own = [mark for mark in marks if mark.method == method]
        own.sort(key=lambda mark: value_order(mark.params.get(along)))
        xs = [mark.params.get(along) for mark in own]
        if positions:
            # Each method is shifted a little, so that the intervals stand side by side.
            shift = 0.6 * ((index + 0.5) / len(chart.labels) - 0.5)
            xs = [positions[x] + shift for x in xs]
        placed: list[tuple[Any, Mark]] = list(zip(xs, own, strict=True))
        estimates = [None if mark.mean is None else mark.estimate for mark in own]
        draw_method(panel, looks.get(method), [x for x, _ in placed], estimates, joined=joined)
        if method in looks:
            rings += [(x, mark.estimate.value) for x, mark in placed if mark.worst]
        if missing := [x for x, mark in placed if mark.mean is None]:
            _draw_crosses(panel, missing, looks.get(method, {"color": GREY}), crossed)
            crossed += 1

    doubtful = {mark.method for mark in marks if mark.doubtful}
    _complete_legend(panel, chart, doubtful, joined=joined)
    draw_rings(panel, rings, "worst point")
    if crossed:
        reasons = {mark.missing.split()[0] for mark in marks if mark.missing}
        panel.legend[f"no mean: {' or '.join(sorted(reasons))}"] = _CROSS


def _set_x_axis(panel: Panel, values: set[Any]) -> dict[Any, int]:
    """Scale the x axis. Values that are not numbers are spread along it, at the places returned."""
    if are_numbers(values):
        if are_geometric(list(values)):
            panel.log_scale("x", values)
        return {}
    positions = {value: index for index, value in enumerate(sorted(values, key=value_order))}
    ticks = list(positions)[:: ceil(len(positions) / 8)]
    names = [shorten(cell(value), 48 // len(ticks)) for value in ticks]
    panel.axes.set_xticks([positions[value] for value in ticks], names)
    panel.axes.set_xlim(-0.5, len(positions) - 0.5)
    return positions


def _draw_crosses(panel: Panel, xs: list[float], look: Look, row: int) -> None:
    """Mark the scenarios in which a method has no mean, in a row of its own along the top."""
    heights = [0.98 - 0.04 * row] * len(xs)
    on_axes = panel.axes.get_xaxis_transform()
    look = _CROSS | {"color": look["color"]}
    panel.axes.plot(xs, heights, **look, transform=on_axes, scaley=False, gid="crosses")


def _complete_legend(panel: Panel, chart: Chart, doubtful: set[str], *, joined: bool) -> None:
    """Give each method its label, and show no line where none is drawn."""
    legend = {}
    for name, look in panel.legend.items():
        label = chart.labels.get(name, name)
        legend[OPEN_TAIL + label if name in doubtful else label] = (
            look if joined else look | UNJOINED
        )
    panel.legend = legend
    if doubtful:
        panel.note += f" {OPEN_TAIL} marks a method whose mean may not exist everywhere."
