"""The distribution on which a method does worst, with a sample, where it has two inputs.

It is built from the unit registered in this process. A store only names it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize, to_rgba

from ...engine.versions import unit_digest
from ...errors import InputError
from ...records import Score
from ...registry import UNITS
from ...tasks.arrays import Array
from ...tasks.distribution import Distribution
from ...tasks.errors import UnitError
from ...tasks.unit import Unit
from ..numbers import cell
from .canvas import Canvas, Drawing, Panel
from .looks import GREY, INK, Look, style

_PIXELS = 160
_MOST_ROWS = 400
_SHADES = LinearSegmentedColormap.from_list("shades", ["#ffffff", "#6ba3d6"])


def _registered_unit(score: Score) -> Unit | None:
    """The unit of a score, if the one registered under its name is that very version."""
    try:
        chosen = UNITS.pick(score.unit)
    except (InputError, UnitError):
        return None
    is_same = unit_digest(chosen.registered) == score.law_version.partition("+")[0]
    return chosen.value if is_same else None


@Drawing
def worst_distributions(canvas: Canvas, scores: Sequence[Score]) -> None:
    for score in scores:
        if score.worst is None or score.unit_settings.get("dim", 2) != 2:
            continue
        unit = _registered_unit(score)
        if unit is None:
            continue
        distribution = unit.distribution(score.worst)
        if distribution.dim != 2:
            continue
        # Without the random symmetry, so that the sample lies on the picture.
        drawn = replace(unit, literal=True).draw(distribution, score.worst, score.seed, range(1))
        X = drawn.samples.X[0, :_MOST_ROWS]
        y = drawn.samples.y[0, :_MOST_ROWS]
        title = f"The worst of {score.unit} for {score.method}"
        if score.worst:
            title += f": {cell(score.worst)}"
        panel = canvas.panel(title, f"x1 (a sample of {len(y):,})", "x2", grid=None)
        panel.width = panel.height
        panel.label_width += 0.8  # For the colour bar.
        panel.axes.set_box_aspect(1)
        panel.axes.spines[:].set_visible(True)
        _draw(panel, distribution, X, y)


def _draw(panel: Panel, distribution: Distribution, X: Array, y: Array) -> None:
    axes = panel.axes
    classes = distribution.classes
    scale = Normalize(0, 1) if classes else Normalize(y.min(), y.max())
    _draw_truth(axes, distribution, X, scale)
    if classes:
        for k in np.unique(y):
            look: Look = style(k) if classes > 2 else {"marker": "o^"[k], "color": INK}
            look.update(linestyle="none", markersize=4, markeredgewidth=0.7)
            look.update(markerfacecolor=look["color"] if k else "white")
            panel.legend[f"y = {k}"] = look
            axes.plot(*X[y == k].T, **look)
    else:
        axes.scatter(X[:, 0], X[:, 1], 18, y, cmap=_SHADES, norm=scale, edgecolors=INK, lw=0.5)
    if classes <= 2:
        label = "P(y = 1 | x)" if classes else "y, and its mean behind"
        bar = axes.inset_axes((1.05, 0, 0.05, 1))
        axes.figure.colorbar(ScalarMappable(scale, _SHADES), cax=bar, label=label)


def _draw_truth(axes: Axes, distribution: Distribution, X: Array, scale: Normalize) -> None:
    """Shade the area of the sample by the mean of y, or by the likeliest of many classes."""
    low, high = X.min(axis=0), X.max(axis=0)
    if low.min() >= 0 and high.max() <= 1:
        low, high = np.zeros(2), np.ones(2)
    centres = np.linspace(low, high, 2 * _PIXELS + 1)[1::2].T  # Of the pixels, along each input.
    try:
        truth = distribution.truth(np.stack(np.meshgrid(*centres), axis=-1).reshape(1, -1, 2))
    except Exception:  # A user's law need not be defined between its inputs; the sample remains.
        return
    box = (low[0], high[0], low[1], high[1])
    placed: Look = {"extent": box, "origin": "lower", "aspect": "auto", "interpolation": "none"}
    classes = distribution.classes
    if classes > 2:
        tints = ListedColormap([to_rgba(style(k)["color"], 0.2) for k in range(classes)])
        likeliest = truth.argmax(axis=-1).reshape(_PIXELS, _PIXELS)
        axes.imshow(likeliest, cmap=tints, vmin=-0.5, vmax=classes - 0.5, **placed)
        axes.contour(*centres, likeliest, np.arange(classes - 1) + 0.5, colors=GREY, linewidths=0.6)
    else:
        values = truth[..., 1] if classes else truth.mean
        axes.imshow(values.reshape(_PIXELS, _PIXELS), cmap=_SHADES, norm=scale, **placed)
