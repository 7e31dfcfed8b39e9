"""The distribution on which a method does worst, with a sample, where it has two inputs.

It is built from the unit registered in this process. A store only names it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize, to_rgba

from ...engine.versions import unit_digest
from ...errors import InputError
from ...registry import UNITS
from ...results_store.store import Row
from ...tasks.arrays import Array
from ...tasks.distribution import Distribution
from ...tasks.errors import UnitError
from ...tasks.unit import Unit
from ..numbers import cell
from .canvas import GREY, INK, Canvas, Drawing, Look, Panel, style

_PIXELS, _MOST_ROWS = 160, 400
_SHADES = LinearSegmentedColormap.from_list("shades", ["#ffffff", "#6ba3d6"])


def registered_unit(row: Row) -> Unit | None:
    """The unit of a score, if the one registered under its name is that very version."""
    try:
        pick = UNITS.pick(row["unit"])
    except (InputError, UnitError):
        return None
    is_same = unit_digest(pick.registered) == row["unit_version"].partition("+")[0]
    return pick.value if is_same else None


@Drawing
def worst_distributions(canvas: Canvas, rows: Sequence[Row]) -> None:
    for row in rows:
        if row["worst"] is None or row["unit_settings"].get("dim", 2) != 2:
            continue
        if not (unit := registered_unit(row)):
            continue
        if (distribution := unit.distribution(row["worst"])).dim != 2:
            continue
        # Without the random symmetry, so that the sample lies on the picture.
        drawn = replace(unit, literal=True).draw(distribution, row["worst"], row["seed"], range(1))
        X, y = drawn.samples.X[0, :_MOST_ROWS], drawn.samples.y[0, :_MOST_ROWS]
        at = f": {cell(row['worst'])}" * bool(row["worst"])
        title = f"The worst of {row['unit']} for {row['method']}{at}"
        panel = canvas.panel(title, f"x1 (a sample of {len(y):,})", "x2", grid=None)
        panel.width = panel.height = 2.5
        panel.right = 1.4
        _picture(panel, distribution, X, y)


def _picture(panel: Panel, distribution: Distribution, X: Array, y: Array) -> None:
    axes, low, high = panel.axes, X.min(axis=0), X.max(axis=0)
    if low.min() >= 0 and high.max() <= 1:
        low, high = np.zeros(2), np.ones(2)
    sides = np.linspace(low, high, 2 * _PIXELS + 1)[1::2].T
    box = (low[0], high[0], low[1], high[1])
    placed: Look = {"extent": box, "origin": "lower", "aspect": "auto", "interpolation": "none"}
    axes.spines[:].set_visible(True)
    try:
        truth = distribution.truth(np.stack(np.meshgrid(*sides), axis=-1).reshape(1, -1, 2))
    except Exception:  # A user's law need not be defined between its inputs; the sample remains.
        truth = None
    classes = distribution.classes
    scale = Normalize(0, 1) if classes else Normalize(y.min(), y.max())
    if truth is not None and classes > 2:
        tints = ListedColormap([to_rgba(style(k)["color"], 0.2) for k in range(classes)])
        likeliest = truth.argmax(axis=-1).reshape(_PIXELS, _PIXELS)
        axes.imshow(likeliest, cmap=tints, vmin=-0.5, vmax=classes - 0.5, **placed)
        axes.contour(*sides, likeliest, np.arange(classes - 1) + 0.5, colors=GREY, linewidths=0.6)
    elif truth is not None:
        values = (truth[..., 1] if classes else truth.mean).reshape(_PIXELS, _PIXELS)
        axes.imshow(values, cmap=_SHADES, norm=scale, **placed)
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
