"""Inputs with names, categories or gaps, which travel as numbers beside their layout.

In those numbers a gap is NaN, and a category is the position of its level.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .arrays import Array
from .errors import UnitError

CATEGORY = "category"
ORDERED = "ordered category"


@dataclass(frozen=True)
class Input:
    """One column. `dtype` is its type in pandas, and it is a number unless it has `levels`."""

    name: Hashable
    dtype: str = "float64"
    levels: tuple[Any, ...] = ()
    gaps: bool = False
    rare_levels: tuple[Any, ...] = ()  # Met after `levels` were fixed. Their codes come next.

    @property
    def indicators(self) -> tuple[float, ...]:
        """The codes that get a 0/1 column: every level but the first, and -1 for a gap."""
        if not self.levels:
            return ()
        codes = list(range(1, len(self.levels)))
        if self.gaps:
            codes.append(-1)
        return tuple(codes) or (0,)  # A lone level keeps its column.


@dataclass(frozen=True)
class Layout:
    """What each input holds. It belongs to a distribution, so no sample changes an encoding."""

    inputs: tuple[Input, ...]
    named: bool = True  # False for an array, whose names are made up.
    real: bool = False  # Whether these are the columns of a real table.

    @classmethod
    def of_numbers(cls, dim: int) -> "Layout":
        """The inputs x1, x2 and so on."""
        return cls(tuple(Input(f"x{number}") for number in range(1, dim + 1)), named=False)

    @cached_property
    def has_categories(self) -> bool:
        return any(column.levels for column in self.inputs)

    @cached_property
    def has_missing_numbers(self) -> bool:
        return any(column.gaps and not column.levels for column in self.inputs)

    @cached_property
    def indicators(self) -> tuple[tuple[float, ...], ...]:
        return tuple(column.indicators for column in self.inputs)

    @property
    def encoded_width(self) -> int:
        """The number of inputs once each category has become 0/1 columns."""
        return sum(max(len(codes), 1) for codes in self.indicators)

    def frame(self, X: Array) -> Any:
        """These rows as a new pandas data frame."""
        try:
            import pandas as pd
        except ImportError as error:
            raise UnitError("a data frame is asked for, which needs pandas; install it") from error

        if all(column.dtype == "float64" and not column.levels for column in self.inputs):
            return pd.DataFrame(X.copy(), columns=[column.name for column in self.inputs])
        pairs = zip(self.inputs, X.T, strict=True)
        return pd.DataFrame({column.name: _series(column, numbers) for column, numbers in pairs})


def _labels(column: Input, codes: Array) -> Array:
    """The label of each code, and None for a gap."""
    labels = np.fromiter([*column.levels, *column.rare_levels, None], object)
    return np.asarray(
        labels.take(np.nan_to_num(codes, nan=len(labels)).astype(np.intp), mode="clip")
    )


def _series(column: Input, numbers: Array) -> Any:
    import pandas as pd

    gaps = np.isnan(numbers)
    if not column.levels:
        holds_gaps = not column.dtype.startswith(("int", "uint")) and column.dtype != "bool"
        fits = holds_gaps or not gaps.any()
        return pd.Series(numbers, copy=True).astype(column.dtype if fits else float)
    labels = _labels(column, numbers)
    if column.dtype in (CATEGORY, ORDERED):
        rare = sorted(set(labels[numbers >= len(column.levels)]) - {None}, key=str)
        return pd.Categorical(labels, [*column.levels, *rare], ordered=column.dtype == ORDERED)
    labels[gaps] = np.nan
    # Text gets whichever type this version of pandas gives it when it reads a file.
    return pd.Series(labels, dtype=None if column.dtype == "str" else column.dtype)
