"""The heat map of every method's gap on every unit of a kind."""

from collections.abc import Sequence
from math import sqrt

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb

from ...records import Gap, Verdict
from ...results_store.grouping import group_by
from ..labels import gap_text
from .canvas import CHARACTER_WIDTH, Canvas, Drawing, Panel, shorten

DARKEST = 0.5  # The gap at which the shade stops growing.


def shade(gap: float | None) -> tuple[str, str]:
    """A background that darkens with the gap, and an ink that reads on it."""
    if gap is None:
        return "#ffffff", "#000000"
    depth = sqrt(min(gap / DARKEST, 1.0))
    return to_hex(colormaps["Blues"](depth)), "#ffffff" if depth > 0.72 else "#000000"


@Drawing
def heat_maps(canvas: Canvas, verdicts: Sequence[Verdict]) -> None:
    for kind, of_kind in group_by(verdicts, lambda verdict: verdict.kind).items():
        title = f"{kind}: gap to the unit's best method (* its own unit, bold if clearly best)"
        panel = canvas.panel(title, grid=None)
        _draw_cells(panel.axes, [list(verdict.units.values()) for verdict in of_kind])
        panel.name_rows([verdict.method for verdict in of_kind])
        _name_columns(panel, [shorten(unit) for unit in of_kind[0].units])
        panel.axes.tick_params(length=0)
        panel.axes.spines[:].set_visible(False)


def _draw_cells(axes: Axes, gaps: list[list[Gap | None]]) -> None:
    backgrounds = np.empty((len(gaps), len(gaps[0]), 3))
    for y, line in enumerate(gaps):
        for x, gap in enumerate(line):
            background, ink = shade(gap.gap if gap else None)
            backgrounds[y, x] = to_rgb(background)
            text = f"{gap_text(gap)}*" if gap and gap.home else gap_text(gap)
            axes.text(
                x,
                y,
                text,
                ha="center",
                va="center",
                size=8 if len(text) < 8 else 6,
                color=ink,
                weight="bold" if gap and gap.best else "normal",
                in_layout=False,
            )
    x_edges = np.arange(len(gaps[0]) + 1) - 0.5
    y_edges = np.arange(len(gaps) + 1) - 0.5
    axes.pcolormesh(x_edges, y_edges, backgrounds, edgecolors="white", linewidth=1)


def _name_columns(panel: Panel, units: list[str]) -> None:
    panel.axes.set_xticks(range(len(units)), units, rotation=45, ha="right", rotation_mode="anchor")
    slant = CHARACTER_WIDTH * max(map(len, units)) / sqrt(2)
    panel.width = max(0.58 * len(units), 2.5)
    panel.label_height = slant + 0.15
    panel.label_width = max(panel.label_width, slant)
