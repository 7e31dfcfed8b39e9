"""A learner: what a method runs, and the one list of what it may be able to do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ..signatures import defaults
from ..tasks.arrays import Array
from ..tasks.rules import Rule
from ..tasks.samples import Samples
from ..workers.heartbeat import heartbeat
from . import usage
from .wants import Wants


class Learner(ABC):
    """A subclass writes the four abstract members, and overrides the others that apply to it."""

    @abstractmethod
    def fit(self, samples: Samples) -> Rule:
        """A rule for each sample of the block."""

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """What a SPEC can change, with the present values."""

    @abstractmethod
    def configure(self, changes: Mapping[str, Any]) -> Self:
        """A copy with these settings changed."""

    @property
    @abstractmethod
    def given(self) -> Any:
        """The estimator or function that was registered."""

    def as_it_stands(self) -> "Learner":
        """The learner as a run is to use it. One that lives in a file reads that file now."""
        return self

    @property
    def foreign_source(self) -> str:
        """The user's code, if it is in another language, where no fingerprint would find it."""
        return ""

    @property
    def is_estimator(self) -> bool:
        """Whether it is a user's object with `fit` and `predict`."""
        return False

    @property
    def fits_blocks(self) -> bool:
        """Whether it fits a whole block of samples at once."""
        return False

    @property
    def gives_probabilities(self) -> bool:
        """False if it is known to give none. What a function gives shows only when it runs."""
        return True

    @property
    def binary(self) -> bool:
        """Whether it says that it handles two classes only."""
        return False

    @property
    def wants(self) -> Wants:
        """The form in which it takes inputs that have names, categories or gaps."""
        return Wants.NUMBERS

    @property
    def wants_standardised_inputs(self) -> bool:
        """Whether the columns of a real table are standardised for it."""
        return False

    @property
    def has_leave_one_out(self) -> bool:
        """Whether `leave_one_out` costs about one fit."""
        return False

    def leave_one_out(self, samples: Samples) -> tuple[Array, Array]:
        """Each row's prediction by the rule fitted without it, and a mask of the rows to refit.

        The predictions of the masked rows are not valid. By default that is all of them.
        """
        if samples.probabilities:
            blank = np.zeros((*samples.y.shape, samples.classes))
        else:
            blank = np.zeros(samples.y.shape, np.intp if samples.classes else float)
        return blank, np.ones(samples.y.shape, bool)

    def capacity(self, samples: Samples) -> dict[str, float]:
        """For two classes, what is known of how many rules it can return.

        That is the log of their number (`log_rules`), or of the number of ways in which they can
        label twice the sample (`log_growth`).
        """
        return {}


@dataclass(frozen=True)
class Keywords:
    """A function whose parameters with defaults are its settings."""

    function: Callable[..., Any]
    changes: Mapping[str, Any] = field(default_factory=dict)

    @property
    def given(self) -> Any:
        return self.function

    def settings(self) -> dict[str, Any]:
        settings = {key: value for key, value in defaults(self.function).items() if key != "rng"}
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
class Blockwise(Keywords, Learner):
    """`function(samples)` fits a whole block at once.

    `shortcut` and `counts_rules`, if given, do the work of `leave_one_out` and `capacity`. They
    are passed the samples and the settings.
    """

    shortcut: Callable[..., tuple[Array, Array]] | None = None
    counts_rules: Callable[..., dict[str, float]] | None = None

    def fit(self, samples: Samples) -> Rule:
        announce(samples, 0, timed=False)
        with usage.timing("fit", samples.replicates):
            rule: Rule = self.function(samples, **self.changes)
        return rule

    @property
    def fits_blocks(self) -> bool:
        return True

    @property
    def has_leave_one_out(self) -> bool:
        return self.shortcut is not None

    def leave_one_out(self, samples: Samples) -> tuple[Array, Array]:
        if self.shortcut is None:
            return super().leave_one_out(samples)
        return self.shortcut(samples, **self.settings())

    def capacity(self, samples: Samples) -> dict[str, float]:
        return self.counts_rules(samples, **self.settings()) if self.counts_rules else {}


def announce(samples: Samples, index: int, *, timed: bool) -> None:
    """Leave word of which replicate is being fitted, in case the process does not survive it."""
    counts = None
    if samples.classes:
        counts = np.bincount(samples.y[index], minlength=samples.classes).tolist()
    heartbeat.beat((int(samples.replicates[index]), counts), timed=timed)
