"""How far each estimate of risk can be trusted: its error at the distribution where it is worst."""

from collections.abc import Iterable
from dataclasses import replace
from math import sqrt

from ..engine.job import Job, Need
from ..engine.options import Options
from ..engine.plan import Plan
from ..engine.question import Question
from ..engine.run import Run
from ..errors import InputError
from ..measures.measure import Columns
from ..measures.risk_estimators.definition import Calibration, RiskEstimator, Usage
from ..measures.risk_estimators.trial import OneAtATime, truth
from ..methods.method import Method
from ..records import Findings, Json, Outcome, Score
from ..registry import RISK_ESTIMATORS
from ..search.source import Goal, Steps, point_key, point_of
from ..search.supremum import supremum
from ..specs import Configured, Specs, as_list
from ..tasks.space import grid
from ..tasks.unit import Unit
from .estimate_errors import LEAST_INFORMATIVE, EstimateErrors
from .scores import search_outcome
from .selection import pairs

COVERAGE_SCALE = 4  # So the default precision finds a coverage to within 0.02.


def judge_estimators(
    units: Specs, methods: Specs, estimators: Specs, sizes: Iterable[int], options: Options
) -> Findings[Score]:
    """Hold estimators of risk, all that apply by default, against each replicate's true risk."""
    if not (as_list(units) and as_list(methods)):
        raise InputError("name a unit and a method, as in --unit model-b --method tree")
    run = Run("estimators", options)
    named = as_list(estimators)
    chosen = [RISK_ESTIMATORS.pick(spec) for spec in dict.fromkeys(named or RISK_ESTIMATORS.all())]
    jobs = []
    for unit, method in pairs(units, methods, sizes):
        for estimator in chosen:
            if unit.value.loss == "0-1" or not estimator.value.zero_one:
                jobs.append(_job(run, unit, method, estimator))
            elif named:
                raise InputError(f"{estimator.label} is for the 0-1 loss, not {unit.value.loss}")
    return Findings(run.execute(jobs), run.notes)


def _job(
    run: Run, unit: Configured[Unit], method: Configured[Method], chosen: Configured[RiskEstimator]
) -> Job:
    estimator = chosen.value
    measure = estimator.measure
    goal = _goal(run.goal(unit), estimator, unit.value.loss_scale)
    series = [run.plan.add(unit, method, truth)]
    users_version = None
    if isinstance(measure, OneAtATime):
        code = measure.function, dict(measure.changes), measure.interval, measure.version
        users_version = run.plan.versions.of_function("estimator", chosen.label, code)
    if measure:
        name = f"estimator {chosen.label}"
        series.append(run.plan.add(unit, method, measure, name, version=users_version))

    question = Question(
        "estimator",
        unit,
        method,
        subject=chosen.label,
        subject_version=users_version or f"r{estimator.revision}",
        details={"interval": estimator.interval},
    )
    bounded = unit.value.kind == "classification"
    errors = EstimateErrors(estimator, series, unit.value.loss_scale, bounded)
    return Job(question, _worst_error(errors, run.plan, unit.value, method, goal))


def _goal(goal: Goal, estimator: RiskEstimator, scale: float) -> Goal:
    """The goal for a rate of misses, or for a squared error whose root has the precision."""

    def scale_at(level: float) -> float:
        if estimator.interval:
            return COVERAGE_SCALE
        # A square's half-width is nearly twice the root times the root's half-width.
        root = max(sqrt(max(level, 0)), goal.precision * scale)
        return 1.8 * root * scale

    return replace(goal, scale=scale_at)


def _worst_error(
    errors: EstimateErrors, plan: Plan, unit: Unit, method: Configured[Method], goal: Goal
) -> Steps[Outcome]:
    estimator = errors.estimator
    (first,) = yield [Need(errors.series[0], point_key(grid(unit.space)[0]), 1)]
    if estimator.two_classes and first["classes"][0] != 2:
        return Outcome(status="ok", details={"informative": 0.0})
    if estimator.calibration:
        usage = Usage(unit.n, int(first["dim"][0]), int(first["cells"][0]), estimator.measure)
        errors.constants = yield from _calibrate(estimator.calibration, usage, plan, method)

    found = yield from supremum(errors, unit.space, goal)
    profile = [{"params": point_of(point), **errors.describe(point)} for point in found.seen]
    at_worst = errors.describe(found.worst, found.fresh)
    outcome = search_outcome(found)
    outcome = replace(outcome, study_profile=profile, details=at_worst | outcome.details)
    if at_worst["informative"] < LEAST_INFORMATIVE:
        return replace(outcome, score=None, lower=None, upper=None, worst=None)
    if estimator.interval:
        return outcome
    return replace(
        outcome,
        score=sqrt(max(found.score, 0)),
        lower=sqrt(max(found.lower, 0)),
        upper=sqrt(max(found.upper, 0)),
        details=outcome.details | _worst_bias(profile, at_worst | {"params": outcome.worst}),
    )


def _calibrate(
    calibration: Calibration, usage: Usage, plan: Plan, method: Configured[Method]
) -> Steps[Columns]:
    needs = []
    for request in calibration.requests(usage):
        series = plan.add(request.unit, method, request.measure, request.name, independent=True)
        needs.append(Need(series, point_key(request.point), request.replicates))
    measured = yield needs
    return calibration.constants(measured)


def _worst_bias(profile: list[Json], at_worst: Json) -> Json:
    """The bias that is most clearly large, by two standard errors, and where it is.

    The one at the worst point is shown beside it, and takes its place if it is larger.
    """
    candidates = [point for point in profile if "bias" in point]
    clearest = max(candidates, key=lambda p: abs(p["bias"]) - 2 * p["bias_se"], default=at_worst)
    biased = max(at_worst, clearest, key=lambda point: abs(point["bias"]))
    return {"worst_bias": biased["bias"], "worst_bias_at": biased["params"]}
