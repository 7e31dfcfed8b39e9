"""The figures of the two papers."""

from collections.abc import Sequence

import numpy as np

from ...defaults import SMALL_RATIO
from ...records import BiasPoint, RatioCell
from ...results_store.grouping import group_by
from ...tasks.arrays import Array
from ..labels import data_shape
from .canvas import Canvas, Drawing, Panel
from .looks import INK, Look, style

_TITLES = {
    "panel 1": "The histogram's largest bias, k = 50",
    "panel 2": "Simulated on models A and B, N = 100",
}
_LIMIT: Look = {"color": INK, "linewidth": 0.8, "linestyle": "--"}
_PUBLISHED: Look = {"linestyle": "none", "markerfacecolor": "none", "markersize": 8}
_HEAVY: Look = {"linestyle": "none", "marker": "x", "markersize": 9, "color": INK}


@Drawing
def figure_one(canvas: Canvas, points: Sequence[BiasPoint]) -> None:
    """Nedel'ko's Figure 1: the bias against the training error."""
    for part, title in _TITLES.items():
        own = [point for point in points if point.part == part and point.bias is not None]
        if not own:
            continue
        panel = canvas.panel(title, "mean training error", "bias: risk - training error")
        for index, curve in enumerate(group_by(own, lambda point: point.curve).values()):
            _draw_biases(panel, curve, style(index))
        panel.axes.set_ylim(bottom=0)


def _draw_biases(panel: Panel, curve: list[BiasPoint], look: Look) -> None:
    """An exact curve is a line, and a simulated one is points with error bars."""
    name = curve[0].curve
    errors = _array([point.empirical_risk for point in curve])
    biases = _array([point.bias for point in curve])
    se = _array([point.se for point in curve])
    if np.isnan(se).all():
        look = look | {"marker": ""}
    else:
        look = look | {"linestyle": "none", "markersize": 3.5}
        panel.axes.vlines(errors, biases - 2 * se, biases + 2 * se, look["color"], linewidth=0.8)
        name += " (± 2 se)"
    panel.axes.plot(errors, biases, **look)
    panel.legend[name] = look


@Drawing
def ratios_by_q(canvas: Canvas, ratios: Sequence[RatioCell]) -> None:
    """Taskin's ratios against Q, with a panel for each method, loss and data set."""
    for (method, loss, data), own in group_by(ratios, lambda r: (r.method, r.loss, r.data)).items():
        if all(ratio.ratio is None for ratio in own):
            continue
        title = f"{method} on {data}, {loss} loss"
        panel = canvas.panel(title, "Q = rows / inputs", "leave-one-out / training error")
        _set_ratio_axes(panel, own)
        panel.axes.axhline(SMALL_RATIO, **_LIMIT)
        for index, (name, line) in enumerate(group_by(own, data_shape).items()):
            panel.legend[name] = style(index)
            _draw_ratios(panel, line, style(index))
        panel.legend[f"{SMALL_RATIO:.2f}"] = _LIMIT
        if any(ratio.published is not None for ratio in own):
            panel.legend["published (hollow)"] = _PUBLISHED | {"marker": "o", "color": INK}
        if any(ratio.heavy_tailed for ratio in own):
            panel.legend["heavy-tailed"] = _HEAVY


def _set_ratio_axes(panel: Panel, ratios: list[RatioCell]) -> None:
    values = _array([value for ratio in ratios for value in (ratio.ratio, ratio.published)])
    shown = [1, SMALL_RATIO, *values[np.isfinite(values) & (values > 0)]]
    margin = (max(shown) / min(shown)) ** 0.06
    top = max(shown) * margin
    candidates = (1, 1.5, 2, 3, 5, 10, 30) if top < 50 else [10.0**power for power in range(99)]
    ticks = [tick for tick in candidates if tick <= top]
    panel.log_scale("x", (ratio.q for ratio in ratios))
    panel.log_scale("y", ticks if len(ticks) > 1 else (1, SMALL_RATIO))
    panel.axes.set_ylim(min(shown) / margin, top)


def _draw_ratios(panel: Panel, line: list[RatioCell], look: Look) -> None:
    axes = panel.axes
    q = _array([ratio.q for ratio in line])
    means = _array([ratio.ratio for ratio in line])
    se = _array([ratio.se for ratio in line])
    axes.plot(q, means, **look)
    axes.vlines(q, means - 2 * se, means + 2 * se, look["color"], linewidth=0.8)
    axes.plot(q, _array([ratio.published for ratio in line]), **look | _PUBLISHED)
    heavy = np.array([bool(ratio.heavy_tailed) for ratio in line])
    if heavy.any():
        top = axes.get_ylim()[1]
        axes.plot(q[heavy], np.minimum(means[heavy], top), **_HEAVY, clip_on=False)


def _array(values: Sequence[float | None]) -> Array:
    """The values, with NaN, which is not drawn, for None."""
    return np.array(values, dtype=float)
