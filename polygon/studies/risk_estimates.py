"""How far each estimate of risk can be trusted: its error at the distribution where it is worst."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from math import inf, sqrt
from typing import Any

import numpy as np

from ..engine.run import Run
from ..engine.schedule import Job
from ..engine.series import Need, Series
from ..errors import InputError
from ..estimation.estimator import RISK_ESTIMATORS, Known, RiskEstimator, Setting
from ..measures.risk_estimators.trial import OneAtATime, truth
from ..methods.method import Method
from ..output.studies import Estimators
from ..results_store.store import Row
from ..search.bounds import Values
from ..search.refine import key, point_of
from ..search.supremum import Goal, Steps, open_tail, supremum
from ..search.tails import Tail
from ..specs import Configured, Specs, as_list
from ..tasks.arrays import Array
from ..tasks.space import grid
from ..tasks.unit import Unit
from .scores import outcome
from .selection import pairs

COVERAGE_SCALE = 4  # So the default precision finds a coverage to within 0.02.


def estimators(
    units: Specs = None,
    methods: Specs = None,
    estimators: Specs = None,
    *,
    sizes: Iterable[int] = (),
    **options: Any,
) -> Estimators:
    """Hold estimators of risk, all that apply by default, against each replicate's true risk.

    The options are those of `run`.
    """
    if not (as_list(units) and as_list(methods)):
        raise InputError("name a unit and a method, as in --unit model-b --method tree")
    run, named, jobs = Run("estimators", **options), as_list(estimators), []
    chosen = [RISK_ESTIMATORS.pick(spec) for spec in dict.fromkeys(named or RISK_ESTIMATORS.all())]
    for unit, method in pairs(units, methods, sizes):
        for estimator in chosen:
            if unit.value.loss == "0-1" or not estimator.value.zero_one:
                jobs.append(_job(run, unit, method, estimator))
            elif named:
                raise InputError(f"{estimator.label} is for the 0-1 loss, not {unit.value.loss}")
    return Estimators(run.execute(jobs), run.notes)


def _job(run: Run, unit: Configured[Unit], method: Configured[Method], pick: Configured[RiskEstimator]) -> Job:
    estimator, scale, goal = pick.value, unit.value.loss_scale, run.goal(unit)
    series = [run.series(unit, method, truth)]
    measure = estimator.measure
    users_version = None
    if isinstance(measure, OneAtATime):
        code = measure.function, dict(measure.changes), measure.interval, measure.version
        users_version = run.plan.versions.of_function("estimator", pick.label, code)
    if measure:
        name = f"estimator {pick.label}"
        series.append(run.series(unit, method, measure, name, version=users_version))

    def half_width(level: float) -> float:
        """A square's half-width is about twice the root times the root's half-width."""
        root = max(sqrt(max(level, 0)), goal.precision * scale)
        return COVERAGE_SCALE if estimator.interval else 1.8 * root * scale

    version = users_version or f"r{estimator.revision}"
    kind = {"interval": estimator.interval}
    row = run.row(
        unit, method, "estimator", subject=pick.label, subject_version=version, details=kind
    )
    errors = _Errors(estimator, series, scale, bounded=unit.value.kind == "classification")
    return Job(row, _study(errors, run, unit.value, method, replace(goal, scale=half_width)))


@dataclass
class _Errors:
    """The source of an estimate's squared error, or of whether an interval missed."""

    estimator: RiskEstimator
    series: list[Series]
    scale: float
    bounded: bool
    calibration: Known = field(default_factory=dict)
    measured: dict[str, Known] = field(default_factory=dict)

    def __call__(self, counts: Mapping[str, int]) -> Steps[dict[str, Values]]:
        parts = yield [Need(series, *item) for series in self.series for item in counts.items()]
        for index, point in enumerate(counts):
            # With no measure of its own, both of these are the truth's.
            known = parts[index - len(counts)] | parts[index] | self.calibration
            self.measured[point] = known | self._read(known)
        return {point: self._values(self.measured[point]) for point in counts}

    def _read(self, known: Known) -> Known:
        given, risk = self.estimator.read(known), known["risk"]
        if not self.estimator.interval:
            error = given - risk
            return {"error": error, "miss": error**2 - known["risk_variance"]}
        lower, upper = given
        missed = (risk < lower - 1e-12) | (risk > upper + 1e-12)
        return {"width": upper - lower, "miss": np.where(np.isnan(upper), np.nan, missed)}

    def _values(self, known: Known) -> Values:
        miss, share = known["miss"], _informative(known["miss"])
        if share < 0.5:
            miss = np.zeros(len(miss))
        elif share < 1:  # The mean of the informative replicates, with the variance that it has.
            miss = np.nanmean(miss) + np.nan_to_num(miss - np.nanmean(miss)) / share
        if self.estimator.interval:
            return Values(miss, 0.0, 1.0)
        # An estimate not yet seen may be off by a quarter of the scale.
        reach = (self.scale / 4) ** 2
        ceiling = max(reach, miss.max()) if self.bounded else inf
        return Values(miss, 0.0, ceiling, reach, (Tail(miss, self.scale**2),))

    def describe(self, point: str, first: int = 0) -> Row:
        known = {
            name: np.atleast_1d(column)[first:] for name, column in self.measured[point].items()
        }
        share, count = _informative(known["miss"]), len(known["miss"])
        fits = known["fits"].mean() if "fits" in known else 0
        row = {
            "informative": share,
            "fits": float(fits + self.estimator.uses_fit),
            "replicates": count,
        }
        if share < 0.5:
            return row
        miss = max(float(np.nanmean(known["miss"])), 0)
        if self.estimator.interval:
            return row | {"coverage": 1 - miss, "width": float(np.nanmean(known["width"]))}
        bias = float(np.nanmean(known["error"]))
        se = float(np.nanstd(known["error"])) / sqrt(max(share * count - 1, 1))
        spread = sqrt(max(miss - bias**2, 0))
        return row | {"bias": bias, "bias_se": se, "spread": spread, "rmse": sqrt(miss)}


