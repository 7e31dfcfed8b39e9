"""A method turns samples into rules."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from math import log
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from ..errors import InputError, unknown
from ..registry import METHODS
from ..signatures import defaults, summarise
from ..tasks.arrays import Array
from ..tasks.rules import Rule
from ..tasks.samples import Samples
from ..tasks.space import Domain, Space
from ..workers.pulse import pulse
from .predictions import TwoClassesOnly

F = TypeVar("F", bound=Callable[..., Any])


class Learner(Protocol):
    def fit(self, samples: Samples) -> Rule: ...

    def settings(self) -> dict[str, Any]: ...

    def configure(self, changes: Mapping[str, Any]) -> Self: ...


@dataclass(frozen=True, kw_only=True)
class Method:
    name: str
    kind: str
    learner: Learner
    probabilities: bool = True  # Whether it may be asked for them.
    binary: bool = False  # Whether it was registered as handling two classes only.
    domains: Space = field(default_factory=dict)  # The ranges of the settings that have one.
    grid: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    home: tuple[str, ...] = ()
    version: str = ""
    revision: int = 0  # Of a built-in method: raised when its rules change. A user's has none.
    uses: tuple[str, ...] = ()  # Modules that a built-in method imports when it runs.
    summary: str = ""

    def configure(self, changes: Mapping[str, Any]) -> "Method":
        if not changes:
            return self
        accepted = accept(f"method {self.name}", changes, self.learner.settings(), self.domains)
        try:
            return replace(self, learner=self.learner.configure(accepted))
        except (ValueError, TypeError) as error:
            raise InputError(f"method {self.name}: {error}") from error

    @property
    def gives_probabilities(self) -> bool:
        """An estimator's settings may decide it."""
        estimator = getattr(self.learner, "prototype", None)
        return self.probabilities if estimator is None else hasattr(estimator, "predict_proba")

    @property
    def given(self) -> Any:
        """The estimator or function that was registered."""
        learner: Any = self.learner
        return learner.prototype if hasattr(learner, "prototype") else learner.function

    def too_many_classes(self, classes: int) -> bool:
        """It may be registered as binary, or be an estimator whose tags say so."""
        return classes > 2 and (self.binary or getattr(self.learner, "binary", False))

    def fit(self, samples: Samples) -> Rule:
        if self.too_many_classes(samples.classes):
            raise TwoClassesOnly(
                f"method {self.name} handles two classes only, but the unit has "
                f"{samples.classes}; declare `classes=` on the unit, and runs leave this pair out"
            )
        return self.learner.fit(samples)


def accept(
    owner: str, changes: Mapping[str, Any], known: Iterable[str], domains: Space
) -> dict[str, Any]:
    """The changes in canonical form, provided that each is a known setting within its range."""
    accepted = dict(changes)
    for key, value in changes.items():
        if key not in known:
            raise InputError(f"{owner}: {unknown('setting', key, known)}")
        if key in domains:
            accepted[key] = domains[key].accept(value)
            if accepted[key] is None:
                raise InputError(f"{owner}: {key} must be {domains[key]}, not {value!r}")
    return accepted


@dataclass(frozen=True)
class Keywords:
    """A function whose parameters with defaults are its settings."""

    function: Callable[..., Any]
    changes: Mapping[str, Any] = field(default_factory=dict)

    def settings(self) -> dict[str, Any]:
        settings = {k: v for k, v in defaults(self.function).items() if k != "rng"}
        return settings | dict(self.changes)

    def configure(self, changes: Mapping[str, Any]) -> Self:
        """Spelling out a default changes nothing, so it shares the default's replicates."""
        own = defaults(self.function)
        merged = {**self.changes, **changes}
        changed = {key: merged[key] for key in sorted(merged) if not _same(merged[key], own[key])}
        return replace(self, changes=changed)


def _same(one: Any, other: Any) -> bool:
    """Whether two settings are surely the same. Arrays and objects may differ yet print alike."""
    if one is other:
        return True
    if type(one) is not type(other):
        return False
    if type(one) in (tuple, list):
        return len(one) == len(other) and all(map(_same, one, other))
    if type(one) is dict:
        return _same(list(one.items()), list(other.items()))
    return type(one) in (int, float, complex, str, bytes) and repr(one) == repr(other)


@dataclass(frozen=True)
class Blockwise(Keywords):
    """`function(samples)` fits a whole block at once.

    `shortcut(samples)` gives each row's prediction by the rule fitted without it, and a mask of
    the rows for which that fails, so that they must be refitted. `capacity(samples)` gives,
    for two classes, the log of how many rules it can return (`log_rules`) or of how many ways
    they can label twice the sample (`log_growth`).
    """

    shortcut: Callable[..., tuple[Array, Array]] | None = None
    capacity: Callable[..., dict[str, float]] | None = None

    def fit(self, samples: Samples) -> Rule:
        announce(samples, 0, timed=False)
        rule: Rule = self.function(samples, **self.changes)
        return rule


def announce(samples: Samples, index: int, *, timed: bool) -> None:
    """Leave word of which replicate is being fitted, in case the process does not survive it."""
    y, classes = samples.y[index], samples.classes
    counts = np.bincount(y, minlength=classes).tolist() if classes else None
    pulse.beat((int(samples.replicates[index]), counts), timed=timed)


def built_in(
    name: str,
    kind: str,
    *,
    home: tuple[str, ...] = (),
    uses: tuple[str, ...] = (),
    learner: Callable[[Any], Learner] = Blockwise,
    probabilities: bool = True,
    revision: int = 1,
    **domains: Domain,
) -> Callable[[F], F]:
    """Register a function as a built-in method; the first line of its docstring describes it."""

    def add(function: F) -> F:
        METHODS.built_in[name] = Method(
            name=name,
            kind=kind,
            learner=learner(function),
            probabilities=probabilities,
            domains=domains,
            home=home,
            uses=uses,
            revision=revision,
            summary=summarise(function),
        )
        return function

    return add


def growth_of(vc_dim: int, samples: Samples) -> dict[str, float]:
    """The capacity of a class of this Vapnik-Chervonenkis dimension, by Sauer's lemma."""
    points = 2 * samples.y.shape[1]
    bound = vc_dim * (1 + log(points / vc_dim)) if vc_dim < points else points * log(2)
    return {"log_growth": bound}
