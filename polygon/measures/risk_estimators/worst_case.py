"""Estimators that allow for the worst distribution, by theory or by calibration."""

import numpy as np

from ..registry import UNITS
from ..engine.series import Need
from ..methods.method import growth_of
from ..search.refine import key
from ..search.supremum import Steps
from ..specs import Configured
from ..tasks.arrays import Array
from ..tasks.space import Integer, grid
from ..tasks.unit import Unit
from .estimator import Known, Setting, built_in
from .resampling import FOLDS, LEVEL, cross_validate
from .trial import Trials, truth

_NOISE_REPLICATES, _CALIBRATION_REPLICATES = 1000, 200


def _families(setting: Setting) -> list[Configured[Unit]]:
    """The paper's worst-case families at the unit's size. The first ends in pure noise."""
    if setting.cells:
        names, size = ("cells", "histogram-worst"), {"k": setting.cells}
    else:
        names, size = ("model-b", "model-a"), {"dim": setting.dim}
    return [UNITS.pick(name).changed(n=setting.unit.n, **size) for name in names]


def _on_noise(setting: Setting) -> Steps[Known]:
    unit = _families(setting)[0]
    series = setting.run.series(unit, setting.method, apart=True)
    (known,) = yield [Need(series, key(grid(unit.value.space)[-1]), _NOISE_REPLICATES)]
    return {"noise_error": known["empirical_risk"].mean()}


@built_in("nedelko", calibrate=_on_noise, uses_fit=True, zero_one=True, two_classes=True)
def nedelko(known: Known) -> Array:
    """The worst-case risk for this training error, through the method's effective M*."""
    from ..theory import effective_m, worst_case_risk

    error, noise = known["empirical_risk"], known["noise_error"]
    risk = worst_case_risk(error, effective_m(noise))
    # A sample fitted no better than noise may well be noise.
    return np.where((error >= noise) & (error > 0), 0.5, risk) if noise > 0 else risk * np.nan


def capacity(trials: Trials, vc_dim: int = 0) -> dict[str, float]:
    if vc_dim:
        return growth_of(vc_dim, trials.samples) | {"n": trials.n}
    learner = trials.method.learner
    known = getattr(learner, "capacity", None)
    return (known(trials.samples, **learner.settings()) if known else {}) | {"n": trials.n}


@built_in(
    "vapnik-chervonenkis",
    capacity,
    {"vc_dim": Integer(0, 10**9)},
    interval=True,
    uses_fit=True,
    zero_one=True,
    two_classes=True,
)
def vapnik_chervonenkis(known: Known) -> tuple[Array, Array]:
    """An upper bound from the training error; `vc_dim` gives the capacity of other methods."""
    from ..theory import vc_upper, vc_upper_growth

    error, n = known["empirical_risk"], int(known["n"][0])
    upper = np.full(len(error), np.nan)
    if "log_rules" in known:
        upper = vc_upper(error, n=n, log_rules=known["log_rules"], level=LEVEL)
    elif "log_growth" in known:
        upper = vc_upper_growth(error, n=n, log_growth=known["log_growth"], level=LEVEL)
    return np.zeros(len(error)), upper


def _angle(share: Array) -> Array:
    """The scale on which the spread of a proportion does not depend on its size."""
    return np.asarray(np.arcsin(np.sqrt(np.clip(share, 0, 1))))


def _on_worst_families(setting: Setting) -> Steps[Known]:
    """How far the risk has lain from cross-validation, on whichever distribution was worst."""
    needs, run = [], setting.run
    for unit in _families(setting):
        risks = run.series(unit, setting.method, truth, apart=True)
        folds = run.series(unit, setting.method, setting.measure, "estimator k-fold", apart=True)
        for point in map(key, grid(unit.value.space)[::2]):
            needs += [Need(series, point, _CALIBRATION_REPLICATES) for series in (risks, folds)]
    known = yield needs
    errors = [
        _angle(a["risk"]) - _angle(b["k_fold"])
        for a, b in zip(known[::2], known[1::2], strict=True)
    ]
    low, high = np.quantile(errors, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=1)
    return {"below": low.min(), "above": high.max()}


@built_in(
    "empirical",
    cross_validate,
    FOLDS,
    calibrate=_on_worst_families,
    interval=True,
    zero_one=True,
    two_classes=True,
)
def empirical(known: Known) -> tuple[Array, Array]:
    """An interval about cross-validation, calibrated on the worst-case families."""
    lower, upper = (
        np.sin(np.clip(_angle(known["k_fold"]) + known[side], 0, np.pi / 2)) ** 2
        for side in ("below", "above")
    )
    return lower, upper
