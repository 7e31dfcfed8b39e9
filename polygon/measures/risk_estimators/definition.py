"""A risk estimator: what it measures on a sample, and how its estimate is read from that."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

from ...errors import InputError, public
from ...methods.method import accept_settings
from ...registry import RISK_ESTIMATORS
from ...signatures import summarise
from ...specs import Configured
from ...tasks.arrays import Array
from ...tasks.space import Domain, Point, Space
from ...tasks.unit import Unit
from ..measure import Columns, Measure
from .trial import OneAtATime, Resampling

F = TypeVar("F", bound=Callable[..., Any])


class Usage(NamedTuple):
    """The size of the samples on which an estimator is to be used, and its own measure."""

    n: int
    dim: int
    cells: int
    measure: Any


class Request(NamedTuple):
    """Replicates of the method that a calibration needs, on samples that no study uses."""

    unit: Configured[Unit]
    measure: Measure
    name: str
    point: Point
    replicates: int


class Calibration(NamedTuple):
    """What to measure before an estimator is used, and how to turn that into its constants."""

    requests: Callable[[Usage], list[Request]]
    constants: Callable[[list[Columns]], Columns]


@dataclass(frozen=True, kw_only=True)
class RiskEstimator:
    """`read` gets the columns of `measure`, of `trial.truth` and of the calibration.

    It returns the estimates, or the two ends of the intervals; NaN means "not informative".
    """

    name: str
    read: Callable[[Columns], Any]
    measure: Resampling | OneAtATime | None = None
    calibration: Calibration | None = None
    interval: bool = False
    uses_fit: bool = False  # Whether it needs the rule fitted on the whole sample.
    zero_one: bool = False  # Whether it is for the 0-1 loss alone.
    two_classes: bool = False
    domains: Space = field(default_factory=dict)
    summary: str = ""
    revision: int = 0  # Of a built-in estimator: raised when its estimates change.

    def settings(self) -> dict[str, Any]:
        return self.measure.settings() if self.measure else {}

    def configure(self, changes: Mapping[str, Any]) -> "RiskEstimator":
        owner = f"estimator {self.name}"
        accepted = accept_settings(owner, changes, self.settings(), self.domains)
        if self.measure is None:
            return self
        return replace(self, measure=self.measure.configure(accepted))


def built_in(
    name: str,
    measure: Callable[..., Any] | None = None,
    domains: Mapping[str, Domain] | None = None,
    revision: int = 1,
    **fields: Any,
) -> Callable[[F], F]:
    """Register a function as the `read` of a built-in estimator with these other fields."""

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


@public
def estimator(
    name: str, *, interval: bool = False, version: str = "", replace: bool = False
) -> Callable[[F], F]:
    """Decorate a function of a trial as an estimator of risk, for `polygon.estimators`.

    A trial has `X`, `y`, `rng` and `losses(train, test)`. Parameters with defaults are settings.

    Args:
        name: What SPECs call it.
        interval: Whether it returns the two ends of a 95% interval, and not one number.
        version: Any text. Change it to recompute the estimator's results.
        replace: Allow a name that is already registered.
    """

    def add(function: F) -> F:
        if not callable(function):
            raise InputError(f"estimator {name} must be a function of one trial")
        entry = RiskEstimator(
            name=name,
            read=_read_ends if interval else _read_estimate,
            measure=OneAtATime(function, interval=interval, version=str(version)),
            interval=interval,
            summary=summarise(function),
        )
        RISK_ESTIMATORS.add(entry, replace=replace)
        return function

    return add


def _read_estimate(columns: Columns) -> Array:
    return columns["estimate"]


def _read_ends(columns: Columns) -> tuple[Array, Array]:
    return columns["lower"], columns["upper"]
