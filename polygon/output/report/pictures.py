"""Charts of single distributions: the truth on a slice, under a sample."""

import base64
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...records import Json, Score
from ...results_store.grouping import group_by
from ...studies.portraits import Portrait, portrait_at
from ...tasks.arrays import Array
from ...tasks.space import grid
from ...tasks.unit import Unit
from ..figures.looks import GREY, INK, style
from ..figures.portraits import shading
from ..labels import worst_text
from .charts import Chart, axis, rounded
from .contents import FINALISTS

_PIXELS = 48
_LEVELS = 255
_TWO_CLASSES = [[0, "#b7d4ec"], [0.5, "#ffffff"], [1, "#f5c9a4"]]
_NUMBERS = [[0, "#2f7ab8"], [0.5, "#ffffff"], [1, "#d9691a"]]


class Picture(NamedTuple):
    chart: Chart
    methods: list[str]  # Whose worst distribution it is, or for which it was discovered.


def pictures_of(unit: Unit, scores: Sequence[Score]) -> list[Picture]:
    """A picture of each distribution that is some method's worst, or of the one discovered."""
    scored = [score for score in scores if score.study == "score" and score.worst is not None]
    discovered = [score for score in scores if score.study in FINALISTS]
    if discovered:
        groups = {discovered[0].details["sentence"]: [*discovered, *scored]}
    else:
        groups = group_by(scored, worst_text)
    pictures = []
    for title, own in groups.items():
        point = own[0].worst or grid(unit.space)[0]
        if chart := _chart(title, unit, point, own[0].seed):
            pictures.append(Picture(chart, list(dict.fromkeys(score.method for score in own))))
    return pictures


def _chart(title: str, unit: Unit, point: Json, seed: int) -> Chart | None:
    """None if a user's code raises. Its scores are there all the same."""
    try:
        portrait = portrait_at(unit, point, seed, _PIXELS)
    except Exception:
        return None
    across, up, *_ = *portrait.slice.names, "y"
    is_line = len(portrait.slice.ticks) == 1
    data = _on_a_line(portrait) if is_line else _on_a_plane(portrait)
    bare = {"showgrid": False, "zeroline": False}
    layout = {"xaxis": axis(across, **bare), "yaxis": axis(up, **bare), "height": 280}
    return Chart(
        title, [trace | {"hoverinfo": "skip"} for trace in data], layout, shading(portrait)
    )


def _on_a_line(portrait: Portrait) -> list[Json]:
    dots = {"x": rounded(portrait.places[:, 0], 4), "y": rounded(portrait.y, 4)}
    data: list[Json] = [{"mode": "markers", **dots, "marker": {"color": GREY}}]
    if portrait.truth is not None:
        line = {"x": rounded(portrait.slice.ticks[0], 4), "y": rounded(portrait.truth, 4)}
        data.append({"mode": "lines", **line, "line": {"color": style(0)["color"]}})
    return data


def _on_a_plane(portrait: Portrait) -> list[Json]:
    shades, low, high = _shades(portrait)
    data: list[Json] = []
    if portrait.truth is not None:
        across, up = (rounded(ticks, 4) for ticks in portrait.slice.ticks)
        levels = _as_bytes(portrait.truth, low, high)
        scale = {"colorscale": shades, "zmin": 0, "zmax": _LEVELS, "showscale": False}
        data.append({"type": "heatmap", "x": across, "y": up, "z": levels, **scale})
        if portrait.classes > 2:
            data[0]["opacity"] = 0.2

    if not portrait.classes:
        marker = {"color": rounded(portrait.y, 3), "colorscale": shades, "cmin": low, "cmax": high}
        marker |= {"line": {"color": INK, "width": 0.6}, "colorbar": {"thickness": 8}}
        return [*data, _dots(portrait.places, marker)]
    for k in np.unique(portrait.y).tolist():
        look = {"color": style(k)["color"], "symbol": k % 6}
        data.append(_dots(portrait.places[portrait.y == k], look))
    return data


def _dots(places: Array, marker: Json) -> Json:
    x, y = (rounded(column, 4) for column in places.T)
    return {"mode": "markers", "x": x, "y": y, "marker": {"size": 5.5, **marker}}


def _shades(portrait: Portrait) -> tuple[list[list[object]], float, float]:
    """A colour scale, and the values at its ends."""
    last = portrait.classes - 1
    if portrait.classes > 2:
        return [[k / last, style(k)["color"]] for k in range(portrait.classes)], 0, last
    if portrait.classes:
        return _TWO_CLASSES, 0, 1
    middle = float(portrait.y.mean())
    reach = float(np.abs(portrait.y - middle).max()) or 1.0
    return _NUMBERS, middle - reach, middle + reach


def _as_bytes(values: Array, low: float, high: float) -> Json:
    """A matrix in Plotly's compact form, at a byte for each pixel."""
    shares = np.clip(np.nan_to_num((values - low) / (high - low)), 0, 1)
    packed = np.round(_LEVELS * shares).astype(np.uint8).tobytes()
    rows, columns = values.shape
    return {"dtype": "u1", "bdata": base64.b64encode(packed).decode(), "shape": f"{rows},{columns}"}
