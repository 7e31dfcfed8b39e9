"""A second method that stands in wherever a fit or a prediction raises."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..tasks.arrays import Array
from ..tasks.rules import Rule
from ..tasks.samples import Samples
from ..workers.shortages import may_be_of_machine
from . import usage
from .learner import announce
from .other_rows import DependsOnOtherRows
from .predictions import TwoClassesOnly

# These are faults of the code, and no sample is to blame for them, nor for those of a machine.
_NEVER_REPLACED = (DependsOnOtherRows, TwoClassesOnly)


@dataclass
class WithFallback:
    """Each replicate's own rule, or that of the fallback once its own has raised."""

    samples: Samples
    fit: Callable[[Samples], Rule]
    fit_fallback: Callable[[Samples], Rule]
    latest: Rule | None = None  # The rule of the replicate that predicted last.
    replaced_late: bool = False  # Whether a rule was replaced after it had given answers.
    replaced: set[int] = field(default_factory=set)  # Positions in the block.
    _answered: set[int] = field(default_factory=set)

    def predict(self, X: Array) -> Array:
        return np.concatenate([self._answer(index, X[index, None]) for index in range(len(X))])

    def _answer(self, index: int, X: Array) -> Array:
        if len(self.samples.y) > 1:
            self.latest = None
        if index not in self.replaced:
            try:
                answers = self._ask(self.fit, index, X)
            except _NEVER_REPLACED:
                raise
            except Exception as error:
                if may_be_of_machine(error):
                    raise
                usage.note("fallbacks", int(self.samples.replicates[index]), error)
                self.replaced.add(index)
                self.replaced_late = self.replaced_late or index in self._answered
                self.latest = None
            else:
                self._answered.add(index)
                return answers
        return self._ask(self.fit_fallback, index, X)

    def _ask(self, fit: Callable[[Samples], Rule], index: int, X: Array) -> Array:
        if self.latest is None:
            announce(self.samples, index, timed=False)
            self.latest = fit(self.samples.pick(slice(index, index + 1)))
        return self.latest.predict(X)
