"""What a metric is, and how a name finds one."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from ...errors import InputError, unknown
from ...records import Better
from ...registry import METRICS, OWN_LOSSES
from ...results_store.schema import VERSION_MARK
from ...signatures import summarise
from .evaluation import Evaluation
from .own_losses import MeanLoss
from .scorers import Scorer, scorer_names

F = TypeVar("F", bound=Callable[..., Any])
_RESERVED = ("risk", "excess", "training-error")


@dataclass(frozen=True, kw_only=True)
class Metric:
    """`measure` gives one value for each of `columns`. One that is always recorded has none."""

    name: str
    columns: tuple[str, ...]
    measure: Callable[[Evaluation], Any] | None = None
    kind: str | None = None  # Of the units that it applies to, unless it applies to all.
    better: Better = None
    is_users: bool = False
    sees_rule: bool = False  # Whether it is a user's that looks at the fitted object.
    uses: tuple[str, ...] = ()  # Modules that it imports when it runs.
    summary: str = ""

    def configure(self, changes: Mapping[str, Any]) -> "Metric":
        if changes:
            raise InputError(f"metric {self.name} has no settings")
        return self


def built_in(
    name: str, kind: str | None, better: Better, columns: tuple[str, ...] = ()
) -> Callable[[F], F]:
    """Register a function of an `Evaluation`; the first line of its docstring describes it."""

    def add(function: F) -> F:
        METRICS.built_in[name] = Metric(
            name=name,
            columns=columns or (name,),
            measure=function,
            kind=kind,
            better=better,
            summary=summarise(function),
        )
        return function

    return add


def require_metric_name(name: str) -> None:
    """Refuse a name that the store or a summary would take for something else."""
    if name in _RESERVED or VERSION_MARK in name:
        raise InputError(f"a metric cannot be named {name!r}; choose another name")


def pick_metrics(names: Iterable[str]) -> list[Metric]:
    """The metrics of these names, each once. Users' come last, as they may alter the rule."""
    metrics = {}
    for name in names:
        if not isinstance(name, str):
            raise InputError(
                f"expected a metric's name, not {type(name).__name__}; "
                "register it with @polygon.metric, then name it"
            )
        metrics[name] = _pick(name)
    return sorted(metrics.values(), key=lambda metric: metric.is_users)


def _pick(name: str) -> Metric:
    registered = METRICS.all()
    if name in registered:
        return registered[name]
    losses = OWN_LOSSES.all()
    if name in losses:
        require_metric_name(name)
        return Metric(
            name=name,
            columns=(name + VERSION_MARK,),
            measure=MeanLoss(losses[name]),
            kind=losses[name].kind,
            better="lower",
            is_users=True,
        )
    scorers = scorer_names()
    if name not in scorers:
        raise unknown("metric", name, [*registered, *losses, *scorers])
    return Metric(
        name=name, columns=(name,), measure=Scorer(name), better="higher", uses=("sklearn.metrics",)
    )
