"""The page's charts, as Plotly's data. The script colours each trace as its method."""

import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite
from typing import Any, NamedTuple

from ...records import Curve, Estimate, Json, Score, Verdict
from ...results_store.grouping import group_by
from ...tasks.space import MAX_NUMERIC
from ..estimator_accuracy import EstimatorAccuracy
from ..figures.chart import are_geometric, are_numbers
from ..figures.settings import Variant, lines_by_setting, variant_of
from ..figures.times import GAP_AXIS, TIME_AXIS, Cost
from ..labels import curves_title
from ..numbers import cell
from ..text_table import printable
from .links import Links

_MOST_LINES = 8  # Unless the reader selects more.
_MOST_PANELS = 4  # One for each setting of the parameters that are not along the axis.
_LONGEST_LABEL = 32


@dataclass(frozen=True)
class Chart:
    """A trace with `method` shows if that method is selected, and with `units` has a point each."""

    title: str
    data: list[Json]
    layout: Json = field(default_factory=dict)
    note: str = ""
    most: int = _MOST_LINES  # Methods to show at first.


class Mark(NamedTuple):
    """A mean at one distribution, with its Monte Carlo standard error."""

    params: Json
    mean: float | None
    se: float | None


def label(value: Any) -> str:
    """Text for Plotly, which would obey tags and links in it."""
    words = printable(cell(value))
    if len(words) > 2 * _LONGEST_LABEL:
        words = f"{words[:_LONGEST_LABEL]}…{words[-_LONGEST_LABEL:]}"
    return html.escape(words, quote=False)


def rounded(values: Iterable[float | None], digits: int = 5) -> list[float | None]:
    """Numbers as JSON can hold them, in few characters."""
    return [float(f"{v:.{digits}g}") if v is not None and isfinite(v) else None for v in values]


def axis(title: str, **settings: Any) -> Json:
    return {"title": {"text": label(title)}, **settings}


def _errors(estimates: Sequence[Estimate | None]) -> Json:
    return {
        "array": rounded(one and one.upper - one.value for one in estimates),
        "arrayminus": rounded(one and one.value - one.lower for one in estimates),
    }


def _values(estimates: Sequence[Estimate | None]) -> list[float | None]:
    return rounded(one and one.value for one in estimates)


def profile_marks(score: Score) -> list[Mark]:
    return [
        Mark(point.params, None if point.open_tail else point.excess, point.se)
        for point in score.profile
    ]


def along_parameters(marks: Mapping[str, list[Mark]], quantity: str, links: Links) -> list[Chart]:
    """Each method's means: lines along one parameter, or else dots against each parameter."""
    shown = {
        links.methods[name].number: own for name, own in marks.items() if name in links.methods
    }
    points = [mark.params for own in shown.values() for mark in own]
    values = {name: {point.get(name) for point in points} for name in next(iter(points), {})}
    varied = sorted(
        (name for name in values if len(values[name]) > 1), key=lambda k: -len(values[k])
    )
    if not 0 < len(varied) <= MAX_NUMERIC:
        return []

    along, *others = varied

    def setting(params: Json) -> str:
        return cell({name: params.get(name) for name in others})

    settings = sorted(set(map(setting, points)))
    if len(settings) <= _MOST_PANELS:
        return [
            _against(
                along,
                {n: [m for m in own if setting(m.params) == one] for n, own in shown.items()},
                quantity,
                f"{quantity} along {along}" + (f", at {one}" if one else ""),
            )
            for one in settings
        ]
    charts = [
        _against(name, shown, quantity, f"{quantity} against {name}", True) for name in varied
    ]
    if len(varied) == 2:
        charts.insert(0, _over_plane(varied, shown, quantity))
    return charts


def _axis_of(name: str, marks: Mapping[int, list[Mark]]) -> Json:
    values: list[Any] = [mark.params.get(name) for own in marks.values() for mark in own]
    if not are_numbers(values):
        return axis(name, type="category")
    is_geometric = any(are_geometric([m.params[name] for m in own]) for own in marks.values())
    return axis(name, type="log" if is_geometric and min(values) > 0 else "linear")


def _places(name: str, marks: Sequence[Mark], along: Json) -> list[Any]:
    values = [mark.params.get(name) for mark in marks]
    return list(map(label, values)) if along["type"] == "category" else rounded(values)


def _against(
    name: str, marks: Mapping[int, list[Mark]], quantity: str, title: str, scattered: bool = False
) -> Chart:
    along = _axis_of(name, marks)
    is_numeric = along["type"] != "category"
    data = []
    for number, own in marks.items():
        ordered = sorted(own, key=lambda mark: mark.params[name]) if is_numeric else own
        trace = {
            "method": number,
            "mode": "lines+markers" if is_numeric and not scattered else "markers",
            "x": _places(name, ordered, along),
            "y": rounded(mark.mean for mark in ordered),
            "error_y": {"array": rounded((mark.se and 1.96 * mark.se for mark in ordered), 2)},
        }
        if scattered:
            trace["hovertext"] = [label(mark.params) for mark in ordered]
        data.append(trace)
    note = "Mean ± 1.96 Monte Carlo SE at each distribution."
    if scattered:
        note += " The other parameters differ from dot to dot."
    if any(mark.mean is None for own in marks.values() for mark in own):
        note += " A mean is left out where fits failed, or where it may not exist."
    return Chart(title, data, {"xaxis": along, "yaxis": axis(quantity)}, note)


