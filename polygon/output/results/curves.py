"""Learning curves, as they are shown."""

from typing import TYPE_CHECKING

from ...records import Crossing, Curve, Json
from ..labels import curves_by_unit, curves_title
from ..numbers import cell, format_estimates
from ..remarks import BY_STANDARD_ERROR
from ..text_table import TextTable
from .base import BaseResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Curves(BaseResults[Curve]):
    """Scores against the sample size, and where methods cross."""

    def full_rows(self) -> list[Json]:
        return [curve.to_dict() for curve in self.records]

    def text_tables(self) -> list[TextTable]:
        tables = []
        for curves in curves_by_unit(self.records):
            tables += [_score_table(curves), *crossing_tables(curves)]
        return tables

    def caveats(self) -> list[str]:
        guarded = all(at.guarded for curve in self.records for at in curve.crossings)
        return [] if guarded else [BY_STANDARD_ERROR]

    def figure(self) -> "Figure":
        from ..figures import curves

        return curves(self.records)


def _score_table(curves: list[Curve]) -> TextTable:
    names = [[curve.method, cell(n)] for curve in curves for n in curve.n]
    estimates = format_estimates(
        estimate
        for curve in curves
        for estimate in zip(curve.score, curve.lower, curve.upper, strict=True)
    )
    cells = [[*name, *estimate] for name, estimate in zip(names, estimates, strict=True)]
    return TextTable(curves_title(curves[0]), ["method", "n", "score", "95% interval"], cells)


def crossing_tables(curves: list[Curve]) -> list[TextTable]:
    """A table of where the curves of one unit cross, or none if they do not."""
    cells = [
        [curve.method, at.overtakes, cell(at.n), cell(at.after), cell(at.before), _basis(at)]
        for curve in curves
        for at in curve.crossings
    ]
    if not cells:
        return []
    header = ["method", "overtakes", "near n", "worse at n", "better at n", "shown by"]
    return [TextTable(f"{curves[0].unit}: where the order changes", header, cells)]


def _basis(crossing: Crossing) -> str:
    return "95% intervals" if crossing.guarded else "Monte Carlo SE"
