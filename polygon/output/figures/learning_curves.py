"""Scores against the sample size."""

from collections.abc import Sequence

import numpy as np

from ...records import Curve, Estimate
from ..labels import curves_by_unit, curves_title
from .canvas import Canvas, Drawing, Panel
from .lines import draw_method, draw_rings, name_methods


@Drawing
def curves(canvas: Canvas, records: Sequence[Curve]) -> None:
    for of_unit in curves_by_unit(records):
        panel = canvas.panel(curves_title(of_unit[0]), "n", "score")
        _draw_curves(panel, sorted(of_unit, key=lambda curve: curve.score[-1]))


def _draw_curves(panel: Panel, best_first: list[Curve]) -> None:
    panel.log_scale("x", (n for curve in best_first for n in curve.n))
    panel.fit_y_axis([0, *(end for curve in best_first for end in curve.lower + curve.upper)])
    looks = name_methods(panel, [curve.method for curve in best_first])
    rings = []
    for curve in best_first:
        estimates = list(map(Estimate, curve.score, curve.lower, curve.upper))
        draw_method(panel, looks.get(curve.method), curve.n, estimates, joined=True)
        for crossing in curve.crossings:
            if curve.method in looks and crossing.overtakes in looks:
                score = np.interp(np.log(crossing.n), np.log(curve.n), curve.score)
                rings.append((crossing.n, float(score)))
    draw_rings(panel, rings, "the order changes")
