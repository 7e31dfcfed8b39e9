"""Encoding and imputation, fitted on the rows that the method is fitted on and no others."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from typing import Any

import numpy as np

from ..tasks.arrays import Array
from ..tasks.layout import Layout
from ..tasks.rules import Rule
from ..tasks.samples import Samples
from .learner import Learner
from .wants import Wants


class Encoder:
    """Turns a table's inputs into numbers without gaps.

    A missing number becomes the mean. A category becomes a 0/1 column for each level but the
    first, and one for "missing" if it has gaps.
    """

    def __init__(self, X: Array, levels: tuple[tuple[float, ...], ...], standardise: bool) -> None:
        self.levels = levels
        wide = widen(X, self.levels)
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
        wide = widen(X, self.levels)
        filled = np.where(np.isnan(wide), self.mean, wide)
        filled = np.where(self.constant, self.first, filled)
        return np.asarray((filled - self.shift) / self.scale)


def widen(X: Array, levels: tuple[tuple[float, ...], ...]) -> Array:
    """Replace each category by its 0/1 columns. The code of a missing category is -1."""
    columns = []
    for column, codes in zip(np.moveaxis(X, -1, 0), levels, strict=True):
        if codes:
            columns.append(np.nan_to_num(column, nan=-1)[..., None] == codes)
        else:
            columns.append(column[..., None])
    return np.concatenate(columns, -1, dtype=float)


def prepare(learner: Learner, wants: Wants, layout: Layout | None) -> Learner:
    """The learner behind whatever turns inputs of this layout into the form that it wants."""
    has_categories = layout is not None and layout.has_categories
    has_its_names = wants is Wants.NAMES and layout is not None and layout.named
    if wants is Wants.FRAME or has_its_names or (wants >= Wants.POSITIONS and has_categories):
        return learner if layout else Prepared(learner, Form.NAMED)
    if layout is None:
        return learner
    if wants is Wants.NUMBERS and (layout.real or has_categories or layout.has_missing_numbers):
        standardise = learner.wants_standardised_inputs and (layout.real or has_categories)
        return Prepared(learner, Form.ENCODED, layout, standardise)
    return Prepared(learner, Form.WIDENED if has_categories else Form.PLAIN, layout)


class Form(Enum):
    """What `Prepared` does with the inputs."""

    PLAIN = auto()  # The array as it is.
    NAMED = auto()  # The array as a data frame with the columns x1, x2 and so on.
    WIDENED = auto()  # See `widen`.
    ENCODED = auto()  # See `Encoder`.


@dataclass(frozen=True)
class Encoded:
    """A rule that takes encoded inputs."""

    encode: Callable[[Array], Array]
    rule: Rule

    def predict(self, X: Array) -> Array:
        return self.rule.predict(self.encode(X))


@dataclass(frozen=True)
class Prepared(Learner):
    """A learner whose inputs are put in another form first."""

    learner: Learner
    form: Form
    layout: Layout | None = None
    standardise: bool = False

    def settings(self) -> dict[str, Any]:
        return self.learner.settings()

    def configure(self, changes: Mapping[str, Any]) -> "Prepared":
        return replace(self, learner=self.learner.configure(changes))

    def fit(self, samples: Samples) -> Rule:
        encode, ready = self._ready(samples)
        rule = self.learner.fit(ready)
        return Encoded(encode, rule) if encode else rule

    def capacity(self, samples: Samples) -> dict[str, float]:
        return self.learner.capacity(self._ready(samples)[1])

    @property
    def given(self) -> Any:
        return self.learner.given

    @property
    def foreign_source(self) -> str:
        return self.learner.foreign_source

    @property
    def gives_probabilities(self) -> bool:
        return self.learner.gives_probabilities

    @property
    def binary(self) -> bool:
        return self.learner.binary

    @property
    def has_leave_one_out(self) -> bool:
        """The learner's own holds, unless leaving a row out would change the others' encoding."""
        imputes = self.layout is not None and self.layout.has_missing_numbers
        return self.learner.has_leave_one_out and not (imputes or self.standardise)

    def leave_one_out(self, samples: Samples) -> tuple[Array, Array]:
        if not self.has_leave_one_out:
            return super().leave_one_out(samples)
        return self.learner.leave_one_out(self._ready(samples)[1])

    def _ready(self, samples: Samples) -> tuple[Callable[[Array], Array] | None, Samples]:
        """The function that encodes further rows, if they need it, and the samples to fit."""
        if self.form is Form.NAMED:
            return None, replace(samples, layout=Layout.of_numbers(samples.X.shape[2]))
        if self.form is Form.PLAIN:
            return None, replace(samples, layout=None)
        assert self.layout
        encode: Callable[[Array], Array] = partial(widen, levels=self.layout.indicators)
        if self.form is Form.ENCODED:
            encode = Encoder(samples.X, self.layout.indicators, self.standardise)
        return encode, replace(samples, X=encode(samples.X), layout=None)
