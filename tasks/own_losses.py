"""A user's loss as it is registered, shipped with a unit, and made ready for a distribution."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import sqrt
from typing import Any, TypeAlias

import numpy as np

from .arrays import Array
from .class_losses import Costs, OnProbabilities, trial_probabilities
from .distribution import Distribution, cached_per_distribution
from .errors import LossError
from .loss_functions import LossFunction
from .number_losses import OnNumbers

Ready: TypeAlias = Costs | OnProbabilities | OnNumbers
_CHECKED_LABELS = 20
_CHECKED_CLASSES = range(2, 7)  # For a loss on probabilities.


@dataclass(frozen=True, kw_only=True, eq=False)
class OwnLoss:
    """A loss that a user gave as a function, or as a matrix of costs."""

    name: str
    kind: str
    function: Callable[[Any, Any], Any] | None = None
    matrix: Array | None = None
    probabilities: bool = False
    scale: float | None = None
    version: str = ""
    # What the function gave for fixed rows when a unit took it up. No fingerprint sees a data
    # file that it reads, but this does.
    behaviour: tuple[float, ...] = ()

    def configure(self, changes: Any) -> "OwnLoss":
        if changes:
            raise LossError(f"the loss {self.name} has no settings")
        return self

    def for_unit(self, classes: int, variance: float) -> "OwnLoss":
        """The loss with its scale and present behaviour, after a trial that finds any mistake.

        `classes` is 0 if the unit does not say, and `variance` is a regression unit's own scale.
        """
        behaviour = self._behaviour()
        if not np.array_equal(behaviour, self._behaviour(), equal_nan=True):
            raise LossError(f"the loss {self.name} gives other values each time it is called")
        natural = self._natural_scale(classes, variance)
        if not (self.scale or natural):
            raise LossError(f"the loss {self.name} is 0 wherever it was tried; give it a scale=")
        return replace(self, scale=self.scale or natural, behaviour=behaviour)

    def ready(self, classes: int) -> Ready:
        """The loss in the form that risks are worked out with."""
        if self.matrix is not None:
            if len(self.matrix) != classes:
                raise LossError(
                    f"the loss {self.name} has costs for {len(self.matrix)} classes, "
                    f"but the unit has {classes}"
                )
            return Costs(self.matrix)
        assert self.function
        function = LossFunction(self.name, self.function)
        if self.kind == "regression":
            return OnNumbers.of(function)
        if self.probabilities:
            return OnProbabilities.of(function, classes)
        return Costs.of(function, classes)

    def require_same_behaviour(self) -> None:
        """Refuse to work where the function differs from what its version was made of."""
        if not np.allclose(self._behaviour(), self.behaviour, rtol=1e-7, atol=0, equal_nan=True):
            raise LossError(
                f"the loss {self.name} gives other values here than when the run started, "
                "as when a data file or an environment variable differs"
            )

    def _natural_scale(self, classes: int, variance: float) -> float:
        """The largest loss, or in regression the loss of an error of one standard deviation."""
        if self.kind == "regression":
            if self.scale:
                return self.scale
            values = sqrt(variance) * np.array([1.0, 2.0])
            return float(self.ready(0).observed(values, values[::-1]).mean())
        if classes:
            return self.ready(classes).ceiling
        if self.matrix is not None:
            return float(self.matrix.max())
        # The fewest classes that the function accepts stand in for the unit's.
        errors = []
        for guess in range(2, _CHECKED_LABELS + 1):
            try:
                return self.ready(guess).ceiling
            except LossError as error:
                errors.append(error)
        raise errors[0]

    def _behaviour(self) -> tuple[float, ...]:
        if self.function is None:
            return ()
        function = LossFunction(self.name, self.function)
        rows = self._fixed_rows()
        return tuple(function.of_one_row(np.array([y]), np.array([one])) for y, one in rows)

    def _fixed_rows(self) -> Iterator[tuple[Any, Any]]:
        """Values of y and predictions that no unit changes. The function may refuse some."""
        if self.kind == "regression":
            values = [-31.0, -2.3, -0.7, -0.11, 0.0, 0.017, 0.3, 1.1, 4.7, 130.0, 5300.0]
            yield from ((y, predicted) for y in values for predicted in values)
        elif self.probabilities:
            for classes in _CHECKED_CLASSES:
                for predicted in trial_probabilities(classes)[: classes + 3]:
                    yield from ((y, predicted) for y in range(classes))
        else:
            labels = range(_CHECKED_LABELS)
            yield from ((y, predicted) for y in labels for predicted in labels)


# The losses that a unit's `loss` may name, besides the built-in ones. Only a client has any.
REGISTERED: dict[str, OwnLoss] = {}


@cached_per_distribution
def ready_for(distribution: Distribution, loss: OwnLoss) -> Ready:
    loss.require_same_behaviour()
    return loss.ready(distribution.classes)
