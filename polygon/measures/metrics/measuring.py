"""The measure of a score with metrics: each replicate is fitted once, for its risk and for them."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ...methods.fitted import Undefined, fitted_of
from ...methods.method import Method
from ...methods.usage import one_line
from ...results_store.schema import NOTE
from ...tasks.arrays import Array
from ...tasks.samples import Draw
from ...workers.heartbeat import heartbeat
from ...workers.shortages import may_be_of_machine
from ..measure import Measurements
from ..risk import fit_and_assess
from .definition import Metric
from .evaluation import Evaluation


@dataclass(frozen=True)
class RiskAndMetrics:
    """A metric that is `given_up`, as it has hung or crashed, is undefined for the given reason."""

    metrics: tuple[Metric, ...]
    given_up: Mapping[str, str] = field(default_factory=dict)

    def __call__(self, draw: Draw, method: Method) -> Measurements:
        stream = draw.stream
        replicates = [
            self._measure_one(replace(draw, stream=replace(stream, first=first, count=1)), method)
            for first in range(stream.first, stream.first + stream.count)
        ]
        names = dict.fromkeys(name for replicate in replicates for name in replicate)
        return {name: _column(name, replicates) for name in names}

    def _measure_one(self, draw: Draw, method: Method) -> dict[str, float | str]:
        rule, risks = fit_and_assess(draw, method)
        values = {name: np.ravel(value)[0] for name, value in risks.items()}
        evaluation = Evaluation(draw, fitted_of(rule, method, draw.samples))
        with warnings.catch_warnings(action="ignore"):
            for metric in self.metrics:
                found = self.given_up.get(metric.name) or _value_or_reason(metric, evaluation)
                if isinstance(found, str):
                    values[NOTE + metric.columns[0]] = found
                    for column in metric.columns:
                        values.setdefault(column, np.nan)
                else:
                    values.update(zip(metric.columns, found, strict=True))
        heartbeat.beat((draw.stream.first, None), timed=False)
        return values


def _value_or_reason(metric: Metric, evaluation: Evaluation) -> list[float] | str:
    assert metric.measure
    heartbeat.beat((evaluation.draw.stream.first, None, metric.name), timed=True)
    try:
        values: Array = np.ravel(metric.measure(evaluation))
    except Undefined as reason:
        return str(reason)
    except (Exception, SystemExit) as error:
        if may_be_of_machine(error):  # Another may give a value, so it must not be stored as NaN.
            raise
        return f"it raised {one_line(error)}"
    return "it came out as NaN" if np.isnan(values).any() else list(values)


def _column(name: str, replicates: list[dict[str, float | str]]) -> Array:
    kind = object if name.startswith(NOTE) else float
    return np.array([replicate.get(name) for replicate in replicates], kind)
