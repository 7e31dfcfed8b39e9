"""Base levels, and the contrast F - b that each gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ..engine.run import Run
from ..engine.series import Need, Series
from ..engine.versions import Version
from ..errors import InputError, unknown
from ..registry import METHODS
from ..search.bounds import Values
from ..search.supremum import Steps
from ..search.tails import Tail
from ..specs import Configured, Shelf, parse
from ..tasks.arrays import Array
from ..tasks.unit import Unit
from .base_measures import best_linear, given_level
from .selection import misfit, one_method

_LINEAR_REVISION = "r2"
_ROUNDING = 1e-12  # On pure noise all rules are equal, and their last bits must not rank them.


@dataclass(frozen=True)
class BaseFunction:
    name: str
    function: Callable[..., float]

    def configure(self, changes: Mapping[str, Any]) -> "BaseFunction":
        if changes:
            raise InputError(f"the base level {self.name} has no settings")
        return self


BASE_LEVELS: Shelf[BaseFunction] = Shelf("base level")


@dataclass(frozen=True)
class Base:
    """With no series, the Bayes risk. A `constant` series needs one replicate a point."""

    label: str
    version: Version | str = ""
    series: Series | None = None
    constant: bool = False


def base_level(run: Run, unit: Configured[Unit], level: str | Callable[..., float] | None) -> Base:
    level = unit.value.base if level is None else level
    if not (callable(level) or isinstance(level, str)):
        raise InputError(f"a base level is a name or a function, such as `lambda: {level!r}`")
    if not callable(level):
        name = parse(level)[0]
        if level == "bayes":
            return Base(level)
        if level == "linear":
            series = run.series(unit, None, best_linear, "base level linear")
            return Base(level, _LINEAR_REVISION, series)
        if name in METHODS.all() and name not in BASE_LEVELS.all():
            method = one_method(level)
            if problem := misfit(unit.value, method.value):
                raise InputError(f"the base level does not suit: {problem}")
            return Base(method.label, run.version(method), run.series(unit, method))
        if name not in BASE_LEVELS.all():
            raise unknown("base level", name, ["bayes", "linear", *BASE_LEVELS.all(), *METHODS.all()])
        level = BASE_LEVELS.pick(level).value.function
    else:
        name = getattr(level, "__name__", "function")
    version = run.plan.versions.of_function("base level", name, level)
    measure = partial(given_level, level)
    series = run.series(unit, None, measure, f"base level {name}", version=version)
    return Base(name, version, series, constant=True)


@dataclass
class Excess:
    """The source of risk - b, replicate by replicate. It keeps the measurements it last saw."""

    series: Series
    base: Base
    scale: float
    measured: dict[str, dict[str, Array]] = field(default_factory=dict)

    def __call__(self, counts: Mapping[str, int]) -> Steps[dict[str, Values]]:
        needs, base = [Need(self.series, *item) for item in counts.items()], self.base
        if base.series:
            needs += [Need(base.series, k, 1 if base.constant else c) for k, c in counts.items()]
        known = yield needs
        others = known[len(counts) :] or [None] * len(counts)
        return {k: self._values(k, *pair) for k, *pair in zip(counts, known, others, strict=False)}

    def _values(self, point: str, own: dict[str, Array], other: dict[str, Array] | None) -> Values:
        least, most = own["bayes_risk"][0], own["worst_risk"][0]
        level = other["risk"] if other else own["bayes_risk"]
        self.measured[point] = own | {"base": level}
        low, high = (least, most) if other and not self.base.constant else (level[0], level[0])
        excess, floor, ceiling = (
            np.where(np.abs(gap) < _ROUNDING * self.scale, 0.0, gap)
            for gap in (own["risk"] - level, least - high, most - low)
        )
        risks = [own["risk"]]
        if other and not self.base.constant:
            risks.append(level)
        tails = tuple(Tail(risk - least, self.scale) for risk in risks)
        return Values(excess, float(floor), float(ceiling), self.scale, tails)