def _over_plane(names: Sequence[str], marks: Mapping[int, list[Mark]], quantity: str) -> Chart:
    across, up = (_axis_of(name, marks) for name in names)
    data = []
    for number, own in marks.items():
        known = [mark for mark in own if mark.mean is not None]
        means = rounded((mark.mean for mark in known), 3)
        data.append(
            {
                "method": number,
                "mode": "markers",
                "x": _places(names[0], known, across),
                "y": _places(names[1], known, up),
                "hovertext": list(map(label, means)),
                "marker": {
                    "color": means,
                    "size": 15,
                    "symbol": "circle",
                    "coloraxis": "coloraxis",
                },
            }
        )
    shades = {"colorscale": "Viridis", "reversescale": True, "colorbar": {"thickness": 10}}
    layout = {"xaxis": across, "yaxis": up, "coloraxis": shades}
    note = "The mean at each distribution, for the first of the selected methods."
    return Chart(f"{quantity} over both parameters", data, layout, note, most=1)


def against_settings(board: Sequence[Score], links: Links) -> list[Chart]:
    """The score against each numeric setting of a method that has three values or more."""
    variants = [variant_of(score, score.estimate if score.is_rankable else None) for score in board]
    return [
        _against_setting(f"{name} against {setting}", setting, list(lines.values()), links)
        for (name, _), own in group_by(variants, lambda one: (one.name, one.code)).items()
        for setting, lines in lines_by_setting(own)
    ]


def _against_setting(title: str, setting: str, lines: list[list[Variant]], links: Links) -> Chart:
    data: list[Json] = []
    for line in lines:
        places = [variant.value(setting) for variant in line]
        scores = _values([variant.estimate for variant in line])
        data.append({"mode": "lines", "x": places, "y": scores, "hoverinfo": "skip"})
        for variant, place, score in zip(line, places, scores, strict=True):
            dot = {"x": [place], "y": [score], "error_y": _errors([variant.estimate])}
            data.append({"method": links.methods[variant.spec].number, "mode": "markers", **dot})
    values = [variant.value(setting) for line in lines for variant in line]
    along = axis(setting, type="log", tickvals=values) if are_geometric(values) else axis(setting)
    layout = {"xaxis": along, "yaxis": axis("score")}
    return Chart(title, data, layout, "Scores with their 95% intervals.", most=len(values))


def gaps_by_unit(verdicts: Sequence[Verdict], links: Links) -> Chart:
    units = [name for name in verdicts[0].units if name in links.units]
    data = []
    for verdict in verdicts:
        gaps = {
            name: Estimate(gap.gap, gap.gap_lower or 0, gap.gap_upper or 0)
            for name in units
            if (gap := verdict.units[name]) and gap.gap is not None
        }
        data.append(
            {
                "method": links.methods[verdict.method].number,
                "units": [links.units[name].number for name in gaps],
                "mode": "markers",
                "x": _values(list(gaps.values())),
                "y": list(map(label, gaps)),
                "error_x": _errors(list(gaps.values())),
            }
        )
    layout = _rows_layout("gap to the best method")
    note = "In each unit's scale, with 95% intervals. Select other methods to set them beside it."
    return Chart("Gaps, unit by unit", data, layout, note)


def _rows_layout(quantity: str) -> Json:
    """The script gives such a chart the height that its rows take."""
    return {
        "xaxis": axis(quantity, rangemode="tozero"),
        "yaxis": {"type": "category", "autorange": "reversed"},
    }


def gap_against_time(title: str, costs: Sequence[Cost], links: Links) -> Chart:
    data = []
    for cost in costs:
        verdict = cost.verdict
        gap = Estimate(cost.gap, verdict.gap_lower or 0, verdict.gap_upper)
        trace = {
            "method": links.methods[verdict.method].number,
            "mode": "markers",
            "x": rounded([cost.seconds]),
            "y": _values([gap]),
            "error_y": _errors([gap]),
            "marker": {"size": 11, "opacity": 0.35 if verdict.missing else 1},
        }
        data.append(trace)
    time = axis(TIME_AXIS, type="log", exponentformat="SI", minexponent=0, ticksuffix="s", dtick=1)
    note = "Down and to the left is better. A pale mark lacks a score, so its gap may be larger."
    layout = {"xaxis": time, "yaxis": axis(GAP_AXIS, rangemode="tozero")}
    return Chart(f"Gap against time: {title}", data, layout, note, most=len(data))


def learning_curves(curves: Sequence[Curve], links: Links) -> Chart:
    data = []
    for curve in sorted(curves, key=lambda curve: curve.score[-1]):
        ends = zip(curve.score, curve.lower, curve.upper, strict=True)
        estimates = [Estimate(*one) for one in ends]
        trace: Json = {"mode": "lines+markers", "x": curve.n, "y": _values(estimates)}
        trace["error_y"] = _errors(estimates)
        if curve.method in links.methods:
            data.append({"method": links.methods[curve.method].number, **trace})
    sizes = sorted({n for curve in curves for n in curve.n})
    layout = {"xaxis": axis("n", type="log", tickvals=sizes), "yaxis": axis("score")}
    return Chart(curves_title(curves[0]), data, layout, "Scores with their 95% intervals.")


def estimator_errors(group: Sequence[EstimatorAccuracy]) -> Chart:
    estimates = {
        one.score.subject: Estimate(value, lower, upper)
        for one in group
        for value, lower, upper in [one.estimate]
        if value is not None and lower is not None and upper is not None
    }
    trace = {
        "mode": "markers",
        "x": _values(list(estimates.values())),
        "y": list(map(label, estimates)),
        "error_x": _errors(list(estimates.values())),
    }
    quantity = f"worst {group[0].measure}"
    return Chart(quantity, [trace], _rows_layout(quantity), "With 95% intervals.")
