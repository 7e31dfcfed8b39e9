"""How far an estimate of risk lies from the true risk, in the form that a search takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf, sqrt

import numpy as np

from ..engine.job import needs_for
from ..engine.series import Series
from ..measures.measure import Columns
from ..measures.risk_estimators.definition import RiskEstimator
from ..records import Json
from ..search.bounds import Values
from ..search.source import Steps
from ..search.tails import Tail
from ..tasks.arrays import Array

LEAST_INFORMATIVE = 0.5  # The share of samples with an estimate, below which none is judged.
_ROUNDING = 1e-12


@dataclass
class EstimateErrors:
    """A source of each replicate's `miss`: a squared error, or whether an interval missed.

    `series` are that of the true risk and, if the estimator has a measure, its own.
    """

    estimator: RiskEstimator
    series: list[Series]
    scale: float
    bounded: bool  # Whether the loss is.
    constants: Columns = field(default_factory=dict)  # From the estimator's calibration.
    measured: dict[str, Columns] = field(default_factory=dict)

    def __call__(self, wanted: Mapping[str, range]) -> Steps[dict[str, Values]]:
        needs = [need for one in self.series for need in needs_for(one, wanted)]
        received = yield needs
        truths = received[: len(wanted)]
        estimates = received[-len(wanted) :]
        for point, truth, estimate in zip(wanted, truths, estimates, strict=True):
            columns = estimate | truth | self.constants
            self.measured[point] = columns | self._misses(columns)
        return {point: self._values(self.measured[point]["miss"]) for point in wanted}

    def describe(self, point: str, first: int = 0) -> Json:
        """The figures at a point, from the replicates numbered `first` and up."""
        columns = {name: np.atleast_1d(v)[first:] for name, v in self.measured[point].items()}
        share = _informative_share(columns["miss"])
        count = len(columns["miss"])
        fits = float(columns["fits"].mean()) if "fits" in columns else 0.0
        if self.estimator.uses_fit:
            fits += 1
        figures = {"informative": share, "fits": fits, "replicates": count}
        if share < LEAST_INFORMATIVE:
            return figures

        miss = max(float(np.nanmean(columns["miss"])), 0)
        if self.estimator.interval:
            return figures | {"coverage": 1 - miss, "width": float(np.nanmean(columns["width"]))}
        bias = float(np.nanmean(columns["error"]))
        return figures | {
            "bias": bias,
            "bias_se": float(np.nanstd(columns["error"])) / sqrt(max(share * count - 1, 1)),
            "spread": sqrt(max(miss - bias**2, 0)),
            "rmse": sqrt(miss),
        }

    def _misses(self, columns: Columns) -> Columns:
        risk = columns["risk"]
        if not self.estimator.interval:
            error = self.estimator.read(columns) - risk
            return {"error": error, "miss": error**2 - columns["risk_variance"]}
        lower, upper = self.estimator.read(columns)
        missed = (risk < lower - _ROUNDING) | (risk > upper + _ROUNDING)
        return {"width": upper - lower, "miss": np.where(np.isnan(upper), np.nan, missed)}

    def _values(self, miss: Array) -> Values:
        share = _informative_share(miss)
        if share < LEAST_INFORMATIVE:
            miss = np.zeros(len(miss))
        elif share < 1:  # The mean of the informative replicates, with the variance that it has.
            mean = np.nanmean(miss)
            miss = mean + np.nan_to_num(miss - mean) / share
        if self.estimator.interval:
            return Values(miss, 0.0, 1.0)
        # An estimate not yet seen may be off by a quarter of the scale.
        reach = (self.scale / 4) ** 2
        ceiling = max(reach, miss.max()) if self.bounded else inf
        return Values(miss, 0.0, ceiling, reach, (Tail(miss, self.scale**2),))


def _informative_share(miss: Array) -> float:
    return float(1 - np.isnan(miss).mean())
