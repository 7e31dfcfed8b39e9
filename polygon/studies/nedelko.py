"""Nedel'ko's Figure 1, and the paper's two claims about the histogram's bias."""

from collections.abc import Iterator
from math import sqrt
from typing import Any

import numpy as np

from .. import theory
from ..engine.job import Job, Need
from ..engine.options import Options
from ..engine.question import Question
from ..engine.run import Run
from ..engine.series import Series
from ..records import BiasPoint, Findings, Json, Outcome, Score
from ..search.source import Steps, point_key
from ..specs import Specs
from ..tasks.space import Point, grid
from .selection import pairs

CELLS = 50  # The paper's k.
RATIOS = (1, 2, 4, 8)  # M = N / k.
_SIMULATED = ("model-b", "model-a:leg=1", "model-a:leg=2")
_REPLICATES = 2000
_CURVE_POINTS = 41
_CLAIM_POINTS = 7


def reproduce_nedelko(methods: Specs, options: Options) -> Findings[BiasPoint]:
    """The second panel simulates `methods`, by default a tree of 8 leaves, on models A and B."""
    run = Run("reproduce nedelko", options)
    count = options.replicates or _REPLICATES
    jobs = []
    for unit, method in pairs(_SIMULATED, methods or "tree"):
        steps = _simulate(run.plan.add(unit, method), grid(unit.value.space), count)
        jobs.append(Job(Question("nedelko", unit, method), steps))
    scores = run.execute(jobs)

    points: list[BiasPoint] = []
    for m in RATIOS:
        points += _largest_bias("panel 1", m)
    points += _largest_bias("panel 2", 4)
    for score in scores:
        points += _simulated(score)
    for m in RATIOS:
        points += _claims(m)
    return Findings(points, run.notes)


def _simulate(series: Series, points: list[Point], count: int) -> Steps[Outcome]:
    measured = yield [Need(series, point_key(point), count) for point in points]
    profile = []
    for point, columns in zip(points, measured, strict=True):
        means = _risks(columns["risk"].mean(), columns["empirical_risk"].mean())
        biases = columns["risk"] - columns["empirical_risk"]
        profile.append(means | {"params": point, "se": float(biases.std(ddof=1)) / sqrt(count)})
    return Outcome(status="ok", replicates=count * len(points), study_profile=profile)


def _risks(risk: Any, empirical_risk: Any) -> Json:
    """The fields of a point that follow from F and the mean training error."""
    return {
        "risk": float(risk),
        "empirical_risk": float(empirical_risk),
        "bias": float(risk - empirical_risk),
    }


def _simulated(score: Score) -> Iterator[BiasPoint]:
    """A method's curve on one model, and after model B the closed form at its effective M."""
    curve = f"{score.method} on {score.unit}"
    if score.failure:
        yield BiasPoint(part="panel 2", curve=curve, failure=score.failure)
        return
    for point in score.study_profile:
        yield BiasPoint(part="panel 2", curve=curve, **point)
    if score.unit == "model-b":
        pure_noise = score.study_profile[-1]
        m = float(theory.effective_m(pure_noise["empirical_risk"]))
        curve = f"closed form at M* = {m:.2f} of {score.method}"
        for risk in np.linspace(0, 0.5, _CURVE_POINTS):
            risks = _risks(risk, theory.closed_form(risk, m))
            yield BiasPoint(part="panel 2", curve=curve, m=m, **risks)


def _largest_bias(part: str, m: int) -> Iterator[BiasPoint]:
    for position in np.linspace(0, 2, _CURVE_POINTS):
        member = theory.extremal(position, n=m * CELLS, k=CELLS)
        risks = _risks(member.risk, member.empirical_risk)
        yield BiasPoint(part=part, curve=f"M = {m}", m=m, **risks)


def _claims(m: int) -> Iterator[BiasPoint]:
    """The family against a search over all distributions, and against the classical bound."""
    n = m * CELLS
    largest_error = theory.extremal(2, n=n, k=CELLS).empirical_risk
    for error in np.linspace(0, largest_error, _CLAIM_POINTS):
        bias = theory.largest_bias(error, n=n, k=CELLS)
        searched = theory.search_bias(error, n=n, k=CELLS).upper
        bound = float(theory.vc_bias(error, m))
        yield BiasPoint(
            part="claims",
            curve=f"M = {m}",
            m=m,
            **_risks(error + bias, error),
            search_bias=searched,
            within_1_over_k=bool(searched - bias <= 1 / CELLS),
            vc_bias=bound,
            vc_factor=bound / bias,
        )
