"""A script in R as a learner."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

from ...errors import InputError
from ...tasks.arrays import Array
from ...tasks.rules import Rule
from ...tasks.samples import Samples
from ..learner import Learner, announce
from ..one_by_one import OneByOne
from .program import Program
from .script import RScript
from .session import FittedRule, session_of
from .values import as_r_code


@dataclass(frozen=True)
class RLearner(Learner):
    """A script as it stood when it was read, with the settings that differ from its defaults."""

    program: Program
    changes: Mapping[str, Any] = field(default_factory=dict)

    def fit(self, samples: Samples) -> Rule:
        announce(samples, 0, timed=False)
        session_of(self.program)  # Starting R is no part of any fit's time.
        settings = as_r_code(self.changes)

        def fit(X: Array, y: Array, seed: int) -> FittedRule:
            classes = int(y.max()) + 1 if samples.classes else 0
            return session_of(self.program).fit(X, y, classes, seed, settings)

        return OneByOne(samples, fit)

    def settings(self) -> dict[str, Any]:
        return self.program.defaults | dict(self.changes)

    def configure(self, changes: Mapping[str, Any]) -> "RLearner":
        """Spelling out a default changes nothing, so it shares the default's replicates."""
        merged = {**self.changes, **changes}
        changed = {
            name: merged[name]
            for name in sorted(merged)
            if as_r_code(merged[name]) != as_r_code(self.program.defaults[name])
        }
        return replace(self, changes=changed)

    @property
    def given(self) -> str:
        return self.program.code

    @property
    def foreign_source(self) -> str:
        return self.program.source


@dataclass(frozen=True)
class UnreadScript(Learner):
    """A script as it is registered. So a missing R costs nothing until the method is picked."""

    script: RScript

    def as_it_stands(self) -> RLearner:
        return RLearner(self.script.read())

    def settings(self) -> dict[str, Any]:
        try:
            return self.as_it_stands().settings()
        except InputError:
            return {}

    @property
    def given(self) -> RScript:
        return self.script

    def fit(self, samples: Samples) -> Rule:
        return self.as_it_stands().fit(samples)

    def configure(self, changes: Mapping[str, Any]) -> NoReturn:
        raise TypeError("a script is read before its settings are changed")