def _informative(miss: Array) -> float:
    return float(1 - np.isnan(miss).mean())


def _study(errors: _Errors, run: Run, unit: Unit, method: Configured[Method], goal: Goal) -> Steps[Row]:
    estimator, details = errors.estimator, {"interval": errors.estimator.interval}
    (first,) = yield [Need(errors.series[0], key(grid(unit.space)[0]), 1)]
    dim, cells, classes = (int(first[name][0]) for name in ("dim", "cells", "classes"))
    if estimator.two_classes and classes != 2:
        return {"status": "ok", "details": details | {"informative": 0.0}}
    if estimator.calibrate:
        setting = Setting(run, unit, method, estimator.measure, dim, cells)
        errors.calibration = yield from estimator.calibrate(setting)
    found = yield from supremum(errors, unit.space, goal)
    profile = [{"params": point_of(point), **errors.describe(point)} for point in found.seen]
    worst, row = errors.describe(found.worst, found.fresh), outcome(found) | {"profile": profile}
    if not found.precise and (tail := open_tail(found.seen)):
        worst["tail"] = tail
    if worst["informative"] < 0.5:
        blank = dict.fromkeys(("score", "lower", "upper", "worst"))
        return row | blank | {"details": details | worst}
    if not estimator.interval:
        row |= {name: sqrt(max(getattr(found, name), 0)) for name in ("score", "lower", "upper")}
        biased = max(
            (p for p in profile if "bias" in p),
            key=lambda p: abs(p["bias"]) - 2 * p["bias_se"],
            default=worst,
        )
        worst |= {"worst_bias": biased["bias"], "worst_bias_at": biased.get("params")}
    return row | {"details": details | worst}
