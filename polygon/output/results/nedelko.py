"""The reproduction of Nedel'ko's figure, as it is shown."""

from statistics import median
from typing import TYPE_CHECKING

from ...records import BiasPoint, Failure, Json
from ...results_store.grouping import group_by
from ..numbers import cell
from ..text_table import TextTable
from .base import BaseResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TRAINING_ERRORS = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3)


class Nedelko(BaseResults[BiasPoint]):
    """The bias of the training error in the paper's two panels, and checks of its claims."""

    COLUMNS = (
        "part", "curve", "m", "params", "empirical_risk", "risk", "bias", "se",
        "search_bias", "within_1_over_k", "vc_bias", "vc_factor",
    )  # fmt: skip

    def full_rows(self) -> list[Json]:
        return [point.to_dict() for point in self.records]

    def failure_records(self) -> list[Failure]:
        return [point.failure for point in self.records if point.failure]

    def text_tables(self) -> list[TextTable]:
        points = [point for point in self.records if point.bias is not None]
        parts = group_by(points, lambda point: point.part)
        return [
            _bias_table("Figure 1, left: the histogram's largest bias at k = 50", parts["panel 1"]),
            _bias_table("Figure 1, right: the bias at N = 100", parts["panel 2"]),
            _claims_table(parts["claims"]),
        ]

    def figure(self) -> "Figure":
        from ..figures import figure_one

        return figure_one(self.records)


def _bias_table(title: str, points: list[BiasPoint]) -> TextTable:
    """Each curve at round training errors."""
    header = ["training error", *(f"{error:.2f}" for error in _TRAINING_ERRORS)]
    simulated = any(point.se is not None for point in points)
    if simulated:
        header.append("largest se")
    cells = []
    for name, curve in group_by(points, lambda point: point.curve).items():
        line = [name, *_interpolated_biases(curve)]
        if simulated:
            se = max(point.se or 0 for point in curve)
            line.append(f"{se:.4f}" if se else "")
        cells.append(line)
    return TextTable(f"{title}, interpolated at each training error", header, sorted(cells))


def _interpolated_biases(curve: list[BiasPoint]) -> list[str]:
    import numpy as np

    rising = sorted(curve, key=lambda point: point.empirical_risk or 0)
    errors = np.array([point.empirical_risk for point in rising], dtype=float)
    biases = np.array([point.bias for point in rising], dtype=float)
    interpolated = np.interp(_TRAINING_ERRORS, errors, biases, left=np.nan, right=np.nan)
    return ["" if np.isnan(bias) else f"{bias:.3f}" for bias in interpolated]


def _claims_table(points: list[BiasPoint]) -> TextTable:
    factors = _vc_factors(points)
    within = "within" if all(point.within_1_over_k for point in points) else "NOT within"
    title = (
        f"The extremal family is {within} 1/k of the largest bias. The Vapnik-Chervonenkis bound "
        f"is {min(factors):.1f} to {max(factors):.1f} times the bias (median {median(factors):.1f})"
    )
    header = ["curve", "most short of the search", "within 1/k", "bound / bias"]
    curves = group_by(points, lambda point: point.curve)
    return TextTable(title, header, [_claims_line(curve) for curve in curves.values()])


def _claims_line(curve: list[BiasPoint]) -> list[str]:
    factors = _vc_factors(curve)
    shortfall = max((point.search_bias or 0) - (point.bias or 0) for point in curve)
    return [
        curve[0].curve,
        f"{shortfall:z.4f}",
        cell(all(point.within_1_over_k for point in curve)),
        f"{min(factors):.1f} to {max(factors):.1f}",
    ]


def _vc_factors(points: list[BiasPoint]) -> list[float]:
    return [point.vc_factor for point in points if point.vc_factor is not None]
