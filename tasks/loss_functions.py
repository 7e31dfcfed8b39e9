"""Calling a user's loss function, whether it was written for one row or for arrays of rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .arrays import Array
from .errors import LossError

_ROUNDING = 1e-9  # How far below 0 it may carry a loss.


@dataclass(frozen=True, eq=False)
class LossFunction:
    """`function(y, predicted)` under a name. `suited_to` finds out whether it takes arrays."""

    name: str
    function: Callable[[Any, Any], Any]
    takes_arrays: bool = False

    def __call__(self, y: Array, predicted: Array) -> Array:
        """The loss of each row, in the shape of y. Each is a finite number of 0 or more."""
        losses = self.unchecked(y, predicted)
        valid = np.isfinite(losses) & (losses >= -_ROUNDING)
        if not valid.all():
            row = np.unravel_index(valid.argmin(), valid.shape)
            raise self.error(
                f"gave {losses[row]} for y = {y[row]}, predicted = {predicted[row]}; "
                "a loss must be a finite number of 0 or more"
            )
        return losses

    def unchecked(self, y: Array, predicted: Array) -> Array:
        """The loss of each row, whatever its value. Probabilities have one more axis than y."""
        rows = predicted.reshape(y.size, *predicted.shape[y.ndim :])
        if self.takes_arrays:
            losses = self._call(y.flatten(), rows.copy())
            if losses.shape != (y.size,):
                raise self._wrong_shape(losses, y.size)
        else:
            losses = self._one_by_one(y.ravel(), rows)
        return losses.reshape(y.shape)

    def suited_to(self, y: Array, predicted: Array) -> "LossFunction":
        """The function as it is best called, after a trial on these rows alone and together."""
        try:
            alone = self._one_by_one(y, predicted)
        except LossError as error:
            return self._for_arrays_only(y, predicted, error)
        try:
            together = self._call(y.copy(), predicted.copy())
        except LossError:
            return self
        if together.shape == y.shape:
            self._require_same(alone, together)
            return replace(self, takes_arrays=True)
        if together.ndim == 0 and not np.isclose(together, [alone.mean(), alone.sum()]).any():
            raise self._wrong_shape(together, len(y))
        return self

    def of_one_row(self, y: Array, predicted: Array) -> float:
        """The loss of the only row of these arrays, or NaN if the function gives none."""
        for function in (self, replace(self, takes_arrays=True)):
            try:
                return float(function.unchecked(y, predicted)[0])
            except LossError:
                continue
        return np.nan

    def error(self, problem: str) -> LossError:
        return LossError(f"the loss {self.name} {problem}")

    def _for_arrays_only(self, y: Array, predicted: Array, on_one_row: LossError) -> "LossFunction":
        try:
            self._call(y.copy(), predicted.copy())
        except LossError as on_arrays:
            if str(on_arrays) == str(on_one_row):
                raise
            raise LossError(f"on one row, {on_one_row}; on arrays, {on_arrays}") from on_arrays
        function = replace(self, takes_arrays=True)
        together = function.unchecked(y, predicted)
        alone = [self.of_one_row(y[[row]], predicted[[row]]) for row in range(len(y))]
        self._require_same(np.array(alone), together)
        return function

    def _one_by_one(self, y: Array, predicted: Array) -> Array:
        rows = zip(y, predicted.copy(), strict=True)
        losses = self._as_numbers(lambda: [self.function(*row) for row in rows])
        if losses.size != len(y):
            raise self._wrong_shape(losses[0], 1)
        return losses.ravel()

    def _call(self, y: Array, predicted: Array) -> Array:
        return self._as_numbers(lambda: self.function(y, predicted))

    def _as_numbers(self, compute: Callable[[], Any]) -> Array:
        try:
            with np.errstate(all="ignore"):
                return np.asarray(compute(), dtype=float)
        except Exception as error:
            raise self.error(f"raised {type(error).__name__}: {error}") from error

    def _require_same(self, alone: Array, together: Array) -> None:
        if not np.allclose(alone, together, rtol=1e-6, atol=1e-12, equal_nan=True):
            raise self.error(
                "gives a row another loss alone than among others; "
                "it must depend on that row's y and prediction only"
            )

    def _wrong_shape(self, losses: Array, rows: int) -> LossError:
        given = f"values of shape {losses.shape}" if losses.ndim else "one number"
        counted = "one row" if rows == 1 else f"{rows} rows"
        return self.error(f"gave {given} for {counted}; it must give one loss for each row")
