"""Estimators that allow for the worst distribution, by theory or by calibration."""

import numpy as np

from ...methods.method import growth_of
from ...registry import UNITS
from ...specs import Configured
from ...tasks.arrays import Array
from ...tasks.space import Integer, grid
from ...tasks.unit import Unit
from ..measure import Columns
from ..risk import true_risk
from .definition import Calibration, Request, Usage, built_in
from .resampling import FOLDS, LEVEL, cross_validate
from .trial import Trials, truth

_NOISE_REPLICATES = 1000
_CALIBRATION_REPLICATES = 200


def _worst_families(usage: Usage) -> list[Configured[Unit]]:
    """The paper's worst-case families at the unit's size. The first ends in pure noise."""
    if usage.cells:
        names = "cells", "histogram-worst"
        return [UNITS.pick(name).changed(n=usage.n, k=usage.cells) for name in names]
    return [UNITS.pick(name).changed(n=usage.n, dim=usage.dim) for name in ("model-b", "model-a")]


def _on_noise(usage: Usage) -> list[Request]:
    unit = _worst_families(usage)[0]
    pure_noise = grid(unit.value.space)[-1]
    return [Request(unit, true_risk, "risk", pure_noise, _NOISE_REPLICATES)]


def _noise_error(measured: list[Columns]) -> Columns:
    return {"noise_error": measured[0]["empirical_risk"].mean()}


@built_in(
    "nedelko",
    calibration=Calibration(_on_noise, _noise_error),
    uses_fit=True,
    zero_one=True,
    two_classes=True,
)
def nedelko(columns: Columns) -> Array:
    """The worst-case risk for this training error, through the method's effective M*."""
    from ...theory import effective_m, worst_case_risk

    error = columns["empirical_risk"]
    noise = columns["noise_error"]
    risk = worst_case_risk(error, effective_m(noise))
    if noise == 0:  # The method fits anything, so its training error says nothing.
        return np.full_like(risk, np.nan)
    # A sample fitted no better than noise may well be noise.
    return np.where(error >= noise, 0.5, risk)


def capacity(trials: Trials, vc_dim: int = 0) -> dict[str, float]:
    if vc_dim:
        return growth_of(vc_dim, trials.samples) | {"n": trials.n}
    return trials.learner.capacity(trials.samples) | {"n": trials.n}


@built_in(
    "vapnik-chervonenkis",
    capacity,
    {"vc_dim": Integer(0, 10**9)},
    interval=True,
    uses_fit=True,
    zero_one=True,
    two_classes=True,
)
def vapnik_chervonenkis(columns: Columns) -> tuple[Array, Array]:
    """An upper bound from the training error; `vc_dim` gives the capacity of other methods."""
    from ...theory import vc_upper, vc_upper_growth

    error = columns["empirical_risk"]
    n = int(columns["n"][0])
    upper = np.full(len(error), np.nan)
    if "log_rules" in columns:
        upper = vc_upper(error, n=n, log_rules=columns["log_rules"], level=LEVEL)
    elif "log_growth" in columns:
        upper = vc_upper_growth(error, n=n, log_growth=columns["log_growth"], level=LEVEL)
    return np.zeros(len(error)), upper


def _angle(share: Array) -> Array:
    """The scale on which the spread of a proportion does not depend on its size."""
    return np.asarray(np.arcsin(np.sqrt(np.clip(share, 0, 1))))


def _on_worst_families(usage: Usage) -> list[Request]:
    """The true risk and then cross-validation, at every second point of each family's grid."""
    requests = []
    for unit in _worst_families(usage):
        for point in grid(unit.value.space)[::2]:
            for measure, name in ((truth, "risk"), (usage.measure, "estimator k-fold")):
                requests.append(Request(unit, measure, name, point, _CALIBRATION_REPLICATES))
    return requests


def _largest_deviations(measured: list[Columns]) -> Columns:
    """How far the risk has lain from cross-validation, on whichever distribution was worst."""
    errors = [
        _angle(true["risk"]) - _angle(estimated["k_fold"])
        for true, estimated in zip(measured[::2], measured[1::2], strict=True)
    ]
    low, high = np.quantile(errors, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=1)
    return {"below": low.min(), "above": high.max()}


@built_in(
    "empirical",
    cross_validate,
    FOLDS,
    calibration=Calibration(_on_worst_families, _largest_deviations),
    interval=True,
    zero_one=True,
    two_classes=True,
)
def empirical(columns: Columns) -> tuple[Array, Array]:
    """An interval about cross-validation, calibrated on the worst-case families."""
    lower, upper = (
        np.sin(np.clip(_angle(columns["k_fold"]) + columns[side], 0, np.pi / 2)) ** 2
        for side in ("below", "above")
    )
    return lower, upper
