"""Several methods overlaid on one panel, each as a line with its intervals."""

from collections.abc import Sequence

import numpy as np

from ...records import Estimate
from .canvas import Panel
from .looks import GREY, INK, Look, styles

UNJOINED: Look = {"linestyle": "none"}
_UNMARKED: Look = {"marker": ""}
_RING: Look = {"marker": "o", "ms": 11, "mfc": "none", "mec": INK, "linestyle": "none", "zorder": 5}
_FAINT: Look = {"color": GREY, "linewidth": 0.6, "marker": ".", "markersize": 1.5, "zorder": 1}


def name_methods(panel: Panel, best_first: Sequence[str]) -> dict[str, Look]:
    """Name the best methods in the legend and return their looks. The rest are only counted."""
    looks = styles(best_first)
    panel.legend = dict(looks)
    if rest := len(best_first) - len(looks):
        panel.legend[f"{rest} others"] = _FAINT
    return looks


def draw_method(
    panel: Panel,
    look: Look | None,
    x: Sequence[float],
    estimates: Sequence[Estimate | None],
    *,
    joined: bool,
) -> None:
    """Draw one method's estimates. With no look of its own, it is faint and has no intervals.

    A line is broken where there is no estimate.
    """
    axes = panel.axes
    y, lower, upper = np.reshape([estimate or [np.nan] * 3 for estimate in estimates], (-1, 3)).T
    lower = np.clip(lower, *axes.get_ylim())
    upper = np.clip(upper, *axes.get_ylim())
    if look is None:
        axes.plot(x, y, **_FAINT | (_UNMARKED if joined else UNJOINED))
    elif joined and len(x) > 1:
        alpha = min(0.16, 0.5 / len(panel.legend))  # Bands on top of one another stay light.
        axes.fill_between(x, lower, upper, color=look["color"], alpha=alpha, linewidth=0)
        # Between two gaps, a value would not show without its marker.
        sparse = len(x) > 8 and np.isfinite(y).all()
        axes.plot(x, y, **look, markevery=0.14 if sparse else None)
    else:
        axes.vlines(x, lower, upper, color=look["color"], alpha=0.4, linewidth=1)
        axes.plot(x, y, **look | UNJOINED, markersize=4)


def draw_rings(panel: Panel, points: Sequence[tuple[float, float]], meaning: str) -> None:
    if points:
        panel.axes.plot(*zip(*points, strict=True), **_RING, gid="rings")
        panel.legend[meaning] = _RING
