"""A method turns samples into rules."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from math import log
from typing import Any, TypeVar

from ..errors import InputError, unknown
from ..registry import METHODS
from ..signatures import summarise
from ..tasks.layout import Layout
from ..tasks.rules import Rule
from ..tasks.samples import Samples
from ..tasks.space import Domain, Space, checked
from .encoding import prepare
from .fallback import WithFallback
from .learner import Blockwise, Learner
from .predictions import TwoClassesOnly
from .wants import Wants

F = TypeVar("F", bound=Callable[..., Any])


class Unavailable(InputError):
    """A method is registered, but its script or something that it needs is missing or broken."""


@dataclass(frozen=True, kw_only=True)
class Method:
    """A learner under a name, with what the registry and the leaderboard know of it."""

    name: str
    kind: str
    learner: Learner
    probabilities: bool = True  # Whether it may be asked for them.
    binary: bool = False  # Whether it was registered as handling two classes only.
    frame: bool = False  # Whether it was registered as taking a data frame.
    domains: Space = field(default_factory=dict)  # The ranges of the settings that have one.
    grid: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    home: tuple[str, ...] = ()
    version: str = ""
    revision: int = 0  # Of a built-in method: raised when its rules change. A user's has none.
    uses: tuple[str, ...] = ()  # Modules that a built-in method imports when it runs.
    summary: str = ""
    fallback: "Method | None" = None  # It stands in where a fit or a prediction raises.

    def configure(self, changes: Mapping[str, Any]) -> "Method":
        if not changes:
            return self
        owner = f"method {self.name}"
        accepted = accept_settings(owner, changes, self.learner.settings(), self.domains)
        try:
            return replace(self, learner=self.learner.configure(accepted))
        except (ValueError, TypeError) as error:
            raise InputError(f"method {self.name}: {error}") from error

    def as_it_stands(self) -> "Method":
        """The method as a run is to use it. Raises `Unavailable` if it cannot be used here."""
        try:
            learner = self.learner.as_it_stands()
        except InputError as error:
            raise Unavailable(f"method {self.name}: {error}") from None
        return self if learner is self.learner else replace(self, learner=learner)

    @property
    def foreign_source(self) -> str:
        """Its code and its fallback's, as far as they are in another language."""
        return self.learner.foreign_source + (self.fallback.foreign_source if self.fallback else "")

    @property
    def gives_probabilities(self) -> bool:
        return self.probabilities and self.learner.gives_probabilities

    def too_many_classes(self, classes: int) -> bool:
        """It may be registered as binary, or be an estimator whose tags say so."""
        return classes > 2 and (self.binary or self.learner.binary)

    @property
    def wants(self) -> Wants:
        return Wants.FRAME if self.frame else self.learner.wants

    def learner_for(self, layout: Layout | None) -> Learner:
        """Its learner, made ready for inputs of this layout."""
        return prepare(self.learner, self.wants, layout)

    def fit(self, samples: Samples) -> Rule:
        if self.too_many_classes(samples.classes):
            raise TwoClassesOnly(
                f"method {self.name} handles two classes only, but the unit has "
                f"{samples.classes}; declare `classes=` on the unit, and runs leave this pair out"
            )
        if self.fallback:
            return WithFallback(samples, self._fit_own, self.fallback.fit)
        return self._fit_own(samples)

    def _fit_own(self, samples: Samples) -> Rule:
        return self.learner_for(samples.layout).fit(samples)


def accept_settings(
    owner: str, changes: Mapping[str, Any], known: Iterable[str], domains: Space
) -> dict[str, Any]:
    """The changes in canonical form, provided that each is a known setting within its range."""
    accepted = dict(changes)
    for key, value in changes.items():
        if key not in known:
            raise InputError(f"{owner}: {unknown('setting', key, known)}")
        if key in domains:
            accepted[key] = checked(key, domains[key], value, owner)
    return accepted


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
