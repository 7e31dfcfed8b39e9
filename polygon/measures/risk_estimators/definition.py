"""An estimator of risk: what it measures on a sample, and how its estimate is read from that."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, TypeVar

from ..engine.run import Run
from ..errors import InputError
from ..methods.method import Method, accept
from ..search.supremum import Steps
from ..specs import Configured, Shelf
from ..signatures import summarise
from ..tasks.arrays import Array
from ..tasks.space import Domain, Space
from ..tasks.unit import Unit
from .trial import OneAtATime, Resampling

F = TypeVar("F", bound=Callable[..., Any])
Known: TypeAlias = dict[str, Array]


@dataclass(frozen=True)
class Setting:
    """Where an estimator is to be used; enough to run a calibration on other units."""

    run: Run
    unit: Unit
    method: Configured[Method]
    measure: Any  # The estimator's own.
    dim: int
    cells: int


@dataclass(frozen=True, kw_only=True)
class RiskEstimator:
    """`read` gets the measurements of `measure`, of `trial.truth` and of `calibrate`.

    It returns the estimates, or the two ends of the intervals; NaN means "not informative".
    """

    name: str
    read: Callable[[Known], Any]
    measure: Resampling | OneAtATime | None = None
    calibrate: Callable[[Setting], Steps[Known]] | None = None
    interval: bool = False
    uses_fit: bool = False  # Whether it needs the rule fitted on the whole sample.
    zero_one: bool = False  # Whether it is for the 0-1 loss alone.
    two_classes: bool = False
    domains: Space = field(default_factory=dict)
    summary: str = ""
    revision: int = 0  # Of a built-in estimator: raised when its estimates change.

    def configure(self, changes: Mapping[str, Any]) -> "RiskEstimator":
        known = self.measure.settings() if self.measure else {}
        accepted = accept(f"estimator {self.name}", changes, known, self.domains)
        return replace(self, measure=self.measure and self.measure.configure(accepted))


RISK_ESTIMATORS: Shelf[RiskEstimator] = Shelf("estimator", __package__)


def built_in(
    name: str,
    measure: Callable[..., Any] | None = None,
    domains: Mapping[str, Domain] | None = None,
    revision: int = 1,
    **fields: Any,
) -> Callable[[F], F]:
    """Register a function as the `read` of a built-in estimator."""

    def add(read: F) -> F:
        RISK_ESTIMATORS.built_in[name] = RiskEstimator(
            name=name,
            read=read,
            measure=Resampling(measure) if measure else None,
            domains=domains or {},
            summary=summarise(read),
            revision=revision,
            **fields,
        )
        return read

    return add


def estimator(
    name: str, *, interval: bool = False, version: str = "", replace: bool = False
) -> Callable[[F], F]:
    """Decorate a function of a `Trial` as an estimator of risk, or of an interval for it.

    The trial has `X`, `y`, `rng` and `losses(train, test)`. Parameters with defaults are settings.
    """

    def add(function: F) -> F:
        if not callable(function):
            raise InputError(f"estimator {name} must be a function of one trial")
        entry = RiskEstimator(
            name=name,
            read=_ends if interval else _value,
            measure=OneAtATime(function, interval=interval, version=str(version)),
            interval=interval,
            summary=summarise(function),
        )
        RISK_ESTIMATORS.add(entry, replace=replace)
        return function

    return add


def _value(known: Known) -> Array:
    return known["estimate"]


def _ends(known: Known) -> tuple[Array, Array]:
    return known["lower"], known["upper"]
