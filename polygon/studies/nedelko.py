"""Nedel'ko's Figure 1, and the paper's two claims about the histogram's bias."""

from collections.abc import Iterator
from math import sqrt
from typing import Any

import numpy as np

from .. import theory
from ..engine.run import Run
from ..engine.schedule import Job
from ..engine.series import Need, Series
from ..output.papers import Nedelko
from ..results_store.store import Row
from ..search.refine import key
from ..search.supremum import Steps
from ..specs import Specs
from ..tasks.space import Point, grid
from .selection import pairs

CELLS, RATIOS = 50, (1, 2, 4, 8)  # k, and M = N / k.
_REPLICATES, _CURVE, _CHECKED = 2000, 41, 7


def nedelko(methods: Specs = None, **options: Any) -> Nedelko:
    """The second panel simulates `methods`, by default a tree of 8 leaves, on models A and B."""
    run = Run("reproduce nedelko", **options)
    count = run.options.replicates or _REPLICATES
    records = run.execute(
        [
            Job(
                run.row(unit, method, "nedelko"),
                _simulate(run.series(unit, method), grid(unit.value.space), count),
            )
            for unit, method in pairs(
                ["model-b", "model-a:leg=1", "model-a:leg=2"], methods or "tree"
            )
        ]
    )
    rows = [row for m in RATIOS for row in _largest_bias(1, m)] + [*_largest_bias(2, 4)]
    for record in records:
        curve = {"part": "panel 2", "curve": f"{record['method']} on {record['unit']}"}
        points = record["profile"] or [{name: record[name] for name in ("status", "failure")}]
        rows += [curve | point for point in points]
        if record["unit"] == "model-b" and record["profile"]:  # Its last point is pure noise.
            rows += _effective(record["method"], points[-1]["empirical_risk"])
    return Nedelko(rows + [row for m in RATIOS for row in _claims(m)], run.notes)


def _simulate(series: Series, points: list[Point], count: int) -> Steps[Row]:
    known = yield [Need(series, key(point), count) for point in points]
    profile = [
        _point(own["risk"].mean(), own["empirical_risk"].mean())
        | {
            "params": point,
            "se": float((own["risk"] - own["empirical_risk"]).std(ddof=1)) / sqrt(count),
        }
        for point, own in zip(points, known, strict=True)
    ]
    return {"status": "ok", "replicates": count * len(points), "profile": profile}


def _point(risk: float, empirical_risk: float) -> Row:
    values = {"risk": risk, "empirical_risk": empirical_risk, "bias": risk - empirical_risk}
    return {name: float(value) for name, value in values.items()}


def _largest_bias(panel: int, m: int) -> Iterator[Row]:
    for position in np.linspace(0, 2, _CURVE):
        member = theory.extremal(position, n=m * CELLS, k=CELLS)
        curve = {"part": f"panel {panel}", "curve": f"M = {m}", "m": m}
        yield curve | _point(member.risk, member.empirical_risk)


def _effective(method: str, noise_error: float) -> Iterator[Row]:
    m = float(theory.effective_m(noise_error))
    curve = {"part": "panel 2", "curve": f"closed form at M* = {m:.2f} of {method}", "m": m}
    for risk in np.linspace(0, 0.5, _CURVE):
        yield curve | _point(risk, float(theory.closed_form(risk, m)))


def _claims(m: int) -> Iterator[Row]:
    """The family against a search over all distributions, and against the classical bound."""
    n = m * CELLS
    top = theory.extremal(2, n=n, k=CELLS).empirical_risk
    for error in np.linspace(0, top, _CHECKED):
        bias = theory.largest_bias(error, n=n, k=CELLS)
        ceiling, bound = (
            theory.search_bias(error, n=n, k=CELLS).upper,
            float(theory.vc_bias(error, m)),
        )
        yield {
            "part": "claims",
            "curve": f"M = {m}",
            "m": m,
            **_point(error + bias, error),
            "search_bias": ceiling,
            "within_1_over_k": bool(ceiling - bias <= 1 / CELLS),
            "vc_bias": bound,
            "vc_factor": bound / bias,
        }
