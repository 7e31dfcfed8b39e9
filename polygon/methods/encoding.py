"""Encoding and imputation, fitted on the rows that the method is fitted on and no others."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..methods.learner import Learner
from ..tasks.arrays import Array
from ..tasks.rules import Rule
from ..tasks.samples import Samples


class Encoder:
    """Turns a table's inputs into numbers without gaps.

    A missing number becomes the mean. A category becomes a 0/1 column for each level but the
    first, and one for "missing" if it has gaps.
    """

    def __init__(self, X: Array, levels: tuple[tuple[float, ...], ...], standardise: bool) -> None:
        self.levels = levels
        wide = self._widen(X)
        present = ~np.isnan(wide)
        total = np.where(present, wide, 0).sum(1, keepdims=True)
        self.mean = total / np.maximum(present.sum(1, keepdims=True), 1)
        filled = np.where(present, wide, self.mean)
        # What did not vary in these rows, such as a level that they lack, can teach nothing.
        self.constant = np.ptp(filled, 1, keepdims=True) == 0
        self.first = filled[:, :1]
        spread = np.where(self.constant, 1, filled.std(1, keepdims=True))
        self.shift = self.mean if standardise else 0.0
        self.scale = spread if standardise else 1.0

    def __call__(self, X: Array) -> Array:
        wide = self._widen(X)
        filled = np.where(np.isnan(wide), self.mean, wide)
        filled = np.where(self.constant, self.first, filled)
        return np.asarray((filled - self.shift) / self.scale)

    def _widen(self, X: Array) -> Array:
        """Replace each category by its 0/1 columns. The code of a missing category is -1."""
        columns = []
        for column, codes in zip(np.moveaxis(X, -1, 0), self.levels, strict=True):
            if codes:
                columns.append(np.nan_to_num(column, nan=-1)[..., None] == codes)
            else:
                columns.append(column[..., None])
        return np.concatenate(columns, -1, dtype=float)


@dataclass(frozen=True)
class _Encoded:
    encode: Encoder
    rule: Rule

    def predict(self, X: Array) -> Array:
        return self.rule.predict(self.encode(X))


@dataclass(frozen=True)
class Prepared(Learner):
    """A learner behind an `Encoder`. `levels` holds each input's codes, or none for a number."""

    learner: Learner
    levels: tuple[tuple[float, ...], ...]
    standardise: bool
    imputes: bool

    def settings(self) -> dict[str, Any]:
        return self.learner.settings()

    def configure(self, changes: Mapping[str, Any]) -> "Prepared":
        return replace(self, learner=self.learner.configure(changes))

    def fit(self, samples: Samples) -> Rule:
        encode = Encoder(samples.X, self.levels, self.standardise)
        return _Encoded(encode, self.learner.fit(replace(samples, X=encode(samples.X))))

    @property
    def given(self) -> Any:
        return self.learner.given

    @property
    def gives_probabilities(self) -> bool:
        return self.learner.gives_probabilities

    @property
    def binary(self) -> bool:
        return self.learner.binary

    @property
    def has_leave_one_out(self) -> bool:
        """The learner's own holds, unless leaving a row out would change the others' encoding."""
        return self.learner.has_leave_one_out and not (self.imputes or self.standardise)

    def leave_one_out(self, samples: Samples) -> tuple[Array, Array]:
        if not self.has_leave_one_out:
            return super().leave_one_out(samples)
        encoded = Encoder(samples.X, self.levels, standardise=False)(samples.X)
        return self.learner.leave_one_out(replace(samples, X=encoded))
